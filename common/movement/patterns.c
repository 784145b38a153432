#include "common/movement/patterns.h"

#include <assert.h>

#include "common/movement/trace.h"
#include "common/scenario/paths.h"
#include "common/text/suggest.h"

static const struct distribution DISTRIBUTIONS[] = {
    {"uniform", uniform_draw},
    {"skewed", skewed_draw},
    {"clustered", clustered_draw},
};

static const void *const MOVEMENTS[] = {&MOVEMENT_CCP,  &MOVEMENT_HPA,   &MOVEMENT_HPN, &MOVEMENT_STATIONS,
                                        &MOVEMENT_ROAM, &MOVEMENT_STILL, NULL};

static_assert(sizeof(struct walk) <= sizeof(struct dve_path), "a walk lies in a dve_path");

const struct distribution *distribution_find(const char *name, struct error *error)
{
    return FIND_ROW(DISTRIBUTIONS, "distribution", name, error);
}

const struct dve_movement *movement_find(const char *name, struct error *error)
{
    const struct dve_movement *movement =
        plugin_find(PLUGIN_MOVEMENT, DVE_MOVEMENT_VERSION, name, MOVEMENTS, error);
    if (!movement ||
        (movement->start && movement->locate && movement->speed >= 0 && movement->speed <= COORDINATE_LIMIT))
        return movement;
    error_set(error, STATUS_BAD_INPUT, "%s: a movement needs start, locate, and a speed of 0 or more", name);
    return NULL;
}

bool way_open(struct way *way, const char *name, const struct scenario *scenario, struct error *error)
{
    way->movement = movement_find(name, error);
    if (!way->movement)
        return false;
    way->is_checked = path_names_plugin(name);
    way->terrain.group = way->movement == &MOVEMENT_ROAM ? scenario->group : 1;
    plugin_init(&way->plugin, PLUGIN_MOVEMENT, way->movement, scenario->params, scenario->seed,
                scenario->aoi);
    if (way->movement->create)
        way->terrain.shared = way->movement->create(&way->plugin.setup, &way->terrain);
    return plugin_start(&way->plugin, error);
}

void way_close(struct way *way)
{
    if (way->movement)
        plugin_destroy(way->movement->destroy, (void *)way->terrain.shared);
}

bool way_check_motion(const struct way *way, const struct path *path, nanos time, struct dve_motion motion,
                      struct error *error)
{
    const struct dve_terrain *terrain = &way->terrain;
    const struct point at = motion.position, velocity = motion.velocity;
    if (!point_is_valid(at) || !point_is_valid(velocity))
        error_set(error, STATUS_BAD_INPUT, "it is at %g,%g going %g,%g, which is no finite motion", at.x,
                  at.y, velocity.x, velocity.y);
    else if (!point_within(at, terrain_clamp(terrain, at), terrain->side * 1e-9))
        error_set(error, STATUS_BAD_INPUT, "it is at %g,%g, outside the world of side %g", at.x, at.y,
                  terrain->side);
    else if (!point_within(velocity, (struct point){0}, terrain->speed * SPEED_TOLERANCE))
        error_set(error, STATUS_BAD_INPUT,
                  "it goes at %g, but its speed is %g; keep to terrain->speed, or raise --speed",
                  hypot(velocity.x, velocity.y), terrain->speed);
    else
        return true;
    return error_context(error, "c%u at %g s", path->avatar, nanos_to_seconds(time));
}

/* Out of line, so that the built-in movements need no room for an error. */
__attribute__((noinline)) static struct dve_motion locate_checked(const struct way *way, struct path *path,
                                                                  nanos time)
{
    const struct dve_motion motion = way_ask(way, path, time);
    struct error error;
    if (!way_check_motion(way, path, time, motion, &error))
        plugin_fail(&way->plugin, "%s", error.message);
    return (struct dve_motion){terrain_clamp(&way->terrain, motion.position), motion.velocity};
}

struct dve_motion way_locate(const struct way *way, struct path *path, nanos time)
{
    if (!way->movement)
        return trace_locate(path, way->trace_start + time);
    return way->is_checked ? locate_checked(way, path, time) : way_ask(way, path, time);
}
