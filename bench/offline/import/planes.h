/* Keeps one plane of a table: applies --where, and sees that no two maps are laid over each other. */
#pragma once

#include "bench/offline/import/columns.h"

enum {
    VALUES_LISTED = 10,
};

/* A column, and the first few different values seen in it. */
struct watched_column {
    size_t index; /* in the file at hand, or NO_COLUMN */
    struct column_name name;
    enum role role;
    const char *wanted; /* by --where; NULL for a map column */
    bool found;         /* the wanted value */
    char *values[VALUES_LISTED + 1];
    size_t value_count;
};

struct planes {
    ARRAY(struct watched_column) filters, maps;
    bool has_map_column;
};

/* For each file. The planes start out all zero; free them on failure too. */
bool planes_bind(struct planes *planes, const struct columns *columns, const struct import_options *options,
                 struct error *error);
void planes_free(struct planes *planes);

enum row_fate {
    ROW_KEPT,
    ROW_UNSAID,    /* only empty cells keep it out, as when a logout names no map */
    ROW_ELSEWHERE, /* only its map or zone keeps it out */
    ROW_LEFT_OUT,
};

/* By --where. */
enum row_fate planes_judge(struct planes *planes, const struct row *row);
/* Notes the maps of a row that became a sample. */
void planes_observe(struct planes *planes, const struct row *row);

/* After the last row: fails if --where names a value that no row has, or if the samples lie on several maps.
 */
bool planes_check(const struct planes *planes, struct import_summary *summary, struct error *error);
