/* Works out from a table's first lines where its header and its rows are. */
#pragma once

#include "bench/offline/import/input.h"
#include "common/text/rows.h"

struct layout {
    char separator;
    size_t width;          /* cells in a row */
    char **names;          /* `width` of them, or NULL if there is no header */
    char **header;         /* the header line's own cells, before the line above it completes them */
    char **units;          /* the same, for a row of units under the header */
    size_t first_line;     /* the rows start here or later */
    size_t doubtful_title; /* a line above the rows that looks like one, or 0 */
};

/* Free the layout on failure too. */
bool layout_find(struct layout *layout, const struct input *input, char separator, struct error *error);
void layout_free(struct layout *layout);

/* Whether a row has enough cells and numbers to be a sample. */
bool layout_is_sample(const struct row *row);
