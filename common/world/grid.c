#include "common/world/grid.h"

#include <string.h>

#include "common/base/idmap.h"
#include "common/base/memory.h"

/* Square cells are hashed into buckets that keep no key: cells that share a bucket only add candidates,
 * which the exact distance then rejects. Memory follows the points, however far apart they are. */

enum {
    POINTS_PER_BUCKET = 4,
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
        bucket_resize(bucket, bucket->capacity + bucket->capacity / 8 * 4 + 4);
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
    bucket_ys(bucket)[place.index] = bucket_ys(bucket)[last];
    bucket_slots(bucket)[place.index] = bucket_slots(bucket)[last];
    grid->places.items[bucket_slots(bucket)[last]].index = place.index;
    grid->places.items[slot].bucket_plus_one = 0;
    grid->count--;
    /* Or a crowd that passed through would leave its size behind in every bucket. */
    if (bucket->capacity > 32 && bucket->count < bucket->capacity / 4)
        bucket_resize(bucket, bucket->capacity / 8 * 4);
}

/* Writes every candidate and keeps the hits: whether a point is inside is too random to branch on. */
static uint32_t *scan(const struct bucket *bucket, struct point centre, double radius, uint32_t except,
                      uint32_t *out)
{
    const uint32_t count = bucket->count;
    if (!count)
        return out;
    const double *xs = bucket->xs, *ys = bucket_ys(bucket);
    const uint32_t *slots = bucket_slots(bucket);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = slots[i];
        *out = slot;
        out += point_within(centre, (struct point){xs[i], ys[i]}, radius) & (slot != except);
    }
    return out;
}

struct found grid_search(struct grid *grid, struct point centre, double radius, uint32_t except)
{
    if (!grid->count)
        return (struct found){0};
    /* A little wider than the radius, since point_within() rounds. */
    const double reach = radius * (1 + 1e-9) + 1e-150;
    const int64_t left = cell_of(grid, centre.x - reach), right = cell_of(grid, centre.x + reach);
    const int64_t bottom = cell_of(grid, centre.y - reach), top = cell_of(grid, centre.y + reach);
    uint32_t *out = grid->found.items;
    if ((double)(right - left + 1) * (double)(top - bottom + 1) > grid->mask) {
        for (uint32_t i = 0; i <= grid->mask; i++)
            out = scan(&grid->buckets[i], centre, radius, except, out);
    } else {
        uint8_t *visited = grid->visited.items;
        for (int64_t row = bottom; row <= top; row++)
            for (int64_t column = left; column <= right; column++) {
                const uint32_t home = bucket_of(grid, column, row);
                if (!visited[home])
                    out = scan(&grid->buckets[home], centre, radius, except, out);
                visited[home] = 1;
            }
        for (int64_t row = bottom; row <= top; row++)
            for (int64_t column = left; column <= right; column++)
                visited[bucket_of(grid, column, row)] = 0;
    }
    return (struct found){grid->found.items, (size_t)(out - grid->found.items)};
}
