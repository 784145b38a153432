#include "mainserver/core/autoscale.h"

#include <math.h>

#include "common/stats/work.h"
#include "mainserver/core/actions.h"

/* Shares of a server's time. The gap between the outer two keeps a drain from calling for a server. */
#define ADD_ABOVE 0.7
#define ADD_UP_TO 0.6
#define DRAIN_BELOW 0.5

#define REPORTS_ARRIVE (CPU_PERIOD / 2) /* after they are due */
#define SETTLING (2 * CPU_PERIOD)       /* after a change, for the handoffs and a report without them */
#define LEAD (3 * SECOND)               /* for which a rising load is foreseen */
#define RISE_GAIN 0.25
#define FIRST_CALM (6 * SECOND)
#define REGRET_CALMS 3         /* a drain was too early if a server is wanted again within this many calms */
#define LAST_CALL (2 * SECOND) /* before the end, after which a new server would only be starting */

enum {
    STRAINED_LOOKS = 2, /* one may be a pause of the machine */
};

struct autoscale {
    nanos next_look, settled;
    bool knows_cpu;
    double last_mean; /* of the servers' load; NaN after a change */
    double rise;      /* of that mean from one look to the next, smoothed */
    uint32_t strained_looks;
    nanos calm;       /* how long a server must have been spare before it is drained */
    nanos calm_since; /* NEVER while none is spare */
    nanos drained;    /* when it last drained one; else NEVER */
};

struct reading {
    uint32_t serving, starting, leaving;
    uint32_t newest;      /* of those that serve */
    double busiest, mean; /* shares of their time */
    double sizes;         /* the sum of their capacities */
    bool has_empty;
};

void autoscale_init(struct main_server *main)
{
    main->autoscale = NEW(struct autoscale);
    *main->autoscale = (struct autoscale){.next_look = REPORTS_ARRIVE,
                                          .settled = SETTLING,
                                          .last_mean = NAN,
                                          .calm = FIRST_CALM,
                                          .calm_since = NEVER,
                                          .drained = NEVER};
}

void autoscale_free(struct main_server *main)
{
    free(main->autoscale);
}

static struct reading read_servers(struct main_server *main)
{
    struct reading reading = {0};
    double avatars = 0;
    for (uint32_t id = 0; id < main->servers_end; id++) {
        const struct server *server = &main->servers[id];
        reading.starting += server->state == SERVER_RESERVED || server->state == SERVER_JOINING;
        reading.leaving += server->state == SERVER_DRAINING || server->state == SERVER_DRAINED;
        if (server->state != SERVER_ACTIVE)
            continue;
        reading.serving++;
        reading.newest = id;
        reading.busiest = fmax(reading.busiest, server->cpu);
        reading.mean += server->cpu;
        reading.sizes += capacity_of(&main->scenario->capacity, id);
        reading.has_empty |= !server->assigned;
        avatars += server->assigned;
    }
    reading.mean /= fmax(reading.serving, 1);
    /* A simulated server that is charged for nothing is never busy. A full world then calls for a server. */
    main->autoscale->knows_cpu |= reading.busiest > 0;
    if (!main->autoscale->knows_cpu)
        reading.busiest = reading.mean = ADD_ABOVE * avatars / fmax(reading.sizes, 1);
    return reading;
}

static void unsettle(struct main_server *main)
{
    struct autoscale *autoscale = main->autoscale;
    autoscale->settled = main->run_time + SETTLING;
    autoscale->last_mean = NAN;
    autoscale->strained_looks = 0;
    autoscale->calm_since = NEVER;
}

static void act(struct main_server *main, enum action kind, uint32_t server)
{
    const struct timed_action action = {(main->run_time / MILLISECOND + 1) * MILLISECOND, kind, server,
                                        .is_automatic = true};
    struct error refusal;
    actions_ask(main, &action, &refusal); /* if it is refused, a later look asks again */
    unsettle(main);
}

/* A server that is leaving still has its host's core, so it counts toward the most. */
static void grow_to(struct main_server *main, const struct reading *reading, uint32_t wanted)
{
    for (uint32_t count = reading->serving + reading->starting;
         count < wanted && count + reading->leaving < main->scenario->autoscale.most; count++)
        act(main, ACTION_ADD_SERVER, 0);
}

static void consider_adding(struct main_server *main, const struct reading *reading)
{
    struct autoscale *autoscale = main->autoscale;
    const double coming = fmax(autoscale->rise, 0) * (double)LEAD / (double)CPU_PERIOD;
    /* A strategy that leaves a server empty has no use for another. */
    const bool is_strained = reading->busiest + coming > ADD_ABOVE && !reading->has_empty;
    autoscale->strained_looks = is_strained ? autoscale->strained_looks + 1 : 0;
    if (autoscale->strained_looks < STRAINED_LOOKS)
        return;
    if (autoscale->drained != NEVER && main->run_time - autoscale->drained < REGRET_CALMS * autoscale->calm)
        autoscale->calm *= 2;
    autoscale->drained = NEVER;
    const double enough = ceil(reading->serving * (reading->mean + coming) / ADD_UP_TO);
    grow_to(main, reading, (uint32_t)fmin(fmax(enough, reading->serving + 1), 2.0 * reading->serving));
}

/* The newest goes, so that a world comes back to the servers that it began with. */
static void consider_draining(struct main_server *main, const struct reading *reading)
{
    struct autoscale *autoscale = main->autoscale;
    const struct server_range range = main->scenario->autoscale;
    const double rest = reading->sizes - capacity_of(&main->scenario->capacity, reading->newest);
    /* Ids are used once, so enough must be left to grow again. */
    const bool can_spare =
        reading->serving > range.least && reading->serving + SERVER_LIMIT - main->servers_end > range.most &&
        !autoscale->strained_looks && reading->busiest * reading->sizes < DRAIN_BELOW * rest;
    autoscale->calm_since = can_spare ? nanos_min(autoscale->calm_since, main->run_time) : NEVER;
    if (!can_spare || main->run_time - autoscale->calm_since < autoscale->calm)
        return;
    autoscale->drained = main->run_time;
    act(main, ACTION_DRAIN, reading->newest);
}

static void look(struct main_server *main)
{
    struct autoscale *autoscale = main->autoscale;
    const struct reading reading = read_servers(main);
    grow_to(main, &reading, main->scenario->autoscale.least);
    if (reading.starting || !reading.serving || servers_in_state(main, SERVER_DRAINING))
        unsettle(main);
    if (main->run_time < autoscale->settled)
        return;
    if (!isnan(autoscale->last_mean))
        autoscale->rise += RISE_GAIN * (reading.mean - autoscale->last_mean - autoscale->rise);
    autoscale->last_mean = reading.mean;
    consider_adding(main, &reading);
    if (main->run_time >= autoscale->settled)
        consider_draining(main, &reading);
}

nanos autoscale_advance(struct main_server *main)
{
    struct autoscale *autoscale = main->autoscale;
    if (!main->scenario->autoscale.most || main->run_time >= main->run_end - LAST_CALL)
        return NEVER;
    if (main->run_time >= autoscale->next_look) {
        look(main);
        autoscale->next_look = (main->run_time / CPU_PERIOD + 1) * CPU_PERIOD + REPORTS_ARRIVE;
    }
    return autoscale->next_look;
}
