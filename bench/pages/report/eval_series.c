#include "bench/pages/report/eval_series.h"

#include <math.h>
#include <string.h>

#include "bench/pages/report/columns.h"

/* A row between strides stays only until the next comes. */
static void take_row(void *context, const double *values)
{
    struct eval_series *series = context;
    size_t place = (series->rows_read + series->stride - 1) / series->stride;
    if (place > EVAL_ROW_LIMIT) {
        for (size_t i = 1; i <= EVAL_ROW_LIMIT / 2; i++)
            memcpy(series->rows[i], series->rows[2 * i], sizeof series->rows[i]);
        series->stride *= 2;
        place = EVAL_ROW_LIMIT / 2 + 1;
    }
    memcpy(series->rows[place], values, sizeof series->rows[place]);
    series->count = place + 1;
    series->rows_read++;
    series->peak_clients = fmax(series->peak_clients, values[EVAL_CLIENTS]);
}

bool eval_series_read(const char *folder, struct eval_series *series, struct error *error)
{
    static const char *const NAMES[] = {"time",
                                        "current_cost",
                                        "total_cost",
                                        "interserver_links",
                                        "intraserver_links",
                                        "overfull_clients",
                                        "clients",
                                        NULL};
    *series = (struct eval_series){.stride = 1};
    return columns_read(folder, "series.csv", NAMES, take_row, series, error);
}
