/* Asks the priority about a view's changed neighbours, and lists those to send, the most urgent first. */
#include <float.h>
#include <sys/param.h>

#include "common/base/rng.h"
#include "server/snapshot/view.h"

enum {
    /* Typical sizes; an exact one would cost as much as encoding a neighbour that may not be sent. */
    DIFFERENCE_BITS = 44,
    WHOLE_BITS = 140,
    /* Ranks are a float's exponent and leading bits: steps of about 4%, over 32 doublings. */
    RANK_SHIFT = FLT_MANT_DIG - 1 - 4,
    RANKS = 512,
};

/* False if the client lacks nothing: its pose leads to where the entity is, at the entity's velocity. */
static bool describe(const struct views *views, const struct view *view, uint32_t index, nanos now,
                     struct dve_candidate *candidate)
{
    const struct entities *entities = &views->entities;
    const struct neighbour_glance *glance = &view->glances.items[index];
    const struct neighbour *neighbour = &view->neighbours.items[index];
    const struct entity *entity = &entities->table.items[glance->entity];
    const bool has_new_state = neighbour->state_version != entity->state_version;
    const double distance_squared = point_distance_squared(entities->glances.items[view->entity].position,
                                                           entities->glances.items[glance->entity].position);
    *candidate = (struct dve_candidate){
        .avatar = entity->avatar,
        .distance = sqrtf((float)distance_squared),
        .unsent = (float)(milliseconds_of(now) - neighbour->sent_at) * 1e-3F,
        .bits = (float)((neighbour->baseline == NO_POSE ? WHOLE_BITS : DIFFERENCE_BITS) +
                        (has_new_state ? 8 * entity->state_size : 0)),
        .is_new = neighbour->sent == NO_POSE,
        .is_owed = glance->is_owed || has_new_state,
    };
    if (candidate->is_new)
        return !entity->awaits_state;

    const struct pose *sent = pose_at(entities, neighbour->sent), *pose = pose_at(entities, entity->pose);
    const float step = (float)entities->units.precision;
    const float per_second = 1e9F / (float)entities->units.velocity_time;
    const float elapsed = (float)(pose->time - sent->time) * 1e-9F * per_second;
    const float x =
        (float)(int32_t)(pose->position[0] - sent->position[0]) - (float)sent->velocity[0] * elapsed;
    const float y =
        (float)(int32_t)(pose->position[1] - sent->position[1]) - (float)sent->velocity[1] * elapsed;
    const int32_t vx = pose->velocity[0] - sent->velocity[0], vy = pose->velocity[1] - sent->velocity[1];
    candidate->error_x = x * step;
    candidate->error_y = y * step;
    candidate->error_vx = (float)vx * step * per_second;
    candidate->error_vy = (float)vy * step * per_second;
    const bool is_exact = !(vx | vy) && x == 0 && y == 0;
    const bool rests = pose_is_at_rest(pose);
    candidate->is_owed |= rests && !is_exact;
    if (candidate->is_owed)
        return true;
    return entities->trusts_prediction ? (vx | vy) || fabsf(x) > 1 || fabsf(y) > 1 : !(rests && is_exact);
}

static uint32_t rank_of(float priority)
{
    uint32_t bits;
    memcpy(&bits, &priority, sizeof bits);
    return bits >> RANK_SHIFT;
}

/* A counting sort, as a crowd has too many candidates for a comparing one. Equal ranks go in turn from
 * `first`, so that no index is always the last. */
static void append_in_order(struct views *views, size_t count, float highest, size_t first)
{
    const uint32_t top = rank_of(highest);
    uint32_t starts[RANKS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[MIN(top - rank_of(views->priorities.items[i]), RANKS - 1) + 1]++;
    for (size_t rank = 1; rank < RANKS; rank++)
        starts[rank] += starts[rank - 1];
    uint32_t *ranked = views->ranked.items + views->ranked.count;
    for (size_t done = 0, i = first; done < count; done++, i = i + 1 < count ? i + 1 : 0)
        ranked[starts[MIN(top - rank_of(views->priorities.items[i]), RANKS - 1)]++] = views->changed.items[i];
}

void view_rank(struct views *views, struct view *view, nanos now)
{
    uint32_t *changed = views->changed.items;
    ARRAY_RESERVE(views->ranked, views->changed.count + 1);
    ARRAY_RESERVE(views->candidates, views->changed.count + 1);
    ARRAY_RESERVE(views->priorities, views->changed.count + 1);
    struct dve_candidate *candidates = views->candidates.items;
    float *priorities = views->priorities.items;

    /* A leave takes a byte or two and removes a ghost, so it goes before anything else. */
    size_t count = 0;
    views->ranked.count = 0;
    for (size_t i = 0; i < views->changed.count; i++) {
        struct neighbour_glance *glance = &view->glances.items[changed[i]];
        if (glance->standing == NEIGHBOUR_OUT)
            views->ranked.items[views->ranked.count++] = changed[i];
        else if (describe(views, view, changed[i], now, &candidates[count]))
            changed[count++] = changed[i];
        else
            glance->version = views->entities.glances.items[glance->entity].version;
    }
    views->candidates.count = count;
    if (!count)
        return;

    const struct dve_viewer viewer = {views->entities.table.items[view->entity].avatar, (float)views->radius,
                                      (float)views->entities.units.precision,
                                      (float)nanos_to_seconds(views->period),
                                      (float)nanos_to_seconds(view->lag)};
    views->priority->rank(&viewer, candidates, count, priorities);
    size_t wanted = 0;
    float highest = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_wanted = priorities[i] > 0;
        changed[wanted] = changed[i];
        priorities[wanted] = is_wanted ? priorities[i] : FLT_MIN;
        highest = MAX(highest, priorities[wanted]);
        wanted += is_wanted || candidates[i].is_owed;
    }
    if (view->budget == SIZE_MAX || wanted < 2)
        memcpy(views->ranked.items + views->ranked.count, changed, wanted * sizeof *changed);
    else
        append_in_order(views, wanted, highest, rng_mix(view->last_record) % wanted);
    views->ranked.count += wanted;
}
