/* t2 of Morillo, Orduña and Duato: once a period, a server asks for the position of each remote avatar whose
 * moves have not passed through it lately. */
#include "server/sync/replicas.h"

#include "common/base/rng.h"
#include "common/text/units.h"

/* Tc. By default MAXTICK ticks take three quarters of T, in the middle of what the paper's rule allows. */
static nanos tick_of(const struct dve_sync_host *host)
{
    return host->tick ? host->tick : host->sync_period * 3 / (4 * (nanos)host->maxtick);
}

/* How long a counter takes from 0 to pass MAXTICK. */
static nanos silence_to_request(const struct dve_sync_host *host)
{
    return (host->maxtick + 1) * tick_of(host);
}

/* Counters that start at 0 make the first period silent, which only a warm-up hides. */
static bool lacks_warmup(const struct dve_sync_host *host)
{
    return host->warmup < silence_to_request(host);
}

static struct dve_sync *create(struct dve_sync_host *host)
{
    const nanos tick = tick_of(host), silence = tick * host->maxtick;
    if (silence >= host->sync_period || host->sync_period >= 2 * silence) {
        host->setup->fail(
            host->setup,
            "it needs Tc x MAXTICK < T < 2 x Tc x MAXTICK, but tick x maxtick is %s x %u = %s and "
            "sync-period is %s; --tick auto picks a tick that fits",
            units_time_text(tick).text, host->maxtick, units_time_text(silence).text,
            units_time_text(host->sync_period).text);
        return NULL;
    }
    struct replicas *replicas = replicas_new(host, DVE_PACING_SPREAD);
    replicas->paces_replicas = true;
    replicas->ages_from = host->sync_period + (lacks_warmup(host) ? 0 : silence_to_request(host));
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
    const struct dve_sync_host *host = replicas->sync.host;
    for (size_t slot = 0; slot < replicas->table.count; slot++)
        replicas->table.items[slot].heard = -silence_to_request(host);
    for (size_t slot = 0; slot < host->avatars.count; slot++) {
        const struct dve_avatar *own = &host->avatars.items[slot];
        if (!own->sees)
            continue;
        const struct found near = grid_search(replicas->grid, own->position, host->setup->radius, NO_SLOT);
        for (size_t i = 0; i < near.count; i++) {
            struct replica *replica = &replicas->table.items[near.slots[i]];
            const nanos period = host->move_period(host, replica->avatar);
            replica->heard = -(nanos)(rng_mix(replica->avatar) % (uint64_t)period);
        }
    }
}

static nanos advance(struct dve_sync *sync)
{
    struct replicas *replicas = (struct replicas *)sync;
    struct dve_sync_host *host = sync->host;
    const nanos tick = tick_of(host);
    if (!replicas->has_started && !host->is_added && lacks_warmup(host))
        start_steady(replicas);
    replicas->has_started = true;
    uint32_t slot;
    while ((slot = pacer_next(&replicas->pacer, host->now)) != NO_SLOT) {
        const struct replica *replica = &replicas->table.items[slot];
        const nanos planned = pacer_time(&replicas->pacer);
        if (counter_of(replica, tick, planned) > host->maxtick)
            host->send(host, replica->owner, REPLICA_REQUEST,
                       &(struct replica_record){replica->avatar, .time = planned}, planned);
    }
    return replicas_advance(replicas);
}

static void receive(struct dve_sync *sync, uint32_t peer, uint32_t kind, const void *members)
{
    const struct replica_record *record = members;
    struct dve_sync_host *host = sync->host;
    if (kind != REPLICA_REQUEST) {
        replicas_receive(sync, peer, kind, record);
        return;
    }
    const uint32_t slot = host->find(host, record->avatar);
    if (slot == NO_SLOT || !host->avatars.items[slot].present)
        return;
    /* The answer counts in its request's period. */
    const struct replica_record update = avatar_record(&host->avatars.items[slot]);
    host->send(host, peer, REPLICA_UPDATE, &update, record->time);
}

const struct dve_technique TECHNIQUE_T2 = {
    .version = DVE_SYNC_VERSION,
    .name = "t2",
    .options = (const char *const[]){"sync-period", "pacing", "tick", "maxtick", NULL},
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
