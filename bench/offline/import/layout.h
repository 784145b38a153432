/* Works out from a table's first lines how it is laid out. */
#pragma once

#include "bench/offline/import/fields.h"
#include "bench/offline/import/input.h"

struct layout {
    char separator;
    size_t width;            /* cells in a row */
    char **names;            /* `width` of them, or NULL if there is no header */
    char **units;            /* the same, for a row of units under the header */
    size_t first_row;        /* index in the input's head */
    uint32_t doubtful_title; /* a line above the rows that looks like one, or 0 */
};

/* Free the layout on failure too. */
bool layout_find(struct layout *layout, const struct input *input, struct error *error);
void layout_free(struct layout *layout);

/* Whether a line has enough cells and numbers to be a sample. */
bool layout_is_sample(const struct fields *fields);

/* "commas", "tabs" and so on. */
const char *layout_separator_name(const struct layout *layout);
