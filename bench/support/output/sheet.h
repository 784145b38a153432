/* Rows of text cells, the first being the headings, written out for a terminal, a spreadsheet or a document.
 */
#pragma once

#include <glib.h>

typedef struct sheet sheet;

/* In text and Markdown the first `label_columns` are aligned left, and the others right. */
sheet *sheet_new(unsigned label_columns);
void sheet_free(sheet *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sheet, sheet_free)

void sheet_row(sheet *cells);
/* Adds to the latest row. The text is UTF-8. */
void sheet_cell(sheet *cells, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* With all its digits; empty for NAN. */
void sheet_number(sheet *cells, double number);

void sheet_append_text(const sheet *cells, GString *out);
void sheet_append_csv(const sheet *cells, GString *out);
void sheet_append_markdown(const sheet *cells, GString *out);

/* Appends text so that none of it reads as markup, and on one line. */
void markdown_append_text(GString *out, const char *text);
