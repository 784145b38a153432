/* Builds the document that the page shows: the type Page of page/types.d.ts. Any text may be a user's, in any
 * encoding. Each block goes into the latest section, and is returned borrowed. */
#pragma once

#include <glib.h>
#include <math.h>

#include "bench/support/output/fields.h"
#include "bench/support/output/palette.h"
#include "bench/support/output/readable.h"
#include "common/base/error.h"

struct page {
    json_t *document;
    json_t *figures; /* all that are to be printed */
    json_t *blocks;  /* of the latest section; borrowed */
};

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
};

void page_open(struct page *page);
void page_clear(struct page *page);

/* A JSON string of valid UTF-8, with spaces for control characters. */
json_t *page_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* `kind` stands above the title, as in "Simulated run". */
void page_title(struct page *page, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* One of the settings under the title. */
void page_tag(struct page *page, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_verdict(struct page *page, enum tone tone, const char *label, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Makes the verdict a bad one, unless it is that already, and keeps what it said after the new label. */
void page_overrule(struct page *page, const char *label);
/* A line under the verdict. */
void page_remark(struct page *page, enum tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* One for each string of the array, which may be NULL. */
void page_remarks(struct page *page, enum tone tone, const json_t *texts);
void page_remarks_from(struct page *page, enum tone tone, const json_t *texts, size_t first);
/* A headline number. The format gives the small print under it. */
void page_tile(struct page *page, const char *label, double value, const char *unit, const char *format, ...)
    G_GNUC_PRINTF(5, 6);

void page_section(struct page *page, const char *title);
json_t *page_block(struct page *page, const char *type, const char *title);
/* The small print under a table or figure. Each call adds to it. */
void block_caption(json_t *block, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Names and values. */
json_t *page_facts(struct page *page, const char *title);
void facts_add(json_t *facts, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

json_t *page_table(struct page *page, const char *title);
/* Takes over a table that has its "columns" and "rows". */
json_t *page_table_of(struct page *page, const char *title, json_t *contents);
/* A column has numbers if it has a unit, which may be "", and text if that is NULL. */
void table_column(json_t *table, const char *title, const char *unit);
json_t *table_row(json_t *table, bool is_total);
json_t *row_text(json_t *row, const char *format, ...) G_GNUC_PRINTF(2, 3);
json_t *row_number(json_t *row, double number);
/* "12.3 ± 0.45", or the number alone if the margin is 0 or NAN. */
json_t *row_spread(json_t *row, double number, double margin);
void cell_tone(json_t *cell, enum tone tone);
/* A dot before the text. */
void cell_colour(json_t *cell, struct colour colour);
