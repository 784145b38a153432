/* t2 of Morillo, Orduña and Duato: once a period, a server asks for the position of each remote avatar whose
 * moves have not passed through it lately. */
#include "server/sync/replicas.h"

static struct sync *create(struct sync_host *host, struct error *error)
{
    (void)error;
    struct replicas *replicas = replicas_new(host, PACING_SPREAD);
    replicas->paces_replicas = true;
    return &replicas->sync;
}

/* The paper raises every counter each Tc and zeroes one when a move arrives, so it is the ticks since. */
static int64_t counter_of(const struct replica *replica, nanos tick, nanos time)
{
    return time / tick - replica->heard / tick;
}

static nanos advance(struct sync *sync)
{
    struct replicas *replicas = (struct replicas *)sync;
    struct sync_host *host = sync->host;
    uint32_t slot;
    while ((slot = pacer_next(&replicas->pacer, host->now)) != NO_SLOT) {
        const struct replica *replica = &replicas->table.items[slot];
        const nanos planned = pacer_time(&replicas->pacer);
        if (counter_of(replica, host->scenario->tick, planned) > host->scenario->maxtick)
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
    if (slot == NO_SLOT || !host->residents.items[slot].present)
        return;
    /* The answer counts in its request's period. */
    const struct replica_record update = resident_record(&host->residents.items[slot]);
    host->send(host, peer, REPLICA_UPDATE, &update, record->time);
}

const struct technique TECHNIQUE_T2 = {
    .name = "t2",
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
