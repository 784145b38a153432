/* Turns the results of the bots' moves into measures. ASR is a mean of means: a move's over its ACKs, an
 * avatar's over its moves, and a server's over the avatars that moved through it. */
#pragma once

#include "client/bots/stalls.h"
#include "client/core/client.h"

/* One avatar's round trips through one server. */
struct stint {
    uint32_t server;
    uint32_t recipients; /* of the latest move that told of them */
    double moves;        /* each by the share of its ACKs that came back */
    double sum;
    struct stint *next; /* through another server */
};

struct tally {
    struct measures *measures;
    struct round_trips *by_server[SERVER_LIMIT + 1]; /* NO_SERVER, then from 0 */
    ARRAY(struct stint) current;                     /* by bot */
    struct stalls stalls;                            /* the caller keeps these up */
};

/* Results are tagged with numbers below `bots`. */
void tally_init(struct tally *tally, struct measures *measures, size_t bots);
void tally_add(struct tally *tally, const struct move_result *result);
/* Adds a bot that will have no more results to the means over avatars, and frees what was kept for it. */
void tally_retire(struct tally *tally, uint32_t bot);
/* The same for all that are left. */
void tally_finish(struct tally *tally);
void tally_clear(struct tally *tally);
