/* A table being read: table.c takes its rows, and table_review.c judges the whole. */
#pragma once

#include "bench/offline/import/planes.h"
#include "bench/offline/import/times.h"
#include "common/text/cells.h"

#define UNCLOSED_QUOTE "the quote that opens in line %u is not closed"

struct range {
    double min, max;
};

struct table {
    const struct input *input;
    struct recording *trace;
    struct layout layout;
    struct columns columns;
    struct planes planes;
    struct times times;
    struct number_style style;
    struct fields row;
    uint32_t row_line;     /* where the row starts */
    size_t fewest_cells;   /* of a row with a position */
    size_t previous_cells; /* of the last such row */
    struct range y, z;
    char first_date[16];
    bool dates_differ;
    uint32_t commented_line; /* the first comment that looks like a row */
};

/* After the last row: refuses a table that could mean something else, and says how it was read. */
bool table_review(struct table *table, const struct import_options *options, struct error *error);
