/* What every part of a region server works with: its clocks, its scenario, its session with the main server,
 * its sync technique, and how loaded it is. */
#pragma once

#include <assert.h>

#include "common/link/uplink.h"
#include "common/log/journal.h"
#include "common/scenario/network.h"
#include "common/wire/records.h"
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

    struct technique technique;
    struct dve_sync_host sync_host; /* the mesh keeps its peers, and the stays its avatars */
};

/* Calls one of the technique's optional hooks. */
#define SYNC_NOTIFY(host, hook, ...) \
    ((host)->technique.hooks->hook ? (host)->technique.hooks->hook((host)->technique.sync, __VA_ARGS__) \
                                   : (void)0)

static inline struct dve_update update_of(const struct move *move)
{
    return (struct dve_update){move->avatar, move->time, move->position, move->velocity};
}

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

/* The driver has been busy for this long. */
static inline void host_spend(struct host *host, nanos elapsed)
{
    host_set_time(host, host->now + elapsed);
    host->overload.worked += elapsed;
}

/* Spends the scenario's `work` on one move or sync update. */
static inline void host_work(struct host *host)
{
    if (host->scenario->work)
        host_spend(host, host->driver->work(host->driver, host->scenario->work));
}

/* Counts a move from another server, and spends its `work`. False if it is shed. The technique hears of it
 * either way. */
static inline bool host_admit_peer_move(struct host *host, uint32_t peer, const struct move *move)
{
    const bool is_shed = overload_sheds(&host->overload, SOURCE_PEER, host->run_time - move->time, host->now);
    if (is_shed) {
        host_count(host, COUNT_MOVES_SHED, move->time, 1);
        host_count(host, COUNT_PEER_MOVES_SHED, move->time, 1);
    } else {
        host_count(host, COUNT_PEER_MOVES_IN, move->time, 1);
        host_work(host);
    }
    const struct dve_update update = update_of(move);
    SYNC_NOTIFY(host, heard, peer, &update);
    return !is_shed;
}

/* As move_body_read(), but it refuses a time far ahead, which would outrank all the avatar's later moves. */
static inline struct bytes host_read_move(const struct host *host, struct cursor *cursor, struct move *move)
{
    const struct bytes body = move_body_read(cursor, move);
    if (move->time > nanos_max(host->run_time, 0) + 5 * SECOND)
        cursor_fail(cursor);
    return body;
}
