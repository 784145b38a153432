#include "common/alloc/graph/forecast.h"

#include "common/alloc/survey.h"
#include "common/base/idmap.h"
#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/world/kdtree.h"

enum {
    COHORTS = QUARTERS + 1,
    COHORT_SIZE = 2048, /* clients followed at most; a sample of any more */
    MOST_PRECEDENTS = 16384,
    ENOUGH_PRECEDENTS = 1500,
    VICINITY = 14,           /* nearest clients */
    CANDIDATES_PER_DRAW = 3, /* found by place, and then ranked by velocity too */
};

#define VICINITY_WEIGHT 0.15 /* of a client nearby, beside one that is forecast to be a neighbour */
#define STRIDE_WEIGHT 0.3    /* of velocity beside position, in how alike two precedents are */

struct sighting {
    struct point position;
    nanos time;
};

struct track {
    struct sighting older, newer; /* about a tenth of the interval apart, or more */
    uint64_t stay;                /* tells apart the clients that have had this slot */
};

struct precedent {
    struct point position;
    struct point stride;          /* velocity times the interval */
    struct point shifts[MOMENTS]; /* from `position`; NaN once the client has left */
    uint32_t client;
    uint64_t stay;
};

/* Precedents that began together and are still being followed. */
struct cohort {
    ARRAY(struct precedent) members;
    nanos start;
    size_t moments_seen;
};

/* Least squares of shift on stride: how much of its velocity a client keeps. */
struct inertia {
    double product, square;
};

struct forecast {
    nanos interval;
    ARRAY(struct track) tracks;
    uint64_t stays;
    struct cohort cohorts[COHORTS];
    size_t cohort_count;                /* all that have begun, ended ones too */
    ARRAY(struct precedent) precedents; /* a ring */
    uint64_t precedent_count;
    struct kdtree *places;
    struct inertia inertia[MOMENTS];
    struct rng rng;
};

struct forecast *forecast_new(nanos interval)
{
    struct forecast *forecast = NEW(struct forecast);
    forecast->interval = interval;
    forecast->places = kdtree_new();
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    for (size_t i = 0; i < COHORTS; i++)
        free(forecast->cohorts[i].members.items);
    free(forecast->tracks.items);
    free(forecast->precedents.items);
    kdtree_free(forecast->places);
    free(forecast);
}

void forecast_notify(struct forecast *forecast, const struct dve_world *world, enum dve_event event,
                     uint32_t slot)
{
    if (event != DVE_CLIENT_JOINED && event != DVE_CLIENT_MOVED)
        return;
    ARRAY_COVER(forecast->tracks, slot);
    struct track *track = &forecast->tracks.items[slot];
    const struct sighting now = {survey_position(world, slot), world->time};
    if (event == DVE_CLIENT_JOINED)
        *track = (struct track){now, now, forecast->stays++};
    else if (now.time - track->newer.time >= forecast->interval / 11)
        *track = (struct track){track->newer, now, track->stay};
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

static void learn(struct forecast *forecast, const struct precedent *precedent)
{
    const uint32_t slot = (uint32_t)(forecast->precedent_count % MOST_PRECEDENTS);
    ARRAY_COVER(forecast->precedents, slot);
    forecast->precedents.items[slot] = *precedent;
    /* The newest wins a tie. */
    kdtree_put(forecast->places, slot, ~forecast->precedent_count++, precedent->position);
}

static void see_moment(struct forecast *forecast, const struct dve_world *world, struct cohort *cohort)
{
    const size_t moment = cohort->moments_seen++;
    for (size_t i = 0; i < cohort->members.count; i++) {
        struct precedent *member = &cohort->members.items[i];
        const struct dve_client *client = &world->clients[member->client];
        struct point shift = {NAN, NAN};
        if (client->present && forecast->tracks.items[member->client].stay == member->stay) {
            shift = (struct point){client->x - member->position.x, client->y - member->position.y};
            forecast->inertia[moment].product += member->stride.x * shift.x + member->stride.y * shift.y;
            forecast->inertia[moment].square += point_distance_squared(member->stride, (struct point){0});
        }
        member->shifts[moment] = shift;
        if (moment == MOMENTS - 1)
            learn(forecast, member);
    }
}

static void begin_cohort(struct forecast *forecast, const struct dve_world *world)
{
    struct cohort *cohort = &forecast->cohorts[forecast->cohort_count++ % COHORTS];
    cohort->members.count = cohort->moments_seen = 0;
    cohort->start = world->time;
    const uint32_t step = world->client_slots / COHORT_SIZE + 1;
    for (uint32_t slot = (uint32_t)rng_below(&forecast->rng, step); slot < world->client_slots; slot += step)
        if (world->clients[slot].present)
            ARRAY_PUSH(cohort->members) = (struct precedent){.position = survey_position(world, slot),
                                                             .stride = stride_of(forecast, world, slot),
                                                             .client = slot,
                                                             .stay = forecast->tracks.items[slot].stay};
}

void forecast_observe(struct forecast *forecast, const struct dve_world *world)
{
    for (struct cohort *cohort = forecast->cohorts; cohort < forecast->cohorts + COHORTS; cohort++)
        while (cohort->members.count && cohort->moments_seen < MOMENTS &&
               (double)(world->time - cohort->start) >=
                   time_of(cohort->moments_seen) * (double)forecast->interval)
            see_moment(forecast, world, cohort);
    const struct cohort *latest = &forecast->cohorts[(forecast->cohort_count + COHORTS - 1) % COHORTS];
    if (!forecast->cohort_count || world->time - latest->start >= forecast->interval / QUARTERS)
        begin_cohort(forecast, world);
}

/* Fills `best`, which has a spare place, with up to `wanted` precedents. Returns how many. */
static uint32_t find_precedents(struct forecast *forecast, struct point position, struct point stride,
                                uint32_t wanted, const struct precedent **best)
{
    const struct found found =
        kdtree_nearest(forecast->places, position, CANDIDATES_PER_DRAW * wanted, INFINITY, NO_SLOT);
    double distances[MOST_DRAWS + MOMENTS + 1];
    uint32_t count = 0;
    for (size_t i = 0; i < found.count; i++) {
        const struct precedent *precedent = &forecast->precedents.items[found.slots[i]];
        const double distance = point_distance_squared(position, precedent->position) +
                                STRIDE_WEIGHT * point_distance_squared(stride, precedent->stride);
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

/* The precedent's shift, corrected for the difference in velocity. Without one, that is all there is. */
static struct point foresee(const struct forecast *forecast, struct point position, struct point stride,
                            const struct precedent *precedent, size_t moment)
{
    static const struct precedent NONE;
    const struct inertia *inertia = &forecast->inertia[moment];
    const double kept = inertia->square > 0
                            ? fmax(0, fmin(time_of(moment), inertia->product / inertia->square))
                            : time_of(moment) / 2;
    precedent = precedent ? precedent : &NONE;
    return (struct point){position.x + precedent->shifts[moment].x + kept * (stride.x - precedent->stride.x),
                          position.y + precedent->shifts[moment].y + kept * (stride.y - precedent->stride.y)};
}

/* Sets the scenes' weights, and the moment that each shows. */
static void deal_draws(const struct scene_weights *weights, uint32_t draws, struct outlook *outlook,
                       size_t *moments)
{
    double total = 0;
    for (size_t moment = 0; moment < MOMENTS; moment++)
        total += weights->moments[moment];
    for (size_t moment = 0; moment < MOMENTS; moment++) {
        const double weight = weights->moments[moment];
        const size_t share = weight > 0 ? (size_t)fmax(1, round(draws * weight / total)) : 0;
        for (size_t i = 0; i < share; i++) {
            moments[outlook->count] = moment;
            outlook->scenes[outlook->count++].weight = weight / (double)share;
        }
    }
}

struct outlook forecast_outlook(struct forecast *forecast, const struct dve_world *world,
                                const uint32_t *clients, uint32_t count, const struct scene_weights *weights,
                                uint32_t draws)
{
    /* While there are few precedents, the best guess is that clients who are near each other may meet. */
    const double ignorance = 1 / (1 + (double)forecast->precedent_count / ENOUGH_PRECEDENTS);
    struct outlook outlook = {
        .scenes = {{.weight = weights->present},
                   {.weight = VICINITY_WEIGHT * ignorance * weights->moments[QUARTERS], .nearest = VICINITY}},
        .count = PRESENT_SCENES,
    };
    size_t moments[COUNT_OF(outlook.scenes)];
    deal_draws(weights, forecast->precedent_count ? draws : 0, &outlook, moments);
    outlook.positions = memory_new(outlook.count * count, sizeof(struct point));
    for (size_t scene = 0; scene < outlook.count; scene++)
        outlook.scenes[scene].positions = outlook.positions + scene * count;
    for (uint32_t i = 0; i < count; i++) {
        const struct point position = outlook.positions[i] = outlook.positions[count + i] =
            survey_position(world, clients[i]);
        const struct point stride = stride_of(forecast, world, clients[i]);
        const struct precedent *precedents[COUNT_OF(outlook.scenes)];
        const uint32_t found =
            find_precedents(forecast, position, stride, (uint32_t)outlook.count - PRESENT_SCENES, precedents);
        /* Neighbours have the same precedents, but do not therefore do the same. */
        const size_t first = rng_below(&forecast->rng, found);
        for (size_t scene = PRESENT_SCENES; scene < outlook.count; scene++)
            outlook.positions[scene * count + i] =
                foresee(forecast, position, stride, found ? precedents[(first + scene) % found] : NULL,
                        moments[scene]);
    }
    return outlook;
}
