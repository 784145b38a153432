/* A sync technique decides which other servers get each move, and keeps whatever it needs to know that.
 * To add one, write one file like box.c, and add its row to the table in technique.c. */
#pragma once

#include "common/base/idmap.h"
#include "common/scenario/params.h"
#include "common/scenario/scenario.h"
#include "common/stats/measures.h"
#include "common/wire/records.h"

/* An avatar that this server delivers to. */
struct sync_avatar {
    uint32_t avatar, epoch;
    nanos time; /* of the position */
    struct point position, velocity;
    bool present; /* false for a free slot */
    bool sees;   /* present, and not an NPC. Techniques hear of no other avatars, since those need no moves */
    bool owned;  /* false while a handoff brings it here or takes it away */
    nanos delay; /* one way on its link, with jitter */
};

enum sync_type {
    SYNC_END,
    SYNC_U32,
    SYNC_U64,
    SYNC_TIME, /* a run time; one before the start arrives as 0 */
    SYNC_POINT,
};

/* A technique's records are structs of its own. Each kind lists the members that go on the wire, in order. */
struct sync_field {
    enum sync_type type;
    size_t offset;
};

// clang-format off
#define SYNC_FIELD(record, member) \
    {_Generic(((record *)0)->member, uint32_t: SYNC_U32, uint64_t: SYNC_U64, nanos: SYNC_TIME, \
              struct point: SYNC_POINT), offsetof(record, member)}
// clang-format on

enum {
    SYNC_FIELD_LIMIT = 6,
    SYNC_STRUCT_LIMIT = SYNC_FIELD_LIMIT * sizeof(struct point), /* bytes of a record's struct */
};

/* Every record counts as inter-server traffic; these also count as the paper's updates or requests. */
enum sync_purpose {
    SYNC_IS_OTHER,
    SYNC_IS_UPDATE,
    SYNC_IS_REQUEST,
};

struct sync_kind {
    struct sync_field fields[SYNC_FIELD_LIMIT];
    enum sync_purpose purpose;
};

/* The server, as a technique sees it. Times are run times, and negative before the start. */
struct sync_host {
    const struct scenario *scenario;
    struct measures *measures;
    nanos now;
    ARRAY(uint32_t) peers;             /* the ids of the other servers that are up */
    ARRAY(struct sync_avatar) avatars; /* by slot */
    const struct idmap *slot_of;       /* by avatar */

    /* `kind` is an index into the technique's `kinds`. `planned` is the time that the record counts under. */
    void (*send)(struct sync_host *host, uint32_t peer, uint32_t kind, const void *record, nanos planned);
    struct mesh *mesh; /* for `send` */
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
    const char *const
        *options; /* those of the scenario's sync options that it reads; ends with NULL, or is NULL */
    const struct param *params; /* ends with a NULL name */
    const struct sync_kind *kinds;
    size_t kind_count;

    /* Checks its own options and params. NULL if they do not suit it. */
    struct sync *(*create)(struct sync_host *host, struct error *error);
    void (*destroy)(struct sync *sync);
    void (*route)(struct sync *sync, const struct move *move, struct route *route);
    /* Members that the kind does not list are zero. */
    void (*receive)(struct sync *sync, uint32_t peer, uint32_t kind, const void *record);

    /* An avatar came. After one that came by handoff, each peer's `claimed` is called. */
    void (*arrived)(struct sync *sync, uint32_t slot, bool by_handoff);
    void (*moved)(struct sync *sync, uint32_t slot);
    void (*departed)(struct sync *sync, uint32_t slot);
    /* From now on `peer` delivers this server's moves to that avatar. */
    void (*claimed)(struct sync *sync, uint32_t peer, const struct sync_avatar *avatar);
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
void sync_broadcast(struct sync *sync, uint32_t kind, const void *record);
