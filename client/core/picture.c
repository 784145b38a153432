#include "client/core/picture.h"

void picture_clear(struct picture *picture)
{
    idmap_clear(&picture->index_of);
    free(picture->neighbours.items);
    *picture = (struct picture){0};
}

struct pictured *picture_find(const struct picture *picture, uint32_t avatar)
{
    const uint32_t index = idmap_get(&picture->index_of, avatar);
    return index == NO_SLOT ? NULL : &picture->neighbours.items[index];
}

void pictured_take(struct pictured *neighbour, const struct move *move)
{
    neighbour->is_inherited = false;
    neighbour->is_repeat = move->time == neighbour->move.time;
    neighbour->move = *move;
    neighbour->move.payload = (struct bytes){0};
}

struct pictured *picture_find_next(struct picture *picture, uint32_t avatar)
{
    struct pictured *neighbours = picture->neighbours.items;
    const bool is_next =
        picture->next < picture->neighbours.count && neighbours[picture->next].move.avatar == avatar;
    struct pictured *found = is_next ? &neighbours[picture->next] : picture_find(picture, avatar);
    if (found) {
        picture->next = (size_t)(found - neighbours) + 1;
        memory_prefetch(found + 1, sizeof *found);
    }
    return found;
}

bool picture_put(struct picture *picture, const struct move *move)
{
    struct pictured *neighbour = picture_find(picture, move->avatar);
    const bool is_new = !neighbour;
    if (is_new) {
        idmap_put(&picture->index_of, move->avatar, (uint32_t)picture->neighbours.count);
        neighbour = &ARRAY_PUSH(picture->neighbours);
        *neighbour = (struct pictured){.move.time = NEVER};
    }
    pictured_take(neighbour, move);
    return is_new;
}

bool picture_remove(struct picture *picture, uint32_t avatar)
{
    struct pictured *neighbour = picture_find(picture, avatar);
    if (!neighbour)
        return false;
    *neighbour = picture->neighbours.items[--picture->neighbours.count];
    idmap_put(&picture->index_of, neighbour->move.avatar, (uint32_t)(neighbour - picture->neighbours.items));
    idmap_remove(&picture->index_of, avatar);
    return true;
}

struct point move_reckon(const struct move *move, nanos time)
{
    const double seconds = nanos_to_seconds(time - move->time);
    const struct point reckoned = {move->position.x + move->velocity.x * seconds,
                                   move->position.y + move->velocity.y * seconds};
    return point_is_valid(reckoned) ? reckoned : move->position;
}
