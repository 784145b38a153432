/* Seeded, valid and otherwise arbitrary logs, with every kind of event. */
#pragma once

#include <glib.h>

#include "common/log/event.h"

struct random_log {
    GArray *events;                /* as they take effect, in time order */
    GString *texts[LOGFILE_KINDS]; /* the same, partly as packets that are slow or lost */
    nanos start, end;
};

/* Ids stay below NAIVE_IDS, and no coefficient is negative. */
struct random_log random_log_new(uint64_t seed);
void random_log_free(struct random_log *log);
