/* One system under one load for a few seconds, and what came of it. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/nanos.h"

#define MOVE_PERIOD (100 * MILLISECOND)
/* Whole seconds, since dve logs all its avatars once a second, and writes that out over the next. */
#define TRIAL_WARMUP SECOND
#define LAST_ACK_LIMIT_MS 50

struct trial {
    uint32_t avatars;
    uint32_t neighbours; /* wanted, on average */
    uint32_t sockets;    /* in all; 0 for one to each avatar */
    nanos duration;
    uint64_t seed;
    nanos tick; /* the system's one setting for batching: dve's hold, which may be HOLD_AUTO, or a peer's tick
                 */
    bool plain; /* a peer without the batching that its application can add */
    unsigned relay_cpu, load_cpu;
    const char *scratch; /* a folder */
};

/* Counts are of the moves planned in the measured window. */
struct trial_result {
    double moves, complete, deliveries, acks;
    double p50_ms, p99_ms;      /* until the last ACK; INFINITY among the moves that never completed */
    double relay_cpu, load_cpu; /* percent of a core */
    const char *cause;          /* why a dve run was invalid, as its verdict names it; else NULL */
    char problem[256];          /* why the verdict rules out its latency, or empty */
};

/* Fails if it could not measure, or was interrupted. Overload is a result. */
typedef bool trial_runner(const struct trial *trial, struct trial_result *reading, struct error *error);

trial_runner dve_trial, redis_trial, enet_trial;
