/* The experiments of Morillo, Orduña and Duato: Table 1 in the simulator, and Tables 2 and 3 and Figures 3
 * and 4 live. docs/paper-sync.md has the rest. */
#pragma once

#include <jansson.h>

#include "bench/run/launch/options.h"
#include "common/scenario/draft.h"

struct paper_sync_settings {
    /* What the user gave of seed, distribution, warmup, duration, sync-period, hold, work, transport and pin.
     */
    const scenario_draft *options;
    char *const *contestants; /* ends with NULL; may be NULL, like the next */
    char *const *params;
    bool full;                           /* the paper's 200 s, unless `options` has a duration */
    uint32_t seeds, runs;                /* for each simulated case, and each live one */
    uint32_t jobs;                       /* threads; the results do not depend on it */
    const struct launch_options *launch; /* NULL for Table 1 alone */
};

/* Quickly refuses settings that paper_sync_run() would. */
bool paper_sync_check(const struct paper_sync_settings *settings, struct error *error);

/* About how long each part takes, for checked settings. The first is timed on one small simulation. */
double paper_sync_simulated_seconds(const struct paper_sync_settings *settings);
double paper_sync_live_seconds(const struct paper_sync_settings *settings);

/* Returns the summary document, and leaves live runs' folders in `folder`. After an interruption or a failed
 * run, the summary has what was measured until then. Call it under interrupts_catch(). */
json_t *paper_sync_run(const struct paper_sync_settings *settings, const char *folder);

/* Writes summary.json, and a CSV file for each table and figure. */
bool paper_sync_write(const json_t *summary, const char *folder, struct error *error);

/* The summary for a terminal. Release with g_free(). */
char *paper_sync_text(const json_t *summary);
