#include "server/base/overload.h"

#include "common/scenario/network.h"

#define SATURATED 0.9
#define NEAR_LIMIT 0.7
#define USUAL_WEIGHT 0.1
#define LONGEST_AUTO_HOLD (30 * MILLISECOND)
/* Of the spare time. A server at half load lets go of the longest hold in under a second. */
#define RELEASE_RATE 0.1
#define STEP (10 * MILLISECOND)
/* A sync burst, or a pause of the process, leaves a queue that drains sooner than this, and loses nothing. */
#define GRACE SECOND
/* One packet can hold seconds of work, and `load` is not measured meanwhile. */
#define LONG_PASS (100 * MILLISECOND)

enum {
    STRAINED_STEPS_TO_HOLD = 5,
};

void overload_init(struct overload *overload, const struct scenario *scenario)
{
    const struct worst_case worst = network_worst_case(scenario);
    *overload = (struct overload){
        .adapts = scenario->hold == HOLD_AUTO,
        .hold = nanos_max(scenario->hold, 0),
        .one_way = worst.client + worst.server,
        .round_trip = 3 * (worst.client + worst.client_queue) + 2 * (worst.server + worst.server_queue),
        .behind_since = {NEVER, NEVER},
    };
}

bool overload_is_saturated(const struct overload *overload)
{
    return overload->load.busy >= SATURATED || overload->worked > LONG_PASS;
}

bool overload_sheds_stale(struct overload *overload, enum move_source source, nanos age, nanos now)
{
    /* A server with time to spare is not why a move is late. */
    if (overload->load.busy < SATURATED) {
        overload->behind_since[source] = NEVER;
        return false;
    }
    overload->behind_since[source] = nanos_min(overload->behind_since[source], now);
    const bool lasting = now - overload->behind_since[source] > GRACE;
    return (lasting && age > STALE_AGE) ||
           (source == SOURCE_CLIENT && overload->load.backlog > BACKLOG_TO_SHED);
}

void overload_advance(struct overload *overload, struct load load, nanos now)
{
    overload->load = load;
    overload->worked = 0;
    if (!overload->adapts || now < overload->next_step)
        return;
    const nanos elapsed = now - overload->next_step + STEP;
    const bool late = overload->finished_late * 20 > overload->finished;
    const bool strained =
        (overload->has_relayed || overload->hold) && (load.busy >= SATURATED || (late && load.busy >= 0.3));
    overload->strained_steps = strained ? overload->strained_steps + 1 : 0;
    overload->usual_busy += (load.busy - overload->usual_busy) * USUAL_WEIGHT;
    /* One slow moment must not put a hold into an unloaded run's round trips, nor keep one there. */
    const bool is_near_limit = overload->hold && overload->usual_busy >= NEAR_LIMIT;
    if (strained && (is_near_limit || overload->strained_steps >= STRAINED_STEPS_TO_HOLD))
        overload->hold = nanos_min(overload->hold + 2 * MILLISECOND, LONGEST_AUTO_HOLD);
    else if (!strained && overload->hold)
        overload->hold =
            nanos_max(overload->hold - (nanos)((double)elapsed * (SATURATED - load.busy) * RELEASE_RATE), 0);
    overload->finished = overload->finished_late = 0;
    overload->has_relayed = false;
    overload->next_step = now + STEP;
}
