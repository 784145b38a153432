/* Several logfiles read as one, in time order. At equal times an earlier file goes first. */
#pragma once

#include "common/log/reader.h"

struct log_merge;

/* Reads each file up to its first event. With LOG_PART the result is only as ordered as the files are. */
struct log_merge *log_merge_open(const char *const *paths, size_t count, enum log_mode mode,
                                 struct error *error);
void log_merge_close(struct log_merge *merge);

/* `origin` may be NULL. Its path lasts as long as the merge. */
enum read_status log_merge_next(struct log_merge *merge, struct event *event, struct origin *origin,
                                struct error *error);

const struct log_survey *log_merge_survey(const struct log_merge *merge, size_t file);
/* From 0 to 1. */
double log_merge_progress(const struct log_merge *merge);
