/* t1 of Morillo, Orduña and Duato: every period, each server sends every other all its positions. */
#include "server/sync/replicas.h"

static struct sync *create(struct sync_host *host, struct error *error)
{
    (void)error;
    return &replicas_new(host, PACING_BURST)->sync;
}

static void arrived(struct sync *sync, uint32_t slot, bool by_handoff)
{
    pacer_add(&((struct replicas *)sync)->pacer, slot, sync->host->avatars.items[slot].avatar);
    replicas_arrived(sync, slot, by_handoff);
}

static void departed(struct sync *sync, uint32_t slot)
{
    pacer_remove(&((struct replicas *)sync)->pacer, slot);
    replicas_departed(sync, slot);
}

static nanos advance(struct sync *sync)
{
    struct replicas *replicas = (struct replicas *)sync;
    struct sync_host *host = sync->host;
    uint32_t slot;
    while ((slot = pacer_next(&replicas->pacer, host->now)) != NO_SLOT) {
        const struct sync_avatar *avatar = &host->avatars.items[slot];
        const struct replica_record update = avatar_record(avatar);
        const nanos planned = pacer_time(&replicas->pacer);
        for (size_t i = 0; avatar->owned && i < host->peers.count; i++)
            host->send(host, host->peers.items[i], REPLICA_UPDATE, &update, planned);
    }
    return replicas_advance(replicas);
}

const struct technique TECHNIQUE_T1 = {
    .name = "t1",
    .options = (const char *const[]){"sync-period", "pacing", NULL},
    .params = (const struct param[]){{0}},
    .kinds = REPLICA_RECORDS,
    .kind_count = REPLICA_KINDS,
    .create = create,
    .destroy = replicas_destroy,
    .route = replicas_route,
    .receive = replicas_receive,
    .arrived = arrived,
    .departed = departed,
    .claimed = replicas_claimed,
    .heard = replicas_heard,
    .peer_up = replicas_peer_up,
    .peer_down = replicas_peer_down,
    .advance = advance,
};
