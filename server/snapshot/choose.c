/* Finds who enters and leaves a view, and lists the neighbours that are due for an entry. */
#include <float.h>
#include <sys/param.h>

#include "server/snapshot/view.h"

struct nearby {
    double key;
    uint32_t slot;
};

static void set_status(struct view *view, uint32_t index, enum neighbour_status status, nanos now)
{
    struct neighbour *neighbour = &view->neighbours.items[index];
    neighbour->status = status;
    neighbour->needs_look = neighbour->is_owed = true;
    /* A client keeps no game state for a neighbour that is not in its picture. */
    neighbour->lacks_state = true;
    neighbour->sent_at = milliseconds_of(now);
}

static uint32_t add_neighbour(struct entities *entities, struct view *view, uint32_t slot)
{
    const uint32_t index = view->spare_indexes.count ? view->spare_indexes.items[--view->spare_indexes.count]
                                                     : (uint32_t)view->neighbours.count;
    ARRAY_COVER(view->neighbours, index);
    view->neighbours.items[index] = (struct neighbour){.entity = slot};
    if (!entities->table.items[slot].views++)
        entities->viewed(entities, slot);
    return index;
}

static void remove_neighbour(struct entities *entities, struct view *view, uint32_t index)
{
    const uint32_t slot = view->neighbours.items[index].entity;
    assert(view->neighbours.items[index].baseline == NO_POSE);
    view->neighbours.items[index] = (struct neighbour){.entity = view->entity, .sent = NOTHING_OWED};
    ARRAY_PUSH(view->spare_indexes) = index;
    if (!--entities->table.items[slot].views)
        entities->viewed(entities, slot);
}

/* Notes where each neighbour's entity is in the view, for index_of(). */
static void note_places(struct views *views, const struct view *view)
{
    ARRAY_COVER(views->places, views->entities.table.count);
    if (!++views->stamp) {
        memset(views->places.items, 0, views->places.count * sizeof *views->places.items);
        views->stamp = 1;
    }
    for (uint32_t index = 0; index < view->neighbours.count; index++)
        views->places.items[view->neighbours.items[index].entity] =
            (struct place_in_view){views->stamp, index};
}

static uint32_t index_of(const struct views *views, uint32_t slot)
{
    const struct place_in_view place = views->places.items[slot];
    return place.stamp == views->stamp ? place.index : NO_SLOT;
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

/* Nobody can enter a full view from beyond its farthest neighbour, so in a crowd few need a look. */
static double search_radius(const struct views *views, const struct view *view)
{
    const struct point *positions = views->entities.positions.items, centre = positions[view->entity];
    double farthest = 0;
    uint32_t count = 0;
    for (size_t index = 0; index < view->neighbours.count; index++) {
        const struct neighbour *neighbour = &view->neighbours.items[index];
        if (neighbour->status == NEIGHBOUR_NONE || neighbour->status == NEIGHBOUR_OUT)
            continue;
        farthest = MAX(farthest, point_distance_squared(centre, positions[neighbour->entity]));
        count++;
    }
    const double allowance_for_rounding = 1 + 1e-9;
    return count < views->limit ? views->reach : fmin(sqrt(farthest) * allowance_for_rounding, views->reach);
}

/* Under a limit, puts out all but the nearest so many, and returns those of them that may enter. A neighbour
 * keeps its place until another is nearer by the margin. */
static struct found keep_nearest(struct views *views, struct view *view, double entry_radius, nanos now)
{
    const struct point *positions = views->entities.positions.items, centre = positions[view->entity];
    const struct found found =
        grid_search(views->entities.grid, centre, search_radius(views, view), view->entity);
    /* The head start also settles ties, so that equally near avatars do not take turns. */
    const double head_start = pow(views->radius / views->reach, 2) * (1 - 1e-9);
    note_places(views, view);
    views->nearby.count = views->nearest.count = 0;
    for (size_t i = 0; i < found.count; i++) {
        const uint32_t slot = found.slots[i], index = index_of(views, slot);
        const double key = point_distance_squared(centre, positions[slot]);
        if (index != NO_SLOT && view->neighbours.items[index].status != NEIGHBOUR_OUT)
            ARRAY_PUSH(views->nearby) = (struct nearby){key * head_start - DBL_MIN, slot};
        else if (key <= entry_radius * entry_radius)
            ARRAY_PUSH(views->nearby) = (struct nearby){key, slot};
    }
    if (views->nearby.count > views->limit)
        select_least(views->nearby.items, (ptrdiff_t)views->nearby.count, views->limit);
    for (size_t i = 0; i < views->nearby.count; i++) {
        const uint32_t slot = views->nearby.items[i].slot, index = index_of(views, slot);
        if (i < views->limit && point_within(centre, positions[slot], entry_radius))
            ARRAY_PUSH(views->nearest) = slot;
        else if (i >= views->limit && index != NO_SLOT &&
                 view->neighbours.items[index].status != NEIGHBOUR_OUT)
            set_status(view, index, NEIGHBOUR_OUT, now);
    }
    return (struct found){views->nearest.items, views->nearest.count};
}

/* Lists in `due` each neighbour that is out of reach, urgent enough, or marked for a look. Returns how many
 * of the view's entities are within the radius. This is the one loop that runs for every pair of neighbours.
 */
static size_t scan(struct views *views, const struct view *view)
{
    const struct point *positions = views->entities.positions.items, centre = positions[view->entity];
    const float *urgencies = views->entities.urgencies.items;
    const struct neighbour *neighbours = view->neighbours.items;
    const uintptr_t next = (uintptr_t)(views->next ? views->next : view)->neighbours.items;
    const double radius_squared = views->radius * views->radius, reach_squared = views->reach * views->reach;
    const double near_squared = radius_squared / 100, cutoff = view->cutoff;
    uint32_t *due = views->due.items;
    size_t within = 0;
#pragma GCC unroll 4
    for (uint32_t index = 0, count = (uint32_t)view->neighbours.count; index < count; index++) {
        __builtin_prefetch((const void *)(next + index * sizeof *neighbours));
        const struct neighbour *neighbour = &neighbours[index];
        const double squared = point_distance_squared(centre, positions[neighbour->entity]);
        const double bar = cutoff * (squared > near_squared ? squared : near_squared);
        within += squared <= radius_squared;
        /* Which neighbours are due is too random to branch on. */
        *due = index;
        due += (urgencies[neighbour->sent] > bar) | (squared > reach_squared) | neighbour->needs_look;
    }
    views->due.count = (size_t)(due - views->due.items);
    return within - view->spare_indexes.count;
}

/* Takes the leaves among those that scan() listed, and keeps those that need an entry. Returns how many went
 * by their error alone. */
static size_t review(struct views *views, struct view *view, nanos now)
{
    struct entities *entities = &views->entities;
    const struct point centre = entities->positions.items[view->entity];
    size_t kept = 0, by_error = 0;
    for (size_t i = 0; i < views->due.count; i++) {
        const uint32_t index = views->due.items[kept] = views->due.items[i];
        const struct neighbour *neighbour = &view->neighbours.items[index];
        const struct point position = entities->positions.items[neighbour->entity];
        const bool is_within_reach = point_within(centre, position, views->reach);
        if (is_within_reach && !neighbour->needs_look) {
            __builtin_prefetch(&entities->drifts.items[neighbour->baseline]);
            __builtin_prefetch(&entities->table.items[neighbour->entity]);
            by_error++;
            kept++;
            continue;
        }
        if (!is_within_reach && neighbour->status != NEIGHBOUR_OUT)
            set_status(view, index, NEIGHBOUR_OUT, now);
        else if (neighbour->status != NEIGHBOUR_IN && !views->limit &&
                 point_within(centre, position, views->radius))
            set_status(view, index, NEIGHBOUR_IN, now);

        if (neighbour->status == NEIGHBOUR_OUT && neighbour->sent == NO_POSE) {
            /* Its index is free once nothing about it can still reach the client. */
            if (!neighbour->entries_in_flight)
                remove_neighbour(entities, view, index);
        } else if (neighbour->sent == NO_POSE) {
            kept += !entities->table.items[neighbour->entity].awaits_owner;
        } else {
            kept += neighbour->is_owed || entities->urgencies.items[neighbour->sent] > 0;
        }
    }
    views->due.count = kept;
    return by_error;
}

/* Aims to list a few more neighbours than the budget holds, so that ranking has a choice but little to do.
 * With no budget to go by, it leaves out what nobody would see. */
static void adjust_cutoff(const struct views *views, struct view *view, size_t listed)
{
    const float step_at_edge = (float)pow(views->entities.units.precision / views->radius, 2);
    if (view->budget == SIZE_MAX) {
        view->cutoff = FAR_TOLERANCE * FAR_TOLERANCE * step_at_edge;
        return;
    }
    /* Entries may be smaller than is typical, and then the last snapshot shows that more of them fit. */
    const float wanted =
        1.1F * fmaxf((float)view->budget * 8 / DIFFERENCE_BITS, (float)view->last_entries) + 16;
    const float factor = fminf(fmaxf((float)listed / wanted, 0.25F), 4);
    view->cutoff = fminf(fmaxf(view->cutoff * factor, step_at_edge), 1e6F);
}

static void enter(struct views *views, struct view *view, struct found found, nanos now)
{
    struct entities *entities = &views->entities;
    const struct point centre = entities->positions.items[view->entity];
    const bool may_be_out = views->limit || (view->inherits && !view->has_all_inherited);
    note_places(views, view);
    for (size_t i = 0; i < found.count; i++) {
        const uint32_t slot = found.slots[i];
        uint32_t index = index_of(views, slot);
        if (index != NO_SLOT && !may_be_out)
            continue;
        const bool is_new = index == NO_SLOT;
        index = is_new ? add_neighbour(entities, view, slot) : index;
        const struct neighbour *neighbour = &view->neighbours.items[index];
        const bool is_in_range = point_within(centre, entities->positions.items[slot], views->radius);
        if (neighbour->status == NEIGHBOUR_IN || (neighbour->status == NEIGHBOUR_TENTATIVE && !is_in_range))
            continue;
        set_status(view, index, is_in_range ? NEIGHBOUR_IN : NEIGHBOUR_TENTATIVE, now);
        if (is_new && !may_be_out)
            views->due.items[views->due.count++] = index;
    }
}

void view_choose(struct views *views, struct view *view, nanos now)
{
    const bool is_inheriting = view->inherits && !view->has_all_inherited;
    const double entry_radius = is_inheriting ? views->reach : views->radius;
    const struct found found =
        views->limit ? keep_nearest(views, view, entry_radius, now)
                     : grid_search(views->entities.grid, views->entities.positions.items[view->entity],
                                   entry_radius, view->entity);
    ARRAY_RESERVE(views->due, view->neighbours.count + found.count + 1);
    if (views->limit || is_inheriting) {
        enter(views, view, found, now);
        scan(views, view);
    } else if (scan(views, view) != found.count) {
        /* Mostly the view has all that the search found, and then there is no need to match the two. */
        enter(views, view, found, now);
    }
    const size_t by_error = review(views, view, now);
    if (views->entities.goes_by_error)
        adjust_cutoff(views, view, by_error);

    if (is_inheriting && view->knows_all) {
        view->has_all_inherited = true;
        for (size_t index = 0; index < view->neighbours.count; index++)
            view->neighbours.items[index].is_inherited =
                view->neighbours.items[index].status != NEIGHBOUR_NONE;
    }
}
