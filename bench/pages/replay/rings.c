/* The communication graph's layout: one ring for each server, near those of its neighbours in the arena. */
#include "bench/pages/replay/state.h"
#include "common/base/order.h"

#define RING_FILL 0.72 /* the widest ring's diameter, over the distance between two middles */
#define OUTER_RADIUS 0.49

enum {
    CIRCLE_LIMIT = 8, /* more servers go on a grid, and so does a square number */
};

struct ranked {
    double key;
    uint32_t index;
};

static int compare_ranked(const void *a, const void *b)
{
    const struct ranked *one = a, *other = b;
    return ORDER(one->key, other->key) ?: ORDER(one->index, other->index);
}

static size_t grid_columns(size_t count)
{
    return (size_t)ceil(sqrt((double)count));
}

static bool fit_on_circle(size_t count)
{
    return count > 1 && count <= CIRCLE_LIMIT && count != 4;
}

static double widest_ring(size_t count)
{
    if (!fit_on_circle(count))
        return RING_FILL / 2 / (double)grid_columns(count);
    const double over_circle = RING_FILL * sin(M_PI / (double)count);
    return OUTER_RADIUS * over_circle / (1 + over_circle);
}

/* In the order of their bearings in the arena, and turned to agree with them. */
static void arrange_on_circle(const struct ring *rings, size_t count, struct ranked *order,
                              struct point *middles)
{
    struct point sum = {0}, turn = {0};
    double occupied = 0;
    for (const struct ring *ring = rings; ring < rings + count; ring++) {
        occupied += ring->shown > 0;
        sum = (struct point){sum.x + ring->centre.x, sum.y + ring->centre.y};
    }
    for (uint32_t i = 0; i < count; i++) {
        const double x = rings[i].centre.x * occupied - sum.x, y = rings[i].centre.y * occupied - sum.y;
        order[i] = (struct ranked){rings[i].shown ? atan2(y, x) : M_PI, i};
    }
    qsort(order, count, sizeof *order, compare_ranked);
    const double step = 2 * M_PI / (double)count, radius = OUTER_RADIUS - widest_ring(count);
    for (size_t i = 0; i < count; i++)
        turn = (struct point){turn.x + cos(order[i].key - (double)i * step),
                              turn.y + sin(order[i].key - (double)i * step)};
    /* Whole half steps from due north keep the picture symmetric. */
    const double first = M_PI / 2 + round((atan2(turn.y, turn.x) - M_PI / 2) / (step / 2)) * step / 2;
    for (size_t i = 0; i < count; i++)
        middles[i] = (struct point){0.5 + radius * cos(first + (double)i * step),
                                    0.5 + radius * sin(first + (double)i * step)};
}

/* Rows from the south, each from the west. */
static void arrange_on_grid(const struct ring *rings, size_t count, struct ranked *order,
                            struct point *middles)
{
    const size_t columns = grid_columns(count), rows = (count + columns - 1) / columns;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct ranked){rings[i].shown ? rings[i].centre.y : INFINITY, i};
    qsort(order, count, sizeof *order, compare_ranked);
    for (size_t i = 0; i < count; i++)
        order[i].key = rings[order[i].index].shown ? rings[order[i].index].centre.x : INFINITY;
    for (size_t row = 0; row < rows; row++) {
        const size_t first = row * columns, length = row + 1 < rows ? columns : count - first;
        qsort(order + first, length, sizeof *order, compare_ranked);
        for (size_t i = 0; i < length; i++)
            middles[first + i] =
                (struct point){0.5 + ((double)i - (double)(length - 1) / 2) / (double)columns,
                               0.5 + ((double)row - (double)(rows - 1) / 2) / (double)columns};
    }
}

static void arrange(struct scene *scene, size_t view, const struct ring *rings, size_t count)
{
    struct ranked *order = memory_new(count, sizeof *order);
    struct point *middles = memory_new(count, sizeof *middles);
    (fit_on_circle(count) ? arrange_on_circle : arrange_on_grid)(rings, count, order, middles);
    for (size_t i = 0; i < count; i++)
        scene->servers.items[rings[order[i].index].server].middles[view] = middles[i];
    free(order);
    free(middles);
}

static void place_rings(struct scene *scene, size_t view, struct ring *rings, size_t count)
{
    uint64_t members = 1;
    double fullest = 1;
    for (size_t i = 0; i < count; i++) {
        members += rng_mix(2 * (rings[i].server + 1ull) + (rings[i].shown > 0));
        fullest = fmax(fullest, rings[i].avatars);
    }
    /* Rings keep their places while the servers stay the same, or the eye could not follow them. */
    if (members != scene->views[view].laid_out)
        arrange(scene, view, rings, count);
    scene->views[view].laid_out = members;
    for (struct ring *ring = rings; ring < rings + count; ring++) {
        ring->middle = scene->servers.items[ring->server].middles[view];
        ring->radius = widest_ring(count) * fmax(sqrt(ring->avatars / fullest), 0.35);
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
