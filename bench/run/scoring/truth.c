#include "bench/run/scoring/truth.h"

#include <glib.h>

#include "common/base/idmap.h"
#include "common/base/memory.h"
#include "common/base/order.h"
#include "common/stats/measures.h"
#include "common/world/grid.h"

/* Time is cut into slices. In each, a visit drops anchors so that all its planned positions lie within
 * `slack` of one; a known top speed lets it skip most moves while it does. A search among the anchors then
 * gives the few visits whose exact positions matter to a move. */

#define SLACK_PER_RADIUS 0.2

/* A visit that is present in this slice. */
struct walker {
    uint32_t visit;
    nanos join, leave, phase, period;
    bool sees;
    uint64_t asked; /* the number of the last move that it was judged for */
    nanos since;    /* when `position` was planned */
    struct point position;
    struct path path; /* never beyond `since` */
};

struct scored_move {
    struct planned_move planned;
    uint32_t walker;
};

struct truth {
    const struct scenario *scenario;
    const struct population *population;
    const struct visit *visits;
    size_t visit_count, visits_begun;
    struct window window, slice;
    nanos race_time, slice_length;
    double slack, top_speed;
    ARRAY(struct walker) walkers;
    struct grid *anchors;
    ARRAY(uint32_t) anchor_walkers;
    ARRAY(struct scored_move) moves; /* of the slice */
    size_t moves_taken;
    uint64_t moves_asked;
    ARRAY(struct neighbour) neighbours;
};

/* How long it takes at least to cover a distance. */
static nanos travel_time(const struct truth *truth, double distance)
{
    const double longest = 1e6;
    return distance >= truth->top_speed * longest ? (nanos)(longest * 1e9)
                                                  : (nanos)(distance / truth->top_speed * 1e9);
}

struct truth *truth_new(const struct scenario *scenario, const struct population *population,
                        struct window window, nanos race_time)
{
    struct truth *truth = NEW(struct truth);
    truth->scenario = scenario;
    truth->population = population;
    truth->visits = population_visits(population, &truth->visit_count);
    truth->window = window;
    truth->slice.end = window.start;
    truth->race_time = race_time;
    truth->slack = scenario->aoi * SLACK_PER_RADIUS;
    truth->top_speed = population_top_speed(population);
    /* Long enough that the margin, which neighbouring slices both walk, is a small part; short enough that a
     * slice's moves fit in memory. */
    const nanos period = scenario_extremes(scenario).mean_period, margin = 2 * race_time + period;
    const double most_moves_each = 8 / fmax(scenario->score, 1e-3);
    const nanos roomy = (nanos)fmin((double)period * most_moves_each, 1e15);
    truth->slice_length = nanos_max(3 * margin, nanos_min(travel_time(truth, truth->slack) - margin, roomy));
    return truth;
}

void truth_free(struct truth *truth)
{
    grid_free(truth->anchors);
    free(truth->walkers.items);
    free(truth->anchor_walkers.items);
    free(truth->moves.items);
    free(truth->neighbours.items);
    free(truth);
}

/* The number of the first move planned after `time`, were the avatar always present. */
static int64_t move_after(const struct walker *walker, nanos time)
{
    return time < walker->phase ? 0 : (time - walker->phase) / walker->period + 1;
}

static nanos move_time(const struct walker *walker, int64_t number)
{
    return walker->phase + number * walker->period;
}

/* Brings a walker to its latest planned position at `time`, or to where it joins if that is later. */
static void walk_to(const struct truth *truth, struct walker *walker, nanos time)
{
    const nanos latest = move_time(walker, move_after(walker, time) - 1);
    const nanos planned = nanos_max(walker->join, latest);
    if (planned <= walker->since)
        return;
    walker->since = planned;
    walker->position = population_locate(truth->population, &walker->path, planned).position;
}

static void renew_walkers(struct truth *truth, struct window span)
{
    size_t kept = 0;
    for (size_t i = 0; i < truth->walkers.count; i++)
        if (truth->walkers.items[i].leave > span.start)
            truth->walkers.items[kept++] = truth->walkers.items[i];
    truth->walkers.count = kept;
    for (; truth->visits_begun < truth->visit_count; truth->visits_begun++) {
        const struct visit *visit = &truth->visits[truth->visits_begun];
        if (visit->join >= span.end)
            break;
        if (visit->leave <= nanos_max(span.start, visit->join))
            continue;
        const struct traits traits = avatar_traits(truth->scenario, visit->avatar);
        struct walker *walker = &ARRAY_PUSH(truth->walkers);
        *walker = (struct walker){.visit = (uint32_t)truth->visits_begun,
                                  .join = visit->join,
                                  .leave = visit->leave,
                                  .phase = population_phase(truth->population, visit->avatar),
                                  .period = traits.move_period,
                                  .sees = traits.sees,
                                  .since = -1};
        population_start(truth->population, truth->visits_begun, &walker->path);
    }
}

static void add_anchor(struct truth *truth, uint32_t walker, struct point position)
{
    grid_put(truth->anchors, (uint32_t)truth->anchor_walkers.count, position);
    ARRAY_PUSH(truth->anchor_walkers) = walker;
}

static void drop_anchors(struct truth *truth, uint32_t index, struct window span)
{
    walk_to(truth, &truth->walkers.items[index], span.start);
    if (!truth->walkers.items[index].sees)
        return;
    struct walker scout = truth->walkers.items[index];
    struct point anchor = scout.position;
    add_anchor(truth, index, anchor);
    for (double strayed = 0;;) {
        const nanos safe_until = scout.since + travel_time(truth, truth->slack - strayed);
        const nanos next = move_time(&scout, move_after(&scout, safe_until));
        if (next >= nanos_min(span.end, scout.leave))
            return;
        walk_to(truth, &scout, next);
        strayed = sqrt(point_distance_squared(anchor, scout.position));
        if (strayed > truth->slack * 0.9) {
            anchor = scout.position;
            strayed = 0;
            add_anchor(truth, index, anchor);
        }
    }
}

static void list_moves(struct truth *truth, uint32_t index)
{
    const struct walker *walker = &truth->walkers.items[index];
    const uint32_t avatar = truth->visits[walker->visit].avatar;
    const int64_t first = move_after(walker, nanos_max(truth->slice.start, walker->join) - 1);
    const int64_t end = move_after(walker, nanos_min(truth->slice.end, walker->leave) - 1);
    const uint64_t seed = truth->scenario->seed;
    const double share = truth->scenario->score;
    for (int64_t number = first; number < end; number++)
        if (move_is_scored(seed, share, avatar, (uint32_t)number))
            ARRAY_PUSH(truth->moves) =
                (struct scored_move){{move_time(walker, number), walker->visit, (uint32_t)number}, index};
}

static int compare_moves(const void *a, const void *b)
{
    const struct planned_move *first = a, *second = b;
    return ORDER(first->time, second->time) ?: ORDER(first->visit, second->visit);
}

static double search_radius(const struct truth *truth)
{
    /* The extra covers rounding in positions and distances. */
    return truth->scenario->aoi + truth->slack * 1.05;
}

static void next_slice(struct truth *truth)
{
    truth->slice.start = truth->slice.end;
    truth->slice.end = nanos_min(truth->slice.start + truth->slice_length, truth->window.end);
    const struct window span = {truth->slice.start - truth->race_time - 1,
                                truth->slice.end + truth->race_time};
    renew_walkers(truth, span);
    truth->moves.count = truth->moves_taken = 0;
    for (uint32_t i = 0; i < truth->walkers.count; i++)
        list_moves(truth, i);
    if (!truth->moves.count)
        return;
    qsort(truth->moves.items, truth->moves.count, sizeof *truth->moves.items, compare_moves);
    grid_free(truth->anchors);
    truth->anchors = grid_new(search_radius(truth));
    truth->anchor_walkers.count = 0;
    for (uint32_t i = 0; i < truth->walkers.count; i++)
        drop_anchors(truth, i, span);
}

const struct planned_move *truth_next_move(struct truth *truth)
{
    while (truth->moves_taken == truth->moves.count) {
        if (truth->slice.end >= truth->window.end)
            return NULL;
        next_slice(truth);
    }
    return &truth->moves.items[truth->moves_taken++].planned;
}

/* Whether a move planned in (walker->since, last] takes the walker to the other side of the circle. */
static bool crosses(const struct truth *truth, const struct walker *walker, struct point centre, nanos last)
{
    const double radius = truth->scenario->aoi;
    const bool inside = point_within(centre, walker->position, radius);
    struct walker scout = *walker;
    for (;;) {
        const double to_edge = fabs(sqrt(point_distance_squared(centre, scout.position)) - radius);
        const nanos safe_until = scout.since + travel_time(truth, fmax(0, to_edge - truth->slack * 0.05));
        const nanos next = move_time(&scout, move_after(&scout, safe_until));
        if (next > last)
            return false;
        walk_to(truth, &scout, next);
        if (point_within(centre, scout.position, radius) != inside)
            return true;
    }
}

static void judge(struct truth *truth, struct walker *walker, struct point centre, nanos time)
{
    const nanos before = time - truth->race_time - 1, last = time + truth->race_time;
    if (walker->leave <= before || walker->join > last)
        return;
    const nanos period = walker->period;
    /* Two moves are a period apart, so most visits need no division to see that none is due. */
    const bool since_a_move = walker->since > walker->join;
    if (!since_a_move || walker->since + period <= before)
        walk_to(truth, walker, before);
    const bool at_rest = walker->since > walker->join && walker->since + period > last;
    const bool inside = point_within(centre, walker->position, truth->scenario->aoi);
    const bool crossed = !at_rest && crosses(truth, walker, centre, nanos_min(last, walker->leave - 1));
    if (inside || crossed)
        ARRAY_PUSH(truth->neighbours) =
            (struct neighbour){walker->visit, crossed || walker->join > before || walker->leave <= last};
}

const struct neighbour *truth_neighbours(struct truth *truth, size_t *count)
{
    const struct scored_move *move = &truth->moves.items[truth->moves_taken - 1];
    struct walker *mover = &truth->walkers.items[move->walker];
    mover->asked = ++truth->moves_asked;
    struct path ahead = mover->path;
    const struct point centre = population_locate(truth->population, &ahead, move->planned.time).position;
    const struct found found = grid_search(truth->anchors, centre, search_radius(truth), NO_SLOT);
    truth->neighbours.count = 0;
    for (size_t i = 0; i < found.count; i++) {
        struct walker *walker = &truth->walkers.items[truth->anchor_walkers.items[found.slots[i]]];
        if (walker->asked != truth->moves_asked)
            judge(truth, walker, centre, move->planned.time);
        walker->asked = truth->moves_asked;
    }
    *count = truth->neighbours.count;
    return truth->neighbours.items;
}
