#include "client/bots/schedule.h"

#include <glib.h>

static int by_phase(const void *a, const void *b)
{
    const struct bot *left = a, *right = b;
    if (left->lane != right->lane)
        return left->lane < right->lane ? -1 : 1;
    if (left->phase != right->phase)
        return left->phase < right->phase ? -1 : 1;
    return left->avatar < right->avatar ? -1 : 1;
}

/* The first joins go in the bots' own order, so that the client's slots are walked in order too. */
static int by_join(const void *a, const void *b, void *context)
{
    const struct schedule *schedule = context;
    const struct visit *left = &schedule->visits[*(const size_t *)a],
                       *right = &schedule->visits[*(const size_t *)b];
    if (left->join != right->join)
        return left->join < right->join ? -1 : 1;
    return idmap_get(&schedule->bot_of, left->avatar) < idmap_get(&schedule->bot_of, right->avatar) ? -1 : 1;
}

static void add_bot(struct schedule *schedule, const struct scenario *scenario, uint32_t avatar)
{
    const struct traits traits = avatar_traits(scenario, avatar);
    uint32_t lane = 0;
    while (lane < schedule->lanes.count && schedule->lanes.items[lane].period != traits.move_period)
        lane++;
    if (lane == schedule->lanes.count)
        ARRAY_PUSH(schedule->lanes) = (struct lane){traits.move_period, .due = NEVER};
    ARRAY_PUSH(schedule->bots) = (struct bot){.phase = population_phase(schedule->population, avatar),
                                              .avatar = avatar,
                                              .move_bytes = traits.move_bytes,
                                              .lane = lane};
}

bool schedule_init(struct schedule *schedule, const struct scenario *scenario, uint32_t share,
                   uint32_t shares, struct error *error)
{
    *schedule = (struct schedule){.population = population_new(scenario, error)};
    if (!schedule->population)
        return false;
    size_t count = 0;
    schedule->visits = population_visits(schedule->population, &count);
    for (size_t visit = 0; visit < count; visit++) {
        const uint32_t avatar = schedule->visits[visit].avatar;
        if (avatar % shares != share)
            continue;
        ARRAY_PUSH(schedule->joins) = visit;
        if (idmap_get(&schedule->bot_of, avatar) == NO_SLOT)
            add_bot(schedule, scenario, avatar);
        idmap_put(&schedule->bot_of, avatar, 0);
    }
    ARRAY_COVER(schedule->present, schedule->bots.count / 64);
    if (!schedule->bots.count)
        return true;
    qsort(schedule->bots.items, schedule->bots.count, sizeof(struct bot), by_phase);
    for (uint32_t bot = 0; bot < schedule->bots.count; bot++) {
        idmap_put(&schedule->bot_of, schedule->bots.items[bot].avatar, bot);
        struct lane *lane = &schedule->lanes.items[schedule->bots.items[bot].lane];
        if (!lane->end)
            lane->first = bot;
        lane->end = bot + 1;
    }
    ARRAY_COVER(schedule->visits_left, schedule->bots.count);
    for (size_t i = 0; i < schedule->joins.count; i++)
        schedule->visits_left
            .items[idmap_get(&schedule->bot_of, schedule->visits[schedule->joins.items[i]].avatar)]++;
    qsort_r(schedule->joins.items, schedule->joins.count, sizeof(size_t), by_join, schedule);
    return true;
}

void schedule_clear(struct schedule *schedule)
{
    if (schedule->population)
        population_free(schedule->population);
    free(schedule->lanes.items);
    free(schedule->bots.items);
    free(schedule->present.items);
    free(schedule->joins.items);
    free(schedule->visits_left.items);
    idmap_clear(&schedule->bot_of);
    agenda_clear(&schedule->leaves);
}

static nanos next_join_time(const struct schedule *schedule)
{
    return schedule->joined < schedule->joins.count
               ? schedule->visits[schedule->joins.items[schedule->joined]].join
               : NEVER;
}

/* The lane's first present bot from `from` on, or its end. */
static size_t find_present(const struct schedule *schedule, const struct lane *lane, size_t from)
{
    uint64_t bits = schedule->present.items[from / 64] & UINT64_MAX << from % 64;
    size_t word = from / 64;
    while (!bits && ++word * 64 < lane->end)
        bits = schedule->present.items[word];
    return bits ? MIN(word * 64 + (size_t)__builtin_ctzll(bits), lane->end) : lane->end;
}

/* Passes the turn on until it is with a bot that is present. */
static void find_turn(const struct schedule *schedule, struct lane *lane)
{
    lane->turn = find_present(schedule, lane, lane->turn);
    if (lane->turn == lane->end) {
        lane->round++;
        lane->turn = find_present(schedule, lane, lane->first);
    }
    lane->due = lane->turn < lane->end
                    ? (nanos)lane->round * lane->period + schedule->bots.items[lane->turn].phase
                    : NEVER;
}

/* Gives the turn to a bot that joins at `time`, if its first move comes before the lane's next. */
static void offer_turn(struct schedule *schedule, uint32_t bot, nanos time)
{
    struct lane *lane = &schedule->lanes.items[schedule->bots.items[bot].lane];
    const nanos phase = schedule->bots.items[bot].phase;
    const nanos round = time / lane->period + (phase < time % lane->period);
    const nanos due = round * lane->period + phase;
    if (due > lane->due || (due == lane->due && bot > lane->turn))
        return;
    lane->due = due;
    lane->round = (uint64_t)round;
    lane->turn = bot;
}

static struct step take_join(struct schedule *schedule)
{
    const size_t index = schedule->joins.items[schedule->joined++];
    const struct visit *visit = &schedule->visits[index];
    const uint32_t bot = idmap_get(&schedule->bot_of, visit->avatar);
    population_start(schedule->population, index, &schedule->bots.items[bot].path);
    schedule->present.items[bot / 64] |= (uint64_t)1 << bot % 64;
    if (visit->leave != NEVER)
        agenda_add(&schedule->leaves, visit->leave, (void *)(uintptr_t)bot);
    offer_turn(schedule, bot, visit->join);
    return (struct step){STEP_JOIN, bot, .time = visit->join};
}

static struct step take_leave(struct schedule *schedule, nanos time)
{
    const uint32_t bot = (uint32_t)(uintptr_t)agenda_take(&schedule->leaves);
    schedule->present.items[bot / 64] &= ~((uint64_t)1 << bot % 64);
    find_turn(schedule, &schedule->lanes.items[schedule->bots.items[bot].lane]);
    return (struct step){STEP_LEAVE, bot, .time = time, .for_good = !--schedule->visits_left.items[bot]};
}

bool schedule_next_first_join(struct schedule *schedule, struct step *step)
{
    if (next_join_time(schedule) > 0)
        return false;
    *step = take_join(schedule);
    return true;
}

bool schedule_next(struct schedule *schedule, nanos until, struct step *step)
{
    struct lane *lane = schedule->lanes.items;
    for (size_t i = 1; i < schedule->lanes.count; i++)
        if (schedule->lanes.items[i].due < lane->due)
            lane = &schedule->lanes.items[i];
    const nanos move = lane ? lane->due : NEVER;
    const nanos join = next_join_time(schedule), leave = agenda_next(&schedule->leaves);
    step->time = nanos_min(move, nanos_min(join, leave));
    if (!lane || step->time > until)
        return false;
    if (step->time == leave) {
        *step = take_leave(schedule, leave);
    } else if (step->time == join) {
        *step = take_join(schedule);
    } else {
        *step = (struct step){STEP_MOVE, (uint32_t)lane->turn++, (uint32_t)lane->round, move};
        find_turn(schedule, lane);
    }
    return true;
}
