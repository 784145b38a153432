#include <sodium.h>

#include "common/scenario/classes.h"
#include "common/stats/work.h"
#include "server/base/stays.h"

/* How long to wait for a client's word that it has stopped sending moves here, beyond emulated delays. */
#define DETACH_PATIENCE (500 * MILLISECOND)

enum {
    METERED_PER_STAY = 64, /* deliveries a second, at most; of any more, a sample is metered */
    MOST_STRIDE = 4096,
};

static uint32_t find_epoch(const struct stays *stays, const struct message *message)
{
    uint32_t slot = stays_find(stays, message->avatar);
    while (slot != NO_SLOT && stay_avatar(stays, slot)->epoch != message->epoch)
        slot = stays->all.items[slot].earlier;
    return slot;
}

/* What holds a stay's slot once its id names a later one. Epochs start at 1, so this is no avatar's id. */
static uint64_t superseded_key(const struct stays *stays, uint32_t slot)
{
    return (uint64_t)stay_avatar(stays, slot)->epoch << 32;
}

static void change_key(struct stays *stays, uint64_t from, uint64_t to)
{
    idmap_put(&stays->slots.by_id, to, slots_find(&stays->slots, from));
    idmap_remove(&stays->slots.by_id, from);
}

static void free_slot(struct stays *stays, uint32_t slot)
{
    struct stay *all = stays->all.items;
    const uint32_t avatar = stay_avatar(stays, slot)->avatar, earlier = all[slot].earlier;
    uint32_t later = stays_find(stays, avatar);
    if (later == slot) {
        slots_release(&stays->slots, avatar);
        if (earlier != NO_SLOT)
            change_key(stays, superseded_key(stays, earlier), avatar);
        return;
    }
    while (all[later].earlier != slot) {
        later = all[later].earlier;
        assert(later != NO_SLOT);
    }
    all[later].earlier = earlier;
    slots_release(&stays->slots, superseded_key(stays, slot));
}

static void set_deadline(struct stays *stays, uint32_t slot, nanos wait)
{
    stays->all.items[slot].deadline = stays->host->now + wait;
    agenda_add(&stays->releases, stays->host->now + wait, (void *)(uintptr_t)slot);
}

void stay_report(struct stays *stays, uint32_t slot, enum record_type type)
{
    const struct dve_avatar *avatar = stay_avatar(stays, slot);
    uplink_send(&stays->host->uplink,
                &(struct message){type, .avatar = avatar->avatar, .epoch = avatar->epoch});
}

void stay_set_state(struct stays *stays, uint32_t slot, enum stay_state state)
{
    struct dve_avatar *avatar = stay_avatar(stays, slot);
    assert(state >= stays->all.items[slot].state && (avatar->present || state == STAY_LEAVING));
    stays->owned += (uint32_t)((state == STAY_OWNED) - avatar->owned);
    avatar->owned = state == STAY_OWNED;
    stays->all.items[slot].state = state;
}

void stay_end_handoff(struct stays *stays, uint32_t slot)
{
    struct stay *stay = &stays->all.items[slot];
    free(stay->switched);
    stay->switched = NULL;
    stay->previous = NO_SERVER;
    stays->changed(stays, slot);
}

void stays_adopt(struct stays *stays, const struct message *adopt)
{
    const uint32_t earlier = stays_find(stays, adopt->avatar);
    const struct net_path path = stays->next_path;
    stays->next_path = network_usual_path(stays->host->scenario);
    if (adopt->bytes.size != TOKEN_SIZE || adopt->epoch <= stays->last_epoch ||
        (earlier != NO_SLOT && !stays->all.items[earlier].dropped))
        return;
    stays->last_epoch = adopt->epoch;
    if (earlier != NO_SLOT)
        change_key(stays, adopt->avatar, superseded_key(stays, earlier));
    const uint32_t slot = slots_take(&stays->slots, adopt->avatar);
    ARRAY_COVER(stays->host->sync_host.avatars, slot);
    ARRAY_COVER(stays->all, slot);
    ARRAY_COVER(stays->meters, slot);
    stays->meters.items[slot] = (struct work_meter){.since = NEVER};
    *stay_avatar(stays, slot) =
        (struct dve_avatar){adopt->avatar, adopt->epoch, .delay = path.delay + path.jitter};
    stays->all.items[slot] = (struct stay){.state = STAY_EXPECTED,
                                           .since = adopt->time,
                                           .rejoined = adopt->clock,
                                           .is_newcomer = adopt->time > 0,
                                           .previous = adopt->previous,
                                           .earlier = earlier,
                                           .path = path};
    put_raw(stays->all.items[slot].token, adopt->bytes);
    set_deadline(stays, slot, 2 * stays->host->patience);
    stay_report(stays, slot, RECORD_ADOPTED);
}

uint32_t stays_authenticate(const struct stays *stays, const struct message *attach)
{
    uint32_t slot = attach->bytes.size == TOKEN_SIZE ? stays_find(stays, attach->avatar) : NO_SLOT;
    while (slot != NO_SLOT && sodium_memcmp(attach->bytes.data, stays->all.items[slot].token, TOKEN_SIZE))
        slot = stays->all.items[slot].earlier;
    return slot;
}

static uint64_t token_key(const uint8_t *token)
{
    return load_u64(token);
}

static bool forget_token(struct stays *stays, uint64_t key)
{
    const bool is_known = slots_find(&stays->unused_tokens, key) != NO_SLOT;
    if (is_known)
        slots_release(&stays->unused_tokens, key);
    return is_known;
}

/* Its ATTACH may be on the way, and must not be taken for a forgery. A client repeats one for this long. */
static void remember_unused_token(struct stays *stays, const uint8_t *token)
{
    slots_take(&stays->unused_tokens, token_key(token));
    agenda_add(&stays->token_expiries, stays->host->now + 4 * stays->host->patience,
               (void *)(uintptr_t)token_key(token));
}

bool stays_take_unused_token(struct stays *stays, const struct message *attach)
{
    return attach->bytes.size == TOKEN_SIZE && forget_token(stays, token_key(attach->bytes.data));
}

/* In a handoff the client sends each move to one server, and just its position to the other. */
static void place_by_message(struct stays *stays, uint32_t slot, const struct message *message)
{
    const struct dve_avatar *avatar = stay_avatar(stays, slot);
    const struct move move = {
        .time = message->time, .position = message->position, .velocity = avatar->velocity};
    if (message->time > avatar->time && stay_place(stays, slot, &move))
        stays->changed(stays, slot);
}

static void settle_in(struct stays *stays, uint32_t slot, const struct message *attach)
{
    struct dve_avatar *avatar = stay_avatar(stays, slot);
    struct stay *stay = &stays->all.items[slot];
    const bool by_handoff = stay->previous != NO_SERVER;
    stay->deadline = NEVER;
    avatar->present = true;
    avatar->time = attach->time;
    avatar->position = attach->position;
    stay_set_state(stays, slot, by_handoff ? STAY_INCOMING : STAY_OWNED);
    avatar->sees = avatar_traits(stays->host->scenario, avatar->avatar).sees;
    if (avatar->sees)
        SYNC_NOTIFY(stays->host, arrived, slot, by_handoff);
    stays->changed(stays, slot);
    if (!by_handoff)
        stay_report(stays, slot, RECORD_SERVING);
}

bool stay_attach(struct stays *stays, uint32_t slot, struct link *link, const struct message *attach)
{
    struct stay *stay = &stays->all.items[slot];
    const bool was_expected = stay->state == STAY_EXPECTED;
    if (!stay->link) {
        link_add_avatar(link);
        stay->link = link;
        link->outlet.shaper.path = stay->path;
        stay->log = downsample_start(attach->time);
        if (was_expected)
            settle_in(stays, slot, attach);
        else
            stay_wind_down(stays, slot);
    }
    if (stay->link != link)
        return false;
    place_by_message(stays, slot, attach);
    outlet_send(&stays->links->outbox, &link->outlet,
                &(struct message){RECORD_ATTACHED, .avatar = attach->avatar,
                                  .epoch = stay_avatar(stays, slot)->epoch});
    return was_expected && stay->state == STAY_INCOMING;
}

static void withdraw(struct stays *stays, uint32_t slot)
{
    stay_set_state(stays, slot, STAY_LEAVING);
    struct dve_avatar *avatar = stay_avatar(stays, slot);
    if (avatar->sees)
        SYNC_NOTIFY(stays->host, departed, slot);
    avatar->present = avatar->sees = false;
    stay_end_handoff(stays, slot);
}

void stay_wind_down(struct stays *stays, uint32_t slot)
{
    const struct worst_case *worst = &stays->host->worst_case;
    withdraw(stays, slot);
    /* Jitter can let a DETACH overtake the last move. */
    set_deadline(stays, slot,
                 stays->all.items[slot].client_detached
                     ? 2 * worst->jitter
                     : DETACH_PATIENCE + 4 * (worst->client + worst->client_queue));
}

void stays_detach(struct stays *stays, struct link *link, const struct message *detach)
{
    const uint32_t slot = find_epoch(stays, detach);
    if (slot == NO_SLOT) {
        outlet_send(&stays->links->outbox, &link->outlet,
                    &(struct message){RECORD_DETACHED, .avatar = detach->avatar, .epoch = detach->epoch});
        return;
    }
    struct stay *stay = &stays->all.items[slot];
    if (stay->link != link)
        return;
    place_by_message(stays, slot, detach);
    const bool is_first = !stay->client_detached;
    stay->client_detached = true;
    if (is_first && stay->state == STAY_LEAVING)
        stay_wind_down(stays, slot);
}

static void report_release(struct stays *stays, uint32_t slot, bool clean)
{
    const struct dve_avatar *avatar = stay_avatar(stays, slot);
    if (!stays->all.items[slot].dropped)
        uplink_send(&stays->host->uplink, &(struct message){RECORD_RELEASED, .avatar = avatar->avatar,
                                                            .epoch = avatar->epoch, .clean = clean});
    stays->all.items[slot].dropped = true;
}

void stays_drop(struct stays *stays, const struct message *drop)
{
    const uint32_t slot = find_epoch(stays, drop);
    if (slot == NO_SLOT)
        return;
    if (!drop->clean) {
        stay_release(stays, slot, false);
        return;
    }
    stays->all.items[slot].has_left = true;
    /* It delivers nothing from now on, so the id is free to join again, here or elsewhere. */
    stay_wind_down(stays, slot);
    report_release(stays, slot, true);
}

void stay_release(struct stays *stays, uint32_t slot, bool clean)
{
    const struct dve_avatar *avatar = stay_avatar(stays, slot);
    struct stay *stay = &stays->all.items[slot];
    struct link *link = stay->link;
    withdraw(stays, slot);
    downsample_flush(&stay->log, stays->host->journal, avatar->avatar);
    report_release(stays, slot, clean);
    if (link && link->outlet.channel != NO_CHANNEL)
        outlet_send(&stays->links->outbox, &link->outlet,
                    &(struct message){RECORD_DETACHED, .avatar = avatar->avatar, .epoch = avatar->epoch});
    if (link)
        link_drop_avatar(stays->links, link);
    else
        remember_unused_token(stays, stay->token);
    stay->link = NULL;
    stay->deadline = NEVER;
    stay->moves_since_digest = 0;
    free_slot(stays, slot);
}

void stays_lose_link(struct stays *stays, const struct link *link)
{
    for (uint32_t slot = 0; link->avatars && slot < stays->all.count; slot++) {
        struct stay *stay = &stays->all.items[slot];
        if (stay->link != link)
            continue;
        /* A client that leaves may close its link before the main server's word gets here. */
        stay->has_left |= stay->client_detached;
        stay_release(stays, slot, false);
    }
    assert(!link->avatars);
}

void stays_set_digests(struct stays *stays, const struct message *digests)
{
    stays->digest_interval = digests->time;
    stays->meter_stride = digests->with_load;
    stays->metered = 0;
    for (size_t slot = 0; slot < stays->meters.count; slot++)
        stays->meters.items[slot].since = NEVER;
}

/* Deliveries a second. Measuring from one of its moves to another covers whole rounds of its neighbours'. */
static double read_meter(struct stays *stays, uint32_t slot)
{
    struct work_meter *meter = &stays->meters.items[slot];
    const nanos now = stays->host->run_time;
    /* Digests are a little late, each by another amount. */
    if (!stays->meter_stride || (meter->since != NEVER && now - meter->since < WORK_PERIOD * 9 / 10))
        return NO_LOAD;
    const double work =
        meter->since == NEVER ? NO_LOAD : (double)meter->deliveries / nanos_to_seconds(now - meter->since);
    *meter = (struct work_meter){.since = now};
    return work;
}

static void send_digest(struct stays *stays)
{
    for (uint32_t slot = 0; slot < stays->all.count; slot++) {
        const struct dve_avatar *avatar = stay_avatar(stays, slot);
        uint32_t *moves = &stays->all.items[slot].moves_since_digest;
        if (!avatar->owned || !*moves)
            continue;
        uplink_send(&stays->host->uplink,
                    &(struct message){RECORD_POSITION, .avatar = avatar->avatar, .position = avatar->position,
                                      .count = *moves, .load = read_meter(stays, slot)});
        *moves = 0;
    }
    if (!stays->meter_stride)
        return;
    const double per_second = (double)stays->metered / nanos_to_seconds(stays->digest_interval);
    stays->meter_stride =
        1 + (uint32_t)fmin(per_second / METERED_PER_STAY / fmax(stays->owned, 1), MOST_STRIDE);
    stays->metered = 0;
}

/* For a strategy that reads work, and for `autoscale`. Returns when the next is due. */
static nanos report_cpu(struct stays *stays)
{
    struct host *host = stays->host;
    const struct measures *measures = &host->core.measures;
    if (host->run_time < 0 || (!stays->meter_stride && !host->scenario->autoscale.most))
        return NEVER;
    const nanos elapsed = host->run_time - stays->cpu_since;
    if (!stays->cpu_since || host->run_time / CPU_PERIOD > stays->cpu_since / CPU_PERIOD) {
        const uint64_t busy = measures->counters.total[COUNT_BUSY_TIME];
        if (stays->cpu_since)
            uplink_send(
                &host->uplink,
                &(struct message){RECORD_CPU, .server = measures->id,
                                  .load = fmin((double)(busy - stays->busy_then) / (double)elapsed, 1)});
        stays->cpu_since = nanos_max(host->run_time, 1);
        stays->busy_then = busy;
    }
    return measures->zero + (host->run_time / CPU_PERIOD + 1) * CPU_PERIOD;
}

nanos stays_advance(struct stays *stays)
{
    while (agenda_next(&stays->token_expiries) <= stays->host->now)
        forget_token(stays, (uintptr_t)agenda_take(&stays->token_expiries));
    while (agenda_next(&stays->releases) <= stays->host->now) {
        const uint32_t slot = (uint32_t)(uintptr_t)agenda_take(&stays->releases);
        if (stays->all.items[slot].deadline <= stays->host->now)
            stay_release(stays, slot, stays->all.items[slot].state == STAY_LEAVING);
    }
    const nanos next = nanos_min(agenda_next(&stays->releases), report_cpu(stays));
    if (!stays->digest_interval || stays->host->run_time < 0)
        return next;
    if (stays->host->run_time >= stays->next_digest) {
        send_digest(stays);
        stays->next_digest = (stays->host->run_time / stays->digest_interval + 1) * stays->digest_interval;
    }
    return nanos_min(next, stays->host->core.measures.zero + stays->next_digest);
}

void stays_clear(struct stays *stays)
{
    for (size_t slot = 0; slot < stays->all.count; slot++)
        free(stays->all.items[slot].switched);
    free(stays->all.items);
    free(stays->meters.items);
    free(stays->host->sync_host.avatars.items);
    slots_clear(&stays->slots);
    agenda_clear(&stays->releases);
    slots_clear(&stays->unused_tokens);
    agenda_clear(&stays->token_expiries);
}
