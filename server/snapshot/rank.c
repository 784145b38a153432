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
        .error = entities->drifts.items[neighbour->sent].error,
        .bits = (float)((neighbour->baseline == NO_POSE ? WHOLE_BITS : DIFFERENCE_BITS) +
                        (has_new_state ? 8 * entity->state_size : 0)),
        .is_new = neighbour->sent == NO_POSE,
        .is_owed = neighbour->is_owed || has_new_state,
    };
}

/* It rises with the priority. One that is negative or not a number counts as 0. */
static int16_t rank_of(float priority)
{
    int32_t bits;
    memcpy(&bits, &priority, sizeof bits);
    return (int16_t)((bits & -(priority > 0)) >> RANK_SHIFT);
}

/* A counting sort, as a crowd has too many candidates for a comparing one. Equal ranks go in turn from
 * `first`, so that no index is always the last. */
static void sort_by_priority(struct views *views, size_t count, size_t first, uint32_t *sorted)
{
    int16_t *ranks = views->ranks.items, top = 0, bottom = INT16_MAX;
    for (size_t i = 0; i < count; i++) {
        ranks[i] = rank_of(views->priorities.items[i]);
        top = (int16_t)MAX(top, ranks[i]);
        bottom = (int16_t)MIN(bottom, ranks[i]);
    }
    assert(top >= bottom);
    const int16_t last = (int16_t)MIN(top - bottom, RANKS - 1);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (int16_t)MIN((int16_t)(top - ranks[i]), last);
    uint32_t starts[RANKS + 1];
    memset(starts, 0, ((size_t)last + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[ranks[i] + 1]++;
    for (int rank = 1; rank <= last; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t done = 0, i = first; done < count; done++, i = i + 1 < count ? i + 1 : 0)
        sorted[starts[ranks[i]]++] = views->due.items[i];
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
    ARRAY_RESERVE(views->ranks, views->due.count);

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
    sort_by_priority(views, count, rng_mix(view->last_record) % count, views->ranked.items + leaves);
}
