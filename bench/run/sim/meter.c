#include "bench/run/sim/meter.h"

#include <math.h>

#include "bench/run/costs/extent.h"
#include "common/scenario/classes.h"

/* After a sleep of this length, a wake-up pays half of OP_LONG_SLEEP. */
#define HALF_LONG_SLEEP (300 * MICROSECOND)
/* Two of these make a pass, which then stays well short of what the bots take for a stall. */
#define BOTS_LONGEST_WORK (400 * MICROSECOND)

struct charge {
    enum counter counter;
    enum operation forward, snapshot;
};

static const struct charge SERVER_CHARGES[METERED_COUNTERS] = {
    {COUNT_MOVES_IN, OP_MOVE, OP_SNAPSHOT_MOVE},
    {COUNT_SERVER_DELIVERIES, OP_DELIVERY, OP_UPDATE},
    {COUNT_PEER_MOVES_IN, OP_PEER_MOVE, OP_PEER_MOVE},
    {COUNT_MESH_RECORDS, OP_MESH_RECORD, OP_MESH_RECORD},
    {COUNT_SNAPSHOTS, OP_SNAPSHOT, OP_SNAPSHOT},
    {COUNT_SNAPSHOT_NEIGHBOURS, OP_NEIGHBOUR, OP_NEIGHBOUR},
    {COUNT_SNAPSHOT_CANDIDATES, OP_CANDIDATE, OP_CANDIDATE},
};

static const struct charge BOTS_CHARGES[] = {
    {COUNT_MOVES_SENT, OP_MOVE, OP_MOVE},
    {COUNT_DELIVERIES, OP_DELIVERY, OP_UPDATE},
};

struct meter *meter_new(const struct cpu_costs *costs, const struct scenario *scenario,
                        const struct core *core)
{
    struct meter *meter = NEW(struct meter);
    *meter = (struct meter){costs, scenario, core, core->measures.role == ROLE_BOTS};
    meter->has_budget = scenario->budget > 0;
    for (uint32_t i = 0; i < scenario->class_count; i++)
        meter->has_budget |= scenario->classes[i].values->budget > 0;
    meter_refresh(meter, -1);
    return meter;
}

void meter_wake_up(struct meter *meter, enum operation operation, nanos slept)
{
    meter_count(meter, operation, 1);
    meter_count(meter, OP_LONG_SLEEP, (double)slept / (double)(slept + HALF_LONG_SLEEP));
}

/* The kernel takes full datagrams for one place, and one shorter after them, in a single step. */
static bool joins_run(struct batch_end *last, channel_id channel, size_t size)
{
    const bool joins = last->channel == channel && last->is_full;
    *last = (struct batch_end){channel, size == PACKET_LIMIT};
    return joins;
}

bool meter_datagram_in(struct meter *meter, channel_id channel, size_t size)
{
    const bool is_in_run = joins_run(&meter->in, channel, size);
    meter_count(meter, is_in_run ? OP_DATAGRAM_IN_RUN : OP_DATAGRAM_IN, 1);
    meter_count(meter, OP_BYTE, (double)size);
    return !is_in_run;
}

void meter_send(struct meter *meter, channel_id channel, bool is_stream, bool is_awaited, size_t size)
{
    if (meter->out.channel == NO_CHANNEL)
        meter_count(meter, OP_SENDING_PASS, 1);
    meter_count(meter, OP_BYTE, (double)size);
    /* Frames that follow each other on one stream share a write, as full datagrams do. */
    if (joins_run(&meter->out, channel, is_stream ? PACKET_LIMIT : size)) {
        meter_count(meter, OP_DATAGRAM_IN_RUN, !is_stream);
        return;
    }
    meter_count(meter, is_stream ? OP_STREAM_WRITE : OP_DATAGRAM_OUT, 1);
    meter_count(meter, OP_AWAITED_SEND, is_awaited);
}

void meter_end_pass(struct meter *meter)
{
    meter_count(meter, OP_PASS, 1);
    meter->in = meter->out = (struct batch_end){NO_CHANNEL};
}

nanos meter_collect(struct meter *meter)
{
    const struct charge *charges = meter->is_bots ? BOTS_CHARGES : SERVER_CHARGES;
    const size_t count = meter->is_bots ? COUNT_OF(BOTS_CHARGES) : COUNT_OF(SERVER_CHARGES);
    const bool has_snapshots = meter->scenario->replication == REPLICATION_SNAPSHOT;
    for (size_t i = 0; i < count; i++) {
        const uint64_t total = meter->core->measures.counters.total[charges[i].counter];
        if (total == meter->charged[i] || (charges[i].snapshot == OP_CANDIDATE && !meter->has_budget))
            continue;
        meter_count(meter, has_snapshots ? charges[i].snapshot : charges[i].forward,
                    (double)(total - meter->charged[i]));
        meter->charged[i] = total;
    }
    const nanos whole = (nanos)meter->owed;
    meter->owed -= (double)whole;
    return meter->is_bots ? nanos_min(whole, BOTS_LONGEST_WORK) : whole;
}

void meter_refresh(struct meter *meter, nanos run_time)
{
    const struct measures *measures = &meter->core->measures;
    for (int op = 0; run_time > 0 && window_holds(measures->counters.window, run_time - 1) && op < OP_KINDS;
         op++) {
        meter->measured.warm[op] += meter->recent[op];
        meter->measured.cold[op] += meter->recent[op] * meter->coldness[OPERATION_SETS[op]];
    }
    const double cores = meter->is_bots ? meter->scenario->servers : 1;
    const double avatars = (double)measures->gauges[GAUGE_AVATARS] / cores;
    meter->coldness[SET_SOCKETS] = coldness(SET_SOCKETS, server_sockets(meter->scenario, avatars));
    meter->coldness[SET_AVATARS] = coldness(SET_AVATARS, avatars + (double)measures->gauges[GAUGE_REPLICAS]);
    if (meter->recent[OP_SNAPSHOT] > 0)
        meter->coldness[SET_VIEWS] =
            coldness(SET_VIEWS, avatars * meter->recent[OP_NEIGHBOUR] / meter->recent[OP_SNAPSHOT]);
    for (int op = 0; op < OP_KINDS; op++) {
        meter->prices[op] =
            (meter->costs->warm[op] + meter->costs->cold[op] * meter->coldness[OPERATION_SETS[op]]) / cores;
        meter->recent[op] = 0;
    }
    if (run_time > meter->refreshed && !meter->is_bots) {
        meter_count(meter, OP_MILLISECOND, nanos_to_ms(run_time - (meter->refreshed ?: run_time)));
        meter->refreshed = run_time;
    }
}
