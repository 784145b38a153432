#include "tests/support/tracks.h"

struct world *world_finished(const char *options)
{
    struct world *world = world_new(options, 1, 0);
    world_run_until(world, NEVER);
    return world;
}

void tracks_clear(tracks *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].waypoints.items);
    free(all->items);
}

tracks tracks_of(const struct world *world)
{
    tracks all = {0};
    size_t count = 0;
    const struct visit *visits = population_visits(world->population, &count);
    for (size_t i = 0; i < count; i++) {
        struct track track = {visits[i]};
        struct path path;
        population_start(world->population, i, &path);
        ARRAY_PUSH(track.waypoints) = (struct waypoint){
            visits[i].join, population_locate(world->population, &path, visits[i].join).position};
        for (nanos time = population_phase(world->population, visits[i].avatar);
             time < nanos_min(visits[i].leave, scenario_window(world->scenario).end);
             time += world->scenario->move_period)
            if (time >= visits[i].join)
                ARRAY_PUSH(track.waypoints) =
                    (struct waypoint){time, population_locate(world->population, &path, time).position};
        ARRAY_PUSH(all) = track;
    }
    return all;
}

static struct point position_at(const struct track *track, nanos time)
{
    size_t at = 0;
    while (at + 1 < track->waypoints.count && track->waypoints.items[at + 1].time <= time)
        at++;
    return track->waypoints.items[at].position;
}

bool track_is_near(const struct track *track, nanos time, struct point centre, double radius)
{
    if (time < track->visit.join || time >= track->visit.leave)
        return false;
    const struct point at = position_at(track, time);
    return hypot(at.x - centre.x, at.y - centre.y) <= radius;
}

static bool races(const struct track *track, struct waypoint move, double radius, nanos race_time)
{
    for (size_t i = 0; i <= track->waypoints.count; i++) {
        const nanos time = i < track->waypoints.count ? track->waypoints.items[i].time : track->visit.leave;
        if (time >= move.time - race_time && time <= move.time + race_time &&
            track_is_near(track, time - 1, move.position, radius) !=
                track_is_near(track, time, move.position, radius))
            return true;
    }
    return false;
}

static void *pair_key(uint32_t mover, nanos sequence, uint32_t recipient)
{
    return GSIZE_TO_POINTER((size_t)sequence << 32 | (size_t)mover << 16 | recipient);
}

static GHashTable *delivered_pairs(const struct world *world)
{
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < world->deliveries->len; i++) {
        const struct delivery *each = &g_array_index(world->deliveries, struct delivery, i);
        g_hash_table_add(pairs, pair_key(each->mover, each->sequence, each->recipient));
    }
    return pairs;
}

struct awareness_score score_by_brute_force(const struct world *world)
{
    const struct scenario *scenario = world->scenario;
    const nanos race_time =
        2 * (scenario->delay + scenario->jitter + scenario->server_delay) + 5 * MILLISECOND;
    g_auto(tracks) all = tracks_of(world);
    g_autoptr(GHashTable) delivered = delivered_pairs(world);
    struct awareness_score score = {0};
    for (const struct track *mover = all.items; mover < all.items + all.count; mover++)
        for (size_t i = 1; i < mover->waypoints.count; i++) {
            const struct waypoint move = mover->waypoints.items[i];
            for (const struct track *other = all.items; other < all.items + all.count; other++) {
                if (other == mover || move.time < scenario->warmup)
                    continue;
                if (races(other, move, scenario->aoi, race_time)) {
                    score.racing++;
                } else if (track_is_near(other, move.time, move.position, scenario->aoi)) {
                    score.expected++;
                    score.missed += !g_hash_table_contains(
                        delivered, pair_key(mover->visit.avatar, move.time / scenario->move_period,
                                            other->visit.avatar));
                }
            }
        }
    return score;
}

uint32_t owner_of(const struct world *world, uint32_t avatar)
{
    for (size_t i = 0; i < world->events->len; i++) {
        const struct event *event = &g_array_index(world->events, struct event, i);
        if (event->type == EVENT_ASSIGN && event->client == avatar)
            return (uint32_t)event->server;
    }
    fail_msg("c%u was never assigned", avatar);
    return NO_SERVER;
}
