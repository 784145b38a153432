/* A sync technique decides which other servers get each move, and keeps whatever it needs to know that.
 * To add one, write one file like box.c, and add its row to the table in technique.c. */
#pragma once

#include "common/base/idmap.h"
#include "common/scenario/params.h"
#include "common/scenario/scenario.h"
#include "common/stats/measures.h"
#include "common/wire/records.h"

/* An avatar that this server delivers to. */
struct resident {
    uint32_t avatar, epoch;
    nanos time; /* of the position */
    struct point position, velocity;
    bool present; /* false for a free slot */
    bool owned;   /* false while a handoff brings it here or takes it away */
};

/* A record carries only the fields that its kind lists. */
enum sync_field {
    SYNC_AVATAR = 1 << 0,
    SYNC_EPOCH = 1 << 1,
    SYNC_TIME = 1 << 2,
    SYNC_POSITION = 1 << 3,
    SYNC_CORNER = 1 << 4,
    SYNC_TILE = 1 << 5,
    SYNC_BITS = 1 << 6,
};

struct sync_record {
    uint32_t kind; /* an index into the technique's `kinds` */
    uint32_t avatar, epoch;
    nanos time;
    struct point position, corner;
    uint64_t tile, bits;
};

/* Every record counts as inter-server traffic; these also count as the paper's updates or requests. */
enum sync_purpose {
    SYNC_IS_OTHER,
    SYNC_IS_UPDATE,
    SYNC_IS_REQUEST,
};

struct sync_kind {
    unsigned fields;
    enum sync_purpose purpose;
};

/* The server, as a technique sees it. Times are run times, and negative before the start. */
struct sync_host {
    const struct scenario *scenario;
    struct measures *measures;
    nanos now;
    ARRAY(uint32_t) peers;            /* the ids of the other servers that are up */
    ARRAY(struct resident) residents; /* by slot */
    const struct idmap *slot_of;      /* by avatar */

    /* `planned` is the time that the record counts under. */
    void (*send)(struct sync_host *host, uint32_t peer, const struct sync_record *record, nanos planned);
};

/* The servers that want a move. */
struct route {
    uint32_t count;
    uint16_t peers[SERVER_LIMIT];
    bool chosen[SERVER_LIMIT];
};

static inline void route_add(struct route *route, uint32_t peer)
{
    if (route->chosen[peer])
        return;
    route->chosen[peer] = true;
    route->peers[route->count++] = (uint16_t)peer;
}

/* A technique's own state begins with this. */
struct sync {
    struct sync_host *host;
};

/* The hooks from `arrived` on may be NULL. */
struct technique {
    const char *name;
    const struct param *params; /* ends with a NULL name */
    const struct sync_kind *kinds;
    size_t kind_count;

    struct sync *(*create)(struct sync_host *host, struct error *error);
    void (*destroy)(struct sync *sync);
    void (*route)(struct sync *sync, const struct move *move, struct route *route);
    void (*receive)(struct sync *sync, uint32_t peer, const struct sync_record *record);

    /* A resident came. After one that came by handoff, each peer's `claimed` is called. */
    void (*arrived)(struct sync *sync, uint32_t slot, bool by_handoff);
    void (*moved)(struct sync *sync, uint32_t slot);
    void (*departed)(struct sync *sync, uint32_t slot);
    /* From now on `peer` delivers this server's moves to that avatar. */
    void (*claimed)(struct sync *sync, uint32_t peer, const struct resident *avatar);
    /* A move came from another server. */
    void (*heard)(struct sync *sync, uint32_t peer, const struct move *move);
    void (*peer_up)(struct sync *sync, uint32_t peer);
    void (*peer_down)(struct sync *sync, uint32_t peer);
    /* Does what is due by host->now, and returns when more is. Called only while the run goes on. */
    nanos (*advance)(struct sync *sync);
};

/* NULL, with a suggestion, if there is none of that name. */
const struct technique *technique_find(const char *name, struct error *error);
/* Checks the scenario's technique and its parameters. */
bool technique_check(const struct scenario *scenario, struct error *error);
/* For a name, or NAME=VALUE. */
bool technique_takes_param(const struct technique *technique, const char *setting);

/* Sends a record to every peer, counted under the present time. */
void sync_broadcast(struct sync *sync, const struct sync_record *record);
