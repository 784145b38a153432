/* Whether one step of a capacity search passed and, if not, what ran out. */
#pragma once

#include "bench/run/verdict/verdict.h"
#include "bench/study/require/require.h"

enum cause {
    CAUSE_NONE,
    CAUSE_SERVER_CPU,
    CAUSE_SERVER_QUEUES,
    CAUSE_DELIVERIES,
    CAUSE_BYTES,
    CAUSE_CLIENT_LINKS, /* emulated, as is the next */
    CAUSE_SERVER_LINKS,
    CAUSE_REQUIREMENT,
    CAUSE_MISSES, /* with no sign of overload */
    CAUSE_UNMEASURED,
    /* These say nothing about the servers. */
    CAUSE_BOTS,
    CAUSE_HOST,
    CAUSE_INVALID, /* by the run's verdict, for a reason of its own */
    CAUSE_REFUSED,
    CAUSE_BROKEN,
};

static inline bool cause_is_inconclusive(enum cause cause)
{
    return cause >= CAUSE_BOTS;
}

struct diagnosis {
    enum cause cause;
    double missed_share;
    enum problem_cause problem; /* of CAUSE_INVALID */
    double usage;               /* as in struct probe */
    char reason[1200];          /* empty for CAUSE_NONE */
};

struct diagnosis diagnose(const requirements *required, const json_t *summary);

/* What ran out, as the summary names it; NULL for a step that passed. */
const char *diagnosis_name(const struct diagnosis *diagnosis);

/* Whether it caps a figure of each server that grows in step with that server's load. */
bool requirement_caps_load(const struct requirement *requirement);
