#include "common/movement/population.h"

#include <string.h>

#include "common/base/order.h"
#include "common/movement/crowds.h"
#include "common/movement/trace.h"

#define ALLOWANCE_FOR_ROUNDING (1 + 1e-9)

struct population {
    struct scenario *scenario;
    struct way *ways; /* by class */
    struct crowds crowds;
    ARRAY(struct visit) visits;

    /* Either this, */
    const struct distribution *distribution;
    /* or a trace whose own visits match these one for one. */
    struct trace *trace;
};

static int compare_visits(const void *first, const void *second)
{
    const struct visit *a = first, *b = second;
    return ORDER(a->join, b->join) ?: ORDER(a->avatar, b->avatar);
}

static int compare_trace_visits(const void *first, const void *second)
{
    const struct trace_visit *a = first, *b = second;
    return ORDER(a->join, b->join) ?: ORDER(a->avatar, b->avatar);
}

/* Which group an avatar roams with. When a group leaves, those who take its seats are the next. */
static uint64_t group_of(const struct population *population, uint32_t avatar, struct seat seat)
{
    const uint64_t generation = avatar / population->scenario->avatars;
    return (generation * (CLASS_LIMIT + 1) + seat.class_index) * AVATAR_LIMIT +
           seat.rank / population->ways[seat.class_index].terrain.group;
}

/* Exponential, in whole milliseconds, and the same for a whole group. */
static nanos draw_visit_length(const struct population *population, uint32_t avatar)
{
    const struct scenario *scenario = population->scenario;
    const struct seat seat = avatar_seat(scenario, avatar);
    struct rng rng = population->ways[seat.class_index].terrain.group > 1
                         ? rng_stream(scenario->seed, "group lifetime", group_of(population, avatar, seat))
                         : rng_stream(scenario->seed, "lifetime", avatar);
    const double length = -log(1 - rng_uniform(&rng)) * nanos_to_ms(scenario->lifetime);
    return nanos_max(1, llround(length)) * MILLISECOND;
}

/* When the first avatar in this one's seat joins. */
static nanos ramp_time(const struct scenario *scenario, uint32_t avatar)
{
    return (nanos)((__int128_t)scenario->ramp * (avatar % scenario->avatars) / scenario->avatars);
}

/* When avatar N leaves, avatar N + `avatars` joins. */
static void plan_visits(struct population *population)
{
    const struct scenario *scenario = population->scenario;
    const nanos end = scenario->warmup + scenario->duration;
    for (uint32_t first = 0; first < scenario->avatars; first++)
        for (struct visit visit = {first, ramp_time(scenario, first)}; visit.join < end;
             visit.avatar += scenario->avatars) {
            visit.leave =
                scenario->lifetime ? visit.join + draw_visit_length(population, visit.avatar) : NEVER;
            visit.leave = visit.leave < end ? visit.leave : NEVER;
            ARRAY_PUSH(population->visits) = visit;
            visit.join = visit.leave;
        }
    if (scenario->lifetime && population->visits.count)
        qsort(population->visits.items, population->visits.count, sizeof(struct visit), compare_visits);
}

static bool use_patterns(struct population *population, struct dve_terrain terrain, struct error *error)
{
    const struct scenario *scenario = population->scenario;
    population->distribution = distribution_find(scenario->distribution, error);
    if (!population->distribution)
        return false;
    terrain.max = (struct point){scenario->world, scenario->world};
    terrain.stations = scenario->stations;
    for (uint32_t i = 0; i <= scenario->class_count; i++) {
        const struct traits traits = class_traits(scenario, i);
        terrain.speed = traits.speed;
        population->ways[i].terrain = terrain;
        if (!way_open(&population->ways[i], traits.movement, scenario, error))
            return false;
    }
    plan_visits(population);
    return true;
}

static bool use_trace(struct population *population, struct dve_terrain terrain, struct error *error)
{
    const struct scenario *scenario = population->scenario;
    const nanos start = scenario->trace_start, end = start + scenario->warmup + scenario->duration;
    struct trace *trace = population->trace = trace_read(scenario->trace, start, end, error);
    if (!trace)
        return false;
    terrain.min = trace->bounds.min;
    terrain.max = trace->bounds.max;
    for (uint32_t i = 0; i <= scenario->class_count; i++)
        population->ways[i] = (struct way){terrain, .trace_start = start};
    trace_crop(trace, start, end - 1);
    qsort(trace->visits.items, trace->visits.count, sizeof(struct trace_visit), compare_trace_visits);
    for (size_t i = 0; i < trace->visits.count; i++) {
        const struct trace_visit *visit = &trace->visits.items[i];
        /* A client that is seen at one instant only is there for that instant. */
        const nanos leave = nanos_max(visit->leave, visit->join + 1);
        ARRAY_PUSH(population->visits) =
            (struct visit){visit->avatar, visit->join - start, visit->leave < end ? leave - start : NEVER};
    }
    return true;
}

struct population *population_new(const struct scenario *scenario, struct error *error)
{
    struct population *population = NEW(struct population);
    population->scenario = scenario_copy(scenario);
    population->ways = memory_new(scenario->class_count + 1, sizeof *population->ways);
    const struct dve_terrain terrain = {.seed = scenario->seed,
                                        .side = scenario->world,
                                        .scale = scenario->scale,
                                        .speed = scenario->speed,
                                        .group = 1};
    if (!(scenario->trace ? use_trace : use_patterns)(population, terrain, error)) {
        population_free(population);
        return NULL;
    }
    for (size_t i = 0; i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_CROWD)
            population_add_crowd(population, scenario->actions[i].time, scenario->actions[i].crowd);
    return population;
}

void population_free(struct population *population)
{
    if (!population)
        return;
    for (uint32_t i = 0; i <= population->scenario->class_count; i++)
        way_close(&population->ways[i]);
    trace_free(population->trace);
    crowds_clear(&population->crowds);
    scenario_free(population->scenario);
    free(population->ways);
    free(population->visits.items);
    free(population);
}

const struct visit *population_visits(const struct population *population, size_t *count)
{
    *count = population->visits.count;
    return population->visits.items;
}

struct bounds population_bounds(const struct population *population)
{
    return (struct bounds){population->ways[0].terrain.min, population->ways[0].terrain.max};
}

static double own_top_speed(const struct population *population, const struct way *way)
{
    const struct trace *trace = population->trace;
    return fmax(way->terrain.speed, !trace ? 0 : trace->has_jumps ? INFINITY : trace->top_speed);
}

double population_top_speed(const struct population *population)
{
    double top = 0;
    for (uint32_t i = 0; i <= population->scenario->class_count; i++) {
        const struct way *way = &population->ways[i];
        top = fmax(
            top, fmax(own_top_speed(population, way), crowds_top_speed(&population->crowds, &way->terrain)));
    }
    return top * ALLOWANCE_FOR_ROUNDING;
}

double population_top_speed_between(const struct population *population, const struct path *path, nanos from,
                                    nanos to)
{
    const struct way *way = &population->ways[path->class_index];
    const double diverted = crowds_top_speed_between(&population->crowds, way, *path, from, to);
    return fmax(own_top_speed(population, way), diverted) * ALLOWANCE_FOR_ROUNDING;
}

nanos population_phase(const struct population *population, uint32_t avatar)
{
    struct rng rng = rng_stream(population->scenario->seed, "phase", avatar);
    return (nanos)rng_below(&rng, (uint64_t)avatar_traits(population->scenario, avatar).move_period);
}

const struct way *population_start_way(const struct population *population, size_t visit, struct path *path)
{
    const struct scenario *scenario = population->scenario;
    const struct visit *own = &population->visits.items[visit];
    const struct seat seat = avatar_seat(scenario, own->avatar);
    const struct way *way = &population->ways[seat.class_index];
    const struct dve_terrain *terrain = &way->terrain;
    *path = (struct path){.class_index = (uint16_t)seat.class_index,
                          .walk.rng = rng_stream(scenario->seed, "way", own->avatar),
                          .avatar = own->avatar,
                          .party = seat.rank / terrain->group};
    struct rng *rng = &path->walk.rng;
    if (population->trace) {
        trace_start_path(&population->trace->visits.items[visit], path);
    } else if (terrain->group > 1) {
        struct rng member = *rng;
        *rng = rng_stream(scenario->seed, "group", group_of(population, own->avatar, seat));
        /* Only the ramp sets the joins of a group's members apart. */
        way->movement->start(terrain, &path->own, population->distribution->draw(terrain, rng),
                             own->join - ramp_time(scenario, own->avatar));
        roam_take_place_in_group(terrain, &path->walk, &member);
    } else {
        way->movement->start(terrain, &path->own, population->distribution->draw(terrain, rng), own->join);
    }
    return way;
}

void population_start(const struct population *population, size_t visit, struct path *path)
{
    const struct way *way = population_start_way(population, visit, path);
    crowds_start(&population->crowds, way, path, population->visits.items[visit].join);
}

struct dve_motion population_locate(const struct population *population, struct path *path, nanos time)
{
    const struct way *way = &population->ways[path->class_index];
    return crowds_may_divert(&population->crowds, path, time)
               ? crowds_locate(&population->crowds, way, path, time)
               : way_locate(way, path, time);
}

void population_add_crowd(struct population *population, nanos time, struct crowd crowd)
{
    crowds_add(&population->crowds, &population->ways[0].terrain, time, crowd);
}
