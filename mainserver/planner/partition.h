/* An allocation logfile, followed as time passes. */
#pragma once

#include "common/alloc/allocator.h"

struct partition;

struct partition *partition_open(const char *path, struct error *error);
void partition_close(struct partition *partition);

/* As allocator_decide(): the file's assignments up to `time`, and the latest one of each client created. */
bool partition_decide(struct partition *partition, const struct event *events, size_t count, nanos time,
                      struct decision *decision, struct error *error);
