/* t2 of Morillo, Orduña and Duato: once a period, a server asks for the position of each remote avatar whose
 * moves have not passed through it lately. */
#include "server/sync/replicas.h"

#include "common/base/rng.h"
#include "common/scenario/classes.h"
#include "common/text/units.h"

/* Tc. By default MAXTICK ticks take three quarters of T, in the middle of what the paper's rule allows. */
static nanos tick_of(const struct scenario *scenario)
{
    return scenario->tick ? scenario->tick : scenario->sync_period * 3 / (4 * (nanos)scenario->maxtick);
}

/* How long a counter takes from 0 to pass MAXTICK. */
static nanos silence_to_request(const struct scenario *scenario)
{
    return (scenario->maxtick + 1) * tick_of(scenario);
}

/* Counters that start at 0 make the first period silent, which only a warm-up hides. */
static bool lacks_warmup(const struct scenario *scenario)
{
    return scenario->warmup < silence_to_request(scenario);
}

static struct sync *create(struct sync_host *host, struct error *error)
{
    const struct scenario *scenario = host->scenario;
    const nanos tick = tick_of(scenario), silence = tick * scenario->maxtick;
    if (silence >= scenario->sync_period || scenario->sync_period >= 2 * silence) {
        error_set(error, STATUS_BAD_INPUT,
                  "t2 needs Tc x MAXTICK < T < 2 x Tc x MAXTICK, but tick x maxtick is %s x %u = %s and "
                  "sync-period is %s; --tick auto picks a tick that fits",
                  units_time_text(tick).text, scenario->maxtick, units_time_text(silence).text,
                  units_time_text(scenario->sync_period).text);
        return NULL;
    }
    struct replicas *replicas = replicas_new(host, PACING_SPREAD);
    replicas->paces_replicas = true;
    replicas->ages_from = scenario->sync_period + (lacks_warmup(scenario) ? 0 : silence_to_request(scenario));
    return &replicas->sync;
}

/* The paper raises every counter each Tc and zeroes one when a move arrives, so it is the ticks since. */
static int64_t counter_of(const struct replica *replica, nanos tick, nanos time)
{
    return time / tick - replica->heard / tick;
}

/* Sets the counters as if the world had long been running: a replica out of range of every avatar here has
 * sent no move, and one in range sent its last at some time in the past move period. */
static void start_steady(struct replicas *replicas)
{
    const struct sync_host *host = replicas->sync.host;
    const struct scenario *scenario = host->scenario;
    for (size_t slot = 0; slot < replicas->table.count; slot++)
        replicas->table.items[slot].heard = -silence_to_request(scenario);
    for (size_t slot = 0; slot < host->avatars.count; slot++) {
        const struct sync_avatar *own = &host->avatars.items[slot];
        if (!own->sees)
            continue;
        const struct found near = grid_search(replicas->grid, own->position, scenario->aoi, NO_SLOT);
        for (size_t i = 0; i < near.count; i++) {
            struct replica *replica = &replicas->table.items[near.slots[i]];
            const nanos period = avatar_traits(scenario, replica->avatar).move_period;
            replica->heard = -(nanos)(rng_mix(replica->avatar) % (uint64_t)period);
        }
    }
}

static nanos advance(struct sync *sync)
{
    struct replicas *replicas = (struct replicas *)sync;
    struct sync_host *host = sync->host;
    const nanos tick = tick_of(host->scenario);
    const bool is_first_server = host->measures->id < host->scenario->servers;
    if (!replicas->has_started && is_first_server && lacks_warmup(host->scenario))
        start_steady(replicas);
    replicas->has_started = true;
    uint32_t slot;
    while ((slot = pacer_next(&replicas->pacer, host->now)) != NO_SLOT) {
        const struct replica *replica = &replicas->table.items[slot];
        const nanos planned = pacer_time(&replicas->pacer);
        if (counter_of(replica, tick, planned) > host->scenario->maxtick)
            host->send(host, replica->owner, REPLICA_REQUEST,
                       &(struct replica_record){replica->avatar, .time = planned}, planned);
    }
    return replicas_advance(replicas);
}

static void receive(struct sync *sync, uint32_t peer, uint32_t kind, const void *members)
{
    const struct replica_record *record = members;
    struct sync_host *host = sync->host;
    if (kind != REPLICA_REQUEST) {
        replicas_receive(sync, peer, kind, record);
        return;
    }
    const uint32_t slot = idmap_get(host->slot_of, record->avatar);
    if (slot == NO_SLOT || !host->avatars.items[slot].present)
        return;
    /* The answer counts in its request's period. */
    const struct replica_record update = avatar_record(&host->avatars.items[slot]);
    host->send(host, peer, REPLICA_UPDATE, &update, record->time);
}

const struct technique TECHNIQUE_T2 = {
    .name = "t2",
    .options = (const char *const[]){"sync-period", "pacing", "tick", "maxtick", NULL},
    .params = (const struct param[]){{0}},
    .kinds = REPLICA_RECORDS,
    .kind_count = REPLICA_KINDS,
    .create = create,
    .destroy = replicas_destroy,
    .route = replicas_route,
    .receive = receive,
    .arrived = replicas_arrived,
    .departed = replicas_departed,
    .claimed = replicas_claimed,
    .heard = replicas_heard,
    .peer_up = replicas_peer_up,
    .peer_down = replicas_peer_down,
    .advance = advance,
};
