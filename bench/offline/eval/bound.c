#include "bench/offline/eval/bound.h"

#include "bench/offline/eval/ledger.h"

/* Pairs of clients on the same server, when they are spread as evenly as can be. */
static double fewest_pairs(uint64_t clients, uint64_t servers)
{
    const uint64_t least = clients / servers, fuller = clients % servers;
    return (double)least * ((double)servers * ((double)least - 1) / 2 + (double)fuller);
}

void bound_begin_instant(struct bound *bound, const struct arena *arena, const struct costs *costs,
                         nanos charged_for, uint64_t joiners)
{
    const uint64_t clients = slots_count(&arena->client_slots), servers = slots_count(&arena->server_slots);
    bound->crowding = bound->overfull_price = 0;
    if (!clients || !servers)
        return;
    if (charged_for < 0) {
        bound->missed_placements = true;
        return;
    }
    bound->broken |= arena->served < clients;
    bound->remote_price = costs_price(costs, COST_UPDATE, TERM_REMOTE_NEIGHBOURS);
    bound->spread_price = costs_price(costs, COST_UPDATE, TERM_NEIGHBOUR_SERVERS);
    bound->leaving_price = costs_price(costs, COST_ASSIGN, TERM_OTHERS_ON_OLD);
    bound->overfull_price = costs_price(costs, COST_OVERFULL, TERM_OVERFULL) * nanos_to_seconds(charged_for);
    bound->sum += (double)joiners * (costs_price(costs, COST_ASSIGN, TERM_ALL_CLIENTS) * (double)clients +
                                     costs_price(costs, COST_ASSIGN, TERM_ALL_SERVERS) * (double)servers);
    const double company = costs_price(costs, COST_ASSIGN, TERM_OTHERS_ON_NEW);
    if (!bound->has_cheapest_company || company < bound->cheapest_company)
        bound->cheapest_company = company;
    bound->has_cheapest_company = true;
    bound->pairs = fmax(bound->pairs, fewest_pairs(clients, servers));
}

/* The least that a server with this load costs before the next event: each client above capacity either stays
 * and is overfull, or leaves and pays for those left behind. Summed as an integral, which is no larger. */
static double overload_cost(const struct bound *bound, double capacity, double load)
{
    if (bound->leaving_price <= 0)
        return 0;
    const double turn = fmin(fmax(bound->overfull_price / bound->leaving_price + 0.5, capacity), load);
    return bound->leaving_price * (turn * (turn - 1) - capacity * (capacity - 1)) / 2 +
           bound->overfull_price * (load - turn);
}

/* On a server of a given load, the client pays for the neighbours that do not fit and bears its share of the
 * overload. The sum is concave in the load, so it is least at the capacity or with every neighbour aboard. */
void bound_add_update(struct bound *bound, uint64_t weight, size_t neighbours)
{
    if (neighbours)
        bound->sum += bound->spread_price * (double)weight;
    const double capacity = bound->largest_capacity ? bound->largest_capacity : 1;
    const double group = (double)neighbours + 1;
    if (group > capacity)
        bound->crowding += fmin(bound->remote_price * (double)weight * (group - capacity),
                                overload_cost(bound, capacity, group) / group);
}

/* Destroyed clients leave for nothing, and those beyond the summed capacity are not avoidable. */
void bound_end_instant(struct bound *bound, const struct arena *arena, uint64_t leavers)
{
    const double excused = (double)(leavers + arena_beyond_capacity(arena)) * bound->overfull_price;
    if (bound->crowding > excused)
        bound->sum += bound->crowding - excused;
}

double bound_value(const struct bound *bound)
{
    return bound->broken
               ? NAN
               : bound->sum + (bound->missed_placements ? 0 : bound->cheapest_company * bound->pairs);
}
