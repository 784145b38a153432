/* Where a run's work went: for each leg of a round trip, what set out, what arrived, and why the rest did
 * not. docs/validity.md defines the causes. */
#pragma once

#include "bench/run/results/activity.h"

enum leg {
    LEG_MOVES,      /* from the bots' schedule to a server */
    LEG_FORWARDS,   /* from there to other servers */
    LEG_DELIVERIES, /* from a server to a neighbour */
    LEG_ACKS,       /* from there back to the mover */
    LEG_SNAPSHOTS,  /* records, from a server's schedule to a client; they take the place of the last two */
    LEG_KINDS,
};

/* In the order in which they are given a leg's losses: exact counts first, then bounds. */
enum loss {
    LOSS_EMULATED,
    LOSS_OVERLOAD,
    LOSS_LEAVES,
    LOSS_KILLS,
    LOSS_OUTSIDERS,
    LOSS_UNEXPLAINED,
    LOSS_KINDS,
};

struct account {
    bool is_known; /* not if the daemons were of a release that did not count all this */
    struct leg_account {
        uint64_t offered, arrived;
        uint64_t lost[LOSS_KINDS];
    } legs[LEG_KINDS];
    bool overloaded;
    const char *full_link;
    double done_share, lost_share; /* these four as in struct run_verdict */
};

struct account account_draw_up(const struct collection *collection, const struct activity *activities);
/* Makes the run invalid if too much is unexplained. Call it last: any other problem is the explanation. */
void account_judge(const struct account *account, struct collection *collection);
json_t *account_json(const struct account *account);
