/* Whether one step of a capacity search passed and, if not, what ran out. */
#pragma once

#include "bench/study/require/require.h"

#define MISSED_SHARE_LIMIT 0.001

enum cause {
    CAUSE_NONE,
    CAUSE_SERVER_CPU,
    CAUSE_SERVER_QUEUES,
    CAUSE_DELIVERIES,
    CAUSE_BYTES,
    CAUSE_REQUIREMENT,
    CAUSE_MISSES, /* with no sign of overload */
    CAUSE_UNMEASURED,
    /* These say nothing about the servers. */
    CAUSE_BOTS,
    CAUSE_HOST,
    CAUSE_REFUSED,
    CAUSE_BROKEN,
};

extern const char *const CAUSE_NAMES[];

static inline bool cause_is_inconclusive(enum cause cause)
{
    return cause >= CAUSE_BOTS;
}

struct diagnosis {
    enum cause cause;
    double missed_share;
    double usage;      /* as in struct probe */
    char reason[1200]; /* empty for CAUSE_NONE */
};

struct diagnosis diagnose(const requirements *required, const json_t *summary);

/* Whether it caps a figure of each server that grows in step with that server's load. */
bool requirement_caps_load(const struct requirement *requirement);
