/* A stay is one avatar's time on this server. Only the main server starts one, and it hears of each end.
 * A stay that has ended still takes the moves that are on their way, even if its id has joined again. */
#pragma once

#include "common/movement/downsample.h"
#include "server/base/links.h"

enum stay_state {
    STAY_EXPECTED, /* adopted, but its client has yet to attach */
    STAY_INCOMING, /* attached, while the previous server is still the owner */
    STAY_OWNED,
    STAY_OUTGOING, /* the next server has claimed it */
    STAY_LEAVING,  /* dropped; only moves still on their way are taken */
};

/* The sync technique sees the rest of it, as the dve_avatar in the same slot. */
struct stay {
    struct link *link;
    enum stay_state state;
    uint32_t moves_since_digest;
    struct downsampler log; /* of an outside client */
    nanos since;            /* moves planned before this are not for it */
    nanos rejoined;         /* game state from before this is a former avatar's, which had the same id */
    bool is_newcomer;       /* moves from before its join may still come */
    uint32_t previous;      /* the server that it comes from, until the handoff is over */
    uint8_t token[TOKEN_SIZE];
    bool client_detached;
    bool has_left;        /* the world, and not just this server */
    bool dropped;         /* the main server has been told that it is released */
    uint32_t earlier;     /* the slot of the same id's previous stay while that winds down, or NO_SLOT */
    nanos deadline;       /* for its release, or NEVER */
    struct net_path path; /* to its client */
    struct server_set *switched; /* in a handoff: the origins whose moves the new server delivers */
};

/* Counts the deliveries to one stay, for a strategy that balances work. */
struct work_meter {
    nanos since; /* a digest that had one of its moves; NEVER before the first */
    uint64_t deliveries;
};

struct stays {
    struct host *host;
    struct links *links;
    void (*changed)(struct stays *stays, uint32_t slot); /* as a replication mode's stay_changed() */

    struct slots slots; /* by avatar, for its latest stay */
    ARRAY(struct stay) all;
    uint32_t last_epoch;       /* of an adoption */
    struct net_path next_path; /* of the next one */
    uint32_t owned;
    struct agenda releases;     /* slots, by deadline */
    struct slots unused_tokens; /* of stays that ended lately, before their client attached */
    struct agenda token_expiries;
    nanos digest_interval, next_digest;

    ARRAY(struct work_meter) meters; /* by slot */
    uint32_t meter_stride;           /* one delivery in this many is metered; 0 if none is */
    uint64_t metered;                /* deliveries since the last digest */
    nanos cpu_since;                 /* the run time of the last report of CPU */
    uint64_t busy_then;              /* the busy time that had been counted by then */
};

void stays_clear(struct stays *stays);
/* Returns when it next has work. */
nanos stays_advance(struct stays *stays);

/* The main server's ADOPT and DROP. */
void stays_adopt(struct stays *stays, const struct message *adopt);
void stays_drop(struct stays *stays, const struct message *drop);
/* Its DIGESTS. */
void stays_set_digests(struct stays *stays, const struct message *digests);

/* The stay whose token an ATTACH has, or NO_SLOT. */
uint32_t stays_authenticate(const struct stays *stays, const struct message *attach);
/* True, once, for an ATTACH that has come too late for its stay. */
bool stays_take_unused_token(struct stays *stays, const struct message *attach);
/* Returns whether the avatar has thereby come in from another server, and must now be claimed. */
bool stay_attach(struct stays *stays, uint32_t slot, struct link *link, const struct message *attach);
void stays_detach(struct stays *stays, struct link *link, const struct message *detach);
void stays_lose_link(struct stays *stays, const struct link *link);

/* A stay only ever goes forward through the states. */
void stay_set_state(struct stays *stays, uint32_t slot, enum stay_state state);
void stay_end_handoff(struct stays *stays, uint32_t slot);
/* Releases it once the moves that its client may still have sent are in. */
void stay_wind_down(struct stays *stays, uint32_t slot);
void stay_release(struct stays *stays, uint32_t slot, bool clean);
void stay_report(struct stays *stays, uint32_t slot, enum record_type type);

/* The avatar's latest stay, or NO_SLOT. */
static inline uint32_t stays_find(const struct stays *stays, uint32_t avatar)
{
    return slots_find(&stays->slots, avatar);
}

static inline struct dve_avatar *stay_avatar(const struct stays *stays, uint32_t slot)
{
    return &stays->host->sync_host.avatars.items[slot];
}

/* Of the stay in `slot` and the same id's earlier ones, the latest that is attached to `link`, or NO_SLOT. */
static inline uint32_t stay_on_link(const struct stays *stays, uint32_t slot, const struct link *link)
{
    while (slot != NO_SLOT && stays->all.items[slot].link != link)
        slot = stays->all.items[slot].earlier;
    return slot;
}

/* A replication mode calls this for the updates that it sends to the stay's client. */
static inline void stay_meter(struct stays *stays, uint32_t slot, uint32_t deliveries)
{
    stays->meters.items[slot].deliveries += deliveries;
    stays->metered += deliveries;
}

/* Counts a client's move and spends its `work`. `latest` is from stays_find(). Returns the stay that the move
 * belongs to, or NO_SLOT if it has none or is shed. */
static inline uint32_t stays_admit(struct stays *stays, uint32_t latest, const struct link *link,
                                   const struct move *move)
{
    struct host *host = stays->host;
    const uint32_t slot = stay_on_link(stays, latest, link);
    if (slot == NO_SLOT) {
        host_count(host, COUNT_MOVES_UNOWNED, move->time, 1);
        return NO_SLOT;
    }
    struct stay *stay = &stays->all.items[slot];
    /* Bots log their own moves. An outside client's are logged here, even if they are then shed. */
    if (!scenario_has_bot(host->scenario, move->avatar))
        downsample_update(&stay->log, host->journal, host->scenario, move->avatar, move->time,
                          move->position);
    if (overload_sheds(&host->overload, SOURCE_CLIENT, host->run_time - move->time, host->now)) {
        host_count(host, COUNT_MOVES_SHED, move->time, 1);
        return NO_SLOT;
    }
    host_count(host, COUNT_MOVES_IN, move->time, 1);
    host_work(host);
    stay->moves_since_digest++;
    return slot;
}

/* Gives the avatar the move's position. False if it has a later one, or is no longer here. */
static inline bool stay_place(struct stays *stays, uint32_t slot, const struct move *move)
{
    struct dve_avatar *avatar = stay_avatar(stays, slot);
    if (!avatar->present || move->time < avatar->time)
        return false;
    avatar->time = move->time;
    avatar->position = move->position;
    avatar->velocity = move->velocity;
    if (avatar->sees)
        SYNC_NOTIFY(stays->host, moved, slot);
    return true;
}
