/* An evaluation's folder: summary.json and series.csv and, for a strategy, allocation.log and regions.txt.
 * With several strategies each has such a folder, inside one whose summary.json holds them all. */
#pragma once

#include "bench/offline/eval/eval.h"

/* Evaluates into the folder that --out names (`requested`, as folder_create() takes it) and returns the
 * summary. Sets `*folder`, to release with g_free(). After a failure nothing that it wrote is left. Of the
 * settings' observer only `progress` is called. */
json_t *eval_record(const struct eval_settings *settings, struct event_source *source, const char *requested,
                    char **folder, struct error *error);

/* Where in `folder` the files of one of `count` strategies are. Release with g_free(). */
char *eval_allocation_folder(const char *folder, const char *strategy, size_t index, size_t count);
