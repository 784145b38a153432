/* The model of a server's CPU time: what each of its operations costs on some hardware. */
#pragma once

#include <stdint.h>

/* What an operation reaches into. It costs more once that has outgrown the processor's caches. */
enum working_set {
    SET_NONE,
    SET_SOCKETS, /* of its clients */
    SET_AVATARS, /* its own, and replicas */
    SET_VIEWS,   /* neighbours, summed over its clients' views */
    SET_KINDS,
};

/* X(CONSTANT, name in files, working set, typical nanoseconds, typical addition when cold) */
#define OPERATIONS(X) \
    X(MILLISECOND, millisecond, NONE, 2000, 0)     /* of running at all: samples, and the log's thread */ \
    X(PASS, pass, NONE, 1500, 0)                   /* one turn of the event loop */ \
    X(INPUT_WAKE_UP, input_wake_up, NONE, 6000, 0) /* by a packet */ \
    X(TIMER_WAKE_UP, timer_wake_up, NONE, 6000, 0) /* by a deadline, or after the input interval */ \
    X(LONG_SLEEP, long_sleep, NONE, 6000, 0)       /* what a wake-up adds once the core has gone cold */ \
    X(SENDING_PASS, sending_pass, NONE, 3000, 0)   /* the first send of a pass, which may wake a reader */ \
    X(AWAITED_SEND, awaited_send, NONE, 1000, 0)   /* what a send adds if its reader is asleep on it */ \
    X(DATAGRAM_IN, datagram_in, SOCKETS, 700, 400) \
    X(DATAGRAM_OUT, datagram_out, SOCKETS, 2000, 1500) \
    X(DATAGRAM_IN_RUN, datagram_in_run, NONE, 150, 0) /* either way: one that follows another in a run */ \
    X(STREAM_READ, stream_read, SOCKETS, 1500, 1000) \
    X(STREAM_WRITE, stream_write, SOCKETS, 4000, 2000) \
    X(BYTE, byte, NONE, 0.15, 0) /* either way */ \
    X(MOVE, move, AVATARS, 150, 150) \
    X(DELIVERY, delivery, SOCKETS, 8, 40) /* with its ACK */ \
    X(PEER_MOVE, peer_move, AVATARS, 150, 150) \
    X(MESH_RECORD, mesh_record, NONE, 60, 0) \
    X(SNAPSHOT_MOVE, snapshot_move, AVATARS, 200, 200) /* a client's, with its receipt */ \
    X(SNAPSHOT, snapshot, VIEWS, 500, 500) \
    X(NEIGHBOUR, snapshot_neighbour, VIEWS, 8, 8) \
    X(CANDIDATE, snapshot_candidate, VIEWS, 10, 10) \
    X(UPDATE, snapshot_update, VIEWS, 30, 20)

enum operation {
#define X(constant, name, set, warm, cold) OP_##constant,
    OPERATIONS(X)
#undef X
    OP_KINDS
};

extern const char *const OPERATION_NAMES[OP_KINDS];
extern const enum working_set OPERATION_SETS[OP_KINDS];

enum {
    TERM_COUNT = 2 * OP_KINDS,
};

/* In nanoseconds. An operation costs `warm`, plus `cold` times the coldness of its working set. */
struct cpu_costs {
    union {
        struct {
            double warm[OP_KINDS], cold[OP_KINDS];
        };
        double terms[TERM_COUNT];
    };
};

/* How often each term of the costs was paid. */
struct operations {
    union {
        struct {
            double warm[OP_KINDS], cold[OP_KINDS];
        };
        double terms[TERM_COUNT];
    };
};

/* Of a recent server processor. A calibration starts from them, and no prediction uses them as they are. */
extern const struct cpu_costs TYPICAL_COSTS;

/* From 0 for a set that fits in the caches toward 1. */
double coldness(enum working_set set, double size);

/* In nanoseconds. */
double costs_total(const struct cpu_costs *costs, const struct operations *operations);
