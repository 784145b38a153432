#include "bench/run/scoring/ranges.h"

#include <assert.h>

#include "common/base/idmap.h"
#include "common/base/memory.h"
#include "common/movement/sampling.h"
#include "common/world/grid.h"

/* Time is cut into slices in which nobody gets far. Everybody is located at both ends of a slice, and only
 * the pairs that are then near the radius are followed through it. */

enum {
    STEPS_IN_A_SLICE = 64, /* at most, for one pair: a time in range that is shorter than one may be missed */
};

#define CROSSING_PRECISION (10 * MICROSECOND)
#define PACE_LENGTH (2 * SECOND) /* at least the longest slice */

/* A visit that is present in this slice, from `first` up to and at `last`. */
struct walker {
    struct visit visit;
    uint32_t earlier; /* the same avatar's visit before it in this slice, or NO_SLOT */
    bool observes, is_new;
    nanos first, last;
    struct point start, end;
    struct path path; /* not beyond `first` until the slice's crossings are known */
};

struct ranges {
    const struct scenario *scenario;
    const struct population *population;
    const struct visit *visits;
    size_t visit_count, visits_begun;
    struct window window, slice;
    nanos pace_ends; /* the next three hold up to and at this time */
    nanos slice_length;
    double speed;   /* that nobody exceeds, unless */
    bool has_jumps; /* this is set */
    ARRAY(struct walker) walkers;
    struct idmap walker_of;    /* by avatar: its latest visit */
    ARRAY(uint32_t) observers; /* walkers */
    ARRAY(struct crossing) crossings;
    size_t crossings_taken;
};

struct ranges *ranges_new(const struct scenario *scenario, const struct population *population,
                          struct window window)
{
    struct ranges *ranges = NEW(struct ranges);
    *ranges = (struct ranges){scenario, population, .window = window, .slice.end = window.start,
                              .pace_ends = window.start};
    ranges->visits = population_visits(population, &ranges->visit_count);
    return ranges;
}

void ranges_free(struct ranges *ranges)
{
    free(ranges->walkers.items);
    idmap_clear(&ranges->walker_of);
    free(ranges->observers.items);
    free(ranges->crossings.items);
    free(ranges);
}

/* Of all who are present at some time from `from` to `to`. */
static double top_speed_between(const struct ranges *ranges, nanos from, nanos to)
{
    const struct population *population = ranges->population;
    double top = 0;
    for (size_t i = 0; i < ranges->walkers.count; i++)
        top = fmax(top, population_top_speed_between(population, &ranges->walkers.items[i].path, from, to));
    for (size_t i = ranges->visits_begun; i < ranges->visit_count && ranges->visits[i].join <= to; i++) {
        if (ranges->visits[i].leave <= from)
            continue;
        struct path path;
        population_start(population, i, &path);
        top = fmax(top, population_top_speed_between(population, &path,
                                                     nanos_max(from, ranges->visits[i].join), to));
    }
    return top;
}

/* The pace is set for a short while at a time, so that a rush to a crowd costs only while it lasts. */
static void set_pace(struct ranges *ranges)
{
    const struct scenario *scenario = ranges->scenario;
    ranges->pace_ends = ranges->slice.start + PACE_LENGTH;
    const double top_speed = top_speed_between(ranges, ranges->slice.start, ranges->pace_ends);
    /* Slices much shorter than a move period would cost more than the run did. */
    const double seconds = fmax(fmin(scenario->aoi / 10 / top_speed, 1),
                                fmin(nanos_to_seconds(scenario_extremes(scenario).mean_period) / 2, 1));
    ranges->slice_length = nanos_max((nanos)(seconds * 1e9), STEPS_IN_A_SLICE);
    ranges->speed = fmin(top_speed, scenario->aoi / 2 / nanos_to_seconds(ranges->slice_length));
    ranges->has_jumps = ranges->speed < top_speed;
}

static void renew_walkers(struct ranges *ranges)
{
    const struct window slice = ranges->slice;
    const size_t before = ranges->walkers.count;
    size_t kept = 0;
    for (size_t i = 0; i < before; i++) {
        struct walker *walker = &ranges->walkers.items[i];
        walker->is_new = false;
        if (walker->visit.leave <= slice.start)
            idmap_remove(&ranges->walker_of, walker->visit.avatar);
        else if (kept++ != i)
            ranges->walkers.items[kept - 1] = *walker;
    }
    ranges->walkers.count = kept;
    for (uint32_t i = 0; i < kept && kept < before; i++) {
        ranges->walkers.items[i].earlier = NO_SLOT;
        idmap_put(&ranges->walker_of, ranges->walkers.items[i].visit.avatar, i);
    }
    for (; ranges->visits_begun < ranges->visit_count; ranges->visits_begun++) {
        const struct visit visit = ranges->visits[ranges->visits_begun];
        if (visit.join >= slice.end)
            break;
        if (visit.leave <= slice.start)
            continue;
        struct walker *walker = &ARRAY_PUSH(ranges->walkers);
        *walker = (struct walker){visit, idmap_get(&ranges->walker_of, visit.avatar),
                                  avatar_observes(ranges->scenario, visit.avatar), true};
        population_start(ranges->population, ranges->visits_begun, &walker->path);
        idmap_put(&ranges->walker_of, visit.avatar, (uint32_t)ranges->walkers.count - 1);
    }
}

static void locate_ends(const struct ranges *ranges, struct walker *walker)
{
    walker->first = nanos_max(ranges->slice.start, walker->visit.join);
    walker->last = nanos_min(ranges->slice.end, walker->visit.leave - 1);
    walker->start = population_locate(ranges->population, &walker->path, walker->first).position;
    struct path ahead = walker->path;
    walker->end = population_locate(ranges->population, &ahead, walker->last).position;
}

/* Two avatars at one time. */
struct pair {
    nanos time;
    bool is_in_range;
    double gap; /* from the edge of the range, on either side */
    struct path paths[2];
};

static double gap_between(const struct ranges *ranges, struct point a, struct point b)
{
    return fabs(sqrt(point_distance_squared(a, b)) - ranges->scenario->aoi);
}

static void move_pair(const struct ranges *ranges, struct pair *pair, nanos time)
{
    const struct point a = population_locate(ranges->population, &pair->paths[0], time).position;
    const struct point b = population_locate(ranges->population, &pair->paths[1], time).position;
    pair->time = time;
    pair->is_in_range = point_within(a, b, ranges->scenario->aoi);
    pair->gap = gap_between(ranges, a, b);
}

/* When the pair changes sides, given that it has by `after`. */
static nanos bisect(const struct ranges *ranges, struct pair before, nanos after)
{
    while (after - before.time > CROSSING_PRECISION) {
        struct pair middle = before;
        move_pair(ranges, &middle, before.time + (after - before.time) / 2);
        if (middle.is_in_range == before.is_in_range)
            before = middle;
        else
            after = middle.time;
    }
    return after;
}

static void add_crossing(struct ranges *ranges, nanos time, const struct walker *observer,
                         const struct walker *other, bool inward)
{
    ARRAY_PUSH(ranges->crossings) =
        (struct crossing){time, observer->visit.avatar, other->visit.avatar, inward};
}

/* Whether the ends of the slice show that nothing happens in it, as they do for most pairs. */
static bool is_uneventful(const struct ranges *ranges, const struct walker *a, const struct walker *b)
{
    const double radius = ranges->scenario->aoi;
    return !a->is_new && !b->is_new && a->last == ranges->slice.end && b->last == ranges->slice.end &&
           point_within(a->start, b->start, radius) == point_within(a->end, b->end, radius) &&
           gap_between(ranges, a->start, b->start) + gap_between(ranges, a->end, b->end) >=
               2 * ranges->speed * nanos_to_seconds(ranges->slice_length);
}

static void follow_pair(struct ranges *ranges, const struct walker *observer, const struct walker *other)
{
    const nanos first = nanos_max(observer->first, other->first),
                last = nanos_min(observer->last, other->last);
    if (observer == other || first > last || is_uneventful(ranges, observer, other))
        return;
    struct pair pair = {.paths = {observer->path, other->path}};
    move_pair(ranges, &pair, first);
    if (pair.is_in_range && (observer->is_new || other->is_new))
        add_crossing(ranges, first, observer, other, true);
    while (pair.time < last) {
        /* Neither can reach the edge of the range sooner. */
        const nanos safe = (nanos)fmin(pair.gap / (2 * ranges->speed) * 1e9, (double)ranges->slice_length);
        const struct pair before = pair;
        move_pair(ranges, &pair,
                  nanos_min(last, pair.time + nanos_max(safe, ranges->slice_length / STEPS_IN_A_SLICE)));
        if (pair.is_in_range != before.is_in_range)
            add_crossing(ranges, bisect(ranges, before, pair.time), observer, other, pair.is_in_range);
    }
    const nanos leave = nanos_min(observer->visit.leave, other->visit.leave);
    if (pair.is_in_range && leave <= ranges->slice.end)
        add_crossing(ranges, leave, observer, other, false);
}

/* Follows the pairs that are near at the start of the slice, or those that are near only at its end. */
static void follow_pairs(struct ranges *ranges, bool at_end)
{
    const double reach = (ranges->scenario->aoi + 2 * ranges->speed * nanos_to_seconds(ranges->slice_length));
    struct grid *grid = grid_new(reach);
    for (uint32_t i = 0; i < ranges->observers.count; i++) {
        const struct walker *observer = &ranges->walkers.items[ranges->observers.items[i]];
        grid_put(grid, i, at_end ? observer->end : observer->start);
    }
    for (size_t i = 0; i < ranges->walkers.count; i++) {
        const struct walker *other = &ranges->walkers.items[i];
        const struct found found = grid_search(grid, at_end ? other->end : other->start, reach, NO_SLOT);
        for (size_t j = 0; j < found.count; j++) {
            const struct walker *observer = &ranges->walkers.items[ranges->observers.items[found.slots[j]]];
            if (!at_end || !point_within(observer->start, other->start, reach))
                follow_pair(ranges, observer, other);
        }
    }
    grid_free(grid);
}

/* An avatar that leaves and joins again at one instant goes out before it comes in. */
static int compare_crossings(const void *first, const void *second)
{
    const struct crossing *a = first, *b = second;
    return a->time != b->time ? (a->time < b->time ? -1 : 1) : a->inward - b->inward;
}

static void next_slice(struct ranges *ranges)
{
    ranges->slice.start = ranges->slice.end;
    if (ranges->slice.start + ranges->slice_length >= ranges->pace_ends)
        set_pace(ranges);
    ranges->slice.end = nanos_min(ranges->slice.start + ranges->slice_length, ranges->window.end);
    renew_walkers(ranges);
    ranges->observers.count = ranges->crossings.count = ranges->crossings_taken = 0;
    for (uint32_t i = 0; i < ranges->walkers.count; i++) {
        locate_ends(ranges, &ranges->walkers.items[i]);
        if (ranges->walkers.items[i].observes)
            ARRAY_PUSH(ranges->observers) = i;
    }
    follow_pairs(ranges, false);
    if (ranges->has_jumps)
        follow_pairs(ranges, true);
    if (ranges->crossings.count)
        qsort(ranges->crossings.items, ranges->crossings.count, sizeof(struct crossing), compare_crossings);
}

const struct crossing *ranges_next(struct ranges *ranges, nanos until)
{
    assert(until >= ranges->window.start && until < ranges->window.end);
    while (ranges->crossings_taken == ranges->crossings.count) {
        if (until < ranges->slice.end)
            return NULL;
        next_slice(ranges);
    }
    const struct crossing *next = &ranges->crossings.items[ranges->crossings_taken];
    ranges->crossings_taken += next->time <= until;
    return next->time <= until ? next : NULL;
}

bool ranges_locate(struct ranges *ranges, uint32_t avatar, nanos time, struct point *position)
{
    assert(time >= ranges->slice.start && time < ranges->slice.end);
    for (uint32_t index = idmap_get(&ranges->walker_of, avatar); index != NO_SLOT;) {
        struct walker *walker = &ranges->walkers.items[index];
        if (time >= walker->visit.join && time < walker->visit.leave) {
            *position = population_locate(ranges->population, &walker->path, time).position;
            return true;
        }
        index = walker->earlier;
    }
    return false;
}
