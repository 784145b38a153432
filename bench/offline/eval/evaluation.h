/* One evaluation's state, shared by the files that carry it out: eval.c cuts the log into instants, instant.c
 * applies each, and accounts.c charges for what happens and for the time between. */
#pragma once

#include "bench/offline/eval/bound.h"
#include "bench/offline/eval/ledger.h"
#include "bench/offline/eval/paths.h"
#include "common/alloc/allocator.h"

/* One allocation; its placement in the arena has the same index. */
struct allocation {
    struct allocator *allocator; /* NULL for the log's own assignments */
    nanos wakes;                 /* when its strategy next wants to decide */
    struct ledger ledger;
    struct path_times paths;
    struct eval_result result;  /* its counts so far */
    double sampled_cost;        /* the total at the last sample */
    ARRAY(uint64_t) deliveries; /* by server slot, since a server last came or went */
    double busiest, mean;       /* deliveries for each unit of size, summed over the stretches before that */
};

struct queued_event {
    struct logged_event logged;
    size_t order;
};

/* What the present instant has done to a client. */
struct client_turn {
    uint64_t updates; /* with MISSING */
    bool leaving;
};

/* Deliveries to a client since one of its updates, for strategies that read work. */
struct work_meter {
    nanos since; /* NEVER before its first update */
    uint64_t deliveries;
};

struct evaluation {
    const struct eval_settings *settings;
    struct arena arena;
    struct allocation *allocations;
    size_t allocation_count;
    struct costs costs;
    struct network_map network;
    struct bound bound;

    nanos now;
    bool charging;                  /* the window has begun */
    nanos next_sample, last_sample; /* NEVER until there is one */
    struct idmap seen_clients, seen_servers;
    ARRAY(uint64_t) server_marks; /* for counting distinct servers */
    uint64_t mark;

    ARRAY(struct queued_event) queues[LOGFILE_KINDS]; /* the present instant's events */
    ARRAY(struct client_turn) turns;                  /* by slot */
    ARRAY(uint32_t) movers, leavers;
    uint64_t joiners;

    bool measures_work;
    ARRAY(struct work_meter) meters; /* by slot */
};

/* Applies the queued events at `eval->now`. `next` is the time of the next event, or of the end. */
bool instant_apply(struct evaluation *eval, nanos next, struct error *error);
/* An instant without events, for the strategies that asked for it. */
bool instant_wake(struct evaluation *eval, struct error *error);

/* Starts to charge and count, if `eval->now` is within the window. */
void accounts_open(struct evaluation *eval);
void accounts_set_cost(struct evaluation *eval, const struct event *event);
void accounts_set_network(struct evaluation *eval, const struct event *event);
/* Before a server comes or goes, so that each is compared only with those that served beside it. */
void accounts_end_stretch(struct evaluation *eval);
/* Charges an assignment and makes it. */
void accounts_assign(struct evaluation *eval, size_t allocation, uint32_t client, uint32_t server);
/* Charges the movers' updates. */
void accounts_charge_updates(struct evaluation *eval, nanos next);
/* Gives the observer a sample, if one is due at `eval->now`. */
void accounts_sample(struct evaluation *eval);
/* Moves the clock on, charging for overfull servers and sampling on the way, but not at `time` itself. */
void accounts_pass_time(struct evaluation *eval, nanos time);
void accounts_close(struct evaluation *eval, struct eval_result *results);
