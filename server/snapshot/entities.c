#include "server/snapshot/entities.h"

enum {
    COURSE_TOLERANCE = 1, /* steps: what rounding alone can make of a straight run */
};

static const struct point NOWHERE = {INFINITY, INFINITY};

void entities_init(struct entities *entities, double radius)
{
    entities->grid = grid_new(radius);
    ARRAY_COVER(entities->poses, NO_POSE);
}

void entities_clear(struct entities *entities)
{
    for (size_t slot = 0; slot < entities->table.count; slot++)
        free(entities->table.items[slot].state);
    slots_clear(&entities->slots);
    grid_free(entities->grid);
    free(entities->table.items);
    free(entities->glances.items);
    free(entities->poses.items);
    free(entities->spare_poses.items);
}

uint32_t entity_add(struct entities *entities, uint32_t avatar, nanos period)
{
    const uint32_t slot = slots_take(&entities->slots, avatar);
    ARRAY_COVER(entities->table, slot);
    ARRAY_COVER(entities->glances, slot);
    entities->table.items[slot] = (struct entity){.avatar = avatar, .period = period};
    entities->glances.items[slot] = (struct entity_glance){NOWHERE, .version = 1};
    return slot;
}

void entity_remove(struct entities *entities, uint32_t slot)
{
    struct entity *entity = &entities->table.items[slot];
    assert(!entity->views);
    entity_hide(entities, slot);
    pose_hold(entities, &entity->pose, NO_POSE);
    slots_release(&entities->slots, entity->avatar);
    free(entity->state);
    entity->state = NULL;
}

static void raise_version(struct entities *entities, uint32_t slot)
{
    uint32_t *version = &entities->glances.items[slot].version;
    *version = *version % UINT32_MAX + 1;
}

/* Judging this once for each move spares every view from doing it for each snapshot. */
static bool keeps_course(const struct entities *entities, const struct pose *course, const struct pose *pose)
{
    const bool predicts = entities->trusts_prediction && !pose_is_at_rest(pose);
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t expected =
            predicts ? pose_predict(course, axis, pose->time, &entities->units) : course->position[axis];
        if (pose->velocity[axis] != course->velocity[axis] ||
            llabs((int32_t)(pose->position[axis] - expected)) > (predicts ? COURSE_TOLERANCE : 0))
            return false;
    }
    return true;
}

void entity_move(struct entities *entities, uint32_t slot, const struct move *move)
{
    struct entity *entity = &entities->table.items[slot];
    const struct pose pose =
        pose_of(move->position, entities->extrapolates ? move->velocity : (struct point){0}, move->time,
                move->sequence, &entities->units);
    if (entity->pose == NO_POSE || !keeps_course(entities, &entity->course, &pose)) {
        entity->course = pose;
        raise_version(entities, slot);
    }
    const pose_id id = entities->spare_poses.count
                           ? entities->spare_poses.items[--entities->spare_poses.count]
                           : (pose_id)entities->poses.count;
    ARRAY_COVER(entities->poses, id);
    entities->poses.items[id] = (struct shared_pose){pose};
    pose_hold(entities, &entity->pose, id);
    entities->glances.items[slot].position = move->position;
    grid_put(entities->grid, slot, move->position);
}

void entity_set_state(struct entities *entities, uint32_t slot, struct bytes state)
{
    struct entity *entity = &entities->table.items[slot];
    assert(state.size <= MOVE_PAYLOAD_LIMIT);
    free(entity->state);
    entity->state = state.size ? (uint8_t *)memory_text(state.data, state.size) : NULL;
    entity->state_size = (uint32_t)state.size;
    raise_version(entities, slot);
    entity->state_version = state.size ? entities->glances.items[slot].version : 0;
}

void entity_await_state(struct entities *entities, uint32_t slot, bool awaits)
{
    if (entities->table.items[slot].awaits_state && !awaits)
        raise_version(entities, slot);
    entities->table.items[slot].awaits_state = awaits;
}

void entity_hide(struct entities *entities, uint32_t slot)
{
    entities->glances.items[slot].position = NOWHERE;
    grid_remove(entities->grid, slot);
}
