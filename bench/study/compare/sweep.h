/* Does the runs of a comparison, in rounds that give every variant the same seed. */
#pragma once

#include "bench/study/compare/variants.h"

/* Fills each variant's `runs`, from the folder if they are there. Fails with STATUS_INTERRUPTED on a signal,
 * and keeps the finished runs whatever happens. */
bool sweep_run(const struct compare_request *request, const variants *all, const char *folder,
               struct error *error);

/* A run's folder within the sweep's: "runs/2-sync=t2/1". Release with g_free(). */
char *sweep_run_path(const variants *all, size_t variant, unsigned repeat);
