/* The communication graph's layout: one ring for each server, on a grid that follows the arena. */
#include "bench/replay/state.h"
#include "common/base/rng.h"

#define WIDEST_RING 0.36 /* of a grid cell's side */

struct ranked {
    double key;
    uint32_t index;
};

static int compare_ranked(const void *a, const void *b)
{
    const struct ranked *one = a, *other = b;
    if (one->key != other->key)
        return one->key < other->key ? -1 : 1;
    return (one->index > other->index) - (one->index < other->index);
}

/* Rows from the south, each from the west, so that neighbouring servers get short links. */
static void choose_cells(struct scene *scene, size_t view, const struct ring *rings, size_t count,
                         size_t columns)
{
    struct ranked *order = memory_new(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct ranked){rings[i].avatars ? rings[i].centre.y : INFINITY, i};
    qsort(order, count, sizeof *order, compare_ranked);
    for (size_t i = 0; i < count; i++)
        order[i].key = rings[order[i].index].avatars ? rings[order[i].index].centre.x : INFINITY;
    for (size_t first = 0; first < count; first += columns)
        qsort(order + first, count - first < columns ? count - first : columns, sizeof *order,
              compare_ranked);
    for (uint32_t cell = 0; cell < count; cell++)
        scene->servers.items[rings[order[cell].index].server].cells[view] = cell;
    free(order);
}

static void place_rings(struct scene *scene, size_t view, struct ring *rings, size_t count)
{
    const size_t columns = (size_t)ceil(sqrt((double)count)), rows = (count + columns - 1) / columns;
    uint64_t members = 1;
    double fullest = 1;
    for (size_t i = 0; i < count; i++) {
        members += rng_mix(2 * (rings[i].server + 1ull) + (rings[i].avatars > 0));
        fullest = fmax(fullest, rings[i].avatars);
    }
    /* Rings keep their places while the servers stay the same, or the eye could not follow them. */
    if (members != scene->views[view].laid_out)
        choose_cells(scene, view, rings, count, columns);
    scene->views[view].laid_out = members;
    const double side = 1 / (double)columns;
    for (struct ring *ring = rings; ring < rings + count; ring++) {
        const size_t cell = scene->servers.items[ring->server].cells[view];
        const size_t row = cell / columns, in_row = row + 1 < rows ? columns : count - row * columns;
        ring->middle = (struct point){0.5 + side * ((double)(cell % columns) - (double)(in_row - 1) / 2),
                                      0.5 + side * ((double)row - (double)(rows - 1) / 2)};
        ring->radius = side * WIDEST_RING * fmax(sqrt(ring->avatars / fullest), 0.35);
    }
}

/* From 0 to 1, growing with the angle from due west; cheaper than the angle itself. */
static double bearing(struct point from, struct point to)
{
    const double x = to.x - from.x, y = to.y - from.y, span = fabs(x) + fabs(y);
    const double from_east = span > 0 ? (1 - x / span) / 4 : 0;
    return y < 0 ? 0.5 - from_east : 0.5 + from_east;
}

void rings_lay_out(struct scene *scene, size_t view, struct ring *rings, size_t ring_count,
                   const struct cast *cast, const uint16_t *owners, struct point *places)
{
    if (!ring_count)
        return;
    place_rings(scene, view, rings, ring_count);
    struct ranked order[SHOWN_LIMIT];
    size_t count = 0;
    for (uint32_t i = 0; i < cast->count; i++)
        if (owners[i] != NOT_LISTED)
            order[count++] =
                (struct ranked){2 * owners[i] + bearing(rings[owners[i]].centre,
                                                        scene->avatars.items[cast->slots[i]].position),
                                i};
    qsort(order, count, sizeof *order, compare_ranked);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (owners[order[i].index] != owners[order[first].index])
            first = i;
        const struct ring *ring = &rings[owners[order[i].index]];
        const double angle = 2 * M_PI * ((double)(i - first) + 0.5) / ring->shown - M_PI;
        places[order[i].index] = (struct point){ring->middle.x + ring->radius * cos(angle),
                                                ring->middle.y + ring->radius * sin(angle)};
    }
}
