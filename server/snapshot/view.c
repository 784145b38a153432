#include "server/snapshot/view.h"

void views_clear(struct views *views)
{
    entities_clear(&views->entities);
    free(views->changed.items);
    free(views->ranked.items);
    free(views->candidates.items);
    free(views->priorities.items);
    free(views->nearby.items);
    free(views->nearest.items);
    free(views->picked.items);
    free(views->entry_of.items);
    free(views->entries.items);
}

struct view *view_new(uint32_t entity, uint32_t epoch, size_t budget, nanos lag, nanos now)
{
    struct view *view = NEW(struct view);
    *view = (struct view){.entity = entity, .epoch = epoch, .budget = budget, .lag = lag, .heard = now};
    return view;
}

void view_free(struct views *views, struct view *view)
{
    struct entities *entities = &views->entities;
    for (size_t i = view->first_in_flight; i < view->in_flight.count; i++)
        pose_hold(entities, &view->in_flight.items[i].pose, NO_POSE);
    for (size_t index = 0; index < view->glances.count; index++) {
        const struct neighbour_glance *glance = &view->glances.items[index];
        pose_hold(entities, &view->neighbours.items[index].sent, NO_POSE);
        pose_hold(entities, &view->neighbours.items[index].baseline, NO_POSE);
        if (glance->standing != NEIGHBOUR_NONE && !--entities->table.items[glance->entity].views)
            entities->viewed(entities, glance->entity, false);
    }
    free(view->glances.items);
    free(view->neighbours.items);
    free(view->spare_indexes.items);
    free(view->in_flight.items);
    free(view);
}

struct snapshot_counts view_send(struct views *views, struct view *view, struct snapshot_sink *sink,
                                 nanos now)
{
    assert(entity_is_shown(&views->entities, view->entity));
    view_choose(views, view, now);
    view_rank(views, view, now);
    struct snapshot_counts counts = {.neighbours = view->glances.count - view->spare_indexes.count,
                                     .candidates = views->candidates.count};
    view_encode(views, view, sink, now, &counts);
    return counts;
}

static void take_loss(struct entities *entities, struct view *view, const struct unacknowledged *lost)
{
    struct neighbour_glance *glance = &view->glances.items[lost->index];
    struct neighbour *neighbour = &view->neighbours.items[lost->index];
    /* A later entry replaces the pose, but carries game state only if that has changed again. */
    if (neighbour->last_record == lost->record) {
        pose_hold(entities, &neighbour->sent, neighbour->baseline);
        glance->is_owed = true;
        glance->version = 0;
    }
    if (lost->has_state)
        neighbour->state_version = glance->version = 0;
}

void view_take_receipt(struct views *views, struct view *view, const struct receipt *receipt, nanos now)
{
    struct entities *entities = &views->entities;
    const uint32_t news = (uint16_t)(receipt->through - view->acknowledged);
    if (!news || news > view->last_record - view->acknowledged)
        return;
    view->acknowledged += news;
    view->inherits = receipt->inherits;
    view->heard = now;
    for (; view->first_in_flight < view->in_flight.count; view->first_in_flight++) {
        struct unacknowledged *sent = &view->in_flight.items[view->first_in_flight];
        const uint32_t back = view->acknowledged - sent->record;
        if (back >= news)
            break;
        if (receipt_lacks(receipt, back))
            take_loss(entities, view, sent);
        else
            pose_hold(entities, &view->neighbours.items[sent->index].baseline, sent->pose);
        pose_hold(entities, &sent->pose, NO_POSE);
    }
    const size_t left = view->in_flight.count - view->first_in_flight;
    if (view->first_in_flight > left) {
        memmove(view->in_flight.items, view->in_flight.items + view->first_in_flight,
                left * sizeof *view->in_flight.items);
        view->in_flight.count = left;
        view->first_in_flight = 0;
    }
}
