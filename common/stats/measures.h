/* What one daemon's core has measured. The driver samples it every 100 ms and saves it at the end. */
#pragma once

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/stats/counters.h"
#include "common/stats/histogram.h"
#include "common/stats/problems.h"
#include "common/stats/traffic.h"

enum role {
    ROLE_MAIN,
    ROLE_SERVER,
    ROLE_BOTS,
    ROLE_CLIENT, /* an outside program, or the DIS gateway */
};

/* X(CONSTANT, name in files, meaning) */
#define GAUGES(X) \
    X(AVATARS, avatars, "avatars assigned to a server, or that a bots process drives") \
    X(PEAK_AVATARS, peak_avatars, "the most assigned to a server at once in the measured window") \
    X(PEAK_OWNED, peak_owned, "the most that a server owned at once in the measured window") \
    X(REPLICAS, replicas, "remote avatars that a server tracks") \
    X(HOLD, hold_ns, "how long a server now holds records") \
    X(LONGEST_HOLD, longest_hold_ns, "the longest hold so far") \
    X(LONGEST_QUEUE, longest_queue_ns, "the longest that a packet has waited for an emulated link") \
    X(CLOCK_ERROR, clock_error_ns, "bound on the error of this daemon's run clock") \
    X(RECEIVE_BUFFER, receive_buffer_bytes, "usable size of a server's datagram buffer, as granted") \
    X(RUN_REFUSAL, run_refusal, "why datagrams are not sent in runs: an enum run_refusal")

/* Why a process sends each datagram by itself. Parts hold these numbers. */
enum run_refusal {
    RUNS_NOT_REFUSED,
    RUNS_REFUSED_BY_KERNEL,
    RUNS_REFUSED_BY_MTU,
    RUNS_REFUSED_BY_DEVICE,
};

enum gauge {
#define X(constant, name, meaning) GAUGE_##constant,
    GAUGES(X)
#undef X
    GAUGE_KINDS
};

extern const char *const GAUGE_NAMES[GAUGE_KINDS];

/* X(CONSTANT, name in files, meaning). Each covers the measured window, unless it says otherwise. */
#define TIMINGS(X) \
    X(SEND_LATENESS, send_lateness, "bots: from a move's planned time until it was sent") \
    X(SET_ASIDE, set_aside, "bots: the round trips that their own stalls shaped") \
    X(REPLICA_AGE, replica_age, "servers: how old a replica's position was, sampled evenly over time") \
    X(JOIN, join, "bots: from a planned join until a server confirmed it; every join after the start") \
    X(HANDOFF, handoff, "main server: from the decision until both servers had finished") \
    X(DECISION, decision, "main server: from asking the strategy until its answer was in")

enum timing {
#define X(constant, name, meaning) TIMING_##constant,
    TIMINGS(X)
#undef X
    TIMING_KINDS
};

/* The mean of avatars' own mean round trips is sum / avatars. */
struct asr_mean {
    double sum; /* nanoseconds */
    uint64_t avatars;
};

/* What the bots measured for the moves that they sent through one server. */
struct round_trips {
    uint32_t server; /* NO_SERVER for moves planned while their avatar had none */
    struct asr_mean mean;
    struct histogram asr;      /* moves that got an ACK */
    struct histogram last_ack; /* complete ones, and incomplete moves as endless samples */
};

/* What the bots measured for the avatars of one class. */
struct class_measures {
    uint64_t avatars;         /* at once; with a trace, all that join */
    struct counters counters; /* its window is not kept up: the daemon's own applies */
    struct round_trips trips; /* over all servers */
    struct histogram joins;
    struct player_traffic traffic;
};

/* A server that died, as the main server saw it. */
struct fault {
    uint32_t server, avatars;
    bool planned;
    nanos began; /* the kill, or else the last sign of life */
    nanos detected;
    nanos recovered; /* all its avatars were served again; NEVER if they were not */
};

struct measures {
    enum role role;
    uint32_t id;  /* of a server, or the index of a bots process */
    uint64_t run; /* the same in all daemons of one run, so that parts of two are never mixed; 0 if unknown */
    bool started; /* the start barrier has passed */
    nanos zero;   /* run time 0 on the driver's clock, once started */
    bool stopped_early;
    struct counters counters;
    int64_t gauges[GAUGE_KINDS];
    struct histogram timings[TIMING_KINDS];
    struct asr_mean asr_mean;                /* bots, over all servers */
    ARRAY(struct round_trips *) round_trips; /* kept by the bots */
    ARRAY(struct class_measures *) classes;  /* the same, by index; empty if the scenario has none */
    struct player_traffic traffic;           /* bots, without NPCs */
    ARRAY(struct fault) faults;              /* kept by the main server */
    uint32_t servers_seen, bots_seen;        /* main server: how many parts the run has */
    ARRAY(char *) actions;                   /* main server: taken during the run, as `at` values */
    ARRAY(struct problem) problems;          /* reasons why the run is invalid */
};

/* Releases what the arrays hold. */
void measures_clear(struct measures *measures);
/* Cuts the measured window short, if `end` is before its end. */
void measures_end_window(struct measures *measures, nanos end);
/* Keeps each text once, and the first hundred. */
void measures_add_problem(struct measures *measures, enum problem_cause cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Finds or adds a server's entry; the pointer stays valid. */
struct round_trips *measures_round_trips(struct measures *measures, uint32_t server);
/* The same for a class. */
struct class_measures *measures_class(struct measures *measures, uint32_t index);

/* Whether the bots record a move's deliveries for awareness scoring. */
static inline bool move_is_scored(uint64_t seed, double share, uint32_t mover, uint32_t sequence)
{
    const uint64_t hash = rng_mix((seed + 1) * RNG_INCREMENT ^ ((uint64_t)mover << 32 | sequence));
    return (double)(int64_t)(hash >> 11) < share * 0x1p53;
}
