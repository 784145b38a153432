/* t1 of Morillo, Orduña and Duato: every period, each server sends every other all its positions. */
#include "server/sync/replicas.h"

static struct dve_sync *create(struct dve_sync_host *host)
{
    return &replicas_new(host, DVE_PACING_BURST)->sync;
}

static void arrived(struct dve_sync *sync, uint32_t slot, bool by_handoff)
{
    pacer_add(&((struct replicas *)sync)->pacer, slot, sync->host->avatars.items[slot].avatar);
    replicas_arrived(sync, slot, by_handoff);
}

static void departed(struct dve_sync *sync, uint32_t slot)
{
    pacer_remove(&((struct replicas *)sync)->pacer, slot);
    replicas_departed(sync, slot);
}

static nanos advance(struct dve_sync *sync)
{
    struct replicas *replicas = (struct replicas *)sync;
    struct dve_sync_host *host = sync->host;
    uint32_t slot;
    while ((slot = pacer_next(&replicas->pacer, host->now)) != NO_SLOT) {
        const struct dve_avatar *avatar = &host->avatars.items[slot];
        const struct replica_record update = avatar_record(avatar);
        const nanos planned = pacer_time(&replicas->pacer);
        for (size_t i = 0; avatar->owned && i < host->peers.count; i++)
            host->send(host, host->peers.items[i], REPLICA_UPDATE, &update, planned);
    }
    return replicas_advance(replicas);
}

const struct dve_technique TECHNIQUE_T1 = {
    .version = DVE_SYNC_VERSION,
    .name = "t1",
    .options = (const char *const[]){"sync-period", "pacing", NULL},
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
