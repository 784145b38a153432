/* Finds who enters and leaves a view, and lists the neighbours that have changed since they were last sent.
 */
#include <float.h>

#include "server/snapshot/view.h"

struct nearby {
    double key;
    uint32_t slot;
};

/* Two marks that no entity has yet: for neighbours that are in, and for the rest of the view. */
static uint32_t new_marks(struct entities *entities)
{
    if (entities->last_mark >= UINT32_MAX - 2) {
        for (size_t slot = 0; slot < entities->glances.count; slot++)
            entities->glances.items[slot].mark = 0;
        entities->last_mark = 0;
    }
    return (entities->last_mark += 2) - 1;
}

static void set_standing(struct view *view, uint32_t index, enum standing standing, nanos now)
{
    struct neighbour_glance *glance = &view->glances.items[index];
    struct neighbour *neighbour = &view->neighbours.items[index];
    glance->standing = (uint8_t)standing;
    glance->version = 0;
    glance->is_owed = true;
    /* A client keeps no game state for a neighbour that is not in its picture. */
    neighbour->state_version = 0;
    neighbour->sent_at = milliseconds_of(now);
}

static uint32_t add_neighbour(struct entities *entities, struct view *view, uint32_t slot)
{
    const uint32_t index = view->spare_indexes.count ? view->spare_indexes.items[--view->spare_indexes.count]
                                                     : (uint32_t)view->glances.count;
    ARRAY_COVER(view->glances, index);
    ARRAY_COVER(view->neighbours, index);
    view->glances.items[index] = (struct neighbour_glance){slot};
    view->neighbours.items[index] = (struct neighbour){.last_record = view->acknowledged};
    if (!entities->table.items[slot].views++)
        entities->viewed(entities, slot, true);
    return index;
}

/* An index is free once nothing about its last neighbour can still reach the client. */
static bool free_if_forgotten(struct entities *entities, struct view *view, uint32_t index)
{
    struct neighbour_glance *glance = &view->glances.items[index];
    const struct neighbour *neighbour = &view->neighbours.items[index];
    if (neighbour->sent != NO_POSE || (int32_t)(neighbour->last_record - view->acknowledged) > 0)
        return false;
    assert(neighbour->baseline == NO_POSE);
    const uint32_t slot = glance->entity;
    *glance = (struct neighbour_glance){view->entity};
    ARRAY_PUSH(view->spare_indexes) = index;
    if (!--entities->table.items[slot].views)
        entities->viewed(entities, slot, false);
    return true;
}

/* Hoare's selection: afterwards the `wanted` least keys come first. */
static void select_least(struct nearby *items, ptrdiff_t count, ptrdiff_t wanted)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        const double pivot = items[wanted].key;
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (items[left].key < pivot)
                left++;
            while (items[right].key > pivot)
                right--;
            if (left > right)
                break;
            const struct nearby swapped = items[left];
            items[left++] = items[right];
            items[right--] = swapped;
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
    }
}

/* Under a limit, the nearest so many. A neighbour keeps its place until another is nearer by the margin. */
static struct found keep_nearest(struct views *views, struct view *view, double entry_radius, nanos now)
{
    struct entities *entities = &views->entities;
    struct entity_glance *glances = entities->glances.items;
    const struct point centre = glances[view->entity].position;
    const uint32_t member = new_marks(entities), kept = member + 1;
    for (size_t index = 0; index < view->glances.count; index++)
        if (view->glances.items[index].standing != NEIGHBOUR_OUT)
            glances[view->glances.items[index].entity].mark = member;

    /* The head start also settles ties, so that equally near avatars do not take turns. */
    const double head_start = pow(views->radius / views->reach, 2) * (1 - 1e-9);
    const struct found found = grid_search(entities->grid, centre, views->reach, view->entity);
    views->nearby.count = views->nearest.count = 0;
    for (size_t i = 0; i < found.count; i++) {
        const struct entity_glance *glance = &glances[found.slots[i]];
        const double key = point_distance_squared(centre, glance->position);
        if (glance->mark == member)
            ARRAY_PUSH(views->nearby) = (struct nearby){key * head_start - DBL_MIN, found.slots[i]};
        else if (key <= entry_radius * entry_radius)
            ARRAY_PUSH(views->nearby) = (struct nearby){key, found.slots[i]};
    }
    if (views->nearby.count > views->limit)
        select_least(views->nearby.items, (ptrdiff_t)views->nearby.count, views->limit);
    for (size_t i = 0; i < views->nearby.count && i < views->limit; i++) {
        const uint32_t slot = views->nearby.items[i].slot;
        glances[slot].mark = kept;
        if (point_within(centre, glances[slot].position, entry_radius))
            ARRAY_PUSH(views->nearest) = slot;
    }
    for (uint32_t index = 0; index < view->glances.count; index++) {
        const struct neighbour_glance *glance = &view->glances.items[index];
        if (glance->standing != NEIGHBOUR_NONE && glances[glance->entity].mark == member)
            set_standing(view, index, NEIGHBOUR_OUT, now);
    }
    return (struct found){views->nearest.items, views->nearest.count};
}

static bool has_changed(const struct entities *entities, const struct view *view, uint32_t index)
{
    const struct neighbour_glance *glance = &view->glances.items[index];
    if (glance->standing == NEIGHBOUR_OUT)
        return view->neighbours.items[index].sent != NO_POSE;
    return glance->standing != NEIGHBOUR_NONE &&
           glance->version != entities->glances.items[glance->entity].version;
}

/* For a neighbour that is not simply in and within reach. Returns whether it has changed. */
static bool review(struct views *views, struct view *view, uint32_t index, bool is_within_reach,
                   uint32_t mark, nanos now)
{
    struct entities *entities = &views->entities;
    const struct neighbour_glance *glance = &view->glances.items[index];
    if (glance->standing == NEIGHBOUR_NONE)
        return false;
    if (!is_within_reach && glance->standing != NEIGHBOUR_OUT)
        set_standing(view, index, NEIGHBOUR_OUT, now);
    if (glance->standing == NEIGHBOUR_OUT && free_if_forgotten(entities, view, index))
        return false;
    entities->glances.items[glance->entity].mark = mark;
    entities->table.items[glance->entity].index = index;
    return has_changed(entities, view, index);
}

void view_choose(struct views *views, struct view *view, nanos now)
{
    struct entities *entities = &views->entities;
    struct entity_glance *glances = entities->glances.items;
    const struct point centre = glances[view->entity].position;
    const bool is_inheriting = view->inherits && !view->has_all_inherited;
    const double entry_radius = is_inheriting ? views->reach : views->radius;
    const struct found found = views->limit ? keep_nearest(views, view, entry_radius, now)
                                            : grid_search(entities->grid, centre, entry_radius, view->entity);

    const uint32_t in = new_marks(entities), listed = in + 1;
    const uint32_t count = (uint32_t)view->glances.count;
    const double reach_squared = views->reach * views->reach;
    ARRAY_RESERVE(views->changed, count + found.count + 1);
    uint32_t *changed = views->changed.items;
    for (uint32_t index = 0; index < count; index++) {
        const struct neighbour_glance *neighbour = &view->glances.items[index];
        struct entity_glance *entity = &glances[neighbour->entity];
        const bool is_within_reach = point_distance_squared(centre, entity->position) <= reach_squared;
        /* Whether a neighbour has changed is too random to branch on. */
        *changed = index;
        if (__builtin_expect(is_within_reach && neighbour->standing == NEIGHBOUR_IN, 1)) {
            entity->mark = in;
            changed += neighbour->version != entity->version;
        } else {
            changed += review(views, view, index, is_within_reach, listed, now);
        }
    }

    for (size_t i = 0; i < found.count; i++) {
        const uint32_t slot = found.slots[i];
        if (glances[slot].mark == in)
            continue;
        const uint32_t index = glances[slot].mark == listed ? entities->table.items[slot].index
                                                            : add_neighbour(entities, view, slot);
        const bool is_in_range = point_within(centre, glances[slot].position, views->radius);
        const enum standing standing = is_in_range ? NEIGHBOUR_IN : NEIGHBOUR_TENTATIVE;
        if (view->glances.items[index].standing == standing)
            continue;
        if (!has_changed(entities, view, index))
            *changed++ = index;
        set_standing(view, index, standing, now);
    }
    views->changed.count = (size_t)(changed - views->changed.items);

    if (is_inheriting && view->knows_all) {
        view->has_all_inherited = true;
        for (size_t index = 0; index < view->glances.count; index++)
            view->glances.items[index].is_inherited = view->glances.items[index].standing != NEIGHBOUR_NONE;
    }
}
