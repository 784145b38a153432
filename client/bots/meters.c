#include "client/bots/meters.h"

/* A shorter stay is mostly its own join, and says little of a rate. */
#define SHORTEST_RANKED_STAY (2 * SECOND)

void meters_init(struct meters *meters, size_t bots)
{
    meters->traffic = memory_new(bots + 1, sizeof *meters->traffic);
    meters->presence = memory_new(bots + 1, sizeof *meters->presence);
    for (size_t bot = 0; bot < bots; bot++)
        meters->presence[bot].since = NEVER;
}

void meters_clear(struct meters *meters)
{
    free(meters->traffic);
    free(meters->presence);
}

static uint64_t amount_of(const struct link_traffic *traffic, int figure)
{
    const uint64_t amounts[TRAFFIC_FIGURES] = {[DOWN_BYTES] = traffic->down.bytes,
                                               [UP_BYTES] = traffic->up.bytes,
                                               [DOWN_PACKETS] = traffic->down.packets,
                                               [UP_PACKETS] = traffic->up.packets};
    return amounts[figure];
}

void meters_join(struct meters *meters, uint32_t bot, nanos time)
{
    if (!meters->presence)
        return;
    meters->presence[bot].since = time;
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++)
        meters->presence[bot].amounts[figure] -= amount_of(&meters->traffic[bot], figure);
}

void meters_leave(struct meters *meters, uint32_t bot, nanos time, struct window window)
{
    if (!meters->presence || meters->presence[bot].since == NEVER)
        return;
    struct presence *presence = &meters->presence[bot];
    presence->in_window +=
        nanos_max(0, nanos_min(time, window.end) - nanos_max(presence->since, window.start));
    presence->since = NEVER;
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++)
        presence->amounts[figure] += amount_of(&meters->traffic[bot], figure);
}

void meters_read(struct meters *meters, uint32_t bot, struct window window, struct player_traffic *into)
{
    meters_leave(meters, bot, window.end, window);
    const nanos stay = meters->presence ? meters->presence[bot].in_window : 0;
    if (!stay)
        return;
    const uint64_t *amounts = meters->presence[bot].amounts;
    into->seconds += nanos_to_seconds(stay);
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++) {
        into->totals[figure] += amount_of(&meters->traffic[bot], figure);
        if (stay >= nanos_min(SHORTEST_RANKED_STAY, (window.end - window.start) / 2))
            histogram_add(&into->rates[figure],
                          llround(RATE_PARTS * (double)amounts[figure] / nanos_to_seconds(stay)));
    }
}
