#include "common/world/grid_state.h"

enum {
    POINTS_PER_BUCKET = 8,
    FEWEST_BUCKETS = 16,
};

static void grow_groups(struct grid *grid)
{
    const size_t old = grid->group_capacity, grown = grid->group_capacity = old ? 2 * (uint32_t)old : 4;
    grid->groups = memory_move_aligned(grid->groups, old, grown, sizeof *grid->groups);
    grid->chains = memory_move_aligned(grid->chains, old, grown, sizeof *grid->chains);
    grid->slots = memory_move_aligned(grid->slots, old, grown, GROUP * sizeof *grid->slots);
    if (grid->is_labelled)
        grid->labels = memory_move_aligned(grid->labels, old, grown, GROUP * sizeof *grid->labels);
}

static uint32_t take_group(struct grid *grid)
{
    const uint32_t spare = grid->spare_group;
    if (spare != VACANT_GROUP) {
        grid->spare_group = grid->chains[spare].next;
        return spare;
    }
    if (grid->group_count == grid->group_capacity)
        grow_groups(grid);
    struct group *group = &grid->groups[grid->group_count];
    for (size_t i = 0; i < GROUP; i++)
        group->xs[i] = group->ys[i] = NAN;
    return grid->group_count++;
}

static void take_spot(struct grid *grid, struct place *place, uint32_t home)
{
    struct bucket *bucket = &grid->buckets[home];
    if (bucket->count % GROUP == 0) {
        const uint32_t group = take_group(grid);
        grid->chains[group] = (struct chain){home, bucket->first_group};
        bucket->first_group = group;
    }
    place->spot = bucket->first_group * GROUP + bucket->count++ % GROUP;
    grid->slots[place->spot] = (uint32_t)(place - grid->places.items);
}

static void set_offset(struct grid *grid, uint32_t spot, struct point offset)
{
    grid->groups[spot / GROUP].xs[spot % GROUP] = (float)offset.x;
    grid->groups[spot / GROUP].ys[spot % GROUP] = (float)offset.y;
}

/* The bucket's last point fills the gap. */
static void vacate(struct grid *grid, const struct place *place)
{
    struct bucket *bucket = &grid->buckets[grid->chains[place->spot / GROUP].bucket];
    assert(bucket->count && &grid->places.items[grid->slots[place->spot]] == place);
    const uint32_t group = bucket->first_group, lane = --bucket->count % GROUP;
    const uint32_t spot = place->spot, last = group * GROUP + lane;
    set_offset(grid, spot, (struct point){grid->groups[group].xs[lane], grid->groups[group].ys[lane]});
    grid->groups[group].xs[lane] = NAN;
    grid->slots[spot] = grid->slots[last];
    grid->places.items[grid->slots[last]].spot = spot;
    if (grid->labels)
        grid->labels[spot] = grid->labels[last];
    if (lane)
        return;
    bucket->first_group = grid->chains[group].next;
    grid->chains[group].next = grid->spare_group;
    grid->spare_group = group;
}

/* Gives the place the spot and the offset that its position calls for. */
static void settle(struct grid *grid, struct place *place)
{
    const struct point offset = grid_offset(grid, place->position);
    const uint32_t home = grid_bucket(grid, grid_floor(offset.x), grid_floor(offset.y));
    if (!place->spot) {
        take_spot(grid, place, home);
    } else if (grid->chains[place->spot / GROUP].bucket != home) {
        const uint64_t label = grid->labels ? grid->labels[place->spot] : 0;
        vacate(grid, place);
        take_spot(grid, place, home);
        if (grid->labels)
            grid->labels[place->spot] = label;
    }
    set_offset(grid, place->spot, offset);
}

/* The old buckets stay valid as the first of the new, so each point can move from one to the other. */
static void set_bucket_count(struct grid *grid, uint32_t count)
{
    assert(count > grid->mask && !(count & (count - 1)));
    size_t capacity = grid->buckets ? grid->mask + 1 : 0;
    grid->buckets = memory_grow(grid->buckets, &capacity, count, sizeof *grid->buckets);
    grid->mask = count - 1;
    /* The golden section spreads rows evenly, whatever the shape of the world. */
    grid->row_stride = (uint32_t)(count * 0.6180339887) | 1;
    ARRAY_COVER(grid->visited, grid->mask);
    ARRAY_RESERVE(grid->searched, count);
    for (size_t slot = 0; slot < grid->places.count; slot++)
        if (grid->places.items[slot].spot)
            settle(grid, &grid->places.items[slot]);
}

static struct grid *make(double usual_radius, bool is_labelled)
{
    struct grid *grid = NEW(struct grid);
    /* With cells a diameter wide, a search reads two by two of them. */
    grid->cells_per_unit = usual_radius > 1e-100 ? 1 / (2.001 * usual_radius) : 1;
    grid->is_labelled = is_labelled;
    grid->has_wide_lanes = HAS_WIDE_LANES;
    take_group(grid); /* VACANT_GROUP */
    set_bucket_count(grid, FEWEST_BUCKETS);
    return grid;
}

struct grid *grid_new(double usual_radius)
{
    return make(usual_radius, false);
}

struct grid *grid_new_labelled(double usual_radius)
{
    return make(usual_radius, true);
}

void grid_free(struct grid *grid)
{
    if (!grid)
        return;
    free(grid->places.items);
    free(grid->buckets);
    free(grid->groups);
    free(grid->chains);
    free(grid->slots);
    free(grid->labels);
    free(grid->found.items);
    free(grid->searched.items);
    free(grid->visited.items);
    free(grid);
}

static void make_room(struct grid *grid, uint32_t slot, struct point position)
{
    ARRAY_COVER(grid->places, slot);
    const bool is_crowded = grid->count >= (size_t)POINTS_PER_BUCKET * (grid->mask + 1);
    if (!grid->count || is_crowded)
        grid->origin = position;
    if (is_crowded)
        set_bucket_count(grid, 2 * (grid->mask + 1));
    grid->count++;
    /* Growing would copy the array, and so make all of it resident. */
    if (grid->count + GRID_SPARE_LABELS > grid->found.capacity) {
        free(grid->found.items);
        grid->found.items = NULL;
        ARRAY_RESERVE(grid->found, grid->count + GRID_SPARE_LABELS);
    }
}

void grid_put(struct grid *grid, uint32_t slot, struct point position)
{
    if (!grid_spot(grid, slot))
        make_room(grid, slot, position);
    grid->places.items[slot].position = position;
    settle(grid, &grid->places.items[slot]);
}

void grid_label(struct grid *grid, uint32_t slot, uint64_t label)
{
    assert(grid->is_labelled);
    grid->labels[grid_spot(grid, slot)] = label;
}

void grid_remove(struct grid *grid, uint32_t slot)
{
    if (!grid_spot(grid, slot))
        return;
    vacate(grid, &grid->places.items[slot]);
    grid->places.items[slot].spot = 0;
    grid->count--;
}
