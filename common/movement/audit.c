#include "common/movement/audit.h"

#include "common/base/memory.h"
#include "common/movement/patterns.h"
#include "common/scenario/paths.h"

enum {
    MOST_VISITS = 400, /* of each class */
    STEPS = 240,       /* along each */
    STRIDE = 16,       /* the second walk asks for one step in this many */
};

/* Fine steps at first, as bots and scoring take them, and then ones that reach to the end of the visit. */
static nanos step_time(const struct visit *visit, nanos end, size_t step)
{
    const double share = (double)step / (STEPS - 1);
    return visit->join + (nanos)(pow(share, 3) * (double)(nanos_min(visit->leave, end) - visit->join));
}

static bool walk_closely(const struct way *way, struct path *path, const struct visit *visit, nanos end,
                         struct dve_motion *motions, struct error *error)
{
    for (size_t step = 0; step < STEPS; step++) {
        const nanos time = step_time(visit, end, step);
        motions[step] = way_ask(way, path, time);
        if (!way_check_motion(way, path, time, motions[step], error))
            return false;
        if (!step)
            continue;
        const double seconds = nanos_to_seconds(time - step_time(visit, end, step - 1));
        const double distance =
            sqrt(point_distance_squared(motions[step].position, motions[step - 1].position));
        if (distance > way->terrain.speed * seconds * SPEED_TOLERANCE + way->terrain.side * 1e-9)
            return error_input(error,
                               "c%u goes %g in the %g s before %g s, but its speed is %g; keep to "
                               "terrain->speed, or raise --speed",
                               visit->avatar, distance, seconds, nanos_to_seconds(time), way->terrain.speed);
    }
    return true;
}

/* Each step is first taken on a copy that goes on ahead, as in scoring. */
static bool walk_again(const struct way *way, struct path *path, const struct visit *visit, nanos end,
                       const struct dve_motion *motions, struct error *error)
{
    for (size_t step = STRIDE - 1; step < STEPS; step += STRIDE) {
        const nanos time = step_time(visit, end, step);
        struct path ahead = *path;
        way_ask(way, &ahead, step_time(visit, end, STEPS - 1));
        const struct dve_motion first = motions[step], second = way_ask(way, path, time);
        if (point_within(first.position, second.position, way->terrain.side * 1e-9) &&
            point_within(first.velocity, second.velocity, way->terrain.speed * 1e-6))
            continue;
        return error_input(error,
                           "it does not repeat: at %g s, c%u was at %g,%g going %g,%g and, asked again, at "
                           "%g,%g going %g,%g. Its motion may follow only from the seed and the time: not "
                           "from globals, a clock or rand(), nor from which times were asked before",
                           nanos_to_seconds(time), visit->avatar, first.position.x, first.position.y,
                           first.velocity.x, first.velocity.y, second.position.x, second.position.y,
                           second.velocity.x, second.velocity.y);
    }
    return true;
}

/* The second walk has a population of its own, and takes the avatars in the opposite order. */
static bool audit_class(const struct scenario *scenario, struct population *const *populations,
                        uint32_t class_index, struct error *error)
{
    size_t count;
    const struct visit *visits = population_visits(populations[0], &count);
    ARRAY(size_t) members = {0};
    for (size_t i = 0; i < count; i++)
        if (avatar_seat(scenario, visits[i].avatar).class_index == class_index)
            ARRAY_PUSH(members) = i;
    const size_t chosen = members.count < MOST_VISITS ? members.count : MOST_VISITS;
    struct dve_motion *motions = memory_new(chosen * STEPS + 1, sizeof *motions);
    const nanos end = scenario_window(scenario).end;
    bool is_sound = true;
    struct path path;
    for (size_t i = 0; is_sound && i < chosen; i++) {
        const size_t visit = members.items[i * members.count / chosen];
        const struct way *way = population_start_way(populations[0], visit, &path);
        is_sound = walk_closely(way, &path, &visits[visit], end, motions + i * STEPS, error);
    }
    for (size_t i = chosen; is_sound && i--;) {
        const size_t visit = members.items[i * members.count / chosen];
        const struct way *way = population_start_way(populations[1], visit, &path);
        is_sound = walk_again(way, &path, &visits[visit], end, motions + i * STEPS, error);
    }
    free(motions);
    free(members.items);
    return is_sound;
}

bool movements_audit(const struct scenario *scenario, struct error *error)
{
    for (uint32_t i = 0; !scenario->trace && i <= scenario->class_count; i++) {
        const char *name = class_traits(scenario, i).movement;
        if (!path_names_plugin(name))
            continue;
        struct population *populations[2] = {population_new(scenario, error)};
        populations[1] = populations[0] ? population_new(scenario, error) : NULL;
        const bool is_sound = populations[1] && (audit_class(scenario, populations, i, error) ||
                                                 error_context(error, "the movement %s", name));
        population_free(populations[0]);
        population_free(populations[1]);
        if (!is_sound)
            return false;
    }
    return true;
}
