#include "server/snapshot/snapshots.h"

#include "common/scenario/classes.h"
#include "common/scenario/network.h"
#include "common/scenario/snapshot_rules.h"
#include "common/stats/work.h"
#include "server/snapshot/game.h"
#include "server/snapshot/priorities.h"
#include "server/snapshot/sharing.h"
#include "server/snapshot/view.h"

/* Clients take turns, spread over the period. All in one turn share a wake-up and a system call. */
#define TURN_LENGTH MILLISECOND
#define LONGEST_SLEEP (4 * MILLISECOND)

enum {
    MOST_TURNS = 1000,
    /* A server that is behind reads its input after about this much work, in neighbours looked at. */
    WORK_IN_A_PASS = 100000,
    WORK_OF_A_RECORD = 400,
};

/* What snapshots keep for an avatar that is on this server. */
struct local {
    uint32_t stay, entity;
    struct view *view;    /* NULL unless this server owns it, and it sees */
    uint32_t turn, place; /* in `turns` */
    nanos arrived;
    bool by_handoff, had_view;
};

typedef ARRAY(struct local *) turn_list;

struct snapshots {
    struct replication replication;
    struct server_base *base;
    struct views views;
    struct sharing sharing;
    struct priority priority;
    struct snapshot_game *game;   /* NULL without logic */
    ARRAY(struct local *) locals; /* by stay; NULL unless it is present */

    turn_list *turns;
    uint32_t turn_count;
    uint64_t next_turn; /* counted from run time 0 */
    size_t viewers;
    bool has_delays;  /* on emulated client links */
    nanos last_fault; /* run time at which a peer went */
};

struct link_sink {
    struct snapshot_sink sink;
    struct outbox *outbox;
    struct outlet *outlet;
};

static struct snapshots *snapshots_of(struct replication *replication)
{
    return CONTAINER_OF(replication, struct snapshots, replication);
}

static void viewed(struct entities *entities, uint32_t slot)
{
    sharing_note_views(&CONTAINER_OF(entities, struct snapshots, views.entities)->sharing, slot);
}

static void open_view(struct snapshots *snapshots, struct local *local, const struct dve_avatar *avatar)
{
    const struct host *host = &snapshots->base->host;
    const struct scenario *scenario = host->scenario;
    const struct traits traits = avatar_traits(scenario, avatar->avatar);
    if (!traits.sees)
        return;
    /* A second view in one stay would number its records afresh, and the client would ignore them. */
    assert(!local->had_view);
    local->had_view = true;
    local->view = view_new(local->entity, avatar->epoch, snapshot_budget_bytes(scenario, traits.budget),
                           nanos_max(host->run_time, 0));
    local->view->inherits = local->by_handoff;
    /* The turn follows the avatar from server to server, so its snapshots stay a period apart. */
    struct rng rng = rng_stream(scenario->seed, "snapshot phase", avatar->avatar);
    local->turn = (uint32_t)rng_below(&rng, snapshots->turn_count);
    local->place = (uint32_t)snapshots->turns[local->turn].count;
    ARRAY_PUSH(snapshots->turns[local->turn]) = local;
    snapshots->viewers++;
}

static void close_view(struct snapshots *snapshots, struct local *local)
{
    if (!local->view)
        return;
    view_free(&snapshots->views, local->view);
    local->view = NULL;
    turn_list *turn = &snapshots->turns[local->turn];
    turn->items[local->place] = turn->items[--turn->count];
    turn->items[local->place]->place = local->place;
    snapshots->viewers--;
}

/* Only the owner sends snapshots, so a client never has two streams that it must keep. */
static void stay_changed(struct replication *replication, uint32_t slot)
{
    struct snapshots *snapshots = snapshots_of(replication);
    const struct stay *stay = &snapshots->base->stays.all.items[slot];
    const struct dve_avatar *avatar = stay_avatar(&snapshots->base->stays, slot);
    ARRAY_COVER(snapshots->locals, slot);
    struct local *local = snapshots->locals.items[slot];
    if (!local && avatar->present) {
        local = snapshots->locals.items[slot] = NEW(struct local);
        *local = (struct local){slot, sharing_arrive(&snapshots->sharing, avatar, stay->rejoined),
                                .arrived = snapshots->base->host.run_time,
                                .by_handoff = stay->previous != NO_SERVER};
    }
    if (!local)
        return;
    if (!avatar->owned)
        close_view(snapshots, local);
    else if (!local->view)
        open_view(snapshots, local, avatar);
    if (!avatar->present) {
        sharing_depart(&snapshots->sharing, local->entity, stay->has_left);
        free(local);
        snapshots->locals.items[slot] = NULL;
    }
    if (snapshots->game)
        snapshot_game_stay_changed(snapshots->game, avatar->avatar);
}

static void take_move(struct snapshots *snapshots, const struct link *link, struct cursor *cursor)
{
    struct stays *stays = &snapshots->base->stays;
    struct move move;
    cursor_u32(cursor); /* the ticket, which only ACKs need */
    host_read_move(&snapshots->base->host, cursor, &move);
    if (cursor->failed)
        return;
    /* The stay and the entity are both cold, so one loads while the other is worked on. */
    idmap_prefetch(&snapshots->views.entities.slots.by_id, move.avatar);
    const uint32_t latest = stays_find(stays, move.avatar);
    const uint32_t entity = slots_find(&snapshots->views.entities.slots, move.avatar);
    if (entity != NO_SLOT)
        sharing_prefetch(&snapshots->sharing, entity);
    const uint32_t slot = stays_admit(stays, latest, link, &move);
    if (slot == NO_SLOT)
        return;
    stay_place(stays, slot, &move);
    if (entity != NO_SLOT)
        sharing_take_move(&snapshots->sharing, entity, &move);
    if (snapshots->game)
        snapshot_game_take_move(snapshots->game, move.avatar, move.payload);
}

static void take_receipt(struct snapshots *snapshots, const struct link *link, struct cursor *cursor)
{
    const struct stays *stays = &snapshots->base->stays;
    struct receipt receipt;
    if (!receipt_read(cursor, &receipt))
        return;
    const uint32_t slot = stay_on_link(stays, stays_find(stays, receipt.avatar), link);
    const struct local *local = slot < snapshots->locals.count ? snapshots->locals.items[slot] : NULL;
    if (local && local->view && local->view->epoch == receipt.epoch)
        view_take_receipt(local->view, &receipt, snapshots->base->host.run_time);
}

static bool take_from_client(struct replication *replication, struct link *link, struct cursor *cursor,
                             struct record record)
{
    if (record_is(record, RECORD_MOVE, MOVE_FIELDS))
        take_move(snapshots_of(replication), link, cursor);
    else if (record_is(record, RECORD_RECEIPT, RECEIPT_FIELDS))
        take_receipt(snapshots_of(replication), link, cursor);
    else
        return false;
    return true;
}

static bool take_from_peer(struct replication *replication, struct peer *peer, struct cursor *cursor,
                           struct record record)
{
    return sharing_take_from_peer(&snapshots_of(replication)->sharing, peer, cursor, record);
}

static void peer_down(struct replication *replication, uint32_t id)
{
    struct snapshots *snapshots = snapshots_of(replication);
    snapshots->last_fault = snapshots->base->host.run_time;
    sharing_lose_peer(&snapshots->sharing, id);
}

static uint8_t *reserve(struct snapshot_sink *sink, size_t size)
{
    struct link_sink *link = (struct link_sink *)sink;
    return outlet_reserve(link->outbox, link->outlet, size);
}

static void commit(struct snapshot_sink *sink, uint8_t *end)
{
    struct link_sink *link = (struct link_sink *)sink;
    link->outlet->at = end;
    outlet_post(link->outbox, link->outlet, URGENCY_NOW, 0);
}

/* In a handoff each peer answers the arrival before its mark. After a fault there is no such sign, as the
 * neighbours may be looking for new servers themselves. */
static bool has_heard_of_all(const struct snapshots *snapshots, const struct local *local)
{
    const struct host *host = &snapshots->base->host;
    if (host->run_time - host->patience < snapshots->last_fault)
        return false;
    return local->by_handoff ? snapshots->base->stays.all.items[local->stay].previous == NO_SERVER
                             : host->run_time - host->patience >= local->arrived;
}

/* Returns the work that it took. */
static size_t send_snapshot(struct snapshots *snapshots, const struct local *local, nanos planned)
{
    struct server_base *base = snapshots->base;
    struct host *host = &base->host;
    struct stay *stay = &base->stays.all.items[local->stay];
    struct link_sink sink = {{reserve, commit}, &base->links.outbox, &stay->link->outlet};
    local->view->knows_all = local->view->inherits && has_heard_of_all(snapshots, local);
    const struct snapshot_counts counts =
        view_send(&snapshots->views, local->view, &sink.sink, host->run_time);
    host_count(host, COUNT_SNAPSHOTS, planned, 1);
    host_count(host, COUNT_SNAPSHOT_NEIGHBOURS, planned, counts.neighbours);
    host_count(host, COUNT_SNAPSHOT_CANDIDATES, planned, counts.candidates);
    host_count(host, COUNT_SNAPSHOT_RECORDS, planned, counts.records);
    host_count(host, COUNT_SERVER_DELIVERIES, planned, counts.entries);
    stay_meter(
        &base->stays, local->stay,
        (uint32_t)work_in_deliveries(counts.entries, counts.records, counts.candidates, counts.neighbours));
    return counts.neighbours + WORK_OF_A_RECORD * counts.records;
}

/* Each client's memory is cold, and one pointer leads to the next. So each step loads a client ahead. */
static void prefetch_ahead(const struct snapshots *snapshots, struct local *const *locals, size_t count)
{
    const struct stay *stays = snapshots->base->stays.all.items;
    const struct entities *entities = &snapshots->views.entities;
    if (count > 3)
        __builtin_prefetch(locals[3]);
    if (count > 2) {
        memory_prefetch(locals[2]->view, offsetof(struct view, missing));
        __builtin_prefetch(&stays[locals[2]->stay]);
        __builtin_prefetch(&snapshots->base->stays.meters.items[locals[2]->stay]);
        entity_prefetch(entities, locals[2]->entity);
    }
    if (count > 1) {
        view_prefetch(locals[1]->view);
        memory_prefetch(stays[locals[1]->stay].link, offsetof(struct link, duplicates));
    }
}

static nanos turn_time(const struct snapshots *snapshots, uint64_t turn)
{
    const nanos period = snapshots->views.period, count = snapshots->turn_count;
    return (nanos)turn / count * period + (nanos)turn % count * period / count;
}

/* Snapshots never queue. A server that is a whole period behind leaves that period out, so the turns go on in
 * their order, only further apart. */
static void skip_missed_periods(struct snapshots *snapshots)
{
    struct host *host = &snapshots->base->host;
    const nanos missed =
        (host->run_time - turn_time(snapshots, snapshots->next_turn)) / snapshots->views.period;
    if (missed <= 0)
        return;
    host_count(host, COUNT_SNAPSHOTS_SKIPPED, host->run_time, (uint64_t)missed * snapshots->viewers);
    snapshots->next_turn += (uint64_t)missed * snapshots->turn_count;
}

/* Returns the run time of the next turn that has a client. */
static nanos take_turns(struct snapshots *snapshots)
{
    const nanos now = snapshots->base->host.run_time;
    skip_missed_periods(snapshots);
    for (size_t work = 0; work < WORK_IN_A_PASS && turn_time(snapshots, snapshots->next_turn) <= now;) {
        const nanos planned = turn_time(snapshots, snapshots->next_turn);
        const turn_list *turn = &snapshots->turns[snapshots->next_turn++ % snapshots->turn_count];
        for (size_t i = 0; i < turn->count; i++) {
            prefetch_ahead(snapshots, turn->items + i, turn->count - i);
            snapshots->views.next = i + 1 < turn->count ? turn->items[i + 1]->view : NULL;
            work += send_snapshot(snapshots, turn->items[i], planned);
        }
    }
    uint64_t next = snapshots->next_turn;
    for (uint32_t left = snapshots->turn_count / 2;
         left && !snapshots->turns[next % snapshots->turn_count].count; left--)
        next++;
    return turn_time(snapshots, next);
}

/* Nothing is answered before the next turn, so input may as well wait for it. A server that has no peer to
 * tell and no delay to emulate owes nothing on time but turns, and takes several at each wake-up. */
static nanos input_interval_of(const struct snapshots *snapshots)
{
    const nanos period = snapshots->views.period;
    const bool must_be_prompt = snapshots->has_delays || snapshots->base->host.sync_host.peers.count;
    return nanos_min(must_be_prompt ? TURN_LENGTH : LONGEST_SLEEP,
                     nanos_max(period / 12, nanos_min(TURN_LENGTH, period)));
}

static nanos advance(struct replication *replication)
{
    struct snapshots *snapshots = snapshots_of(replication);
    struct host *host = &snapshots->base->host;
    const struct measures *measures = &host->core.measures;
    host->core.input_interval = input_interval_of(snapshots);
    if (!measures->started || !host_holds_lease(host, host->now))
        return NEVER;
    if (host->run_time < 0)
        return measures->zero;
    const nanos next_tick = snapshots->game ? snapshot_game_advance(snapshots->game) : NEVER;
    const nanos next_turn = take_turns(snapshots);
    return nanos_min(next_tick, measures->zero + nanos_min(next_turn, sharing_advance(&snapshots->sharing)));
}

static void destroy(struct replication *replication)
{
    struct snapshots *snapshots = snapshots_of(replication);
    for (size_t slot = 0; slot < snapshots->locals.count; slot++) {
        if (snapshots->locals.items[slot])
            close_view(snapshots, snapshots->locals.items[slot]);
        free(snapshots->locals.items[slot]);
    }
    sharing_clear(&snapshots->sharing);
    views_clear(&snapshots->views);
    free(snapshots->locals.items);
    for (uint32_t turn = 0; turn < snapshots->turn_count; turn++)
        free(snapshots->turns[turn].items);
    free(snapshots->turns);
    snapshot_game_free(snapshots->game);
    priority_close(&snapshots->priority);
    free(snapshots);
}

struct replication *snapshots_new(struct server_base *base, struct error *error)
{
    const struct scenario *scenario = base->host.scenario;
    struct snapshots *snapshots = NEW(struct snapshots);
    if (!priority_open(&snapshots->priority, scenario, error)) {
        free(snapshots);
        return NULL;
    }
    const struct dve_priority *priority = snapshots->priority.hooks;
    snapshots->replication =
        (struct replication){take_from_client, take_from_peer, stay_changed, peer_down, advance, destroy};
    snapshots->base = base;
    snapshots->views = (struct views){
        .entities = {snapshot_units(scenario), scenario->extrapolate, priority->goes_by_error, viewed},
        .priority = priority,
        .priority_state = snapshots->priority.state,
        .radius = scenario->aoi,
        .reach = scenario->aoi * (1 + scenario->view_margin),
        .limit = scenario->view_limit,
        .packet_overhead = packet_overhead(scenario->transport),
        .period = scenario->snapshot_period,
        .patience = base->host.patience + 2 * scenario->snapshot_period,
    };
    entities_init(&snapshots->views.entities, scenario->aoi);
    snapshots->sharing =
        (struct sharing){&base->host, &base->mesh, &snapshots->views.entities, snapshots->views.reach};
    snapshots->game = snapshot_game_new(base, &snapshots->sharing);
    snapshots->turn_count =
        (uint32_t)nanos_min(nanos_max(scenario->snapshot_period / TURN_LENGTH, 1), MOST_TURNS);
    snapshots->turns = memory_new(snapshots->turn_count, sizeof *snapshots->turns);
    const struct worst_case network = network_worst_case(scenario);
    snapshots->has_delays = network.client || network.client_queue || network.server_queue;
    snapshots->last_fault = -NEVER;
    return &snapshots->replication;
}
