/* The interface of a sync technique, for dve's own and for plug-ins alike. A technique decides which other
 * servers get each move, and keeps whatever it needs to know that. A plug-in defines `dve_sync_plugin`:
 *
 *     cc -shared -fPIC -O2 mine.c -o mine.so && dve sim --sync ./mine.so
 *
 * Times are nanoseconds of run time, and negative before the start. A simulation runs all servers in one
 * process, so keep no globals and read no clock. */
#ifndef DVE_SYNC_H
#define DVE_SYNC_H

#include <dve/shared.h>

#define DVE_SYNC_VERSION 1
#define DVE_SERVER_LIMIT 1024 /* server ids are below this */
#define DVE_FIELD_LIMIT 6     /* members of a record */
#define DVE_RECORD_SIZE 96    /* most bytes of a record's struct */
#define DVE_KIND_LIMIT 128    /* kinds of record */

/* An avatar that this server delivers to. */
struct dve_avatar {
    uint32_t avatar, epoch; /* of two servers that have one avatar, the later has the higher epoch */
    int64_t time;           /* of the position */
    dve_point position, velocity;
    bool present; /* false for a free slot */
    bool sees;  /* present, and not an NPC. Techniques hear of no other avatars, since those need no moves */
    bool owned; /* false while a handoff brings it here or takes it away */
    int64_t delay; /* one way on its link, with jitter */
};

/* Where a move puts its avatar. */
struct dve_update {
    uint32_t avatar;
    int64_t time;
    dve_point position, velocity;
};

enum dve_field_type {
    DVE_FIELD_END,
    DVE_FIELD_U32,
    DVE_FIELD_U64,
    DVE_FIELD_TIME, /* an int64_t; a negative one arrives as 0 */
    DVE_FIELD_POINT,
};

/* A technique's records are structs of its own. Each kind lists the members that go on the wire, in order. */
struct dve_field {
    enum dve_field_type type;
    size_t offset;
};

// clang-format off
#define DVE_FIELD(record, member) \
    {_Generic(((record *)0)->member, uint32_t: DVE_FIELD_U32, uint64_t: DVE_FIELD_U64, \
              int64_t: DVE_FIELD_TIME, dve_point: DVE_FIELD_POINT), offsetof(record, member)}
// clang-format on

/* Every record counts as traffic between servers. Updates and requests also count as such, and an overloaded
 * server may drop them, so they must be of a sort that is sent again. */
enum dve_purpose {
    DVE_IS_OTHER,
    DVE_IS_UPDATE,
    DVE_IS_REQUEST,
};

struct dve_record_kind {
    struct dve_field fields[DVE_FIELD_LIMIT];
    enum dve_purpose purpose;
};

enum dve_pacing {
    DVE_PACING_DEFAULT,
    DVE_PACING_BURST,
    DVE_PACING_SPREAD,
};

/* The server, as a technique sees it. Read-only. The arrays may move between calls. */
struct dve_sync_host {
    int64_t now;
    struct {
        uint32_t *items; /* the ids of the other servers that are up */
        size_t count, capacity;
    } peers;
    struct {
        struct dve_avatar *items; /* by slot */
        size_t count, capacity;
    } avatars;

    const struct dve_setup *setup;
    bool is_added;             /* the server joined a running world */
    int64_t warmup;            /* when measuring begins */
    int64_t server_delay;      /* the longest between two servers, one way */
    double longest_step;       /* of an avatar, from one move to the next; 0 if that is unknown */
    int64_t sync_period, tick; /* these four are the scenario's options; `tick` is 0 for auto */
    uint32_t maxtick;
    enum dve_pacing pacing;

    /* `kind` is an index into the technique's `kinds`. `planned` is the time that the record counts under. */
    void (*send)(struct dve_sync_host *host, uint32_t peer, uint32_t kind, const void *record,
                 int64_t planned);
    /* An avatar's slot here, or DVE_NONE. */
    uint32_t (*find)(const struct dve_sync_host *host, uint32_t avatar);
    /* Of any avatar, here or not. */
    int64_t (*move_period)(const struct dve_sync_host *host, uint32_t avatar);
    /* For the summary, if the technique keeps copies of remote avatars: how many, and samples of their age.
     */
    void (*report_replicas)(struct dve_sync_host *host, size_t count);
    void (*report_age)(struct dve_sync_host *host, int64_t age);
};

/* The servers that want a move. */
struct dve_route {
    uint32_t count;
    uint16_t peers[DVE_SERVER_LIMIT];
    bool chosen[DVE_SERVER_LIMIT];
};

/* `peer` must be one of the host's. Adding it twice does no harm. */
static inline void dve_route_add(struct dve_route *route, uint32_t peer)
{
    if (route->chosen[peer])
        return;
    route->chosen[peer] = true;
    route->peers[route->count++] = (uint16_t)peer;
}

/* A technique's own state begins with this. */
struct dve_sync {
    struct dve_sync_host *host;
};

static inline void dve_broadcast(struct dve_sync *sync, uint32_t kind, const void *record)
{
    struct dve_sync_host *host = sync->host;
    for (size_t i = 0; i < host->peers.count; i++)
        host->send(host, host->peers.items[i], kind, record, host->now);
}

/* It needs `version`, `name`, `create` and `route`, and `receive` if it has records. */
struct dve_technique {
    uint32_t version; /* DVE_SYNC_VERSION */
    const char *name, *summary;
    const struct dve_param *params;
    const char *const *options; /* which of the four sync options it reads, by name; ends with NULL */
    const struct dve_record_kind *kinds;
    size_t kind_count;

    /* Called once on each server, and once to check the scenario. Of the host's functions it may use only
     * those of `setup`. */
    struct dve_sync *(*create)(struct dve_sync_host *host);
    void (*destroy)(struct dve_sync *sync); /* free() if left out */
    /* For each move of an avatar of this server's. */
    void (*route)(struct dve_sync *sync, const struct dve_update *move, struct dve_route *route);
    /* One peer's records arrive in order. Members that the kind does not list are zero. */
    void (*receive)(struct dve_sync *sync, uint32_t peer, uint32_t kind, const void *record);

    /* An avatar came. After one that came by handoff, each peer's `claimed` is called. */
    void (*arrived)(struct dve_sync *sync, uint32_t slot, bool by_handoff);
    void (*moved)(struct dve_sync *sync, uint32_t slot);
    void (*departed)(struct dve_sync *sync, uint32_t slot);
    /* From now on `peer` delivers this server's moves to that avatar. */
    void (*claimed)(struct dve_sync *sync, uint32_t peer, const struct dve_avatar *avatar);
    /* A move came from another server. */
    void (*heard)(struct dve_sync *sync, uint32_t peer, const struct dve_update *move);
    void (*peer_up)(struct dve_sync *sync, uint32_t peer);
    void (*peer_down)(struct dve_sync *sync, uint32_t peer);
    /* Called often while the run goes on. Does what is due by host->now, and returns the later time at which
     * more is, or DVE_NEVER. */
    int64_t (*advance)(struct dve_sync *sync);
};

DVE_EXPORT const struct dve_technique dve_sync_plugin;

#endif
