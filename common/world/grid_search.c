/* A search compares rounded positions, a group at a time, and turns to the exact one only for a point so near
 * the circle that rounding might decide. */
#include "common/world/grid_state.h"

enum {
    MOST_CHECKED_POINTS = 256,
};

/* The cells that a circle may touch, both ends included. */
struct span {
    int64_t left, right, bottom, top;
};

struct search {
    struct point centre;
    double radius;
    struct ring ring;
    uint32_t left_out; /* the spot of the point to leave out */
    size_t buckets;    /* in grid->searched */
};

static __attribute__((cold)) uint32_t compare_exactly(const struct grid *grid, const struct search *search,
                                                      uint32_t group, uint32_t candidates)
{
    const uint32_t *slots = &grid->slots[(size_t)group * GROUP];
    uint32_t inside = 0;
    for (unsigned i = 0; i < GROUP; i++)
        if (candidates >> i & 1 &&
            point_within(search->centre, grid->places.items[slots[i]].position, search->radius))
            inside |= 1U << i;
    return inside;
}

/* What is left of a bucket after its first group. */
static ALWAYS_INLINE bool next_group(const struct grid *grid, struct bucket *rest)
{
    if (rest->count <= GROUP)
        return false;
    *rest = (struct bucket){grid->chains[rest->first_group].next, rest->count - GROUP};
    return true;
}

/* The buckets of two by two cells, which the row stride keeps distinct. */
static ALWAYS_INLINE void list_quarters(const struct grid *grid, struct span span, uint32_t buckets[4])
{
    for (int i = 0; i < 4; i++)
        buckets[i] = grid_bucket(grid, span.left + i % 2, span.bottom + i / 2);
}

/* Returns how many there are in grid->searched. */
static size_t list_buckets(struct grid *grid, struct span span)
{
    uint32_t *buckets = grid->searched.items;
    uint8_t *visited = grid->visited.items;
    size_t count = 0;
    if ((double)(span.right - span.left + 1) * (double)(span.top - span.bottom + 1) > grid->mask) {
        for (; count <= grid->mask; count++)
            buckets[count] = (uint32_t)count;
        return count;
    }
    for (int64_t row = span.bottom; row <= span.top; row++)
        for (int64_t column = span.left; column <= span.right; column++) {
            const uint32_t bucket = buckets[count] = grid_bucket(grid, column, row);
            count += !visited[bucket];
            visited[bucket] = 1;
        }
    assert(count <= grid->mask);
    for (size_t i = 0; i < count; i++)
        visited[buckets[i]] = 0;
    return count;
}

/* Writes the labels if `labels` is set, and otherwise the slots to grid->found. */
static ALWAYS_INLINE size_t sweep(const struct grid *grid, const struct search *search,
                                  uint64_t *restrict labels, const struct lanes *lanes)
{
    uint32_t *restrict slots = grid->found.items;
    const struct ring ring = search->ring;
    const uint32_t left_out_group = search->left_out / GROUP, left_out_bit = 1U << search->left_out % GROUP;
    size_t count = 0;
    for (size_t i = 0; i < search->buckets; i++) {
        struct bucket rest = grid->buckets[grid->searched.items[i]];
        do {
            const uint32_t group = rest.first_group;
            const struct verdict verdict = lanes->compare(&grid->groups[group], ring);
            uint32_t inside = verdict.surely == verdict.maybe
                                  ? verdict.surely
                                  : compare_exactly(grid, search, group, verdict.maybe);
            inside &= ~(left_out_bit * (group == left_out_group));
            count += labels ? lanes->pick_labels(labels + count, &grid->labels[(size_t)group * GROUP], inside)
                            : lanes->pick_slots(slots + count, &grid->slots[(size_t)group * GROUP], inside);
        } while (next_group(grid, &rest));
    }
    return count;
}

WIDE_TARGET static size_t sweep_wide(const struct grid *grid, const struct search *search, uint64_t *labels)
{
    return sweep(grid, search, labels, &WIDE_LANES);
}

static ALWAYS_INLINE size_t find(struct grid *grid, struct point centre, double radius, uint32_t except,
                                 uint64_t *labels)
{
    if (!grid->count)
        return 0;
    const struct point offset = grid_offset(grid, centre);
    const double cells = grid_scaled(grid, radius + 1e-150); /* point_within() cannot square less */
    /* Shares of this are several times what rounding to doubles, and then to floats, can add to a distance.
     */
    const double size = fabs(offset.x) + fabs(offset.y) + 2 * cells + 1e-9;
    const double inner = cells - size * 0x1p-21, outer = cells + size * 0x1p-21,
                 reach = cells + size * 0x1p-48;
    const bool is_ever_sure = inner > 0 && size < FARTHEST_CELL / 2 && radius > 1e-100;
    struct search search = {centre,
                            radius,
                            {(float)offset.x, (float)offset.y, is_ever_sure ? (float)(inner * inner) : -1,
                             cells < FARTHEST_CELL ? (float)(outer * outer) : INFINITY},
                            grid_spot(grid, except),
                            4};
    const struct span span = {grid_floor(offset.x - reach), grid_floor(offset.x + reach),
                              grid_floor(offset.y - reach), grid_floor(offset.y + reach)};
    if (span.right - span.left > 1 || span.top - span.bottom > 1)
        search.buckets = list_buckets(grid, span);
    else
        list_quarters(grid, span, grid->searched.items);
    return grid->has_wide_lanes ? sweep_wide(grid, &search, labels)
                                : sweep(grid, &search, labels, &NARROW_LANES);
}

/* Holds a search to brute force, in a grid that is small enough. */
static __attribute__((cold, noinline)) void check_count(const struct grid *grid, struct point centre,
                                                        double radius, uint32_t except, size_t found)
{
    assert(found <= grid->count);
    if (grid->places.count > MOST_CHECKED_POINTS)
        return;
    size_t within = 0;
    for (uint32_t slot = 0; slot < grid->places.count; slot++)
        within += grid_spot(grid, slot) && slot != except &&
                  point_within(centre, grid->places.items[slot].position, radius);
    assert(found == within);
}

struct found grid_search(struct grid *grid, struct point centre, double radius, uint32_t except)
{
    const size_t count = find(grid, centre, radius, except, NULL);
    if (costly_checks)
        check_count(grid, centre, radius, except, count);
    return (struct found){grid->found.items, count};
}

size_t grid_search_labels(struct grid *grid, struct point centre, double radius, uint32_t except,
                          uint64_t *labels)
{
    const size_t count = find(grid, centre, radius, except, labels);
    if (costly_checks)
        check_count(grid, centre, radius, except, count);
    return count;
}

void grid_prefetch_slot(const struct grid *grid, uint32_t slot)
{
    if (slot < grid->places.count)
        memory_prefetch(&grid->places.items[slot], sizeof(struct place));
}

void grid_prefetch_index(const struct grid *grid, struct point centre, struct grid_hint *hint)
{
    const struct point offset = grid_offset(grid, centre);
    list_quarters(grid,
                  (struct span){.left = grid_floor(offset.x - 0.5), .bottom = grid_floor(offset.y - 0.5)},
                  hint->buckets);
    for (int i = 0; i < 4; i++)
        __builtin_prefetch(&grid->buckets[hint->buckets[i]]);
}

void grid_prefetch_points(const struct grid *grid, const struct grid_hint *hint, uint32_t slot)
{
    grid_prefetch_slot(grid, slot);
    for (int i = 0; i < 4; i++) {
        struct bucket rest = grid->buckets[hint->buckets[i]];
        do {
            const uint64_t *labels = &grid->labels[(size_t)rest.first_group * GROUP];
            __builtin_prefetch(grid->groups[rest.first_group].xs);
            __builtin_prefetch(grid->groups[rest.first_group].ys);
            __builtin_prefetch(labels);
            __builtin_prefetch(labels + GROUP / 2);
        } while (next_group(grid, &rest));
    }
}
