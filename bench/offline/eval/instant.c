/* The five steps of an instant. */
#include <inttypes.h>

#include "bench/offline/eval/replay.h"

static void tell_strategies(struct replay *replay, const struct event *event)
{
    for (size_t i = 0; i < replay->settings->strategy_count; i++)
        allocator_tell(replay->contestants[i].allocator, event);
}

static bool no_such(struct error *error, char letter, uint64_t id)
{
    return error_input(error, "%c%" PRIu64 " does not exist at this time", letter, id);
}

static bool exists_already(struct error *error, char letter, uint64_t id)
{
    return error_input(error, "%c%" PRIu64 " is created, but exists already", letter, id);
}

static bool apply_architecture(struct replay *replay, const struct event *event, struct error *error)
{
    struct arena *arena = &replay->arena;
    if (event->type == EVENT_COST_SET) {
        accounts_set_cost(replay, event);
    } else if (event->type == EVENT_SERVER_CREATE) {
        if (slots_find(&arena->server_slots, event->server) != NO_SLOT)
            return exists_already(error, 's', event->server);
        arena_add_server(arena, event->server, event->capacity);
        if (event->capacity > replay->bound.largest_capacity)
            replay->bound.largest_capacity = event->capacity;
        if (replay->now >= replay->settings->from)
            idmap_put(&replay->seen_servers, event->server, 0);
    } else {
        const uint32_t server = slots_find(&arena->server_slots, event->server);
        if (server == NO_SLOT)
            return no_such(error, 's', event->server);
        arena_remove_server(arena, server);
    }
    tell_strategies(replay, event);
    return true;
}

static void announce_departure(struct replay *replay, uint32_t client)
{
    replay->turns.items[client].leaving = false;
    tell_strategies(replay, &(struct event){.time = replay->now,
                                            .type = EVENT_CLIENT_DESTROY,
                                            .client = replay->arena.clients.items[client].id});
}

static bool create_client(struct replay *replay, const struct event *event, uint32_t client,
                          struct error *error)
{
    if (client == NO_SLOT) {
        client = arena_add_client(&replay->arena, event->client, event->position);
        ARRAY_COVER(replay->turns, client);
        replay->joiners++;
    } else if (replay->turns.items[client].leaving) {
        /* One id cannot be two clients, so the old one does not wait for the end of the instant. */
        announce_departure(replay, client);
        arena_unassign_everywhere(&replay->arena, client);
        arena_move_client(&replay->arena, client, event->position);
    } else {
        return exists_already(error, 'c', event->client);
    }
    if (replay->charging)
        idmap_put(&replay->seen_clients, event->client, 0);
    tell_strategies(replay, event);
    return true;
}

static bool apply_state(struct replay *replay, const struct event *event, struct error *error)
{
    const uint32_t client = slots_find(&replay->arena.client_slots, event->client);
    if (event->type == EVENT_CLIENT_CREATE)
        return create_client(replay, event, client, error);
    if (client == NO_SLOT || replay->turns.items[client].leaving)
        return no_such(error, 'c', event->client);
    struct client_turn *turn = &replay->turns.items[client];
    if (event->type == EVENT_CLIENT_DESTROY) {
        turn->leaving = true;
        ARRAY_PUSH(replay->leavers) = client;
        return true;
    }
    if (replay->charging) {
        if (!replay->movers.count)
            checkpoint_drop(&replay->arena.checkpoint);
        if (!turn->updates)
            ARRAY_PUSH(replay->movers) = client;
        turn->updates += (uint64_t)event->missing + 1;
    }
    arena_move_client(&replay->arena, client, event->position);
    tell_strategies(replay, event);
    return true;
}

static bool assign(struct replay *replay, size_t contestant, struct assignment assignment,
                   struct error *error)
{
    const uint32_t client = slots_find(&replay->arena.client_slots, assignment.client);
    const uint32_t server = slots_find(&replay->arena.server_slots, assignment.server);
    if (client == NO_SLOT)
        return no_such(error, 'c', assignment.client);
    if (server == NO_SLOT)
        return no_such(error, 's', assignment.server);
    accounts_assign(replay, contestant, client, server);
    return true;
}

static bool apply_allocation(struct replay *replay, const struct event *event, struct error *error)
{
    return assign(replay, 0, (struct assignment){event->client, event->server}, error);
}

static uint64_t subject_of(const struct event *event)
{
    if (event->type == EVENT_COST_SET)
        return 0;
    return event_logfile(event) == LOGFILE_STATE ? event->client : event->server;
}

static int compare_subjects(const void *left, const void *right)
{
    const struct queued_event *a = left, *b = right;
    const uint64_t first = subject_of(&a->logged.event), second = subject_of(&b->logged.event);
    if (first != second)
        return first < second ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void sort_by_subject(struct queued_event *events, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_subjects(&events[i - 1], &events[i]) > 0) {
            qsort(events, count, sizeof *events, compare_subjects);
            return;
        }
}

static bool apply_queue(struct replay *replay, enum logfile kind,
                        bool (*apply)(struct replay *, const struct event *, struct error *),
                        struct error *error)
{
    struct queued_event *events = replay->queues[kind].items;
    const size_t count = replay->queues[kind].count;
    replay->queues[kind].count = 0;
    /* Only a strategy can tell the difference. */
    if (replay->settings->strategy_count)
        sort_by_subject(events, count);
    for (size_t i = 0; i < count; i++)
        if (!apply(replay, &events[i].logged.event, error))
            return origin_blame(events[i].logged.origin, error);
    return true;
}

static bool decide(struct replay *replay, size_t contestant, struct error *error)
{
    struct decision decision;
    if (!allocator_decide(replay->contestants[contestant].allocator, replay->now, &decision, error))
        return false;
    replay->contestants[contestant].wakes = decision.next;
    for (size_t i = 0; i < decision.count; i++)
        if (!assign(replay, contestant, decision.assignments[i], error))
            return false;
    return true;
}

static void charge_updates(struct replay *replay, nanos next)
{
    const nanos charged_for = replay->charging ? next - replay->now : -1;
    bound_begin_instant(&replay->bound, &replay->arena, &replay->costs, charged_for, replay->joiners);
    if (replay->movers.count)
        accounts_charge_updates(replay, next);
    for (size_t i = 0; i < replay->movers.count; i++)
        replay->turns.items[replay->movers.items[i]].updates = 0;
    replay->movers.count = replay->joiners = 0;
    accounts_sample(replay);
}

static void destroy_leavers(struct replay *replay)
{
    for (size_t i = 0; i < replay->leavers.count; i++) {
        const uint32_t client = replay->leavers.items[i];
        if (replay->turns.items[client].leaving) {
            announce_departure(replay, client);
            arena_remove_client(&replay->arena, client);
        }
    }
    bound_end_instant(&replay->bound, &replay->arena, replay->leavers.count);
    replay->leavers.count = 0;
}

bool instant_apply(struct replay *replay, nanos next, struct error *error)
{
    if (!apply_queue(replay, LOGFILE_ARCHITECTURE, apply_architecture, error))
        return false;
    accounts_open(replay);
    if (!apply_queue(replay, LOGFILE_STATE, apply_state, error) ||
        !apply_queue(replay, LOGFILE_ALLOCATION, apply_allocation, error))
        return false;
    for (size_t i = 0; i < replay->settings->strategy_count; i++)
        if (!decide(replay, i, error))
            return false;
    charge_updates(replay, next);
    destroy_leavers(replay);
    return true;
}

bool instant_wake(struct replay *replay, struct error *error)
{
    accounts_open(replay);
    for (size_t i = 0; i < replay->settings->strategy_count; i++)
        if (replay->contestants[i].wakes <= replay->now && !decide(replay, i, error))
            return false;
    accounts_sample(replay);
    return true;
}
