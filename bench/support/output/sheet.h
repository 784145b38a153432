/* Rows of text cells, the first being the headings, written out for a terminal, a spreadsheet or a document.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct sheet {
    GPtrArray *rows; /* each a GPtrArray of strings */
    unsigned label_columns;
    int gap;           /* spaces between columns of text; 2 unless changed */
    bool ends_in_note; /* the last column of text is aligned left too */
} sheet;

/* It begins with an empty row, for the headings. In text and Markdown the first `label_columns` are aligned
 * left, and the others right. */
sheet *sheet_new(unsigned label_columns);
void sheet_free(sheet *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sheet, sheet_free)

void sheet_row(sheet *cells);
/* Adds to the latest row. The text is UTF-8. */
void sheet_cell(sheet *cells, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* One cell for each text of a list that ends with NULL. */
void sheet_cells(sheet *cells, const char *const *texts);
/* With all its digits; empty for NAN. */
void sheet_number(sheet *cells, double number);

void sheet_append_text(const sheet *cells, GString *out);
void sheet_print(const sheet *cells, FILE *out);
/* Release with g_free(). */
char *sheet_csv(const sheet *cells);
void sheet_append_markdown(const sheet *cells, GString *out);

/* Appends text so that none of it reads as markup, and on one line. */
void markdown_append_text(GString *out, const char *text);
