/* What a live or simulated run leaves its caller. */
#pragma once

#include "bench/run/results/results.h"

struct run_outcome {
    char *folder;     /* NULL if none was made */
    json_t *summary;  /* NULL if nothing was measured */
    bool interrupted; /* by SIGINT, SIGTERM or SIGHUP: start no further run, and exit 130 */
};

void run_outcome_clear(struct run_outcome *outcome);

/* Marks a new folder as that of a live run, which counts as still going until the descriptor is closed. -1 if
 * it cannot be locked. */
int results_begin_in_place(const char *folder);

/* results_write() for the parts within `request.out` itself. They are removed once a valid run's folder holds
 * all that they did. */
json_t *results_write_in_place(struct results_request request, struct error *error);

/* Does that for each of these paths that is the folder of a run whose dve was killed, and says so. Refuses
 * one whose run is still going. The list ends with NULL, or is NULL. */
bool results_rescue(char *const *paths, struct error *error);
