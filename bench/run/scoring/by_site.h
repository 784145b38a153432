/* sites.json: what the observers at each site saw, for the report. Sites may be thousands, so it has only
 * means. */
#pragma once

#include "common/scenario/site_table.h"

#define SITES_FILE "sites.json"

/* Sums, as in struct view_score. */
struct site_score {
    uint64_t observers, neighbours, known, updates;
    double error_sum, delay_sum;
};

/* `scores` has one for each site of the table. Those with observers are written, the slowest first. */
bool site_scores_write(const struct site_table *table, const struct site_score *scores, const char *folder,
                       struct error *error);
