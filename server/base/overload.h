/* How a server meets too much load: first by holding records to fill datagrams, then by shedding moves. */
#pragma once

#include "common/link/core.h"
#include "common/scenario/scenario.h"

enum move_source {
    SOURCE_CLIENT,
    SOURCE_PEER,
    SOURCE_KINDS,
};

struct overload {
    bool adapts;
    nanos hold;
    nanos one_way, round_trip; /* the emulated delays that a move may meet */
    struct load load;
    nanos behind_since[SOURCE_KINDS]; /* NEVER while moves arrive fresh */
    nanos worked;                     /* since `load` was given */
    nanos lease_half_gone;            /* when the main server's last answer grows too old */

    nanos next_step;
    uint32_t finished, finished_late; /* moves, since the last step */
    bool has_relayed;                 /* any ACK since then: with loss, a crowd's moves never finish */
    uint32_t strained_steps;
    double usual_busy; /* over about ten steps */
};

#define STALE_AGE (50 * MILLISECOND)
#define LATE_FINISH (10 * MILLISECOND)
#define BACKLOG_TO_SHED 0.7

void overload_init(struct overload *overload, const struct scenario *scenario);
/* Sets `hold`. */
void overload_advance(struct overload *overload, struct load load, nanos now);
bool overload_sheds_stale(struct overload *overload, enum move_source source, nanos age, nanos now);

bool overload_is_saturated(const struct overload *overload);

/* The main server's answers wait in the same queue as the work. A server that is this far behind drops all
 * work until it has read them, or it would be taken for dead. That also bounds what waits for it. */
static inline bool overload_sheds_all(const struct overload *overload, nanos now)
{
    return now > overload->lease_half_gone && overload_is_saturated(overload);
}

/* `age` is the time since the move was planned. */
static inline bool overload_sheds(struct overload *overload, enum move_source source, nanos age, nanos now)
{
    if (overload_sheds_all(overload, now))
        return true;
    if (age - overload->one_way >= STALE_AGE / 2 || overload->load.backlog > BACKLOG_TO_SHED)
        return overload_sheds_stale(overload, source, age - overload->one_way, now);
    overload->behind_since[source] = NEVER;
    return false;
}

static inline bool overload_is_late(const struct overload *overload, nanos age)
{
    return age - overload->round_trip - overload->hold > LATE_FINISH;
}

static inline void overload_note_finished(struct overload *overload, bool finished, bool late)
{
    overload->has_relayed = true;
    overload->finished += finished;
    overload->finished_late += late;
}
