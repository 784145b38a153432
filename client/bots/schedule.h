/* The joins, moves and leaves of one bots process, in the order of their planned times. */
#pragma once

#include "common/base/agenda.h"
#include "common/base/idmap.h"
#include "common/movement/population.h"

/* One avatar id, over all its visits. */
struct bot {
    nanos phase;
    uint32_t avatar;
    uint32_t slot; /* for the caller to use */
    uint32_t move_bytes;
    uint32_t lane;
    struct path path;
};

/* The bots that have one move period. They take their turns in the order of their phases. */
struct lane {
    nanos period;
    size_t first, end; /* its bots */
    nanos due;         /* the time of its next move, or NEVER */
    uint64_t round;    /* in this period, */
    size_t turn;       /* the bot that makes that move */
};

enum step_kind {
    STEP_LEAVE,
    STEP_JOIN,
    STEP_MOVE,
};

struct step {
    enum step_kind kind;
    uint32_t bot;
    uint32_t sequence; /* of a move */
    nanos time;
    bool for_good; /* after this leave, the bot never joins again */
};

struct schedule {
    struct population *population;
    const struct visit *visits;
    ARRAY(struct lane) lanes;
    ARRAY(struct bot) bots;  /* by lane and phase, so that moves walk through memory in order */
    ARRAY(uint64_t) present; /* a bit for each bot */
    struct idmap bot_of;
    ARRAY(uint32_t) visits_left; /* by bot */
    ARRAY(size_t) joins;         /* visits, by time */
    size_t joined;
    struct agenda leaves;
};

/* Takes the avatars whose id is `share` modulo `shares`. */
bool schedule_init(struct schedule *schedule, const struct scenario *scenario, uint32_t share,
                   uint32_t shares, struct error *error);
void schedule_clear(struct schedule *schedule);

/* Takes the next step if it is planned by `until`. Otherwise returns false, with its time (or NEVER) in
 * `step`. */
bool schedule_next(struct schedule *schedule, nanos until, struct step *step);
/* The same for the joins at time 0, which come before the start. */
bool schedule_next_first_join(struct schedule *schedule, struct step *step);
