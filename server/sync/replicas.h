/* What t1 and t2 share: a replica of every remote avatar, kept by announcements of joins and leaves, by
 * forwarded moves and by updates. A server wants a move if a replica of one of its avatars is in range. */
#pragma once

#include "common/base/slots.h"
#include "common/world/grid.h"
#include "server/sync/pacer.h"

enum replica_kind {
    REPLICA_JOIN,
    REPLICA_LEAVE,
    REPLICA_UPDATE,
    REPLICA_REQUEST,
    REPLICA_KINDS,
};

struct replica_record {
    uint32_t avatar, epoch;
    nanos time;
    struct point position;
};

extern const struct dve_record_kind REPLICA_RECORDS[REPLICA_KINDS];

struct replica {
    uint32_t avatar, epoch;
    uint32_t owner; /* NO_SERVER for a free slot */
    nanos time;     /* of the position */
    nanos heard;    /* when its last move arrived here */
} __attribute__((packed, aligned(4)));

struct replicas {
    struct dve_sync sync;
    struct slots slots;
    ARRAY(struct replica) table;
    struct grid *grid;
    struct pacer pacer;
    bool paces_replicas; /* else the technique fills the pacer itself */
    bool has_started;
    nanos ages_from; /* ages are typical only once every replica has had its turn */
    nanos next_sample;
    uint32_t sampled;
};

struct replicas *replicas_new(struct dve_sync_host *host, enum dve_pacing usual);

/* Each serves as the technique's hook of that name. */
void replicas_destroy(struct dve_sync *sync);
void replicas_route(struct dve_sync *sync, const struct dve_update *move, struct dve_route *route);
void replicas_receive(struct dve_sync *sync, uint32_t peer, uint32_t kind, const void *members);
void replicas_arrived(struct dve_sync *sync, uint32_t slot, bool by_handoff);
void replicas_departed(struct dve_sync *sync, uint32_t slot);
void replicas_claimed(struct dve_sync *sync, uint32_t peer, const struct dve_avatar *avatar);
void replicas_heard(struct dve_sync *sync, uint32_t peer, const struct dve_update *move);
void replicas_peer_up(struct dve_sync *sync, uint32_t peer);
void replicas_peer_down(struct dve_sync *sync, uint32_t peer);

/* The rest of an `advance` hook, once the pacer has no more turns. */
nanos replicas_advance(struct replicas *replicas);

struct replica_record avatar_record(const struct dve_avatar *avatar);
