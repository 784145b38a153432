/* Several logfiles read as one, in time order. At equal times an earlier file goes first. */
#pragma once

#include "common/log/reader.h"

struct log_merge;

struct log_merge *log_merge_new(void);
/* Reads the file up to its first event. Add every file before taking an event. */
bool log_merge_add(struct log_merge *merge, const char *path, struct error *error);
void log_merge_close(struct log_merge *merge);

/* `origin` may be NULL. Its path lasts as long as the merge. */
enum read_status log_merge_next(struct log_merge *merge, struct event *event, struct origin *origin,
                                struct error *error);

/* In the order of adding; NULL after the last. */
const struct log_reader *log_merge_reader(const struct log_merge *merge, size_t file);
/* From 0 to 1. */
double log_merge_progress(const struct log_merge *merge);
