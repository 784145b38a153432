#include "server/snapshot/entities.h"

/* Steps. Rounding alone can put a prediction this far off. */
#define TOLERANCE 1.5F

enum {
    LOOKAHEAD = 3, /* entities */
};

static const struct point NOWHERE = {INFINITY, INFINITY};

/* Returns a block that nobody holds a pose in, and that has none after it. */
static uint32_t take_block(struct entities *entities)
{
    const uint32_t block = entities->spare_blocks.count
                               ? entities->spare_blocks.items[--entities->spare_blocks.count]
                               : (uint32_t)entities->next_block.count;
    const pose_id last = (block + 1) * POSES_IN_A_BLOCK - 1;
    ARRAY_COVER(entities->next_block, block);
    ARRAY_COVER(entities->poses, last);
    ARRAY_COVER(entities->urgencies, last);
    ARRAY_COVER(entities->drifts, last);
    ARRAY_COVER(entities->holders, last);
    entities->next_block.items[block] = 0;
    return block;
}

/* A bit for each of its poses that has a holder. */
static unsigned held_in(const struct entities *entities, uint32_t block)
{
    unsigned held = 0;
    for (unsigned i = 0; i < POSES_IN_A_BLOCK; i++)
        held |= (unsigned)(entities->holders.items[block * POSES_IN_A_BLOCK + i] != 0) << i;
    return held;
}

void entities_init(struct entities *entities, double radius)
{
    entities->grid = grid_new(radius);
    take_block(entities);
    entities->urgencies.items[NO_POSE] = INFINITY;
}

void entities_clear(struct entities *entities)
{
    for (size_t slot = 0; slot < entities->table.count; slot++)
        free(entities->table.items[slot].state);
    slots_clear(&entities->slots);
    grid_free(entities->grid);
    free(entities->table.items);
    free(entities->positions.items);
    free(entities->poses.items);
    free(entities->urgencies.items);
    free(entities->drifts.items);
    free(entities->holders.items);
    free(entities->next_block.items);
    free(entities->spare_blocks.items);
    free(entities->unsettled.items);
}

uint32_t entity_add(struct entities *entities, uint32_t avatar, nanos period)
{
    const uint32_t slot = slots_take(&entities->slots, avatar);
    ARRAY_COVER(entities->table, slot);
    ARRAY_COVER(entities->positions, slot);
    entities->table.items[slot] = (struct entity){.avatar = avatar, .period = period};
    entities->positions.items[slot] = NOWHERE;
    return slot;
}

void entity_remove(struct entities *entities, uint32_t slot)
{
    struct entity *entity = &entities->table.items[slot];
    assert(!entity->views);
    entity_hide(entities, slot);
    entities_settle(entities);
    for (uint32_t block = entity->first_block; block; block = entities->next_block.items[block]) {
        assert(!held_in(entities, block));
        ARRAY_PUSH(entities->spare_blocks) = block;
    }
    slots_release(&entities->slots, entity->avatar);
    free(entity->state);
    *entity = (struct entity){0};
}

/* Sets the error and the urgency of a past pose. */
static void judge(struct entities *entities, const struct entity *entity, pose_id id)
{
    const struct held_pose *held = &entities->poses.items[id];
    const struct pose *past = &held->pose, *latest = &entity->latest;
    const float per_nanosecond = 1 / (float)entities->units.velocity_time;
    float squared = 0;
    bool is_same = true;
    for (int axis = 0; axis < 2; axis++) {
        const int32_t moved = (int32_t)(latest->position[axis] - past->position[axis]);
        const int32_t turned = latest->velocity[axis] - past->velocity[axis];
        const float travel = (float)past->velocity[axis] * (float)(latest->time - past->time);
        const float error = (float)moved - travel * per_nanosecond;
        squared += error * error;
        is_same &= !moved && !turned;
    }
    /* A neighbour at rest must end up exact, so there the least error counts, and more as time passes. */
    const bool rests = pose_is_at_rest(latest);
    float steps = sqrtf(squared);
    if (rests && !is_same)
        steps += (FAR_TOLERANCE + 2) * (1 + (float)(latest->time - entity->moved) * 1e-9F);
    const float error = steps * (float)entities->units.precision;
    entities->drifts.items[id] = (struct drift){.error = error};
    const bool has_moved = !is_same || (!rests && latest->time != past->time);
    if (held->state_version != entity->state_version || (has_moved && !entities->goes_by_error))
        entities->urgencies.items[id] = INFINITY;
    else
        entities->urgencies.items[id] = has_moved && steps > TOLERANCE ? error * error : 0;
}

/* Judges the poses that are held, frees the blocks that have none, and gives the latest pose an id. */
static void settle(struct entities *entities, struct entity *entity)
{
    pose_id id = NO_POSE;
    for (uint32_t *link = &entity->first_block; *link;) {
        const uint32_t block = *link;
        const unsigned held = held_in(entities, block), first_free = (unsigned)__builtin_ctz(~held);
        for (unsigned left = held; left; left &= left - 1)
            judge(entities, entity, block * POSES_IN_A_BLOCK + (unsigned)__builtin_ctz(left));
        if (!held && id != NO_POSE) {
            ARRAY_PUSH(entities->spare_blocks) = block;
            *link = entities->next_block.items[block];
            continue;
        }
        if (id == NO_POSE && first_free < POSES_IN_A_BLOCK)
            id = block * POSES_IN_A_BLOCK + first_free;
        link = &entities->next_block.items[block];
    }
    if (id == NO_POSE) {
        const uint32_t block = take_block(entities);
        entities->next_block.items[block] = entity->first_block;
        entity->first_block = block;
        id = block * POSES_IN_A_BLOCK;
    }
    entities->poses.items[id] = (struct held_pose){entity->latest, entity->state_version};
    entities->urgencies.items[id] = 0;
    entities->drifts.items[id] = (struct drift){0};
    entity->pose = id;
    entity->is_unsettled = false;
}

static void prefetch_blocks(const struct entities *entities, const struct entity *entity)
{
    for (uint32_t block = entity->first_block; block; block = entities->next_block.items[block]) {
        const pose_id first = block * POSES_IN_A_BLOCK;
        memory_prefetch(&entities->holders.items[first], POSES_IN_A_BLOCK * sizeof(uint32_t));
        memory_prefetch(&entities->poses.items[first], POSES_IN_A_BLOCK * sizeof(struct held_pose));
        memory_prefetch(&entities->urgencies.items[first], POSES_IN_A_BLOCK * sizeof(float));
        memory_prefetch(&entities->drifts.items[first], POSES_IN_A_BLOCK * sizeof(struct drift));
    }
}

void entities_settle(struct entities *entities)
{
    const uint32_t *slots = entities->unsettled.items;
    for (size_t i = 0; i < entities->unsettled.count; i++) {
        if (i + LOOKAHEAD < entities->unsettled.count)
            prefetch_blocks(entities, &entities->table.items[slots[i + LOOKAHEAD]]);
        settle(entities, &entities->table.items[slots[i]]);
    }
    entities->unsettled.count = 0;
}

static void unsettle(struct entities *entities, uint32_t slot)
{
    if (!entities->table.items[slot].is_unsettled)
        ARRAY_PUSH(entities->unsettled) = slot;
    entities->table.items[slot].is_unsettled = true;
}

void entity_move(struct entities *entities, uint32_t slot, const struct move *move)
{
    struct entity *entity = &entities->table.items[slot];
    const struct pose pose =
        pose_of(move->position, entities->extrapolates ? move->velocity : (struct point){0}, move->time,
                move->sequence, &entities->units);
    const struct pose *last = &entity->latest;
    if (!pose_is_at_rest(&pose) || memcmp(pose.position, last->position, sizeof pose.position) != 0 ||
        pose.time < entity->moved)
        entity->moved = pose.time;
    entity->latest = pose;
    unsettle(entities, slot);
    entities->positions.items[slot] = move->position;
    grid_put(entities->grid, slot, move->position);
}

void entity_set_state(struct entities *entities, uint32_t slot, struct bytes state)
{
    struct entity *entity = &entities->table.items[slot];
    assert(state.size <= MOVE_PAYLOAD_LIMIT && (entity->is_unsettled || entity->pose != NO_POSE));
    free(entity->state);
    entity->state = state.size ? (uint8_t *)memory_text(state.data, state.size) : NULL;
    entity->state_size = (uint32_t)state.size;
    entities->last_state_version = entities->last_state_version % UINT32_MAX + 1;
    entity->state_version = entities->last_state_version;
    unsettle(entities, slot);
}

void entity_hide(struct entities *entities, uint32_t slot)
{
    entities->positions.items[slot] = NOWHERE;
    grid_remove(entities->grid, slot);
}
