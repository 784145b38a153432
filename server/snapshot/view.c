#include "server/snapshot/view.h"

#include <sys/param.h>

void views_clear(struct views *views)
{
    entities_clear(&views->entities);
    free(views->due.items);
    free(views->places.items);
    free(views->ranked.items);
    free(views->candidates.items);
    free(views->priorities.items);
    free(views->ranks.items);
    free(views->nearby.items);
    free(views->nearest.items);
    free(views->picked.items);
    free(views->entry_of.items);
    free(views->coded.items);
    free(views->entries.items);
}

struct view *view_new(uint32_t entity, uint32_t epoch, size_t budget, nanos now)
{
    struct view *view = NEW(struct view);
    *view = (struct view){.entity = entity, .epoch = epoch, .budget = budget, .heard = now};
    return view;
}

void view_free(struct views *views, struct view *view)
{
    struct entities *entities = &views->entities;
    for (size_t i = 0; i < view->in_flight.count; i++)
        pose_release(entities, view->in_flight.items[i].pose);
    for (size_t index = 0; index < view->neighbours.count; index++) {
        const struct neighbour *neighbour = &view->neighbours.items[index];
        pose_release(entities, neighbour->baseline);
        if (neighbour->status != NEIGHBOUR_NONE && !--entities->table.items[neighbour->entity].views)
            entities->viewed(entities, neighbour->entity);
    }
    free(view->neighbours.items);
    free(view->spare_indexes.items);
    free(view->in_flight.items);
    free(view);
}

/* Each receipt covers all that the ones before it did. */
void view_take_receipt(struct view *view, const struct receipt *receipt, nanos now)
{
    const uint32_t news = (uint16_t)(receipt->through - view->acknowledged);
    if (news <= view->receipt_news || news > view->last_record - view->acknowledged ||
        receipt->missing.size > sizeof view->missing)
        return;
    view->receipt_news = news;
    view->missing_size = (uint32_t)receipt->missing.size;
    put_raw(view->missing, receipt->missing);
    view->inherits = receipt->inherits;
    view->heard = now;
}

static void take_loss(struct neighbour *neighbour, const struct unacknowledged *lost)
{
    /* A later entry replaces the pose, but carries game state only if that has changed again. */
    const bool was_last = !neighbour->entries_in_flight;
    if (was_last)
        neighbour->sent = neighbour->baseline;
    if (lost->has_state)
        neighbour->lacks_state = true;
    if (was_last || lost->has_state)
        neighbour->needs_look = neighbour->is_owed = true;
}

static void apply_receipt(struct entities *entities, struct view *view)
{
    view->acknowledged += view->receipt_news;
    size_t done = 0;
    for (; done < view->in_flight.count; done++) {
        const struct unacknowledged *sent = &view->in_flight.items[done];
        const uint16_t back = (uint16_t)(view->acknowledged - sent->record);
        if (back >= view->receipt_news)
            break;
        struct neighbour *neighbour = &view->neighbours.items[sent->index];
        neighbour->entries_in_flight--;
        if (back / 8U < view->missing_size && view->missing[back / 8] >> back % 8 & 1) {
            take_loss(neighbour, sent);
            pose_release(entities, sent->pose);
        } else {
            pose_release(entities, neighbour->baseline);
            neighbour->baseline = sent->pose;
        }
    }
    view->receipt_news = 0;
    view->in_flight.count -= done;
    if (done)
        memmove(view->in_flight.items, view->in_flight.items + done,
                view->in_flight.count * sizeof *view->in_flight.items);
}

void view_prefetch(const struct view *view)
{
    /* The rest of a longer view loads during scan(). */
    enum {
        MOST = 96
    };
    const size_t count = MIN(view->neighbours.count, MOST);
    if (!count)
        return;
    memory_prefetch(view->neighbours.items, count * sizeof *view->neighbours.items);
    memory_prefetch(view->in_flight.items, (view->in_flight.count + 1) * sizeof *view->in_flight.items);
}

struct snapshot_counts view_send(struct views *views, struct view *view, struct snapshot_sink *sink,
                                 nanos now)
{
    assert(entity_is_shown(&views->entities, view->entity));
    entities_settle(&views->entities);
    apply_receipt(&views->entities, view);
    view_choose(views, view, now);
    view_rank(views, view, now);
    struct snapshot_counts counts = {.neighbours = view->neighbours.count - view->spare_indexes.count,
                                     .candidates = views->ranked.count};
    view_encode(views, view, sink, now, &counts);
    view->last_entries = (uint32_t)counts.entries;
    return counts;
}
