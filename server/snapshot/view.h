/* One client's view: who its neighbours are, and what it has been sent and has acknowledged of each.
 *
 * A snapshot takes three steps, each in a file: choose.c finds the neighbours and which of them are due,
 * rank.c puts those in order, and encode.c fills datagrams from the top. view.c takes the receipts. */
#pragma once

#include "common/plugin/plugin.h"
#include "server/snapshot/entities.h"

enum {
    /* Typical sizes; an exact one would cost as much as encoding a neighbour that may not be sent. */
    DIFFERENCE_BITS = 38,
    WHOLE_BITS = 140,
};

enum neighbour_status {
    NEIGHBOUR_NONE, /* its index is free */
    NEIGHBOUR_IN,
    NEIGHBOUR_TENTATIVE, /* in the margin, where the client may have had it from its last server */
    NEIGHBOUR_OUT,       /* it keeps its index until the client has acknowledged its leave */
};

/* A crowd has one for each pair, so its size sets the speed. A free index has the viewer's own entity, and
 * NOTHING_OWED as sent. */
struct neighbour {
    uint32_t entity;  /* its slot */
    pose_id baseline; /* NO_POSE if the client is not known to have it */
    pose_id sent;     /* the baseline, or one that is in flight; either of those holds it */
    uint32_t sent_at; /* in milliseconds, which wrap */
    uint16_t entries_in_flight;
    bool needs_look; /* it is owed, or not NEIGHBOUR_IN; otherwise only distance and error matter */
    uint8_t status : 2;
    bool is_owed : 1;      /* it must be sent, whatever the client would predict */
    bool lacks_state : 1;  /* the client may not have the game state that went with `sent` */
    bool is_inherited : 1; /* the view is not complete until the client has it */
};

/* An entry that no receipt has covered yet. */
struct unacknowledged {
    uint16_t record; /* the low bits of its number */
    bool has_state;
    uint32_t index;
    pose_id pose;
};

struct view {
    uint32_t entity, epoch; /* the client's own */
    size_t budget;          /* bytes in one snapshot, headers included; SIZE_MAX for no limit */
    size_t saved;           /* bytes left over for an entry that no one snapshot can hold */
    float cutoff;           /* the squared error over distance below which a neighbour would not fit anyway */
    uint32_t last_entries;  /* in the last snapshot */

    ARRAY(struct neighbour) neighbours; /* by index */
    ARRAY(uint32_t) spare_indexes;

    uint32_t last_record, acknowledged;
    ARRAY(struct unacknowledged) in_flight; /* oldest first */
    nanos heard;                            /* when a receipt last brought news */
    /* The newest receipt waits for the next snapshot, which reads the same memory. */
    uint32_t receipt_news; /* how many records it covers past `acknowledged` */
    uint32_t missing_size;

    bool inherits;          /* the client has neighbours from its last server, */
    bool knows_all;         /* this server has by now heard of every one that may be among them, */
    bool has_all_inherited; /* and the view has taken them in */
    uint8_t missing[SNAPSHOT_WINDOW / 8];
};

/* An entity's place in the view in hand. It holds only while the stamp is the latest. */
struct place_in_view {
    uint32_t stamp, index;
};

/* What a server's views share: their settings, and room to work in. */
struct views {
    struct entities entities;
    const struct dve_priority *priority;
    void *priority_state;
    double radius, reach; /* a neighbour enters within the one, and leaves beyond the other */
    uint32_t limit;       /* of neighbours; 0 for none */
    size_t packet_overhead;
    nanos period;
    nanos patience; /* after this long with no receipt, a client gets no entries, and so costs no memory */

    const struct view *next; /* whose turn comes after the one in hand, or NULL; it loads meanwhile */
    ARRAY(uint32_t) due;     /* indexes, from choosing */
    ARRAY(uint32_t) ranked;  /* indexes, from ranking */
    ARRAY(struct place_in_view) places; /* by entity */
    uint32_t stamp;
    ARRAY(struct nearby) nearby;
    ARRAY(uint32_t) nearest;
    ARRAY(struct dve_candidate) candidates;
    ARRAY(float) priorities;
    ARRAY(int16_t) ranks;
    ARRAY(uint64_t) picked; /* a bit for each index */
    ARRAY(uint16_t) entry_of;
    ARRAY(struct coded_entry) coded; /* in the order of `ranked`, and so is the next */
    ARRAY(struct entry) entries;
};

/* Where a snapshot's records go. */
struct snapshot_sink {
    /* Room for `size` bytes, and BITS_SLACK more. */
    uint8_t *(*reserve)(struct snapshot_sink *sink, size_t size);
    void (*commit)(struct snapshot_sink *sink, uint8_t *end);
};

struct snapshot_counts {
    size_t neighbours, candidates, entries, records;
};

/* Free the views first. */
void views_clear(struct views *views);

struct view *view_new(uint32_t entity, uint32_t epoch, size_t budget, nanos now);
void view_free(struct views *views, struct view *view);
void view_take_receipt(struct view *view, const struct receipt *receipt, nanos now);
/* Starts loading what view_send() reads, for a view that is itself loaded. */
void view_prefetch(const struct view *view);
struct snapshot_counts view_send(struct views *views, struct view *view, struct snapshot_sink *sink,
                                 nanos now);

/* The three steps of view_send(). */
void view_choose(struct views *views, struct view *view, nanos now);
void view_rank(struct views *views, const struct view *view, nanos now);
void view_encode(struct views *views, struct view *view, struct snapshot_sink *sink, nanos now,
                 struct snapshot_counts *counts);

/* Whether an entry for this neighbour must carry its game state. */
static inline bool neighbour_needs_state(const struct entities *entities, const struct neighbour *neighbour)
{
    const uint32_t version = entities->table.items[neighbour->entity].state_version;
    return version &&
           (neighbour->lacks_state || entities->poses.items[neighbour->sent].state_version != version);
}

static inline uint32_t milliseconds_of(nanos time)
{
    return (uint32_t)(time / MILLISECOND);
}
