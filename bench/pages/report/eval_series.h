/* An evaluation's series.csv, thinned to what a figure can show. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    EVAL_ROW_LIMIT = 500,
};

enum eval_column {
    EVAL_TIME,
    EVAL_CURRENT_COST,
    EVAL_TOTAL_COST,
    EVAL_INTERSERVER_LINKS,
    EVAL_INTRASERVER_LINKS,
    EVAL_OVERFULL_CLIENTS,
    EVAL_CLIENTS,
    EVAL_COLUMNS,
};

struct eval_series {
    double rows[EVAL_ROW_LIMIT + 1][EVAL_COLUMNS];
    size_t count;
    uint64_t stride, rows_read; /* every `stride`th row is kept, and the last */
    double peak_clients;
};

bool eval_series_read(const char *folder, struct eval_series *series, struct error *error);
