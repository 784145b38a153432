#include "mainserver/core/ownership.h"

#include "mainserver/core/actions.h"
#include "mainserver/core/stand_ins.h"

/* The PATH that goes before an ADOPT or an ASSIGN. False if the link has the usual one. */
static bool describe_path(const struct main_server *main, const struct avatar *avatar, uint32_t server,
                          bool is_upward, struct message *message)
{
    const struct path_end client = at_avatar(avatar_place(avatar));
    const struct net_path usual = network_usual_path(main->scenario);
    *message = (struct message){RECORD_PATH, .server = NO_SERVER,
                                .path = is_upward ? network_path(main->scenario, client, at_server(server))
                                                  : network_path(main->scenario, at_server(server), client)};
    return !net_path_equals(&message->path, &usual);
}

static void set_stay(struct main_server *main, struct stay *stay, struct stay value)
{
    assert((stay->state == STAY_NONE) != (value.state == STAY_NONE));
    if (stay->state != STAY_NONE)
        main->servers[stay->server].stays--;
    if (value.state != STAY_NONE)
        main->servers[value.server].stays++;
    *stay = value;
}

void ownership_set_served(struct main_server *main, struct avatar *avatar, bool served)
{
    main->unserved += (uint32_t)(avatar->served - served);
    avatar->served = served;
    for (size_t i = 0; served && avatar->faults && i < main->core.measures.faults.count; i++) {
        struct fault *fault = &main->core.measures.faults.items[i];
        const uint64_t bit = (uint64_t)1 << i % 64;
        if (fault->recovered != NEVER || !(avatar->faults & bit))
            continue;
        avatar->faults &= ~bit;
        if (!--main->stranded[i % 64])
            fault->recovered = nanos_max(main->run_time, 0);
    }
}

void ownership_unassign(struct main_server *main, struct avatar *avatar)
{
    if (avatar->logged_server != NO_SERVER)
        main->servers[avatar->logged_server].assigned--;
    avatar->logged_server = NO_SERVER;
}

static void log_assignment(struct main_server *main, struct avatar *avatar, uint32_t id)
{
    if (id == avatar->logged_server)
        return;
    struct server *server = &main->servers[id];
    /* A first assignment has its creation's time, unless its server came later. */
    const nanos decided = avatar->logged_server == NO_SERVER ? server->created : main->run_time;
    avatar->logged = nanos_max(avatar->logged, nanos_max(decided, server->created));
    server->logged = nanos_max(server->logged, avatar->logged);
    main_log(main, &(struct event){avatar->logged, EVENT_ASSIGN, .client = avatar->id, .server = id});
    if (avatar->logged_server != NO_SERVER && main->servers[avatar->logged_server].state != SERVER_GONE)
        main_count(main, COUNT_MIGRATIONS, avatar->logged);
    ownership_unassign(main, avatar);
    avatar->logged_server = id;
    server->assigned++;
}

static uint32_t predecessor(const struct avatar *avatar, const struct stay *stay)
{
    return stay == &avatar->successor ? avatar->owner.server : NO_SERVER;
}

static void offer(struct main_server *main, struct avatar *avatar, struct stay *stay, uint32_t server)
{
    assert(avatar->client && server_is_active(main, server) && avatar->successor.state == STAY_NONE);
    /* A server that it lost may have delivered moves that are still on their way to the next. */
    if (stay == &avatar->owner && stay->epoch)
        avatar->since = nanos_max(main->run_time, 0);
    set_stay(main, stay, (struct stay){STAY_OFFERED, server, ++main->last_epoch});
    main->outbox.driver->random(main->outbox.driver, avatar->token, TOKEN_SIZE);
    struct message path;
    if (describe_path(main, avatar, server, false, &path))
        server_send(main, server, &path);
    server_send(main, server,
                &(struct message){RECORD_ADOPT, .avatar = avatar->id, .epoch = stay->epoch,
                                  .time = avatar->since, .clock = avatar->rejoined,
                                  .previous = predecessor(avatar, stay),
                                  .bytes = {avatar->token, TOKEN_SIZE}});
    log_assignment(main, avatar, server);
}

static void wait_for_planner(struct main_server *main, struct avatar *avatar)
{
    if (avatar->is_waiting)
        return;
    avatar->is_waiting = true;
    const uint64_t next_decision = main->decisions + main->deciding + 1;
    ARRAY_PUSH(main->waits) = (struct wait){avatar->id, next_decision, main->run_time};
}

static uint32_t destination(const struct main_server *main, const struct avatar *avatar)
{
    if (server_is_active(main, avatar->planned_server))
        return avatar->planned_server;
    if (avatar->owner.state != STAY_NONE && server_is_active(main, avatar->owner.server))
        return avatar->owner.server;
    return server_is_active(main, avatar->stand_in.server) ? avatar->stand_in.server : NO_SERVER;
}

static void complete_handoff(struct main_server *main, struct avatar *avatar)
{
    assert(avatar->successor.epoch > avatar->owner.epoch);
    avatar->owner = avatar->successor;
    avatar->successor.state = STAY_NONE;
    if (window_holds(main->core.measures.counters.window, avatar->handoff_began))
        histogram_add(&main->core.measures.timings[TIMING_HANDOFF], main->run_time - avatar->handoff_began);
    avatar->handoff_began = NEVER;
}

void ownership_advance(struct main_server *main, struct avatar *avatar)
{
    if (avatar->owner.state == STAY_NONE && avatar->successor.state == STAY_SERVING)
        complete_handoff(main, avatar);
    const bool is_placed = avatar->owner.state == STAY_SERVING;
    if (avatar->successor.state != STAY_NONE || (!is_placed && avatar->owner.state != STAY_NONE))
        return;
    if (!avatar->client) {
        avatar->exists = false;
        slots_release(&main->slots, avatar->id);
        return;
    }
    if (main->phase > (is_placed ? PHASE_RUNNING : PHASE_DRAINING))
        return;
    const uint32_t server = destination(main, avatar);
    if (server == NO_SERVER) {
        wait_for_planner(main, avatar);
    } else if (!is_placed) {
        offer(main, avatar, &avatar->owner, server);
    } else if (server != avatar->owner.server && main->servers[avatar->owner.server].killed == NEVER) {
        /* A server that was told to die can finish no handoff; its avatars move once it has gone. */
        avatar->handoff_began = main->run_time;
        offer(main, avatar, &avatar->successor, server);
    }
}

void ownership_advance_all(struct main_server *main)
{
    for (size_t slot = 0; slot < main->avatars.count; slot++)
        if (main->avatars.items[slot].exists)
            ownership_advance(main, &main->avatars.items[slot]);
}

bool ownership_is_settled(const struct main_server *main)
{
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        const struct avatar *avatar = &main->avatars.items[slot];
        if (avatar->exists && (avatar->owner.state != STAY_SERVING || avatar->successor.state != STAY_NONE))
            return !servers_in_state(main, SERVER_ACTIVE);
    }
    return true;
}

void ownership_end_waits(struct main_server *main, nanos since)
{
    size_t ended = 0;
    for (; ended < main->waits.count && main->waits.items[ended].since <= since; ended++) {
        const struct wait wait = main->waits.items[ended];
        struct avatar *avatar = avatar_find(main, wait.avatar);
        if (!avatar)
            continue;
        avatar->is_waiting = false;
        if (!avatar->client || destination(main, avatar) != NO_SERVER)
            continue;
        /* With no server at all, the next one to come up looks at every avatar. */
        if (stand_in_choose(main, avatar, wait.decision))
            ownership_advance(main, avatar);
    }
    main->waits.count -= ended;
    if (ended)
        memmove(main->waits.items, main->waits.items + ended, main->waits.count * sizeof(struct wait));
}

void ownership_revoke(struct main_server *main, struct avatar *avatar, bool gently)
{
    struct stay *stays[] = {&avatar->owner, &avatar->successor};
    for (size_t i = 0; i < COUNT_OF(stays); i++) {
        if (stays[i]->state == STAY_NONE || stays[i]->state == STAY_DROPPING)
            continue;
        stays[i]->state = STAY_DROPPING;
        server_send(
            main, stays[i]->server,
            &(struct message){RECORD_DROP, .avatar = avatar->id, .epoch = stays[i]->epoch, .clean = gently});
    }
    if (avatar->handoff_began != NEVER)
        main_count(main, COUNT_HANDOFFS_ABORTED, avatar->handoff_began);
    avatar->handoff_began = NEVER;
}

uint32_t ownership_abort_handoffs(struct main_server *main, nanos before)
{
    uint32_t count = 0;
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        struct avatar *avatar = &main->avatars.items[slot];
        if (!avatar->exists || avatar->handoff_began >= before)
            continue;
        ownership_revoke(main, avatar, false);
        ownership_set_served(main, avatar, false);
        count++;
    }
    return count;
}

/* Under heavy emulated loss, a server's few avatars can all fail to attach by chance. */
static bool is_unreachable(const struct main_server *main, const struct server *server)
{
    const struct scenario *scenario = main->scenario;
    const double loss = network_worst_case(scenario).loss;
    const bool may_be_chance = scenario->transport == TRANSPORT_UDP && loss > 0 && loss < 1;
    return !server->has_served && (server->is_cut_from_bots || !may_be_chance);
}

/* Returns whether that leaves the avatar without service. */
static bool lose_stay(struct main_server *main, struct avatar *avatar, struct stay *stay, bool clean)
{
    const bool was_asked = stay->state == STAY_DROPPING;
    const bool handed_on = stay == &avatar->owner && avatar->successor.state != STAY_NONE &&
                           (clean || avatar->successor.state == STAY_SERVING);
    set_stay(main, stay, (struct stay){STAY_NONE, stay->server, stay->epoch});
    if (was_asked || handed_on)
        return false;
    ownership_revoke(main, avatar, false);
    ownership_set_served(main, avatar, false);
    return true;
}

static struct stay *stay_on(struct avatar *avatar, uint32_t server)
{
    if (avatar->owner.state != STAY_NONE && avatar->owner.server == server)
        return &avatar->owner;
    return avatar->successor.state != STAY_NONE && avatar->successor.server == server ? &avatar->successor
                                                                                      : NULL;
}

void ownership_take(struct main_server *main, uint32_t id, const struct message *message)
{
    struct server *server = &main->servers[id];
    struct avatar *avatar = avatar_find(main, message->avatar);
    struct stay *stay = avatar ? stay_on(avatar, id) : NULL;
    if (!stay || stay->epoch != message->epoch)
        return;
    if (message->type == RECORD_ADOPTED && stay->state == STAY_OFFERED) {
        struct message path;
        if (describe_path(main, avatar, id, true, &path))
            connection_send(main, avatar->client, &path);
        connection_send(main, avatar->client,
                        &(struct message){RECORD_ASSIGN, .avatar = avatar->id, .epoch = stay->epoch,
                                          .server = id, .previous = predecessor(avatar, stay),
                                          .text = text_bytes(server->address),
                                          .bytes = {avatar->token, TOKEN_SIZE}});
    } else if (message->type == RECORD_SERVING && stay->state == STAY_OFFERED) {
        stay->state = STAY_SERVING;
        avatar->rejoined = 0;
        server->has_served = true;
        ownership_set_served(main, avatar, true);
    } else if (message->type == RECORD_RELEASED) {
        if (lose_stay(main, avatar, stay, message->clean) && main->phase == PHASE_PLACING &&
            is_unreachable(main, server))
            main_abandon(main, PROBLEM_CUT_LINK, "no avatar could reach server s%u at %s over %s", id,
                         server->address, main->scenario->transport == TRANSPORT_UDP ? "UDP" : "TCP");
    }
    ownership_advance(main, avatar);
}

void ownership_lose_server(struct main_server *main, uint32_t server, struct fault fault)
{
    const size_t index = main->core.measures.faults.count % 64;
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        struct avatar *avatar = &main->avatars.items[slot];
        struct stay *stay = stay_on(avatar, server);
        if (!stay)
            continue;
        lose_stay(main, avatar, stay, false);
        if (!avatar->served) {
            avatar->faults |= (uint64_t)1 << index;
            fault.avatars++;
        }
        ownership_advance(main, avatar);
    }
    main->stranded[index] = fault.avatars;
    fault.recovered = fault.avatars ? NEVER : fault.detected;
    ARRAY_PUSH(main->core.measures.faults) = fault;
}

void ownership_check(const struct main_server *main)
{
    uint32_t stays[SERVER_LIMIT] = {0}, assigned[SERVER_LIMIT] = {0}, unserved = 0;
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        const struct avatar *avatar = &main->avatars.items[slot];
        const struct stay *both[] = {&avatar->owner, &avatar->successor};
        for (size_t i = 0; i < COUNT_OF(both); i++) {
            if (both[i]->state == STAY_NONE)
                continue;
            assert(avatar->exists && (avatar->client || both[i]->state == STAY_DROPPING));
            assert(both[i]->epoch <= main->last_epoch);
            stays[both[i]->server]++;
        }
        assert(avatar->successor.state == STAY_NONE || avatar->successor.server != avatar->owner.server);
        assert(avatar->successor.state != STAY_NONE || avatar->handoff_began == NEVER);
        if (avatar->logged_server != NO_SERVER)
            assigned[avatar->logged_server]++;
        unserved += !avatar->served;
    }
    assert(unserved == main->unserved);
    for (uint32_t id = 0; id < main->servers_end; id++) {
        const struct server *server = &main->servers[id];
        assert(server->stays == stays[id] && server->assigned == assigned[id]);
        assert(!server->stays || server->state == SERVER_ACTIVE || server->state == SERVER_DRAINING);
    }
}
