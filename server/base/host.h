/* What every part of a region server works with: its clocks, its scenario, its session with the main server,
 * its sync technique, and how loaded it is. */
#pragma once

#include <assert.h>

#include "common/link/uplink.h"
#include "common/log/journal.h"
#include "common/scenario/network.h"
#include "server/base/overload.h"
#include "server/sync/technique.h"

/* The first member of whatever owns an accepted stream. */
enum owner_kind {
    OWNER_LINK,
    OWNER_PEER,
};

struct host {
    struct core core;
    struct driver *driver;
    struct journal *journal;
    struct uplink uplink;
    struct scenario *scenario; /* NULL until the main server's welcome */
    struct worst_case worst_case;
    nanos patience;
    nanos now;      /* on the driver's clock */
    nanos run_time; /* negative before the start */
    struct overload overload;
    struct card card;

    const struct technique *technique;
    struct sync *sync;
    struct sync_host sync_host; /* the mesh keeps its peers, and the stays its avatars */
};

/* Calls one of the technique's optional hooks. */
#define SYNC_NOTIFY(host, hook, ...) \
    ((host)->technique->hook ? (host)->technique->hook((host)->sync, __VA_ARGS__) : (void)0)

static inline void host_set_time(struct host *host, nanos now)
{
    host->now = now;
    host->run_time = host->sync_host.now = core_run_time(&host->core, now);
}

/* The main server hands a silent server's avatars to others, but only after this has turned false. */
static inline bool host_holds_lease(const struct host *host, nanos now)
{
    return now < host->uplink.lease_end;
}

static inline void host_count(struct host *host, enum counter counter, nanos planned, uint64_t amount)
{
    counters_add(&host->core.measures.counters, counter, planned, amount);
}

/* Spends the scenario's `work` on one move or sync update. */
static inline void host_work(struct host *host)
{
    if (!host->scenario->work)
        return;
    const nanos elapsed = host->driver->work(host->driver, host->scenario->work);
    host_set_time(host, host->now + elapsed);
    host->overload.worked += elapsed;
}

/* As move_body_read(), but it refuses a time far ahead, which would outrank all the avatar's later moves. */
static inline struct bytes host_read_move(const struct host *host, struct cursor *cursor, struct move *move)
{
    const struct bytes body = move_body_read(cursor, move);
    if (move->time > nanos_max(host->run_time, 0) + 5 * SECOND)
        cursor_fail(cursor);
    return body;
}
