/* Turns the results of the bots' moves into measures. ASR is a mean of means: a move's over its ACKs, an
 * avatar's over its moves, and a server's over the avatars that moved through it. */
#pragma once

#include "client/core/client.h"

/* One avatar's round trips through one server. */
struct stint {
    uint32_t bot, server;
    uint64_t moves;
    double sum;
};

struct tally {
    struct measures *measures;
    struct round_trips *by_server[SERVER_LIMIT + 1]; /* NO_SERVER, then from 0 */
    ARRAY(struct stint) current;                     /* by bot */
    ARRAY(struct stint) past;
    struct idmap past_slots; /* by bot and server */
};

/* Results are tagged with numbers below `bots`. */
void tally_init(struct tally *tally, struct measures *measures, size_t bots);
void tally_add(struct tally *tally, const struct move_result *result);
/* Sets the means over avatars; call it once. */
void tally_finish(struct tally *tally);
void tally_clear(struct tally *tally);
