#include "server/sync/replicas.h"

enum {
    AGE_SAMPLES_PER_PERIOD = 50,
    REPLICAS_PER_SAMPLE = 64,
};

#define FIELD(member) DVE_FIELD(struct replica_record, member)

const struct dve_record_kind REPLICA_RECORDS[REPLICA_KINDS] = {
    [REPLICA_JOIN] = {{FIELD(avatar), FIELD(epoch), FIELD(time), FIELD(position)}},
    [REPLICA_LEAVE] = {{FIELD(avatar), FIELD(epoch)}},
    [REPLICA_UPDATE] = {{FIELD(avatar), FIELD(time), FIELD(position)}, DVE_IS_UPDATE},
    [REPLICA_REQUEST] = {{FIELD(avatar), FIELD(time)}, DVE_IS_REQUEST},
};

struct replicas *replicas_new(struct dve_sync_host *host, enum dve_pacing usual)
{
    struct replicas *replicas = NEW(struct replicas);
    replicas->sync.host = host;
    replicas->grid = grid_new(host->setup->radius);
    pacer_init(&replicas->pacer, host, usual);
    replicas->ages_from = replicas->pacer.steps > 1 ? host->sync_period : 0;
    return replicas;
}

void replicas_destroy(struct dve_sync *sync)
{
    struct replicas *replicas = (struct replicas *)sync;
    slots_clear(&replicas->slots);
    free(replicas->table.items);
    grid_free(replicas->grid);
    pacer_clear(&replicas->pacer);
    free(replicas);
}

struct replica_record avatar_record(const struct dve_avatar *avatar)
{
    return (struct replica_record){avatar->avatar, avatar->epoch, avatar->time, avatar->position};
}

static void forget(struct replicas *replicas, uint32_t slot)
{
    slots_release(&replicas->slots, replicas->table.items[slot].avatar);
    replicas->table.items[slot].owner = NO_SERVER;
    grid_remove(replicas->grid, slot);
    if (replicas->paces_replicas)
        pacer_remove(&replicas->pacer, slot);
}

/* Servers' streams overtake each other, so only the epoch tells which news of an avatar is the latest. */
static void forget_up_to(struct replicas *replicas, uint32_t avatar, uint32_t epoch)
{
    const uint32_t slot = slots_find(&replicas->slots, avatar);
    if (slot != NO_SLOT && replicas->table.items[slot].epoch <= epoch)
        forget(replicas, slot);
}

static void refresh(struct replicas *replicas, uint32_t slot, nanos time, struct point position)
{
    if (time < replicas->table.items[slot].time)
        return;
    replicas->table.items[slot].time = time;
    grid_put(replicas->grid, slot, position);
}

static void learn(struct replicas *replicas, uint32_t owner, const struct replica_record *news)
{
    uint32_t slot = slots_find(&replicas->slots, news->avatar);
    if (slot == NO_SLOT) {
        slot = slots_take(&replicas->slots, news->avatar);
        ARRAY_COVER(replicas->table, slot);
        replicas->table.items[slot] =
            (struct replica){news->avatar, .heard = nanos_max(replicas->sync.host->now, 0)};
        if (replicas->paces_replicas)
            pacer_add(&replicas->pacer, slot, news->avatar);
    }
    struct replica *replica = &replicas->table.items[slot];
    if (news->epoch < replica->epoch)
        return;
    replica->epoch = news->epoch;
    replica->owner = owner;
    refresh(replicas, slot, news->time, news->position);
}

void replicas_route(struct dve_sync *sync, const struct dve_update *move, struct dve_route *route)
{
    struct replicas *replicas = (struct replicas *)sync;
    const struct found near = grid_search(replicas->grid, move->position, sync->host->setup->radius, NO_SLOT);
    for (size_t i = 0; i < near.count; i++) {
        const struct replica *replica = &replicas->table.items[near.slots[i]];
        if (replica->avatar != move->avatar)
            dve_route_add(route, replica->owner);
    }
}

void replicas_receive(struct dve_sync *sync, uint32_t peer, uint32_t kind, const void *members)
{
    const struct replica_record *record = members;
    struct replicas *replicas = (struct replicas *)sync;
    if (!point_is_valid(record->position))
        return;
    if (kind == REPLICA_JOIN) {
        learn(replicas, peer, record);
    } else if (kind == REPLICA_LEAVE) {
        forget_up_to(replicas, record->avatar, record->epoch);
    } else if (kind == REPLICA_UPDATE) {
        const uint32_t slot = slots_find(&replicas->slots, record->avatar);
        if (slot != NO_SLOT)
            refresh(replicas, slot, record->time, record->position);
    }
}

void replicas_arrived(struct dve_sync *sync, uint32_t slot, bool by_handoff)
{
    const struct replica_record join = avatar_record(&sync->host->avatars.items[slot]);
    forget_up_to((struct replicas *)sync, join.avatar, join.epoch);
    if (!by_handoff)
        dve_broadcast(sync, REPLICA_JOIN, &join);
}

/* Also after a handoff, where it changes nothing unless this server's join was overtaken by all the rest. */
void replicas_departed(struct dve_sync *sync, uint32_t slot)
{
    const struct replica_record leave = avatar_record(&sync->host->avatars.items[slot]);
    dve_broadcast(sync, REPLICA_LEAVE, &leave);
}

void replicas_claimed(struct dve_sync *sync, uint32_t peer, const struct dve_avatar *avatar)
{
    const struct replica_record join = avatar_record(avatar);
    learn((struct replicas *)sync, peer, &join);
}

void replicas_heard(struct dve_sync *sync, uint32_t peer, const struct dve_update *move)
{
    (void)peer;
    struct replicas *replicas = (struct replicas *)sync;
    const uint32_t slot = slots_find(&replicas->slots, move->avatar);
    if (slot == NO_SLOT)
        return;
    replicas->table.items[slot].heard = nanos_max(sync->host->now, 0);
    refresh(replicas, slot, move->time, move->position);
}

void replicas_peer_up(struct dve_sync *sync, uint32_t peer)
{
    struct dve_sync_host *host = sync->host;
    for (size_t slot = 0; slot < host->avatars.count; slot++) {
        const struct replica_record join = avatar_record(&host->avatars.items[slot]);
        if (host->avatars.items[slot].sees)
            host->send(host, peer, REPLICA_JOIN, &join, host->now);
    }
}

void replicas_peer_down(struct dve_sync *sync, uint32_t peer)
{
    struct replicas *replicas = (struct replicas *)sync;
    for (uint32_t slot = 0; slot < replicas->table.count; slot++)
        if (replicas->table.items[slot].owner == peer)
            forget(replicas, slot);
}

static void sample_ages(struct replicas *replicas)
{
    struct dve_sync_host *host = replicas->sync.host;
    for (size_t i = 0; i < REPLICAS_PER_SAMPLE && i < replicas->table.count; i++) {
        const struct replica *replica = &replicas->table.items[replicas->sampled++ % replicas->table.count];
        if (replica->owner != NO_SERVER)
            host->report_age(host, host->now - replica->time);
    }
}

nanos replicas_advance(struct replicas *replicas)
{
    struct dve_sync_host *host = replicas->sync.host;
    host->report_replicas(host, slots_count(&replicas->slots));
    if (host->now >= replicas->next_sample) {
        if (host->now >= replicas->ages_from && host->now >= host->warmup)
            sample_ages(replicas);
        /* At the middle of each interval, so never just before or just after a burst. */
        const nanos interval = nanos_max(host->sync_period / AGE_SAMPLES_PER_PERIOD, 2);
        replicas->next_sample = (host->now + interval / 2) / interval * interval + (interval + 1) / 2;
    }
    return nanos_min(replicas->next_sample, pacer_time(&replicas->pacer));
}
