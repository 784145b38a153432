/* One client's view: who its neighbours are, and what it has been sent and has acknowledged of each.
 *
 * A snapshot takes three steps, each in a file: choose.c finds the neighbours and which of them have changed,
 * rank.c puts those in order, and encode.c fills datagrams from the top. view.c takes the receipts. */
#pragma once

#include <dve/priority.h>

#include "common/snapshot/format.h"
#include "server/snapshot/entities.h"

enum standing {
    NEIGHBOUR_NONE, /* its index is free */
    NEIGHBOUR_IN,
    NEIGHBOUR_TENTATIVE, /* in the margin, where the client may have had it from its last server */
    NEIGHBOUR_OUT,       /* it keeps its index until the client has acknowledged its leave */
};

/* Apart from the rest of a neighbour, since it is all that a snapshot reads of most. */
struct neighbour_glance {
    uint32_t entity;  /* its slot */
    uint32_t version; /* the entity's, when the client last lacked nothing of it; else 0 */
    uint8_t standing;
    bool is_inherited; /* the view is not complete until the client has it */
    bool is_owed;      /* it must be sent, whatever the client would predict */
} __attribute__((aligned(4)));

struct neighbour {
    pose_id sent, baseline; /* NO_POSE if the client does not have it */
    uint32_t state_version; /* the one last sent */
    uint32_t last_record;   /* with an entry for it */
    uint32_t sent_at;       /* in milliseconds, which wrap */
};

/* An entry that no receipt has covered yet. */
struct unacknowledged {
    uint32_t record, index;
    pose_id pose;
    bool has_state;
};

struct view {
    uint32_t entity, epoch; /* the client's own */
    size_t budget;          /* bytes in one snapshot, headers included; SIZE_MAX for no limit */
    size_t saved;           /* bytes left over for an entry that no one snapshot can hold */
    nanos lag;

    ARRAY(struct neighbour_glance) glances; /* by index, and so is the next */
    ARRAY(struct neighbour) neighbours;
    ARRAY(uint32_t) spare_indexes;

    uint32_t last_record, acknowledged;
    ARRAY(struct unacknowledged) in_flight; /* from `first_in_flight` on, oldest first */
    size_t first_in_flight;
    nanos heard; /* when a receipt last brought news */

    bool inherits;          /* the client has neighbours from its last server, */
    bool knows_all;         /* this server has by now heard of every one that may be among them, */
    bool has_all_inherited; /* and the view has taken them in */
};

/* What a server's views share: their settings, and room to work in. */
struct views {
    struct entities entities;
    const struct dve_priority *priority;
    double radius, reach; /* a neighbour enters within the one, and leaves beyond the other */
    uint32_t limit;       /* of neighbours; 0 for none */
    size_t packet_overhead;
    nanos period;
    nanos patience; /* after this long with no receipt, a client gets no entries, and so costs no memory */

    ARRAY(uint32_t) changed; /* indexes, from choosing */
    ARRAY(uint32_t) ranked;  /* indexes, from ranking */
    ARRAY(struct dve_candidate) candidates;
    ARRAY(float) priorities;
    ARRAY(struct nearby) nearby;
    ARRAY(uint32_t) nearest;
    ARRAY(uint64_t) picked; /* a bit for each index */
    ARRAY(uint16_t) entry_of;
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

struct view *view_new(uint32_t entity, uint32_t epoch, size_t budget, nanos lag, nanos now);
void view_free(struct views *views, struct view *view);
struct snapshot_counts view_send(struct views *views, struct view *view, struct snapshot_sink *sink,
                                 nanos now);
void view_take_receipt(struct views *views, struct view *view, const struct receipt *receipt, nanos now);

/* The three steps of view_send(). */
void view_choose(struct views *views, struct view *view, nanos now);
void view_rank(struct views *views, struct view *view, nanos now);
void view_encode(struct views *views, struct view *view, struct snapshot_sink *sink, nanos now,
                 struct snapshot_counts *counts);

static inline uint32_t milliseconds_of(nanos time)
{
    return (uint32_t)(time / MILLISECOND);
}
