#include "common/movement/population.h"

#include <string.h>

#include "common/movement/leg.h"
#include "common/movement/station_set.h"
#include "common/movement/trace.h"

#define CROWD_RADIUS_PER_SIDE 0.1
/* For avatars that otherwise have no speed. */
#define CROWD_SPEED_PER_SIDE 0.025

struct crowd {
    nanos time;
    struct point goal;
};

struct population {
    struct terrain terrain;
    nanos move_period;
    ARRAY(struct stay) stays;
    ARRAY(struct crowd) crowds; /* by time */

    /* Either these two, */
    const struct distribution *distribution;
    const struct movement *movement;
    /* or a trace whose visits match the stays one for one. */
    struct trace *trace;
    nanos trace_start;
};

static int compare_joins(nanos a_join, uint32_t a_avatar, nanos b_join, uint32_t b_avatar)
{
    if (a_join != b_join)
        return a_join < b_join ? -1 : 1;
    return (a_avatar > b_avatar) - (a_avatar < b_avatar);
}

static int compare_stays(const void *first, const void *second)
{
    const struct stay *a = first, *b = second;
    return compare_joins(a->join, a->avatar, b->join, b->avatar);
}

static int compare_visits(const void *first, const void *second)
{
    const struct visit *a = first, *b = second;
    return compare_joins(a->join, a->avatar, b->join, b->avatar);
}

/* Exponential, in whole milliseconds. */
static nanos draw_stay_length(const struct scenario *scenario, uint32_t avatar)
{
    struct rng rng = rng_stream(scenario->seed, "lifetime", avatar);
    const double length = -log(1 - rng_uniform(&rng)) * nanos_to_ms(scenario->lifetime);
    return nanos_max(1, llround(length)) * MILLISECOND;
}

/* When avatar N leaves, avatar N + `avatars` joins. */
static void plan_stays(struct population *population, const struct scenario *scenario)
{
    const nanos end = scenario->warmup + scenario->duration;
    for (uint32_t first = 0; first < scenario->avatars; first++)
        for (struct stay stay = {.avatar = first}; stay.join != NEVER; stay.avatar += scenario->avatars) {
            stay.leave = scenario->lifetime ? stay.join + draw_stay_length(scenario, stay.avatar) : NEVER;
            stay.leave = stay.leave < end ? stay.leave : NEVER;
            ARRAY_PUSH(population->stays) = stay;
            stay.join = stay.leave;
        }
    if (population->stays.count > scenario->avatars)
        qsort(population->stays.items, population->stays.count, sizeof(struct stay), compare_stays);
}

static bool use_patterns(struct population *population, const struct scenario *scenario, struct error *error)
{
    struct terrain *terrain = &population->terrain;
    population->distribution = distribution_find(scenario->distribution, error);
    population->movement = population->distribution ? movement_find(scenario->movement, error) : NULL;
    if (!population->movement)
        return false;
    terrain->bounds.max = (struct point){scenario->world, scenario->world};
    struct rng rng = rng_stream(scenario->seed, "hot points", 0);
    for (size_t i = 0; i < HOT_POINTS; i++)
        terrain->hot_points[i] = uniform_draw(terrain, &rng);
    if (!strcmp(scenario->movement, "stations")) {
        terrain->stations = station_set_load(scenario->stations, scenario->world, error);
        if (!terrain->stations)
            return false;
    }
    plan_stays(population, scenario);
    return true;
}

static bool use_trace(struct population *population, const struct scenario *scenario, struct error *error)
{
    const nanos start = scenario->trace_start, end = start + scenario->warmup + scenario->duration;
    struct trace *trace = population->trace = trace_read(scenario->trace, start, end, error);
    if (!trace)
        return false;
    population->trace_start = start;
    population->terrain.bounds = trace->bounds;
    trace_crop(trace, start, end - 1);
    qsort(trace->visits.items, trace->visits.count, sizeof(struct visit), compare_visits);
    for (size_t i = 0; i < trace->visits.count; i++) {
        const struct visit *visit = &trace->visits.items[i];
        /* A client that is seen at one instant only is there for that instant. */
        const nanos leave = nanos_max(visit->leave, visit->join + 1);
        ARRAY_PUSH(population->stays) =
            (struct stay){visit->avatar, visit->join - start, visit->leave < end ? leave - start : NEVER};
    }
    return true;
}

struct population *population_new(const struct scenario *scenario, struct error *error)
{
    struct population *population = NEW(struct population);
    population->terrain = (struct terrain){
        .seed = scenario->seed, .side = scenario->world, .speed = scenario->speed, .group = scenario->group};
    population->move_period = scenario->move_period;
    if (!(scenario->trace ? use_trace : use_patterns)(population, scenario, error)) {
        population_free(population);
        return NULL;
    }
    for (size_t i = 0; i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_CROWD)
            population_add_crowd(population, scenario->actions[i].time, scenario->actions[i].point);
    return population;
}

void population_free(struct population *population)
{
    if (!population)
        return;
    station_set_free(population->terrain.stations);
    trace_free(population->trace);
    free(population->stays.items);
    free(population->crowds.items);
    free(population);
}

const struct stay *population_stays(const struct population *population, size_t *count)
{
    *count = population->stays.count;
    return population->stays.items;
}

struct bounds population_bounds(const struct population *population)
{
    return population->terrain.bounds;
}

static double crowd_speed(const struct terrain *terrain)
{
    return terrain->speed > 0 ? terrain->speed : CROWD_SPEED_PER_SIDE * terrain->side;
}

double population_top_speed(const struct population *population)
{
    const struct trace *trace = population->trace;
    const double own = !trace ? population->terrain.speed : trace->has_jumps ? INFINITY : trace->top_speed;
    const double allowance_for_rounding = 1 + 1e-9;
    return fmax(own, population->crowds.count ? crowd_speed(&population->terrain) : 0) *
           allowance_for_rounding;
}

nanos population_phase(const struct population *population, uint32_t avatar)
{
    struct rng rng = rng_stream(population->terrain.seed, "phase", avatar);
    return (nanos)rng_below(&rng, (uint64_t)population->move_period);
}

static struct motion follow_own_way(const struct population *population, struct path *path, nanos time)
{
    return population->trace ? trace_locate(path, population->trace_start + time)
                             : population->movement->locate(&population->terrain, path, time);
}

static struct motion follow_way(const struct population *population, struct path *path, nanos time)
{
    if (!path->crowds)
        return follow_own_way(population, path, time);
    const struct terrain *terrain = &population->terrain;
    const struct point centre = population->crowds.items[path->crowds - 1].goal;
    while (time >= path->leg.arrival)
        leg_head_for(path,
                     terrain_draw_in_disc(terrain, &path->rng, centre, CROWD_RADIUS_PER_SIDE * terrain->side),
                     crowd_speed(terrain), NEVER);
    return leg_motion(terrain, path, time);
}

static bool next_crowd_is_due(const struct population *population, const struct path *path, nanos time)
{
    return path->crowds < population->crowds.count && population->crowds.items[path->crowds].time <= time;
}

static void join_next_crowd(const struct population *population, struct path *path, nanos time)
{
    leg_start(&population->terrain, path, follow_way(population, path, time).position, time);
    path->crowds++;
}

void population_start(const struct population *population, size_t stay, struct path *path)
{
    const struct terrain *terrain = &population->terrain;
    const struct stay *own = &population->stays.items[stay];
    *path = (struct path){.rng = rng_stream(terrain->seed, "way", own->avatar)};
    if (population->trace) {
        trace_start_path(&population->trace->visits.items[stay], path);
    } else if (terrain->group > 1 && population->movement->start == roam_start) {
        struct rng member = path->rng;
        path->rng = rng_stream(terrain->seed, "group", own->avatar / terrain->group);
        roam_start(terrain, path, population->distribution->draw(terrain, &path->rng), 0);
        roam_take_place_in_group(terrain, path, &member);
    } else {
        population->movement->start(terrain, path, population->distribution->draw(terrain, &path->rng),
                                    own->join);
    }
    while (next_crowd_is_due(population, path, own->join))
        join_next_crowd(population, path, own->join);
}

struct motion population_locate(const struct population *population, struct path *path, nanos time)
{
    while (next_crowd_is_due(population, path, time))
        join_next_crowd(population, path, population->crowds.items[path->crowds].time);
    return follow_way(population, path, time);
}

void population_add_crowd(struct population *population, nanos time, struct point goal)
{
    size_t at = population->crowds.count;
    ARRAY_COVER(population->crowds, at);
    for (; at && population->crowds.items[at - 1].time > time; at--)
        population->crowds.items[at] = population->crowds.items[at - 1];
    population->crowds.items[at] = (struct crowd){time, terrain_clamp(&population->terrain, goal)};
}
