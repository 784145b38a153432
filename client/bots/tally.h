/* Turns the results of the bots' moves into measures. ASR is a mean of means: a move's over its ACKs, an
 * avatar's over its moves, and a server's over the avatars that moved through it. */
#pragma once

#include "client/bots/stalls.h"
#include "client/core/client.h"

/* One avatar's round trips through one server. */
struct server_trips {
    uint32_t server;
    uint32_t recipients; /* of the latest move that told of them */
    double moves;        /* each by the share of its ACKs that came back */
    double sum;
    struct server_trips *next; /* through another server */
};

struct tally {
    struct measures *measures;
    struct round_trips *by_server[SERVER_LIMIT + 1]; /* NO_SERVER, then from 0 */
    ARRAY(struct server_trips) current;              /* by bot */
    ARRAY(uint8_t) class_of;                         /* by bot; empty if the scenario has no classes */
    ARRAY(nanos) joining; /* by bot: the time of a join that no server has confirmed yet, or 0 */
    struct stalls stalls; /* the caller keeps these up */
};

/* Results are tagged with numbers below `bots`. */
void tally_init(struct tally *tally, struct measures *measures, size_t bots);
/* In a scenario with classes, call it once for each bot. */
void tally_set_class(struct tally *tally, uint32_t bot, uint32_t class_index);

/* NULL if the scenario has no classes. */
static inline struct class_measures *tally_class(const struct tally *tally, uint32_t bot)
{
    return tally->class_of.count ? tally->measures->classes.items[tally->class_of.items[bot]] : NULL;
}

/* Counts for the daemon and for the bot's class. */
static inline void tally_count(const struct tally *tally, uint32_t bot, enum counter counter, nanos planned,
                               uint64_t amount)
{
    struct class_measures *class = tally_class(tally, bot);
    counters_add(&tally->measures->counters, counter, planned, amount);
    if (class)
        counters_add_within(&class->counters, counter, tally->measures->counters.window, planned, amount);
}

/* Joins at time 0 come before the start, and are not timed. */
void tally_begin_join(struct tally *tally, uint32_t bot, nanos time);
void tally_confirm_join(struct tally *tally, uint32_t bot, nanos time);
/* For a bot that leaves, or is there at the end. A join that has waited `patience` in vain is endless. */
void tally_drop_join(struct tally *tally, uint32_t bot, nanos time, nanos patience);

/* False if the move had no round trip, or one that was set aside. */
bool tally_add(struct tally *tally, const struct move_result *result);
/* The share of the move's ACKs that came back, by which it counts in a mean. */
double tally_weight(const struct tally *tally, const struct move_result *result);
/* Adds a bot that will have no more results to the means over avatars, and frees what was kept for it. */
void tally_retire(struct tally *tally, uint32_t bot);
/* The same for all that are left. */
void tally_finish(struct tally *tally);
void tally_clear(struct tally *tally);
