#include "bench/offline/eval/locality.h"
#include "bench/offline/eval/replay.h"

enum {
    QUIET_SAMPLE_LIMIT = 86400, /* a time without events that would take more has samples only at its ends */
    PREFETCH_DISTANCE = 16,
};

static nanos sample_time_from(const struct replay *replay, nanos time)
{
    const nanos period = replay->settings->sample_period;
    return time + (period - time % period) % period;
}

void accounts_open(struct replay *replay)
{
    const struct arena *arena = &replay->arena;
    if (replay->charging || replay->now < replay->settings->from)
        return;
    replay->charging = true;
    for (size_t i = 0; i < arena->clients.count; i++)
        if (arena->clients.items[i].present)
            idmap_put(&replay->seen_clients, arena->clients.items[i].id, 0);
    for (size_t i = 0; i < arena->servers.count; i++)
        if (arena->servers.items[i].present)
            idmap_put(&replay->seen_servers, arena->servers.items[i].id, 0);
}

void accounts_set_cost(struct replay *replay, const struct event *event)
{
    for (size_t i = 0; i < replay->contestant_count; i++)
        ledger_settle(&replay->contestants[i].ledger, &replay->costs);
    for (size_t term = 0; term < COST_TERMS; term++) {
        replay->costs.coefficients[event->cost.kind][event->cost.unit][term] = event->cost.coefficients[term];
        replay->bound.broken |= event->cost.coefficients[term] < 0;
    }
}

void accounts_assign(struct replay *replay, size_t contestant, uint32_t client, uint32_t server)
{
    struct arena *arena = &replay->arena;
    const struct placement *placement = &arena->placements[contestant];
    const uint32_t old = placement->server_of.items[client];
    if (old == server)
        return;
    if (replay->charging) {
        __uint128_t *quantities = replay->contestants[contestant].ledger.quantities[COST_ASSIGN];
        quantities[TERM_OTHERS_ON_NEW] += placement->loads.items[server];
        quantities[TERM_OTHERS_ON_OLD] += old == NO_SLOT ? 0 : placement->loads.items[old] - 1;
        quantities[TERM_ALL_CLIENTS] += slots_count(&arena->client_slots);
        quantities[TERM_ALL_SERVERS] += slots_count(&arena->server_slots);
        replay->contestants[contestant].result.assignments++;
        replay->contestants[contestant].result.migrations += old != NO_SLOT;
    }
    arena_assign(arena, contestant, client, server);
    const struct eval_observer *observer = &replay->settings->observer;
    if (observer->assigned)
        observer->assigned(observer->context, contestant,
                           &(struct event){.time = replay->now,
                                           .type = EVENT_ASSIGN,
                                           .client = arena->clients.items[client].id,
                                           .server = arena->servers.items[server].id});
}

static uint64_t count_servers(struct replay *replay, const struct placement *placement, struct found clients)
{
    ARRAY_COVER(replay->server_marks, replay->arena.servers.count);
    const uint64_t mark = ++replay->mark;
    uint64_t count = 0;
    for (size_t i = 0; i < clients.count; i++) {
        uint64_t *last_mark = &replay->server_marks.items[placement->server_of.items[clients.slots[i]]];
        count += *last_mark != mark;
        *last_mark = mark;
    }
    return count;
}

static void charge_update(struct replay *replay, uint32_t client, struct found neighbours)
{
    const uint64_t weight = replay->turns.items[client].updates;
    const bool servers_cost =
        replay->costs.coefficients[COST_UPDATE][COST_TIME][TERM_NEIGHBOUR_SERVERS] != 0 ||
        replay->costs.coefficients[COST_UPDATE][COST_DATA][TERM_NEIGHBOUR_SERVERS] != 0;
    for (size_t i = 0; i < replay->contestant_count; i++) {
        struct contestant *contestant = &replay->contestants[i];
        const struct placement *placement = &replay->arena.placements[i];
        const size_t remote = placement_count_remote(placement, client, neighbours);
        __uint128_t *quantities = contestant->ledger.quantities[COST_UPDATE];
        quantities[TERM_NEIGHBOURS] += (__uint128_t)weight * neighbours.count;
        quantities[TERM_REMOTE_NEIGHBOURS] += (__uint128_t)weight * remote;
        if (servers_cost)
            quantities[TERM_NEIGHBOUR_SERVERS] +=
                (__uint128_t)weight * count_servers(replay, placement, neighbours);
        contestant->result.deliveries += weight * neighbours.count;
        contestant->result.interserver_deliveries += weight * remote;
    }
    bound_add_update(&replay->bound, weight, neighbours.count);
}

/* Returns how many of the movers are served. */
static uint64_t count_updates(struct replay *replay)
{
    uint64_t served_movers = 0, updates = 0, unserved = 0;
    for (size_t i = 0; i < replay->movers.count; i++) {
        const uint32_t client = replay->movers.items[i];
        const bool served = replay->arena.clients.items[client].served;
        served_movers += served;
        updates += replay->turns.items[client].updates;
        unserved += served ? 0 : replay->turns.items[client].updates;
    }
    for (size_t i = 0; i < replay->contestant_count; i++) {
        replay->contestants[i].result.updates += updates;
        replay->contestants[i].result.unserved += unserved;
    }
    return served_movers;
}

/* Movers in order of place are in no order of slot, so their records are seldom in the cache. */
static void prefetch_client(const struct replay *replay, uint32_t client)
{
    __builtin_prefetch(&replay->arena.clients.items[client]);
    __builtin_prefetch(&replay->turns.items[client]);
    if (client < replay->arena.links.reaches.count)
        __builtin_prefetch(&replay->arena.links.reaches.items[client]);
}

void accounts_charge_updates(struct replay *replay, nanos next)
{
    struct arena *arena = &replay->arena;
    const bool everyone_moves = count_updates(replay) == arena->served;
    const bool links_wanted = replay->next_sample < next || next == replay->now;
    const bool is_census = everyone_moves && links_wanted && !arena->links.current;
    if (is_census)
        links_begin_census(arena);
    locality_sort(arena, replay->movers.items, replay->movers.count);
    for (size_t i = 0; i < replay->movers.count; i++) {
        if (i + PREFETCH_DISTANCE < replay->movers.count)
            prefetch_client(replay, replay->movers.items[i + PREFETCH_DISTANCE]);
        const uint32_t client = replay->movers.items[i];
        if (!arena->clients.items[client].served)
            continue;
        const struct found neighbours = arena_neighbours(arena, client);
        charge_update(replay, client, neighbours);
        if (is_census)
            links_count_client(arena, client, neighbours);
    }
    checkpoint_take(arena);
}

static void take_sample(struct replay *replay)
{
    const struct eval_observer *observer = &replay->settings->observer;
    const nanos time = replay->next_sample;
    const nanos period = replay->settings->sample_period;
    const double seconds =
        nanos_to_seconds(replay->last_sample == NEVER ? period : time - replay->last_sample);
    links_refresh(&replay->arena);
    for (size_t i = 0; i < replay->contestant_count; i++) {
        struct contestant *contestant = &replay->contestants[i];
        const double total = ledger_cost(&contestant->ledger, &replay->costs).total;
        const struct eval_sample sample = {time, (total - contestant->sampled_cost) / seconds, total,
                                           slots_count(&replay->arena.client_slots),
                                           replay->arena.placements[i].figures};
        observer->sample(observer->context, i, &sample);
        contestant->sampled_cost = total;
    }
    replay->last_sample = time;
    replay->next_sample = time + period;
}

void accounts_sample(struct replay *replay)
{
    if (replay->next_sample == NEVER && replay->seen_clients.count && replay->settings->observer.sample)
        replay->next_sample = sample_time_from(replay, replay->now);
    if (replay->next_sample == replay->now)
        take_sample(replay);
}

static void charge_overfull(struct replay *replay, nanos until)
{
    const __uint128_t duration = (uint64_t)(until - replay->now);
    for (size_t i = 0; i < replay->contestant_count; i++) {
        struct ledger *ledger = &replay->contestants[i].ledger;
        ledger->quantities[COST_OVERFULL][TERM_OVERFULL] +=
            duration * replay->arena.placements[i].figures.overfull_clients;
        ledger->beyond_capacity += duration * arena_beyond_capacity(&replay->arena);
    }
    replay->now = until;
}

void accounts_pass_time(struct replay *replay, nanos time)
{
    if (!replay->charging) {
        replay->now = nanos_min(time, replay->settings->from);
        if (replay->now == time)
            return;
        accounts_open(replay);
        accounts_sample(replay);
    }
    while (replay->next_sample < time) {
        charge_overfull(replay, replay->next_sample);
        take_sample(replay);
        if ((time - replay->now) / replay->settings->sample_period > QUIET_SAMPLE_LIMIT)
            replay->next_sample = sample_time_from(replay, time) - replay->settings->sample_period;
    }
    charge_overfull(replay, time);
}

void accounts_close(struct replay *replay, struct eval_result *results)
{
    if (replay->next_sample != NEVER && replay->next_sample - replay->settings->sample_period < replay->now)
        take_sample(replay);
    const struct eval_figures *final = checkpoint_figures(&replay->arena);
    for (size_t i = 0; i < replay->contestant_count; i++) {
        struct contestant *contestant = &replay->contestants[i];
        ledger_settle(&contestant->ledger, &replay->costs);
        results[i] = contestant->result;
        results[i].clients = replay->seen_clients.count;
        results[i].servers = replay->seen_servers.count;
        results[i].cost = ledger_cost(&contestant->ledger, &replay->costs);
        results[i].final = final[i];
        results[i].lower_bound = contestant->ledger.unavoidable + bound_value(&replay->bound);
    }
}
