/* Counts what a simulated daemon does, as the live driver in common/io would do it, and says how long that
 * takes. The core's own share is read from its counters, so that no core knows of this. */
#pragma once

#include "bench/run/costs/costs.h"
#include "common/link/core.h"
#include "common/scenario/scenario.h"

enum {
    METERED_COUNTERS = 7,
};

struct meter {
    const struct cpu_costs *costs;
    const struct scenario *scenario;
    const struct core *core;
    /* The bots take time only so that they send in batches, as live ones do. They are not being sized, so
     * they get a core for each server, and never fall behind. */
    bool is_bots;
    bool has_budget; /* without one, a snapshot's candidates are not ranked */

    double coldness[SET_KINDS], prices[OP_KINDS];
    nanos refreshed;                    /* run time */
    double owed;                        /* nanoseconds that meter_collect() has yet to hand out */
    double recent[OP_KINDS];            /* since the prices were set */
    uint64_t charged[METERED_COUNTERS]; /* how far each of the core's counters has been paid for */
    struct operations measured;         /* in the window */

    /* The latest packet each way in this pass, which the next may join. */
    struct batch_end {
        channel_id channel; /* NO_CHANNEL if there was none */
        bool is_full;
    } in, out;
};

struct meter *meter_new(const struct cpu_costs *costs, const struct scenario *scenario,
                        const struct core *core);

static inline void meter_count(struct meter *meter, enum operation operation, double times)
{
    meter->recent[operation] += times;
    meter->owed += times * meter->prices[operation];
}

/* `operation` is OP_INPUT_WAKE_UP or OP_TIMER_WAKE_UP. */
void meter_wake_up(struct meter *meter, enum operation operation, nanos slept);
/* `channel` names the far end. Returns false for one that came in a run with the one before. */
bool meter_datagram_in(struct meter *meter, channel_id channel, size_t size);
void meter_send(struct meter *meter, channel_id channel, bool is_stream, bool is_awaited, size_t size);
void meter_end_pass(struct meter *meter);

/* The time for all that was done since the last call. */
nanos meter_collect(struct meter *meter);

/* Call it every few milliseconds: prices follow the daemon's size. */
void meter_refresh(struct meter *meter, nanos run_time);
