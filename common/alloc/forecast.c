#include "common/alloc/forecast.h"

#include <string.h>

#include "common/alloc/survey.h"
#include "common/base/rng.h"
#include "common/base/slots.h"
#include "common/world/kdtree.h"

enum {
    QUARTERS = 4,           /* of the interval, each seen at its middle */
    MOMENTS = QUARTERS + 1, /* and then the next plan */
    MOST_NEW_PRECEDENTS = 4096,
    MOST_PRECEDENTS = 16384,
    MOST_CANDIDATES = 64,
};

struct sighting {
    struct point position;
    nanos time;
};

struct track {
    struct sighting older, newer; /* a tenth of the interval or more apart */
    uint32_t precedent;           /* the open one that follows this client, or NO_SLOT */
};

struct precedent {
    struct point position;
    struct point stride;          /* velocity times the interval */
    struct point shifts[MOMENTS]; /* from `position`; x is NaN once the client has left */
    uint32_t client;              /* while open; NO_SLOT once it has left */
};

/* Least squares of shift on stride: how much of its velocity a client keeps. */
struct inertia {
    double product, square;
};

struct forecast {
    nanos interval, planned, last_update;
    ARRAY(struct track) tracks;
    ARRAY(struct precedent) open;
    size_t moments_seen;
    ARRAY(struct precedent) closed; /* a ring */
    uint64_t closed_count;
    struct kdtree *places; /* of the closed */
    struct inertia inertia[MOMENTS];
    double updates_now;                /* in this instant */
    double counted[MOMENTS];           /* updates per client since the last plan */
    double expected[MOMENTS], present; /* the same for the coming interval, and for this instant */
    struct rng rng;
};

struct forecast *forecast_new(nanos interval)
{
    struct forecast *forecast = NEW(struct forecast);
    forecast->interval = interval;
    forecast->planned = NEVER;
    forecast->places = kdtree_new();
    /* One update a second, until there is something to go by. */
    for (size_t moment = 0; moment < QUARTERS; moment++)
        forecast->expected[moment] = nanos_to_seconds(interval) / QUARTERS * 1;
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    free(forecast->tracks.items);
    free(forecast->open.items);
    free(forecast->closed.items);
    kdtree_free(forecast->places);
    free(forecast);
}

static void follow(struct forecast *forecast, const struct dve_world *world, uint32_t slot)
{
    struct track *track = &forecast->tracks.items[slot];
    forecast->updates_now += 1.0 + world->clients[slot].missing;
    if (world->time - track->newer.time >= forecast->interval / 11) {
        track->older = track->newer;
        track->newer = (struct sighting){survey_position(world, slot), world->time};
    }
}

void forecast_notify(struct forecast *forecast, const struct dve_world *world, enum dve_event event,
                     uint32_t slot)
{
    if (event == DVE_CLIENT_JOINED) {
        const struct sighting first = {survey_position(world, slot), world->time};
        ARRAY_COVER(forecast->tracks, slot);
        forecast->tracks.items[slot] = (struct track){first, first, NO_SLOT};
    } else if (event == DVE_CLIENT_MOVED) {
        follow(forecast, world, slot);
    } else if (event == DVE_CLIENT_LEFT && forecast->tracks.items[slot].precedent != NO_SLOT) {
        forecast->open.items[forecast->tracks.items[slot].precedent].client = NO_SLOT;
    }
}

static struct point stride_of(const struct forecast *forecast, const struct dve_world *world, uint32_t slot)
{
    const struct dve_client *client = &world->clients[slot];
    const struct sighting *older = &forecast->tracks.items[slot].older;
    const nanos elapsed = nanos_max(client->seen - older->time, forecast->interval / 100);
    const double scale = (double)forecast->interval / (double)elapsed;
    return (struct point){(client->x - older->position.x) * scale, (client->y - older->position.y) * scale};
}

/* As a share of the interval. */
static double time_of(size_t moment)
{
    return moment < QUARTERS ? ((double)moment + 0.5) / QUARTERS : 1;
}

static void see_moment(struct forecast *forecast, const struct dve_world *world)
{
    for (size_t i = 0; i < forecast->open.count; i++) {
        struct precedent *precedent = &forecast->open.items[i];
        struct point *shift = &precedent->shifts[forecast->moments_seen];
        *shift = (struct point){NAN, NAN};
        if (precedent->client != NO_SLOT)
            *shift = (struct point){world->clients[precedent->client].x - precedent->position.x,
                                    world->clients[precedent->client].y - precedent->position.y};
    }
    forecast->moments_seen++;
}

static void learn(struct forecast *forecast, const struct precedent *precedent)
{
    const struct point stride = precedent->stride;
    for (size_t moment = 0; moment < MOMENTS && !isnan(precedent->shifts[moment].x); moment++) {
        forecast->inertia[moment].product +=
            stride.x * precedent->shifts[moment].x + stride.y * precedent->shifts[moment].y;
        forecast->inertia[moment].square += stride.x * stride.x + stride.y * stride.y;
    }
    const uint32_t slot = (uint32_t)(forecast->closed_count % MOST_PRECEDENTS);
    ARRAY_COVER(forecast->closed, slot);
    forecast->closed.items[slot] = *precedent;
    /* The newest wins a tie. */
    kdtree_put(forecast->places, slot, ~forecast->closed_count++, precedent->position);
}

/* An interval that was cut short teaches nothing. */
static void end_interval(struct forecast *forecast, const struct dve_world *world, double elapsed)
{
    double updates = 0;
    for (size_t moment = 0; moment < MOMENTS; moment++)
        updates += forecast->counted[moment];
    if (elapsed >= 1 && updates > 0)
        memcpy(forecast->expected, forecast->counted, sizeof forecast->expected);
    memset(forecast->counted, 0, sizeof forecast->counted);
    if (elapsed >= 1)
        see_moment(forecast, world);
    for (size_t i = 0; i < forecast->open.count; i++) {
        const struct precedent *precedent = &forecast->open.items[i];
        if (precedent->client != NO_SLOT)
            forecast->tracks.items[precedent->client].precedent = NO_SLOT;
        if (elapsed >= 1)
            learn(forecast, precedent);
    }
}

static void start_interval(struct forecast *forecast, const struct dve_world *world)
{
    const double share = (double)MOST_NEW_PRECEDENTS / world->client_count;
    forecast->open.count = forecast->moments_seen = 0;
    forecast->planned = world->time;
    for (uint32_t slot = 0; slot < world->client_slots; slot++) {
        if (!world->clients[slot].present || rng_uniform(&forecast->rng) >= share)
            continue;
        if (1 && world->clients[slot].seen == forecast->tracks.items[slot].older.time)
            continue;
        forecast->tracks.items[slot].precedent = (uint32_t)forecast->open.count;
        ARRAY_PUSH(forecast->open) = (struct precedent){.position = survey_position(world, slot),
                                                        .stride = stride_of(forecast, world, slot),
                                                        .client = slot};
    }
}

void forecast_observe(struct forecast *forecast, const struct dve_world *world, bool planning)
{
    const double elapsed = forecast->planned == NEVER
                               ? 0
                               : (double)(world->time - forecast->planned) / (double)forecast->interval;
    forecast->present = world->client_count ? forecast->updates_now / world->client_count : 0;
    forecast->updates_now = 0;
    forecast->counted[(size_t)fmin(elapsed * QUARTERS, QUARTERS)] += forecast->present;
    while (forecast->moments_seen < QUARTERS && elapsed >= time_of(forecast->moments_seen))
        see_moment(forecast, world);
    if (planning) {
        end_interval(forecast, world, elapsed);
        start_interval(forecast, world);
    }
}

/* Fills `best` with up to `wanted` precedents, the most alike first, and returns how many. */
static uint32_t find_precedents(struct forecast *forecast, struct point position, struct point stride,
                                uint32_t wanted, const struct precedent **best)
{
    const struct found found = kdtree_nearest(forecast->places, position,
                                              (uint32_t)fmin(MOST_CANDIDATES, 4 * wanted), INFINITY, NO_SLOT);
    double distances[FORECAST_SCENES + 1];
    uint32_t count = 0;
    for (size_t i = 0; i < found.count; i++) {
        const struct precedent *precedent = &forecast->closed.items[found.slots[i]];
        const double distance = point_distance_squared(position, precedent->position) +
                                0.25 * point_distance_squared(stride, precedent->stride);
        uint32_t at = count;
        for (; at && distance < distances[at - 1]; at--) {
            distances[at] = distances[at - 1];
            best[at] = best[at - 1];
        }
        distances[at] = distance;
        best[at] = precedent;
        count += count < wanted;
    }
    return count;
}

static struct point foresee(const struct forecast *forecast, struct point position, struct point stride,
                            const struct precedent *precedent, size_t moment)
{
    static const struct precedent NONE;
    const struct inertia *inertia = &forecast->inertia[moment];
    const double kept = inertia->square > 0
                            ? fmax(0, fmin(time_of(moment), inertia->product / inertia->square)) * 1
                            : time_of(moment) * 0.0;
    precedent = precedent ? precedent : &NONE;
    return (struct point){position.x + precedent->shifts[moment].x + kept * (stride.x - precedent->stride.x),
                          position.y + precedent->shifts[moment].y + kept * (stride.y - precedent->stride.y)};
}

/* Shares the draws among the moments by weight. Sets the scenes' weights and moments. */
static void deal_draws(const struct forecast *forecast, uint32_t draws, double afterwards,
                       struct outlook *outlook, size_t *moments)
{
    double weights[MOMENTS], total = 0, interval = 0;
    for (size_t moment = 0; moment < MOMENTS; moment++)
        interval += weights[moment] = forecast->expected[moment];
    weights[QUARTERS] = afterwards * interval;
    for (size_t moment = 0; moment < MOMENTS; moment++)
        total += weights[moment];
    outlook->scenes[outlook->count++].weight = forecast->present;
    for (size_t moment = 0; moment < MOMENTS; moment++) {
        if (weights[moment] <= 0)
            continue;
        const size_t share =
            forecast->closed_count ? (size_t)fmax(1, round(draws * weights[moment] / total)) : 1;
        for (size_t i = 0; i < share; i++) {
            moments[outlook->count] = moment;
            outlook->scenes[outlook->count++].weight = weights[moment] / (double)share;
        }
    }
}

struct outlook forecast_outlook(struct forecast *forecast, const struct dve_world *world,
                                const uint32_t *clients, uint32_t count, uint32_t draws, double afterwards)
{
    struct outlook outlook = {0};
    size_t moments[FORECAST_SCENES];
    deal_draws(forecast, draws, afterwards, &outlook, moments);
    outlook.positions = memory_new(outlook.count * count, sizeof(struct point));
    for (size_t scene = 0; scene < outlook.count; scene++)
        outlook.scenes[scene].positions = outlook.positions + scene * count;
    for (uint32_t i = 0; i < count; i++) {
        const struct point position = outlook.positions[i] = survey_position(world, clients[i]);
        const struct point stride = stride_of(forecast, world, clients[i]);
        const struct precedent *precedents[FORECAST_SCENES + 1];
        const uint32_t found =
            find_precedents(forecast, position, stride, (uint32_t)outlook.count - 1, precedents);
        const size_t first = 1 ? rng_below(&forecast->rng, found) : 0;
        for (size_t scene = 1; scene < outlook.count; scene++)
            outlook.positions[scene * count + i] =
                foresee(forecast, position, stride, found ? precedents[(first + scene) % found] : NULL,
                        moments[scene]);
    }
    return outlook;
}
