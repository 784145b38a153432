#include "server/snapshot/entities.h"

/* Steps. Rounding alone can put a prediction this far off. */
#define TOLERANCE 1.5F

static const struct point NOWHERE = {INFINITY, INFINITY};

static void cover_pose(struct entities *entities, pose_id id)
{
    ARRAY_COVER(entities->poses, id);
    ARRAY_COVER(entities->urgencies, id);
    ARRAY_COVER(entities->errors, id);
    ARRAY_COVER(entities->holders, id);
}

void entities_init(struct entities *entities, double radius)
{
    entities->grid = grid_new(radius);
    cover_pose(entities, NOTHING_OWED);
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
    free(entities->errors.items);
    free(entities->holders.items);
    free(entities->spare_poses.items);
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
    for (pose_id id = entity->pose; id != NO_POSE; id = entities->poses.items[id].older) {
        assert(!entities->holders.items[id]);
        ARRAY_PUSH(entities->spare_poses) = id;
    }
    slots_release(&entities->slots, entity->avatar);
    free(entity->state);
    *entity = (struct entity){0};
}

/* Sets the error and the urgency of a past pose. */
static void judge(struct entities *entities, const struct entity *entity, pose_id id,
                  const struct pose *latest)
{
    const struct held_pose *held = &entities->poses.items[id];
    const struct pose *past = &held->pose;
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
    const float error = entities->errors.items[id] = steps * (float)entities->units.precision;
    const bool has_moved = !is_same || (!rests && latest->time != past->time);
    if (held->state_version != entity->state_version || (has_moved && !entities->goes_by_error))
        entities->urgencies.items[id] = INFINITY;
    else
        entities->urgencies.items[id] = has_moved && steps > TOLERANCE ? error * error : 0;
}

static void set_pose(struct entities *entities, struct entity *entity, struct pose pose)
{
    for (pose_id *link = &entity->pose; *link != NO_POSE;) {
        struct held_pose *held = &entities->poses.items[*link];
        if (entities->holders.items[*link]) {
            judge(entities, entity, *link, &pose);
            held->difference.size = 0;
            link = &held->older;
        } else {
            ARRAY_PUSH(entities->spare_poses) = *link;
            *link = held->older;
        }
    }
    const pose_id id = entities->spare_poses.count
                           ? entities->spare_poses.items[--entities->spare_poses.count]
                           : (pose_id)entities->poses.count;
    cover_pose(entities, id);
    entities->poses.items[id] =
        (struct held_pose){pose, .older = entity->pose, .state_version = entity->state_version};
    entities->urgencies.items[id] = entities->errors.items[id] = 0;
    entity->pose = id;
}

void entity_move(struct entities *entities, uint32_t slot, const struct move *move)
{
    struct entity *entity = &entities->table.items[slot];
    const struct pose pose =
        pose_of(move->position, entities->extrapolates ? move->velocity : (struct point){0}, move->time,
                move->sequence, &entities->units);
    const struct pose *last = &entities->poses.items[entity->pose].pose;
    if (!pose_is_at_rest(&pose) || memcmp(pose.position, last->position, sizeof pose.position) != 0 ||
        pose.time < entity->moved)
        entity->moved = pose.time;
    set_pose(entities, entity, pose);
    entities->positions.items[slot] = move->position;
    grid_put(entities->grid, slot, move->position);
}

void entity_set_state(struct entities *entities, uint32_t slot, struct bytes state)
{
    struct entity *entity = &entities->table.items[slot];
    assert(state.size <= MOVE_PAYLOAD_LIMIT && entity->pose != NO_POSE);
    free(entity->state);
    entity->state = state.size ? (uint8_t *)memory_text(state.data, state.size) : NULL;
    entity->state_size = (uint32_t)state.size;
    entities->last_state_version = entities->last_state_version % UINT32_MAX + 1;
    entity->state_version = entities->last_state_version;
    set_pose(entities, entity, entities->poses.items[entity->pose].pose);
}

void entity_hide(struct entities *entities, uint32_t slot)
{
    entities->positions.items[slot] = NOWHERE;
    grid_remove(entities->grid, slot);
}
