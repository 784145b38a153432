/* A movement: each avatar circles the middle of the world, some one way and the rest the other.
 *
 *     cc -shared -fPIC -O2 orbit.c -o orbit.so -lm
 *     dve sim --movement ./orbit.so --param clockwise=0.9 */
#include <dve/movement.h>
#include <math.h>
#include <stdlib.h>

/* What a path's numbers hold. */
enum {
    RADIUS,
    ANGLE, /* at time 0 */
    TURN_RATE,
};

static const struct dve_param PARAMS[] = {{"clockwise", "0.5", "the share that go clockwise"}, {0}};

static void *create(const struct dve_setup *setup, const struct dve_terrain *terrain)
{
    (void)terrain;
    double *clockwise = malloc(sizeof *clockwise);
    *clockwise = setup->number(setup, "clockwise", 0, 1);
    return clockwise;
}

static void start(const struct dve_terrain *terrain, struct dve_path *path, dve_point from, int64_t time)
{
    const double *clockwise = terrain->shared;
    const double x = from.x - terrain->side / 2, y = from.y - terrain->side / 2;
    /* A circle through a corner would leave the world. */
    const double radius = fmax(fmax(fabs(x), fabs(y)), terrain->side / 100);
    const double rate = (dve_random(&path->random) < *clockwise ? -1 : 1) * terrain->speed / radius;
    path->numbers[RADIUS] = radius;
    path->numbers[ANGLE] = atan2(y, x) - rate * (double)time / 1e9;
    path->numbers[TURN_RATE] = rate;
}

static struct dve_motion locate(const struct dve_terrain *terrain, struct dve_path *path, int64_t time)
{
    const double rate = path->numbers[TURN_RATE], angle = path->numbers[ANGLE] + rate * (double)time / 1e9;
    const double x = path->numbers[RADIUS] * cos(angle), y = path->numbers[RADIUS] * sin(angle);
    return (struct dve_motion){{terrain->side / 2 + x, terrain->side / 2 + y}, {-y * rate, x * rate}};
}

const struct dve_movement dve_movement_plugin = {
    .version = DVE_MOVEMENT_VERSION,
    .name = "orbit",
    .params = PARAMS,
    .speed = 0.01,
    .create = create,
    .start = start,
    .locate = locate,
};
