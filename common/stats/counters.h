/* Everything that the daemons count, declared once. */
#pragma once

#include <stdint.h>

#include "common/base/nanos.h"

/* X(CONSTANT, name in files, meaning) */
#define COUNTERS(X) \
    X(MOVES_PLANNED, moves_planned, "moves that the bots' schedule held") \
    X(MOVES_SENT, moves_sent, "moves that the bots sent") \
    X(MOVES_COMPLETE, moves_complete, "moves whose every ACK came back, those with no neighbour included") \
    X(MOVES_ALONE, moves_alone, "complete moves that had no neighbour, and so no round trip") \
    X(MOVES_UNANSWERED, moves_unanswered, "incomplete moves that got no ACK at all, unsent ones included") \
    X(MOVES_LOST_IN_HANDOFF, moves_lost_in_handoff, "moves made during a handoff that never completed") \
    X(DELIVERIES, deliveries, "moves that bots received") \
    X(ACKS, acks, "ACKs that bots received") \
    X(MOVES_IN, moves_in, "moves that a server took from its clients") \
    X(MOVES_SHED, moves_shed, "moves that an overloaded server dropped") \
    X(PEER_MOVES_IN, peer_moves_in, "moves that a server took from other servers") \
    X(PEER_MOVES_SHED, peer_moves_shed, "shed moves that had come from other servers") \
    X(DELIVERIES_SHED, deliveries_shed, "the deliveries that those would have led to") \
    X(FORWARDS_SHED, forwards_shed, "moves not sent to another server, since that was too far behind") \
    X(LATE_ACKS, late_acks, "ACKs that came after their move had been given up") \
    X(MOVES_UNOWNED, moves_unowned, "moves dropped because their avatar was not attached to that server") \
    X(MOVES_EXPIRED, moves_expired, "moves whose ACKs a server stopped waiting for") \
    X(SERVER_DELIVERIES, server_deliveries, "moves that a server sent to avatars") \
    X(CROSS_DELIVERIES, cross_deliveries, "those of them whose mover was on another server") \
    X(SNAPSHOTS, snapshots, "snapshots that a server sent") \
    X(SNAPSHOTS_SKIPPED, snapshots_skipped, "those that it left out, being a whole period behind") \
    X(SNAPSHOT_RECORDS, snapshot_records, "their records, sent or received") \
    X(SNAPSHOT_RECORDS_DUE, snapshot_records_due, "those that bots were sent, as their numbers show") \
    X(SNAPSHOT_NEIGHBOURS, snapshot_neighbours, "neighbours in view, summed over snapshots") \
    X(SNAPSHOT_CANDIDATES, snapshot_candidates, "those of them that had changed, and were ranked") \
    X(VIEW_ENTERS, view_enters, "neighbours that entered an observer's picture") \
    X(VIEW_LEAVES, view_leaves, "neighbours that left one") \
    X(EMULATED_SNAPSHOTS, emulated_snapshots, "snapshot records in the packets that emulation dropped") \
    X(CLIENT_BYTES, client_bytes, "bytes that a server sent to clients") \
    X(CLIENT_PACKETS, client_packets, "packets that a server sent to clients") \
    X(FORWARDED_MOVES, forwarded_moves, "moves sent to other servers") \
    X(SYNC_UPDATES, sync_updates, "positions sent by the sync technique") \
    X(SYNC_REQUESTS, sync_requests, "positions asked for by the sync technique") \
    X(SYNC_SHED, sync_shed, "positions from other servers that an overloaded server dropped") \
    X(MESH_RECORDS, mesh_records, "forwarded moves and sync records sent to other servers") \
    X(MESH_BYTES, mesh_bytes, "their bytes") \
    X(MESH_ACK_BYTES, mesh_ack_bytes, "bytes of ACKs and recipient counts sent to other servers") \
    X(HANDOFF_BYTES, handoff_bytes, "bytes of claims and markers sent to other servers") \
    X(JOINS, joins, "avatars that joined") \
    X(OUTSIDE_JOINS, outside_joins, "those of them that belong to outside clients or the DIS gateway") \
    X(LEAVES, leaves, "avatars that left") \
    X(MIGRATIONS, migrations, "assignments of an avatar that had a server") \
    X(STAND_INS, stand_ins, "assignments that the main server made for want of the strategy's word") \
    X(HANDOFFS_ABORTED, handoffs_aborted, "handoffs cut short by a leave, a dead server or a silent client") \
    X(BAD_PACKETS, bad_packets, "packets refused as malformed, unauthenticated or replayed") \
    X(SEND_DROPS, send_drops, "packets dropped because a send queue was full or its link had failed") \
    X(KERNEL_DROPS, kernel_drops, \
      "drops of arriving datagrams at this process's sockets; a run counts once") \
    X(SMALL_BUFFER_DROPS, small_buffer_drops, "those of them that the buffer asked for would have held") \
    X(DATAGRAMS_IN, datagrams_in, "datagrams that a live process read") \
    X(DATAGRAMS_OUT, datagrams_out, "datagrams that the kernel took from it") \
    X(DATAGRAMS_IN_RUNS, datagrams_in_runs, "those of them that followed another in one run") \
    X(SENDS_REFUSED, sends_refused, "datagrams not sent because too many were waiting for the host's link") \
    X(SMALL_BUFFER_REFUSALS, small_buffer_refusals, "those of them at a send buffer smaller than asked for") \
    X(LINK_FULL_TIME, link_full_ns, \
      "time in which this process's packets stood in a lasting queue for the link") \
    X(BUSY_TIME, busy_ns, "time in which the process was not waiting for work") \
    X(EMULATED_DROPS, emulated_drops, "packets that an emulated link dropped") \
    X(LINK_QUEUE_DROPS, link_queue_drops, "those of them that found a client's link full") \
    X(CARD_QUEUE_DROPS, card_queue_drops, "those that found a server's card full") \
    X(CARD_CONGESTIONS, card_congestions, "times that a full card made a server hold back from its peers") \
    X(EMULATED_MOVES, emulated_moves, "moves in the packets that an emulated link dropped") \
    X(EMULATED_DELIVERIES, emulated_deliveries, "deliveries in them") \
    X(EMULATED_ACKS, emulated_acks, "ACKs in them") \
    X(DIS_ENTITIES, dis_entities, "DIS entities that became avatars") \
    X(DIS_PDUS_IN, dis_pdus_in, "Entity State PDUs taken in") \
    X(DIS_PDUS_OUT, dis_pdus_out, "Entity State PDUs sent") \
    X(DIS_SKIPPED, dis_skipped, "other PDUs and cut-off datagrams")

enum counter {
#define X(constant, name, meaning) COUNT_##constant,
    COUNTERS(X)
#undef X
    COUNTER_KINDS
};

extern const char *const COUNTER_NAMES[COUNTER_KINDS];

struct counters {
    struct window window;
    uint64_t total[COUNTER_KINDS];    /* since the process began */
    uint64_t measured[COUNTER_KINDS]; /* in the window; SYNC_*: in the whole sync periods within it */
    struct window last_period;
    uint64_t in_last_period[COUNTER_KINDS]; /* to take back if the window is cut within that period */
};

static inline int window_holds(struct window window, nanos time)
{
    return time >= window.start && time < window.end;
}

/* The whole periods, counted from time 0, that lie in a window; empty if there is none. */
static inline struct window window_whole_periods(struct window window, nanos period)
{
    const nanos start = (window.start + period - 1) / period * period;
    return (struct window){start, nanos_max(start, window.end / period * period)};
}

static inline void counters_add_within(struct counters *counters, enum counter counter, struct window window,
                                       nanos planned, uint64_t amount)
{
    counters->total[counter] += amount;
    if (window_holds(window, planned))
        counters->measured[counter] += amount;
}

static inline void counters_add(struct counters *counters, enum counter counter, nanos planned,
                                uint64_t amount)
{
    counters_add_within(counters, counter, counters->window, planned, amount);
}

/* For SYNC_*: measured only in the whole periods within the window. */
void counters_add_periodic(struct counters *counters, enum counter counter, nanos period, nanos planned,
                           uint64_t amount);

/* Ends the window early, and takes back the periodic counts of a period that is no longer whole. */
void counters_cut_window(struct counters *counters, nanos end);
