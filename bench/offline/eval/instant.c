/* The five steps of an instant. */
#include <inttypes.h>

#include "bench/offline/eval/evaluation.h"
#include "common/base/order.h"

static void tell_strategies(struct evaluation *eval, const struct event *event)
{
    for (size_t i = 0; i < eval->settings->strategy_count; i++)
        allocator_tell(eval->allocations[i].allocator, event);
}

static bool no_such(struct error *error, char letter, uint64_t id)
{
    return error_input(error, "%c%" PRIu64 " does not exist at this time", letter, id);
}

static bool exists_already(struct error *error, char letter, uint64_t id)
{
    return error_input(error, "%c%" PRIu64 " is created, but exists already", letter, id);
}

static bool apply_architecture(struct evaluation *eval, const struct event *event, struct error *error)
{
    struct arena *arena = &eval->arena;
    if (event->type == EVENT_NETWORK) {
        accounts_set_network(eval, event);
        return true;
    }
    if (event->type == EVENT_COST_SET) {
        accounts_set_cost(eval, event);
    } else if (event->type == EVENT_SERVER_CREATE) {
        if (slots_find(&arena->server_slots, event->server) != NO_SLOT)
            return exists_already(error, 's', event->server);
        accounts_end_stretch(eval);
        arena_add_server(arena, event->server, event->capacity);
        paths_locate(&eval->network.servers, event->server, slots_find(&arena->server_slots, event->server));
        if (event->capacity > eval->bound.largest_capacity)
            eval->bound.largest_capacity = event->capacity;
        if (eval->now >= eval->settings->from)
            idmap_put(&eval->seen_servers, event->server, 0);
    } else {
        const uint32_t server = slots_find(&arena->server_slots, event->server);
        if (server == NO_SLOT)
            return no_such(error, 's', event->server);
        accounts_end_stretch(eval);
        arena_remove_server(arena, server);
    }
    tell_strategies(eval, event);
    return true;
}

static void announce_departure(struct evaluation *eval, uint32_t client)
{
    eval->turns.items[client].leaving = false;
    tell_strategies(eval, &(struct event){.time = eval->now,
                                          .type = EVENT_CLIENT_DESTROY,
                                          .client = eval->arena.clients.items[client].id});
}

static bool create_client(struct evaluation *eval, const struct event *event, uint32_t client,
                          struct error *error)
{
    if (client == NO_SLOT) {
        client = arena_add_client(&eval->arena, event->client, event->position);
        ARRAY_COVER(eval->turns, client);
        paths_locate(&eval->network.clients, event->client, client);
        ARRAY_COVER(eval->meters, client);
        eval->joiners++;
    } else if (eval->turns.items[client].leaving) {
        /* One id cannot be two clients, so the old one does not wait for the end of the instant. */
        announce_departure(eval, client);
        arena_unassign_everywhere(&eval->arena, client);
        arena_move_client(&eval->arena, client, event->position);
    } else {
        return exists_already(error, 'c', event->client);
    }
    arena_set_npc(&eval->arena, client, event->is_npc);
    eval->meters.items[client] = (struct work_meter){.since = NEVER};
    if (eval->charging)
        idmap_put(&eval->seen_clients, event->client, 0);
    tell_strategies(eval, event);
    return true;
}

/* At one of the client's updates, as a server does it. */
static void read_meter(struct evaluation *eval, uint32_t client)
{
    struct work_meter *meter = &eval->meters.items[client];
    if (meter->since != NEVER) {
        if (eval->now - meter->since < WORK_PERIOD)
            return;
        const double work = (double)meter->deliveries / nanos_to_seconds(eval->now - meter->since);
        for (size_t i = 0; i < eval->settings->strategy_count; i++)
            allocator_tell_work(eval->allocations[i].allocator, eval->arena.clients.items[client].id, work);
    }
    *meter = (struct work_meter){.since = eval->now};
}

/* Outside the window too, so that the window changes no decision. */
static void meter_deliveries(struct evaluation *eval)
{
    for (size_t i = 0; i < eval->movers.count; i++) {
        const uint32_t mover = eval->movers.items[i];
        if (!eval->arena.clients.items[mover].served)
            continue;
        const struct found found = arena_neighbours(&eval->arena, mover);
        for (size_t k = 0; k < found.count; k++)
            eval->meters.items[found.slots[k]].deliveries += eval->turns.items[mover].updates;
    }
}

static bool apply_state(struct evaluation *eval, const struct event *event, struct error *error)
{
    const uint32_t client = slots_find(&eval->arena.client_slots, event->client);
    if (event->type == EVENT_CLIENT_CREATE)
        return create_client(eval, event, client, error);
    if (client == NO_SLOT || eval->turns.items[client].leaving)
        return no_such(error, 'c', event->client);
    struct client_turn *turn = &eval->turns.items[client];
    if (event->type == EVENT_CLIENT_DESTROY) {
        turn->leaving = true;
        ARRAY_PUSH(eval->leavers) = client;
        return true;
    }
    if (eval->measures_work)
        read_meter(eval, client);
    if (eval->charging || eval->measures_work) {
        if (!eval->movers.count)
            arena_drop_checkpoint(&eval->arena);
        if (!turn->updates)
            ARRAY_PUSH(eval->movers) = client;
        turn->updates += (uint64_t)event->missing + 1;
    }
    arena_move_client(&eval->arena, client, event->position);
    tell_strategies(eval, event);
    return true;
}

static bool assign(struct evaluation *eval, size_t allocation, struct assignment assignment,
                   struct error *error)
{
    const uint32_t client = slots_find(&eval->arena.client_slots, assignment.client);
    const uint32_t server = slots_find(&eval->arena.server_slots, assignment.server);
    if (client == NO_SLOT)
        return no_such(error, 'c', assignment.client);
    if (server == NO_SLOT)
        return no_such(error, 's', assignment.server);
    accounts_assign(eval, allocation, client, server);
    return true;
}

static bool apply_allocation(struct evaluation *eval, const struct event *event, struct error *error)
{
    return assign(eval, 0, (struct assignment){event->client, event->server}, error);
}

static uint64_t subject_of(const struct event *event)
{
    if (event->type == EVENT_COST_SET || event->type == EVENT_NETWORK)
        return 0;
    return event_logfile(event) == LOGFILE_STATE ? event->client : event->server;
}

static int compare_subjects(const void *left, const void *right)
{
    const struct queued_event *a = left, *b = right;
    const uint64_t first = subject_of(&a->logged.event), second = subject_of(&b->logged.event);
    return ORDER(first, second) ?: ORDER(a->order, b->order);
}

static void sort_by_subject(struct queued_event *events, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_subjects(&events[i - 1], &events[i]) > 0) {
            qsort(events, count, sizeof *events, compare_subjects);
            return;
        }
}

static bool apply_queue(struct evaluation *eval, enum logfile kind,
                        bool (*apply)(struct evaluation *, const struct event *, struct error *),
                        struct error *error)
{
    struct queued_event *events = eval->queues[kind].items;
    const size_t count = eval->queues[kind].count;
    eval->queues[kind].count = 0;
    /* Only a strategy can tell the difference. */
    if (eval->settings->strategy_count)
        sort_by_subject(events, count);
    for (size_t i = 0; i < count; i++)
        if (!apply(eval, &events[i].logged.event, error))
            return origin_blame(events[i].logged.origin, error);
    return true;
}

static bool decide(struct evaluation *eval, size_t allocation, struct error *error)
{
    struct decision decision;
    if (!allocator_decide(eval->allocations[allocation].allocator, eval->now, &decision, error))
        return false;
    eval->allocations[allocation].wakes = decision.next;
    for (size_t i = 0; i < decision.count; i++)
        if (!assign(eval, allocation, decision.assignments[i], error))
            return false;
    return true;
}

static void charge_updates(struct evaluation *eval, nanos next)
{
    const nanos charged_for = eval->charging ? next - eval->now : -1;
    bound_begin_instant(&eval->bound, &eval->arena, &eval->costs, charged_for, eval->joiners);
    if (eval->charging && eval->movers.count)
        accounts_charge_updates(eval, next);
    if (eval->measures_work)
        meter_deliveries(eval);
    for (size_t i = 0; i < eval->movers.count; i++)
        eval->turns.items[eval->movers.items[i]].updates = 0;
    eval->movers.count = eval->joiners = 0;
    accounts_sample(eval);
}

static void destroy_leavers(struct evaluation *eval)
{
    for (size_t i = 0; i < eval->leavers.count; i++) {
        const uint32_t client = eval->leavers.items[i];
        if (eval->turns.items[client].leaving) {
            announce_departure(eval, client);
            arena_remove_client(&eval->arena, client);
        }
    }
    bound_end_instant(&eval->bound, &eval->arena, eval->leavers.count);
    eval->leavers.count = 0;
}

bool instant_apply(struct evaluation *eval, nanos next, struct error *error)
{
    if (!apply_queue(eval, LOGFILE_ARCHITECTURE, apply_architecture, error))
        return false;
    accounts_open(eval);
    if (!apply_queue(eval, LOGFILE_STATE, apply_state, error) ||
        !apply_queue(eval, LOGFILE_ALLOCATION, apply_allocation, error))
        return false;
    for (size_t i = 0; i < eval->settings->strategy_count; i++)
        if (!decide(eval, i, error))
            return false;
    charge_updates(eval, next);
    destroy_leavers(eval);
    if (eval->network.has_gap)
        *error = eval->network.gap;
    return !eval->network.has_gap;
}

bool instant_wake(struct evaluation *eval, struct error *error)
{
    accounts_open(eval);
    for (size_t i = 0; i < eval->settings->strategy_count; i++)
        if (eval->allocations[i].wakes <= eval->now && !decide(eval, i, error))
            return false;
    accounts_sample(eval);
    return true;
}
