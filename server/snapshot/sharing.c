#include "server/snapshot/sharing.h"

#include "common/scenario/classes.h"

/* [ENTITY, flags, epoch, time of its game state, a move's BODY with that state or nothing as its payload] */
enum {
    ENTITY_FIELDS = 11,
};

enum entity_flags {
    ENTITY_HAS_STATE = 1 << 0,
    ENTITY_ARRIVES = 1 << 1, /* the sender has just taken it in */
    ENTITY_ANSWERS = 1 << 2, /* it is near an avatar that the receiver has just taken in */
    ENTITY_PLACED = 1 << 3,  /* from an ATTACH, which has no velocity, so the move of that time is better */
    ENTITY_INPUT = 1 << 4,   /* only the payload counts: a move came too late for the sender's game logic */
};

/* A bot's game state before its first change. Any other is newer, and 0 is none. */
#define FIRST_STATE_TIME ((nanos)1)

/* Where an entity's news comes from, and who wants it. By its `owner`, an entity is one of three:
 *
 *   own        this server sends its moves to the watchers, and wherever the technique routes them
 *   remote     it is watched while a view or a stay here needs it; otherwise it lapses at the deadline
 *   ownerless  it stays in views until the deadline, unless it is known to have left
 *
 * A stay here usually makes it own. In a handoff it is remote on the old server, which still has its stay. */
struct source {
    struct move move;    /* the latest, without its payload */
    nanos state_time;    /* of its game state's last change */
    nanos payload_time;  /* of the latest move here with a payload, changed or not */
    uint32_t epoch;      /* of its owner's stay */
    uint32_t stay_epoch; /* of its latest stay here, under which this server speaks of it */
    uint32_t owner;      /* NO_SERVER while it has none */
    uint32_t watched;    /* the server that has this one's WATCH, or NO_SERVER */
    nanos fresh_until;   /* if it is still being sent here, more will have come by then */
    bool has_stay, is_placed;
    /* For an own bot, the next change of its game state. For an entity that nobody sends any more, when to
     * hide or forget it. */
    nanos deadline;
    nanos on_agenda; /* at or before the deadline */
    ARRAY(uint32_t) watchers;
};

static bool is_own(const struct sharing *sharing, const struct source *source)
{
    return source->owner == sharing->host->core.measures.id;
}

/* An entity is on the agenda once, however often its deadline is put off. */
static void set_deadline(struct sharing *sharing, uint32_t slot, nanos deadline)
{
    struct source *source = &sharing->sources.items[slot];
    source->deadline = deadline;
    if (deadline >= source->on_agenda)
        return;
    source->on_agenda = deadline;
    agenda_add(&sharing->deadlines, deadline, (void *)(uintptr_t)slot);
}

static nanos after_patience(const struct sharing *sharing)
{
    return sharing->host->run_time + sharing->host->patience;
}

/* If the technique still routes it here, a move comes before this. */
static nanos after_next_move(const struct sharing *sharing, uint32_t slot)
{
    return sharing->host->run_time + sharing->entities->table.items[slot].period * 3 / 2 +
           sharing->host->scenario->snapshot_period;
}

static uint32_t find_or_add(struct sharing *sharing, uint32_t avatar)
{
    uint32_t slot = slots_find(&sharing->entities->slots, avatar);
    if (slot != NO_SLOT)
        return slot;
    slot = entity_add(sharing->entities, avatar, avatar_traits(sharing->host->scenario, avatar).move_period);
    ARRAY_COVER(sharing->sources, slot);
    sharing->sources.items[slot] = (struct source){
        .move = {avatar, .time = -1}, .owner = NO_SERVER, .watched = NO_SERVER, .on_agenda = NEVER};
    return slot;
}

static void send_about(struct sharing *sharing, uint32_t id, enum record_type type, uint32_t avatar,
                       uint32_t epoch, bool has_left)
{
    const size_t size = mesh_send(
        sharing->mesh, id, &(struct message){type, .avatar = avatar, .epoch = epoch, .clean = has_left});
    host_count(sharing->host, COUNT_MESH_RECORDS, sharing->host->run_time, size > 0);
    host_count(sharing->host, COUNT_MESH_BYTES, sharing->host->run_time, size);
}

static void send_with_payload(struct sharing *sharing, uint32_t id, uint32_t slot, uint32_t flags,
                              struct bytes payload)
{
    struct mesh *mesh = sharing->mesh;
    struct peer *peer = mesh_peer_if_serving(mesh, id);
    const struct source *source = &sharing->sources.items[slot];
    /* Only a plain move may be shed, since the next makes up for it. */
    if (!peer || (!flags && !mesh_admit_move(mesh, peer, source->move.time)))
        return;
    struct move move = source->move;
    move.payload = payload;
    uint8_t *at = mesh_reserve(mesh, peer, RECORD_HEAD_SIZE + 1 + U64_SIZE + MOVE_BODY_SIZE + payload.size);
    at = put_record(at, RECORD_ENTITY, ENTITY_FIELDS);
    at = put_short_uint(at, flags | (source->is_placed ? ENTITY_PLACED : 0));
    at = put_short_uint(at, source->stay_epoch);
    at = source->state_time ? put_u64(at, (uint64_t)source->state_time) : put_short_uint(at, 0);
    mesh_post(mesh, peer, move_body_put(at, &move), flags ? sharing->host->run_time : move.time);
}

static void send_entity(struct sharing *sharing, uint32_t id, uint32_t slot, uint32_t flags)
{
    const struct entity *entity = &sharing->entities->table.items[slot];
    const struct bytes state = {entity->state, entity->state_size};
    send_with_payload(sharing, id, slot, flags, flags & ENTITY_HAS_STATE ? state : (struct bytes){0});
}

/* In a handoff both servers take moves, and the old one passes its own on to the new. */
static void publish_move(struct sharing *sharing, uint32_t slot)
{
    const struct source *source = &sharing->sources.items[slot];
    struct dve_route *route = mesh_route(sharing->mesh, &source->move);
    for (size_t i = 0; i < source->watchers.count; i++)
        dve_route_add(route, source->watchers.items[i]);
    if (source->owner != NO_SERVER && !is_own(sharing, source))
        dve_route_add(route, source->owner);
    while (route->count)
        send_entity(sharing, route_take(route), slot, 0);
}

static void publish_state(struct sharing *sharing, uint32_t slot)
{
    const struct source *source = &sharing->sources.items[slot];
    for (size_t i = 0; i < source->watchers.count; i++)
        send_entity(sharing, source->watchers.items[i], slot, ENTITY_HAS_STATE);
    if (!is_own(sharing, source))
        send_entity(sharing, source->owner, slot, ENTITY_HAS_STATE);
}

static void set_state(struct sharing *sharing, uint32_t slot, struct bytes state, nanos time)
{
    sharing->sources.items[slot].state_time = time;
    entity_set_state(sharing->entities, slot, state);
}

bool sharing_owns(const struct sharing *sharing, uint32_t slot)
{
    return is_own(sharing, &sharing->sources.items[slot]);
}

const struct move *sharing_latest_move(const struct sharing *sharing, uint32_t slot)
{
    return &sharing->sources.items[slot].move;
}

void sharing_set_state(struct sharing *sharing, uint32_t slot, struct bytes state)
{
    assert(sharing_owns(sharing, slot));
    set_state(sharing, slot, state,
              nanos_max(sharing->host->run_time, sharing->sources.items[slot].state_time + 1));
    publish_state(sharing, slot);
}

void sharing_pass_input(struct sharing *sharing, uint32_t slot, struct bytes input)
{
    send_with_payload(sharing, sharing->sources.items[slot].owner, slot, ENTITY_INPUT, input);
}

static bool has_made_up_state(const struct sharing *sharing, uint32_t avatar)
{
    return !sharing->logic_sets_state && scenario_has_bot(sharing->host->scenario, avatar);
}

/* Stands in for a game's logic. Only the size and the times of its changes matter. */
static void make_up_state(struct sharing *sharing, uint32_t slot, nanos time)
{
    const struct scenario *scenario = sharing->host->scenario;
    const struct source *source = &sharing->sources.items[slot];
    const uint32_t avatar = source->move.avatar, size = avatar_traits(scenario, avatar).state_bytes;
    if (!size || !has_made_up_state(sharing, avatar))
        return;
    struct rng rng = rng_stream(scenario->seed ^ (uint64_t)time << 8, "game state",
                                (uint64_t)source->epoch << 32 | avatar);
    if (time > source->state_time) {
        uint8_t state[MOVE_PAYLOAD_LIMIT];
        memset(state, (uint8_t)rng_next(&rng), size);
        set_state(sharing, slot, (struct bytes){state, size}, time);
    }
    const double wait = -log1p(-rng_uniform(&rng)) * (double)scenario->state_period;
    if (scenario->state_period)
        set_deadline(sharing, slot, nanos_max(sharing->host->run_time, source->state_time) + 1 + (nanos)wait);
}

/* Watches an entity for as long as it is needed here, and else lets it lapse. */
static void follow_owner(struct sharing *sharing, uint32_t slot, nanos lapse)
{
    struct source *source = &sharing->sources.items[slot];
    const bool is_remote = source->owner != NO_SERVER && !is_own(sharing, source);
    const bool is_needed = sharing->entities->table.items[slot].views || source->has_stay;
    const uint32_t wanted = is_remote && is_needed ? source->owner : NO_SERVER;
    if (wanted != source->watched) {
        send_about(sharing, source->watched, RECORD_UNWATCH, source->move.avatar, source->epoch, false);
        send_about(sharing, wanted, RECORD_WATCH, source->move.avatar, source->epoch, false);
        source->watched = wanted;
        if (wanted != NO_SERVER && sharing->host->run_time > source->fresh_until)
            sharing->entities->table.items[slot].awaits_owner = true;
    }
    if (wanted != NO_SERVER)
        source->deadline = NEVER;
    else if (!is_own(sharing, source))
        set_deadline(sharing, slot, source->deadline == NEVER ? lapse : nanos_max(source->deadline, lapse));
}

void sharing_note_views(struct sharing *sharing, uint32_t slot)
{
    const bool has_owner = sharing->sources.items[slot].owner != NO_SERVER;
    follow_owner(sharing, slot, has_owner ? after_next_move(sharing, slot) : sharing->host->run_time);
}

static void lose_owner(struct sharing *sharing, uint32_t slot, bool has_left)
{
    struct source *source = &sharing->sources.items[slot];
    source->owner = source->watched = NO_SERVER;
    set_deadline(sharing, slot, after_patience(sharing));
    /* A stay here needs its position to the last. */
    if (!has_left || source->has_stay)
        return;
    entity_hide(sharing->entities, slot);
    if (source->state_time)
        set_state(sharing, slot, (struct bytes){0}, 0);
    source->payload_time = 0;
}

/* Returns whether it was news. */
static bool apply_move(struct sharing *sharing, uint32_t slot, const struct move *move, bool is_placed)
{
    struct source *source = &sharing->sources.items[slot];
    const bool was_shown = entity_is_shown(sharing->entities, slot);
    const bool is_better = move->time == source->move.time && source->is_placed && !is_placed;
    if (was_shown && move->time <= source->move.time && !is_better)
        return false;
    const struct move before = source->move;
    source->move = *move;
    source->move.payload = (struct bytes){0};
    source->is_placed = is_placed;
    if (is_placed && was_shown) {
        source->move.velocity = before.velocity;
        source->move.sequence = before.sequence;
    }
    entity_move(sharing->entities, slot, &source->move);
    return true;
}

uint32_t sharing_arrive(struct sharing *sharing, const struct dve_avatar *avatar, nanos rejoined)
{
    struct host *host = sharing->host;
    const uint32_t slot = find_or_add(sharing, avatar->avatar);
    struct source *source = &sharing->sources.items[slot];
    assert(!source->has_stay);
    source->has_stay = true;
    source->stay_epoch = avatar->epoch;
    apply_move(sharing, slot,
               &(struct move){avatar->avatar, .time = avatar->time, .position = avatar->position}, true);
    /* A stay that the main server has since given up may begin after word of the next has come. */
    if (avatar->epoch >= source->epoch) {
        source->epoch = avatar->epoch;
        source->owner = host->core.measures.id;
        source->deadline = NEVER;
        make_up_state(sharing, slot, FIRST_STATE_TIME);
        /* Word that the id had left may come after this, and goes only to watchers. */
        const bool starts_afresh =
            source->state_time < rejoined && !has_made_up_state(sharing, avatar->avatar);
        if (starts_afresh)
            set_state(sharing, slot, (struct bytes){0}, rejoined);
        sharing->entities->table.items[slot].awaits_owner = false;
        /* Before the start nobody has a picture to keep. */
        for (size_t i = 0; host->run_time >= 0 && i < host->sync_host.peers.count; i++)
            send_entity(sharing, host->sync_host.peers.items[i], slot,
                        ENTITY_ARRIVES | (starts_afresh ? ENTITY_HAS_STATE : 0));
    }
    follow_owner(sharing, slot, after_patience(sharing));
    return slot;
}

void sharing_depart(struct sharing *sharing, uint32_t slot, bool has_left)
{
    struct source *source = &sharing->sources.items[slot];
    assert(source->has_stay);
    source->has_stay = false;
    if (is_own(sharing, source)) {
        for (size_t i = 0; i < source->watchers.count; i++)
            send_about(sharing, source->watchers.items[i], RECORD_GONE, source->move.avatar, source->epoch,
                       has_left);
        lose_owner(sharing, slot, has_left);
    } else if (source->owner == NO_SERVER) {
        lose_owner(sharing, slot, has_left);
    } else {
        follow_owner(sharing, slot, after_next_move(sharing, slot));
    }
    source->watchers.count = 0;
}

void sharing_prefetch(const struct sharing *sharing, uint32_t slot)
{
    memory_prefetch(&sharing->sources.items[slot], sizeof(struct source));
    entity_prefetch(sharing->entities, slot);
}

void sharing_take_move(struct sharing *sharing, uint32_t slot, const struct move *move)
{
    struct source *source = &sharing->sources.items[slot];
    const struct entity *entity = &sharing->entities->table.items[slot];
    if (source->owner == NO_SERVER || !source->stay_epoch)
        return;
    const bool is_news = apply_move(sharing, slot, move, false);
    if (is_news && sharing->host->sync_host.peers.count)
        publish_move(sharing, slot);
    /* A bot's payload stands for its input, and only the server needs that. */
    if (!move->payload.size || move->time <= nanos_max(source->state_time, source->payload_time) ||
        sharing->logic_sets_state || scenario_has_bot(sharing->host->scenario, move->avatar))
        return;
    source->payload_time = move->time;
    if (move->payload.size == entity->state_size &&
        !memcmp(move->payload.data, entity->state, entity->state_size))
        return;
    set_state(sharing, slot, move->payload, move->time);
    publish_state(sharing, slot);
}

static void answer_arrival(struct sharing *sharing, uint32_t peer, uint32_t slot, bool was_own)
{
    if (was_own)
        send_entity(sharing, peer, slot, ENTITY_HAS_STATE);
    /* The spare quarter is for how far both may go before the newcomer's first snapshot. */
    const struct found near = grid_search(sharing->entities->grid, sharing->sources.items[slot].move.position,
                                          1.25 * sharing->reach, slot);
    for (size_t i = 0; i < near.count; i++)
        if (sharing->sources.items[near.slots[i]].has_stay &&
            is_own(sharing, &sharing->sources.items[near.slots[i]]))
            send_entity(sharing, peer, near.slots[i], ENTITY_ANSWERS);
}

static void take_entity(struct sharing *sharing, const struct peer *peer, struct cursor *cursor)
{
    const uint32_t flags = cursor_u32(cursor), epoch = cursor_u32(cursor);
    const nanos state_time = (nanos)cursor_uint(cursor, WIRE_TIME_LIMIT);
    struct move move;
    move_body_read(cursor, &move);
    if (!epoch || move.avatar >= AVATAR_ID_LIMIT)
        cursor_fail(cursor);
    if (cursor->failed)
        return;
    if (flags & ENTITY_INPUT) {
        if (sharing->game)
            sharing->take_input(sharing->game, move.avatar, move.payload);
        return;
    }
    const bool is_plain_move = !(flags & ~(uint32_t)ENTITY_PLACED);
    if (is_plain_move && !host_admit_peer_move(sharing->host, peer->id, &move))
        return;

    /* Streams from different servers overtake each other, so only the epoch tells who the owner is. */
    const uint32_t slot = find_or_add(sharing, move.avatar);
    struct source *source = &sharing->sources.items[slot];
    const bool was_own = is_own(sharing, source);
    if (epoch > source->epoch) {
        source->epoch = epoch;
        source->owner = peer->id;
    }
    if (source->owner == NO_SERVER)
        return;
    if (apply_move(sharing, slot, &move, flags & ENTITY_PLACED) && is_own(sharing, source))
        publish_move(sharing, slot);
    if (flags & ENTITY_HAS_STATE && state_time > source->state_time) {
        set_state(sharing, slot, move.payload, state_time);
        if (is_own(sharing, source))
            publish_state(sharing, slot);
    }
    source->fresh_until = after_next_move(sharing, slot);
    if (peer->id == source->owner)
        sharing->entities->table.items[slot].awaits_owner = state_time > source->state_time;
    follow_owner(sharing, slot,
                 flags & (ENTITY_ARRIVES | ENTITY_ANSWERS) ? after_patience(sharing)
                                                           : after_next_move(sharing, slot));
    if (flags & ENTITY_ARRIVES)
        answer_arrival(sharing, peer->id, slot, was_own);
}

static void take_watch(struct sharing *sharing, uint32_t peer, const struct message *message)
{
    const uint32_t slot = slots_find(&sharing->entities->slots, message->avatar);
    struct source *source = slot == NO_SLOT ? NULL : &sharing->sources.items[slot];
    for (size_t i = 0; source && i < source->watchers.count; i++)
        if (source->watchers.items[i] == peer)
            source->watchers.items[i] = source->watchers.items[--source->watchers.count];
    if (message->type == RECORD_UNWATCH)
        return;
    if (source && source->has_stay) {
        ARRAY_PUSH(source->watchers) = peer;
        send_entity(sharing, peer, slot, ENTITY_HAS_STATE);
    } else {
        send_about(sharing, peer, RECORD_GONE, message->avatar, message->epoch,
                   !source || !entity_is_shown(sharing->entities, slot));
    }
}

static void take_gone(struct sharing *sharing, uint32_t peer, const struct message *gone)
{
    const uint32_t slot = slots_find(&sharing->entities->slots, gone->avatar);
    if (slot != NO_SLOT && sharing->sources.items[slot].owner == peer &&
        sharing->sources.items[slot].epoch <= gone->epoch)
        lose_owner(sharing, slot, gone->clean);
}

bool sharing_take_from_peer(struct sharing *sharing, struct peer *peer, struct cursor *cursor,
                            struct record record)
{
    const bool is_watch = record.type == RECORD_WATCH || record.type == RECORD_UNWATCH;
    struct message message;
    if (record_is(record, RECORD_ENTITY, ENTITY_FIELDS))
        take_entity(sharing, peer, cursor);
    else if (!is_watch && record.type != RECORD_GONE)
        return false;
    else if (message_read(cursor, record, &message))
        (is_watch ? take_watch : take_gone)(sharing, peer->id, &message);
    return true;
}

void sharing_lose_peer(struct sharing *sharing, uint32_t id)
{
    for (uint32_t slot = 0; slot < sharing->sources.count; slot++)
        if (sharing->sources.items[slot].owner == id)
            lose_owner(sharing, slot, false);
}

static void meet_deadline(struct sharing *sharing, uint32_t slot)
{
    struct source *source = &sharing->sources.items[slot];
    const nanos deadline = source->deadline;
    source->deadline = NEVER;
    if (is_own(sharing, source)) {
        make_up_state(sharing, slot, deadline);
        publish_state(sharing, slot);
    } else if (source->has_stay) {
        return;
    } else if (sharing->entities->table.items[slot].views) {
        entity_hide(sharing->entities, slot);
    } else {
        entity_remove(sharing->entities, slot);
        free(source->watchers.items);
        *source = (struct source){.owner = NO_SERVER, .deadline = NEVER, .on_agenda = NEVER};
    }
}

nanos sharing_advance(struct sharing *sharing)
{
    const nanos now = sharing->host->run_time;
    while (agenda_next(&sharing->deadlines) <= now) {
        const nanos due = agenda_next(&sharing->deadlines);
        const uint32_t slot = (uint32_t)(uintptr_t)agenda_take(&sharing->deadlines);
        struct source *source = &sharing->sources.items[slot];
        if (source->on_agenda != due)
            continue;
        source->on_agenda = NEVER;
        if (source->deadline <= now)
            meet_deadline(sharing, slot);
        else
            set_deadline(sharing, slot, source->deadline);
    }
    return agenda_next(&sharing->deadlines);
}

void sharing_clear(struct sharing *sharing)
{
    for (size_t slot = 0; slot < sharing->sources.count; slot++)
        free(sharing->sources.items[slot].watchers.items);
    free(sharing->sources.items);
    agenda_clear(&sharing->deadlines);
}
