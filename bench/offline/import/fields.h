/* Splits a table's lines into cells, with CSV's quoting. */
#pragma once

#include <csv.h>
#include <glib.h>
#include <stdbool.h>

#include "common/base/memory.h"

struct fields {
    char separator; /* a space stands for any run of spaces and tabs */
    struct csv_parser parser;
    ARRAY(char) text;
    ARRAY(size_t) starts; /* of each cell in `text` */
    bool open;            /* inside quotes, so that the row goes on in the next line */
};

void fields_init(struct fields *fields, char separator);
void fields_free(struct fields *fields);

/* Reads the next line, which it may change. False if the line goes on with a quoted cell and breaks the rules
 * of quoting: one stray quote must not swallow the rows that follow it. */
bool fields_feed(struct fields *fields, char *line);
/* Reads a line on its own. */
void fields_split(struct fields *fields, const char *line);

static inline size_t fields_count(const struct fields *fields)
{
    return fields->starts.count;
}

/* Without blanks around it; empty past the end of the row. It lasts until the next line is read. */
static inline const char *fields_cell(const struct fields *fields, size_t index)
{
    return index < fields->starts.count ? fields->text.items + fields->starts.items[index] : "";
}

/* How many cells pass the test. */
size_t fields_count_if(const struct fields *fields, bool (*test)(const char *cell));
