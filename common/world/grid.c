#include "common/world/grid.h"

#include <string.h>

#include "common/base/idmap.h"
#include "common/base/memory.h"

/* Square cells are hashed into buckets that keep no key: cells that share a bucket only add candidates,
 * which the exact distance then rejects. Memory follows the points, however far apart they are. */

enum {
    GROUP = 4, /* a bucket is scanned in groups; the x of a vacant place is NaN, which is never inside */
    POINTS_PER_BUCKET = 8,
    PREFETCHED_BYTES = 320,
    FEWEST_BUCKETS = 16,
};

struct bucket {
    double *xs; /* one block: `capacity` x values, then as many y values, then as many slots */
    uint32_t count, capacity;
};

struct place {
    uint32_t bucket_plus_one; /* 0 if absent */
    uint32_t index;
};

struct grid {
    double cells_per_unit;
    struct bucket *buckets;
    uint32_t mask, row_stride;
    size_t count;
    ARRAY(struct place) places;
    ARRAY(uint32_t) found;
    ARRAY(uint8_t) visited; /* by bucket; all zero between searches */
};

static double *bucket_ys(const struct bucket *bucket)
{
    return bucket->xs + bucket->capacity;
}

static uint32_t *bucket_slots(const struct bucket *bucket)
{
    return (uint32_t *)(bucket->xs + 2 * (size_t)bucket->capacity);
}

static void bucket_resize(struct bucket *bucket, uint32_t capacity)
{
    const struct bucket old = *bucket;
    bucket->capacity = capacity;
    bucket->xs = memory_new(capacity, 2 * sizeof(double) + sizeof(uint32_t));
    if (old.count) {
        memcpy(bucket->xs, old.xs, old.count * sizeof(double));
        memcpy(bucket_ys(bucket), bucket_ys(&old), old.count * sizeof(double));
        memcpy(bucket_slots(bucket), bucket_slots(&old), old.count * sizeof(uint32_t));
    }
    for (uint32_t i = old.count; i < capacity; i++)
        bucket->xs[i] = NAN;
    free(old.xs);
}

static int64_t cell_of(const struct grid *grid, double coordinate)
{
    const double edge = 0x1p60;
    const double scaled = coordinate * grid->cells_per_unit;
    const double cell = scaled < -edge ? -edge : scaled > edge ? edge : scaled;
    const int64_t truncated = (int64_t)cell;
    return truncated - (cell < (double)truncated);
}

static uint32_t bucket_of(const struct grid *grid, int64_t column, int64_t row)
{
    return ((uint32_t)column + (uint32_t)row * grid->row_stride) & grid->mask;
}

static void make_buckets(struct grid *grid, uint32_t count)
{
    grid->buckets = memory_new(count, sizeof *grid->buckets);
    grid->mask = count - 1;
    /* The golden section spreads rows evenly, whatever the shape of the world. */
    grid->row_stride = (uint32_t)(count * 0.6180339887) | 1;
    ARRAY_COVER(grid->visited, grid->mask);
}

static void insert(struct grid *grid, uint32_t home, uint32_t slot, struct point position)
{
    struct bucket *bucket = &grid->buckets[home];
    if (bucket->count == bucket->capacity)
        bucket_resize(bucket, bucket->capacity + bucket->capacity / (2 * GROUP) * GROUP + GROUP);
    bucket->xs[bucket->count] = position.x;
    bucket_ys(bucket)[bucket->count] = position.y;
    bucket_slots(bucket)[bucket->count] = slot;
    grid->places.items[slot] = (struct place){home + 1, bucket->count++};
}

static uint32_t home_of(const struct grid *grid, struct point position)
{
    return bucket_of(grid, cell_of(grid, position.x), cell_of(grid, position.y));
}

static void double_buckets(struct grid *grid)
{
    struct bucket *old = grid->buckets;
    const uint32_t count = grid->mask + 1;
    make_buckets(grid, 2 * count);
    for (struct bucket *bucket = old; bucket < old + count; bucket++) {
        for (uint32_t i = 0; i < bucket->count; i++) {
            const struct point position = {bucket->xs[i], bucket_ys(bucket)[i]};
            insert(grid, home_of(grid, position), bucket_slots(bucket)[i], position);
        }
        free(bucket->xs);
    }
    free(old);
}

struct grid *grid_new(double usual_radius)
{
    struct grid *grid = NEW(struct grid);
    /* With cells a diameter wide, a search reads two by two of them. */
    grid->cells_per_unit = usual_radius > 1e-100 ? 1 / (2.001 * usual_radius) : 1;
    make_buckets(grid, FEWEST_BUCKETS);
    return grid;
}

void grid_free(struct grid *grid)
{
    if (!grid)
        return;
    for (uint32_t i = 0; i <= grid->mask; i++)
        free(grid->buckets[i].xs);
    free(grid->buckets);
    free(grid->places.items);
    free(grid->found.items);
    free(grid->visited.items);
    free(grid);
}

void grid_put(struct grid *grid, uint32_t slot, struct point position)
{
    ARRAY_COVER(grid->places, slot);
    const struct place place = grid->places.items[slot];
    const uint32_t home = home_of(grid, position);
    if (place.bucket_plus_one == home + 1) {
        grid->buckets[home].xs[place.index] = position.x;
        bucket_ys(&grid->buckets[home])[place.index] = position.y;
        return;
    }
    grid_remove(grid, slot);
    insert(grid, home, slot, position);
    grid->count++;
    ARRAY_RESERVE(grid->found, grid->count + 1);
    if (grid->count > (size_t)POINTS_PER_BUCKET * (grid->mask + 1))
        double_buckets(grid);
}

void grid_remove(struct grid *grid, uint32_t slot)
{
    if (slot >= grid->places.count || !grid->places.items[slot].bucket_plus_one)
        return;
    const struct place place = grid->places.items[slot];
    struct bucket *bucket = &grid->buckets[place.bucket_plus_one - 1];
    const uint32_t last = --bucket->count;
    bucket->xs[place.index] = bucket->xs[last];
    bucket->xs[last] = NAN;
    bucket_ys(bucket)[place.index] = bucket_ys(bucket)[last];
    bucket_slots(bucket)[place.index] = bucket_slots(bucket)[last];
    grid->places.items[bucket_slots(bucket)[last]].index = place.index;
    grid->places.items[slot].bucket_plus_one = 0;
    grid->count--;
    /* Or a crowd that passed through would leave its size behind in every bucket. */
    if (bucket->capacity > 32 && bucket->count < bucket->capacity / 4)
        bucket_resize(bucket, bucket->capacity / (2 * GROUP) * GROUP);
}

typedef double double_pair __attribute__((vector_size(16), aligned(8)));
typedef int64_t mask_pair __attribute__((vector_size(16)));

/* point_within(), two points at a time. It writes every candidate and keeps the hits, since whether a point
 * is inside is too random to branch on. */
static inline uint32_t *scan(const struct bucket *bucket, struct point centre, double radius, uint32_t *out)
{
    const size_t count = bucket->count;
    if (!count)
        return out;
    const double *xs = bucket->xs, *ys = bucket_ys(bucket);
    const uint32_t *slots = bucket_slots(bucket);
    for (size_t group = 0; group < count; group += GROUP)
        for (size_t i = group; i < group + GROUP; i += 2) {
            const double_pair dx = centre.x - *(const double_pair *)&xs[i],
                              dy = centre.y - *(const double_pair *)&ys[i];
            const mask_pair inside = dx * dx + dy * dy <= radius * radius;
            *out = slots[i];
            out -= inside[0];
            *out = slots[i + 1];
            out -= inside[1];
        }
    return out;
}

/* The cells that a circle may touch, both ends included. */
struct span {
    int64_t left, right, bottom, top;
};

static inline struct span span_of(const struct grid *grid, struct point centre, double radius)
{
    /* A little wider than the radius, since point_within() rounds. */
    const double reach = radius * (1 + 1e-9) + 1e-150;
    return (struct span){cell_of(grid, centre.x - reach), cell_of(grid, centre.x + reach),
                         cell_of(grid, centre.y - reach), cell_of(grid, centre.y + reach)};
}

/* The buckets of two by two cells, which the row stride keeps distinct. */
static inline const struct bucket *quarter(const struct grid *grid, struct span span, int index)
{
    return &grid->buckets[bucket_of(grid, span.left + index % 2, span.bottom + index / 2)];
}

void grid_prefetch(const struct grid *grid, uint32_t slot, struct point centre, double radius)
{
    if (slot < grid->places.count)
        __builtin_prefetch(&grid->places.items[slot]);
    const struct span span = span_of(grid, centre, radius);
    /* A longer bucket is a stream that the processor finds by itself. */
    for (int i = 0; i < 4; i++)
        memory_prefetch(quarter(grid, span, i)->xs, PREFETCHED_BYTES);
}

static uint32_t *scan_wide(struct grid *grid, struct span span, struct point centre, double radius,
                           uint32_t *out)
{
    if ((double)(span.right - span.left + 1) * (double)(span.top - span.bottom + 1) > grid->mask) {
        for (uint32_t i = 0; i <= grid->mask; i++)
            out = scan(&grid->buckets[i], centre, radius, out);
        return out;
    }
    uint8_t *visited = grid->visited.items;
    for (int64_t row = span.bottom; row <= span.top; row++)
        for (int64_t column = span.left; column <= span.right; column++) {
            const uint32_t home = bucket_of(grid, column, row);
            if (!visited[home])
                out = scan(&grid->buckets[home], centre, radius, out);
            visited[home] = 1;
        }
    for (int64_t row = span.bottom; row <= span.top; row++)
        for (int64_t column = span.left; column <= span.right; column++)
            visited[bucket_of(grid, column, row)] = 0;
    return out;
}

static double *x_of(const struct grid *grid, uint32_t slot, double *if_absent)
{
    const struct place place = slot < grid->places.count ? grid->places.items[slot] : (struct place){0};
    return place.bucket_plus_one ? &grid->buckets[place.bucket_plus_one - 1].xs[place.index] : if_absent;
}

struct found grid_search(struct grid *grid, struct point centre, double radius, uint32_t except)
{
    if (!grid->count)
        return (struct found){0};
    const struct span span = span_of(grid, centre, radius);
    uint32_t *out = grid->found.items;
    /* Hiding that one point costs less than testing each for it. */
    double unused = 0, *hidden = x_of(grid, except, &unused);
    const double hidden_x = *hidden;
    *hidden = NAN;
    if (span.right - span.left > 1 || span.top - span.bottom > 1)
        out = scan_wide(grid, span, centre, radius, out);
    else
        for (int i = 0; i < 4; i++)
            out = scan(quarter(grid, span, i), centre, radius, out);
    *hidden = hidden_x;
    return (struct found){grid->found.items, (size_t)(out - grid->found.items)};
}
