/* Asks the priority about the neighbours that are due, and lists them with the most urgent first. */
#include <float.h>
#include <sys/param.h>

#include "common/base/rng.h"
#include "server/snapshot/view.h"

enum {
    /* Ranks are a float's exponent and leading bits: steps of about 4%, over 32 doublings. */
    RANK_SHIFT = FLT_MANT_DIG - 1 - 4,
    RANKS = 512,
};

static struct dve_candidate describe(const struct entities *entities, const struct view *view, uint32_t index,
                                     uint32_t now_ms)
{
    const struct neighbour *neighbour = &view->neighbours.items[index];
    const struct entity *entity = &entities->table.items[neighbour->entity];
    const bool has_new_state = neighbour_needs_state(entities, neighbour);
    const struct point *positions = entities->positions.items;
    return (struct dve_candidate){
        .avatar = entity->avatar,
        .distance =
            sqrtf((float)point_distance_squared(positions[view->entity], positions[neighbour->entity])),
        .unsent = (float)(now_ms - neighbour->sent_at) * 1e-3F,
        .error = entities->lags.items[neighbour->sent].error,
        .bits = (float)((neighbour->baseline == NO_POSE ? WHOLE_BITS : DIFFERENCE_BITS) +
                        (has_new_state ? 8 * entity->state_size : 0)),
        .is_new = neighbour->sent == NO_POSE,
        .is_owed = neighbour->is_owed || has_new_state,
    };
}

static uint32_t rank_of(float priority)
{
    uint32_t bits;
    priority = priority > 0 ? priority : 0;
    memcpy(&bits, &priority, sizeof bits);
    return bits >> RANK_SHIFT;
}

/* A counting sort, as a crowd has too many candidates for a comparing one. Equal ranks go in turn from
 * `first`, so that no index is always the last. */
static void sort_by_priority(const uint32_t *indexes, const float *priorities, size_t count, size_t first,
                             uint32_t *sorted)
{
    uint32_t top = 0, bottom = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        top = MAX(top, rank_of(priorities[i]));
        bottom = MIN(bottom, rank_of(priorities[i]));
    }
    const uint32_t last = MIN(top - bottom, RANKS - 1);
    uint32_t starts[RANKS + 1];
    memset(starts, 0, (last + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[MIN(top - rank_of(priorities[i]), last) + 1]++;
    for (size_t rank = 1; rank <= last; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t done = 0, i = first; done < count; done++, i = i + 1 < count ? i + 1 : 0)
        sorted[starts[MIN(top - rank_of(priorities[i]), last)]++] = indexes[i];
}

void view_rank(struct views *views, const struct view *view, nanos now)
{
    const uint32_t *due = views->due.items;
    ARRAY_RESERVE(views->ranked, views->due.count + 1);
    views->ranked.count = views->due.count;
    if (view->budget == SIZE_MAX) {
        memcpy(views->ranked.items, due, views->due.count * sizeof *due);
        return;
    }
    ARRAY_RESERVE(views->candidates, views->due.count);
    ARRAY_RESERVE(views->priorities, views->due.count);

    /* A leave takes a byte or two and removes a ghost, so it goes before anything else. */
    size_t leaves = 0, count = 0;
    for (size_t i = 0; i < views->due.count; i++) {
        if (view->neighbours.items[due[i]].status == NEIGHBOUR_OUT) {
            views->ranked.items[leaves++] = due[i];
        } else {
            views->candidates.items[count] = describe(&views->entities, view, due[i], milliseconds_of(now));
            views->due.items[count++] = due[i];
        }
    }
    if (!count)
        return;
    const struct dve_viewer viewer = {views->entities.table.items[view->entity].avatar, (float)views->radius,
                                      (float)views->entities.units.precision,
                                      (float)nanos_to_seconds(views->period), views->priority_state};
    views->priority->rank(&viewer, views->candidates.items, count, views->priorities.items);
    sort_by_priority(due, views->priorities.items, count, rng_mix(view->last_record) % count,
                     views->ranked.items + leaves);
}
