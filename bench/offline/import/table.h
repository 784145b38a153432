/* A table being read: table_setup.c decides what its columns mean, table.c takes its rows, and table_review.c
 * judges the whole. */
#pragma once

#include "bench/offline/import/planes.h"
#include "bench/offline/import/times.h"
#include "bench/offline/import/wide.h"
#include "common/text/cells.h"

struct range {
    double min, max;
};

/* A column that could be the id as well as the one in use. That does not matter while they match one to one.
 */
struct rival_id {
    size_t index;
    GHashTable *by_id, *ids; /* its value for each id, and the other way round */
};

/* What is known of the file at hand. */
struct table_file {
    struct layout layout;
    struct columns columns;
    track_list tracks;
    ARRAY(struct rival_id) rivals;
    size_t fewest_cells;   /* of a row with a position */
    size_t previous_cells; /* of the last such row */
    size_t first_sample, first_client;
    uint64_t nameless_rows, nameless_line; /* rows with a position but no id, and the first */
    uint64_t commented_line;               /* the first comment that looks like a row */
    char first_date[16];
    bool dates_differ;
};

struct table {
    struct input *input;
    const struct import_options *options;
    struct recording *trace;
    bool must_be_wide;
    struct table_file file;
    const struct row *row;
    struct planes planes;
    struct times times;
    struct number_style style;
    struct range y, z;
    struct column_name y_name, z_name;
};

/* Before a file's first row. Clear the file on failure too. */
bool table_set_up(struct table *table, char separator, struct error *error);
void table_clear_file(struct table_file *file);

/* Each refuses what could mean something else: after a file's last row, and after the last file. */
bool table_review_file(const struct table *table, struct error *error);
bool table_review(const struct table *table, struct error *error);
