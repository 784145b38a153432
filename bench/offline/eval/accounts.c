#include "bench/offline/eval/evaluation.h"

enum {
    QUIET_SAMPLE_LIMIT = 86400, /* a time without events that would take more has samples only at its ends */
    PREFETCH_DISTANCE = 16,
};

static nanos sample_time_from(const struct evaluation *eval, nanos time)
{
    const nanos period = eval->settings->sample_period;
    return time + (period - time % period) % period;
}

void accounts_open(struct evaluation *eval)
{
    const struct arena *arena = &eval->arena;
    if (eval->charging || eval->now < eval->settings->from)
        return;
    eval->charging = true;
    for (size_t i = 0; i < arena->clients.count; i++)
        if (arena->clients.items[i].present)
            idmap_put(&eval->seen_clients, arena->clients.items[i].id, 0);
    for (size_t i = 0; i < arena->servers.count; i++)
        if (arena->servers.items[i].present)
            idmap_put(&eval->seen_servers, arena->servers.items[i].id, 0);
}

void accounts_set_cost(struct evaluation *eval, const struct event *event)
{
    for (size_t i = 0; i < eval->allocation_count; i++)
        ledger_settle(&eval->allocations[i].ledger, &eval->costs);
    for (size_t term = 0; term < COST_TERMS; term++) {
        eval->costs.coefficients[event->cost.kind][event->cost.unit][term] = event->cost.coefficients[term];
        eval->bound.broken |= event->cost.coefficients[term] < 0;
    }
}

void accounts_end_stretch(struct evaluation *eval)
{
    for (size_t i = 0; i < eval->allocation_count; i++) {
        struct allocation *allocation = &eval->allocations[i];
        double busiest = 0, sum = 0, sizes = 0;
        for (size_t slot = 0; allocation->deliveries.count && slot < eval->arena.servers.count; slot++) {
            const struct arena_server *server = &eval->arena.servers.items[slot];
            const double size = fmax(server->capacity, 1),
                         deliveries = (double)allocation->deliveries.items[slot];
            busiest = fmax(busiest, deliveries / size);
            sum += deliveries;
            allocation->deliveries.items[slot] = 0;
            sizes += server->present ? size : 0;
        }
        allocation->busiest += busiest;
        allocation->mean += sum > 0 ? sum / sizes : 0;
        allocation->deliveries.count = 0;
    }
}

void accounts_set_network(struct evaluation *eval, const struct event *event)
{
    for (size_t i = 0; event->network.fact == NETWORK_PRICE && i < eval->allocation_count; i++) {
        struct path_times *paths = &eval->allocations[i].paths;
        *paths = (struct path_times){paths->times, .cost = paths_cost(&eval->network, paths)};
    }
    paths_take(&eval->network, &eval->arena, event);
}

static struct eval_cost cost_so_far(const struct evaluation *eval, const struct allocation *allocation)
{
    struct eval_cost cost = ledger_cost(&allocation->ledger, &eval->costs);
    cost.path = paths_cost(&eval->network, &allocation->paths);
    cost.update += cost.path;
    cost.time += cost.path;
    cost.total += cost.path;
    cost.avoidable += cost.path;
    return cost;
}

void accounts_assign(struct evaluation *eval, size_t allocation, uint32_t client, uint32_t server)
{
    struct arena *arena = &eval->arena;
    const struct placement *placement = &arena->placements[allocation];
    const uint32_t old = placement->server_of.items[client];
    if (old == server)
        return;
    if (eval->charging) {
        __uint128_t *quantities = eval->allocations[allocation].ledger.quantities[COST_ASSIGN];
        quantities[TERM_OTHERS_ON_NEW] += placement->loads.items[server];
        quantities[TERM_OTHERS_ON_OLD] += old == NO_SLOT ? 0 : placement->loads.items[old] - 1;
        quantities[TERM_ALL_CLIENTS] += slots_count(&arena->client_slots);
        quantities[TERM_ALL_SERVERS] += slots_count(&arena->server_slots);
        eval->allocations[allocation].result.assignments++;
        eval->allocations[allocation].result.migrations += old != NO_SLOT;
    }
    arena_assign(arena, allocation, client, server);
    const struct eval_observer *observer = &eval->settings->observer;
    if (observer->assigned)
        observer->assigned(observer->context, allocation,
                           &(struct event){.time = eval->now,
                                           .type = EVENT_ASSIGN,
                                           .client = arena->clients.items[client].id,
                                           .server = arena->servers.items[server].id});
}

static uint64_t count_servers(struct evaluation *eval, const struct placement *placement,
                              struct found clients)
{
    ARRAY_COVER(eval->server_marks, eval->arena.servers.count);
    const uint64_t mark = ++eval->mark;
    uint64_t count = 0;
    for (size_t i = 0; i < clients.count; i++) {
        uint64_t *last_mark = &eval->server_marks.items[placement->server_of.items[clients.slots[i]]];
        count += *last_mark != mark;
        *last_mark = mark;
    }
    return count;
}

static void charge_update(struct evaluation *eval, uint32_t client, struct found neighbours)
{
    const uint64_t weight = eval->turns.items[client].updates;
    const bool servers_cost = eval->costs.coefficients[COST_UPDATE][COST_TIME][TERM_NEIGHBOUR_SERVERS] != 0 ||
                              eval->costs.coefficients[COST_UPDATE][COST_DATA][TERM_NEIGHBOUR_SERVERS] != 0;
    for (size_t i = 0; i < eval->allocation_count; i++) {
        struct allocation *allocation = &eval->allocations[i];
        const struct placement *placement = &eval->arena.placements[i];
        const size_t remote = placement_count_remote(placement, client, neighbours);
        __uint128_t *quantities = allocation->ledger.quantities[COST_UPDATE];
        quantities[TERM_NEIGHBOURS] += (__uint128_t)weight * neighbours.count;
        quantities[TERM_REMOTE_NEIGHBOURS] += (__uint128_t)weight * remote;
        if (servers_cost)
            quantities[TERM_NEIGHBOUR_SERVERS] +=
                (__uint128_t)weight * count_servers(eval, placement, neighbours);
        paths_charge(&eval->network, &eval->arena, i, client, neighbours, weight, &allocation->paths);
        allocation->result.deliveries += weight * neighbours.count;
        allocation->result.interserver_deliveries += weight * remote;
        ARRAY_COVER(allocation->deliveries, eval->arena.servers.count - 1);
        if (!remote)
            allocation->deliveries.items[placement->server_of.items[client]] += weight * neighbours.count;
        for (size_t k = 0; remote && k < neighbours.count; k++)
            allocation->deliveries.items[placement->server_of.items[neighbours.slots[k]]] += weight;
    }
    bound_add_update(&eval->bound, weight, neighbours.count);
}

/* Returns how many of the movers are served. */
static uint64_t count_updates(struct evaluation *eval)
{
    uint64_t served_movers = 0, updates = 0, unserved = 0;
    for (size_t i = 0; i < eval->movers.count; i++) {
        const uint32_t client = eval->movers.items[i];
        const bool served = eval->arena.clients.items[client].served;
        served_movers += served;
        updates += eval->turns.items[client].updates;
        unserved += served ? 0 : eval->turns.items[client].updates;
    }
    for (size_t i = 0; i < eval->allocation_count; i++) {
        eval->allocations[i].result.updates += updates;
        eval->allocations[i].result.unserved += unserved;
    }
    return served_movers;
}

/* Movers in order of place are in no order of slot, so their records are seldom in the cache. */
static void prefetch_client(const struct evaluation *eval, uint32_t client)
{
    __builtin_prefetch(&eval->arena.clients.items[client]);
    __builtin_prefetch(&eval->turns.items[client]);
    if (client < eval->arena.links.reaches.count)
        __builtin_prefetch(&eval->arena.links.reaches.items[client]);
}

void accounts_charge_updates(struct evaluation *eval, nanos next)
{
    struct arena *arena = &eval->arena;
    const bool everyone_moves = count_updates(eval) == arena->served;
    const bool links_wanted = eval->next_sample < next || next == eval->now;
    const bool is_census = everyone_moves && links_wanted && !arena->links.current;
    if (is_census)
        arena_begin_census(arena);
    arena_sort_by_place(arena, eval->movers.items, eval->movers.count);
    for (size_t i = 0; i < eval->movers.count; i++) {
        if (i + PREFETCH_DISTANCE < eval->movers.count)
            prefetch_client(eval, eval->movers.items[i + PREFETCH_DISTANCE]);
        const uint32_t client = eval->movers.items[i];
        if (!arena->clients.items[client].served)
            continue;
        const struct found neighbours = arena_neighbours(arena, client);
        charge_update(eval, client, neighbours);
        if (is_census)
            arena_count_client(arena, client, neighbours);
    }
    arena_take_checkpoint(arena);
}

static void take_sample(struct evaluation *eval)
{
    const struct eval_observer *observer = &eval->settings->observer;
    const nanos time = eval->next_sample;
    const nanos period = eval->settings->sample_period;
    const double seconds = nanos_to_seconds(eval->last_sample == NEVER ? period : time - eval->last_sample);
    arena_count_links(&eval->arena);
    for (size_t i = 0; i < eval->allocation_count; i++) {
        struct allocation *allocation = &eval->allocations[i];
        const double total = cost_so_far(eval, allocation).total;
        const struct eval_sample sample = {time, (total - allocation->sampled_cost) / seconds, total,
                                           slots_count(&eval->arena.client_slots),
                                           eval->arena.placements[i].figures};
        observer->sample(observer->context, i, &sample);
        allocation->sampled_cost = total;
    }
    eval->last_sample = time;
    eval->next_sample = time + period;
}

void accounts_sample(struct evaluation *eval)
{
    if (eval->next_sample == NEVER && eval->seen_clients.count && eval->settings->observer.sample)
        eval->next_sample = sample_time_from(eval, eval->now);
    if (eval->next_sample == eval->now)
        take_sample(eval);
}

static void charge_overfull(struct evaluation *eval, nanos until)
{
    const __uint128_t duration = (uint64_t)(until - eval->now);
    for (size_t i = 0; i < eval->allocation_count; i++) {
        struct ledger *ledger = &eval->allocations[i].ledger;
        ledger->quantities[COST_OVERFULL][TERM_OVERFULL] +=
            duration * eval->arena.placements[i].figures.overfull_clients;
        ledger->beyond_capacity += duration * arena_beyond_capacity(&eval->arena);
    }
    eval->now = until;
}

void accounts_pass_time(struct evaluation *eval, nanos time)
{
    if (!eval->charging) {
        eval->now = nanos_min(time, eval->settings->from);
        if (eval->now == time)
            return;
        accounts_open(eval);
        accounts_sample(eval);
    }
    while (eval->next_sample < time) {
        charge_overfull(eval, eval->next_sample);
        take_sample(eval);
        if ((time - eval->now) / eval->settings->sample_period > QUIET_SAMPLE_LIMIT)
            eval->next_sample = sample_time_from(eval, time) - eval->settings->sample_period;
    }
    charge_overfull(eval, time);
}

void accounts_close(struct evaluation *eval, struct eval_result *results)
{
    if (eval->next_sample != NEVER && eval->next_sample - eval->settings->sample_period < eval->now)
        take_sample(eval);
    accounts_end_stretch(eval);
    const struct eval_figures *final = arena_final_figures(&eval->arena);
    for (size_t i = 0; i < eval->allocation_count; i++) {
        struct allocation *allocation = &eval->allocations[i];
        ledger_settle(&allocation->ledger, &eval->costs);
        results[i] = allocation->result;
        results[i].clients = eval->seen_clients.count;
        results[i].servers = eval->seen_servers.count;
        results[i].cost = cost_so_far(eval, allocation);
        const struct histogram *times = allocation->paths.times;
        nanos p95 = 0;
        results[i].path_mean_ms = times ? times->sum / (double)times->count / MILLISECOND : NAN;
        results[i].path_p95_ms = times && histogram_percentile(times, 0.95, &p95) ? nanos_to_ms(p95) : NAN;
        results[i].imbalance = allocation->mean > 0 ? allocation->busiest / allocation->mean : NAN;
        results[i].final = final[i];
        results[i].lower_bound = allocation->ledger.unavoidable + bound_value(&eval->bound);
    }
}
