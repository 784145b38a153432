/* A table as people and spreadsheets save it, as rows of cells. Commas, semicolons, tabs, bars or spaces
 * separate the cells, which may be quoted as in CSV. Titles and headers are rows like any other, and cells.h
 * reads the numbers. */
#pragma once

#include "common/base/memory.h"
#include "common/text/lines.h"

enum {
    ROW_WIDTH_LIMIT = 4096,
};

struct row {
    ARRAY(char) text;
    ARRAY(size_t) starts; /* where each cell starts in `text` */
    uint64_t line;        /* where the row starts */
    bool is_comment;      /* its line starts with '#', which stays in the first cell */
    bool unended;         /* the file stops without a line end, so the row may be cut off */
};

static inline size_t row_width(const struct row *row)
{
    return row->starts.count;
}

/* Without quotes or blanks around it; empty past the end of the row. */
static inline const char *row_cell(const struct row *row, size_t index)
{
    return index < row->starts.count ? row->text.items + row->starts.items[index] : "";
}

/* How many cells pass the test. */
size_t row_count_if(const struct row *row, bool (*test)(const char *cell));

/* Fills a row, which starts out all zero, from one line. A space stands for any run of spaces and tabs. */
void row_split(struct row *row, const char *line, char separator);
void row_free(struct row *row);

struct rows;

/* Finds the separator from the first lines, none of which has been read. `lines` must outlive the rows. */
struct rows *rows_open(struct lines *lines, struct error *error);
/* Takes NULL. */
void rows_close(struct rows *rows);

/* Passes over rows whose cells are all empty, and Excel's "sep=" line. The row lasts until the next read. */
enum read_status rows_next(struct rows *rows, const struct row **result, struct error *error);

char rows_separator(const struct rows *rows);
/* "commas", "tabs" and so on. */
const char *separator_name(char separator);
