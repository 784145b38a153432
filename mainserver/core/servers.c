#include "mainserver/core/servers.h"

#include "common/scenario/site_events.h"
#include "mainserver/core/cuts.h"
#include "mainserver/core/ownership.h"
#include "mainserver/core/planning.h"

#define LAST_ACKS_PATIENCE (500 * MILLISECOND)

uint32_t server_unused_id(const struct main_server *main, uint32_t from)
{
    while (from < SERVER_LIMIT && main->servers[from].state != SERVER_UNUSED)
        from++;
    return from < SERVER_LIMIT ? from : NO_SERVER;
}

void server_claim_id(struct main_server *main, uint32_t id, enum server_state state)
{
    assert(id < SERVER_LIMIT && main->servers[id].state < state && state <= SERVER_JOINING);
    main->servers[id] = (struct server){.state = state, .killed = NEVER, .deadline = NEVER};
    main->servers_end = id < main->servers_end ? main->servers_end : id + 1;
}

bool server_admit(struct main_server *main, struct connection *connection, struct error *error)
{
    const uint32_t id =
        connection->session.server == NO_SERVER ? server_unused_id(main, 0) : connection->session.server;
    if (id == NO_SERVER)
        return error_failed(error, "a run can have %d servers in all", SERVER_LIMIT);
    if (main->servers[id].state > SERVER_RESERVED)
        return error_failed(error, "the id s%u has been used in this run", id);
    server_claim_id(main, id, SERVER_JOINING);
    main->servers[id].connection = connection;
    connection->id = id;
    main->core.measures.servers_seen++;
    return true;
}

static void tell_path(struct main_server *main, uint32_t from, uint32_t to)
{
    if (main->scenario->sites)
        server_send(main, from,
                    &(struct message){RECORD_PATH, .server = to,
                                      .path = network_path(main->scenario, at_server(from), at_server(to))});
}

static void introduce(struct main_server *main, uint32_t id, const struct message *registration)
{
    for (uint32_t other = 0; other < main->servers_end; other++)
        if (main->servers[other].address && main->servers[other].state != SERVER_GONE) {
            tell_path(main, other, id);
            tell_path(main, id, other);
            server_send(main, id,
                        &(struct message){RECORD_SERVER_UP, .server = other,
                                          .text = text_bytes(main->servers[other].address)});
            if (main->servers[other].state == SERVER_DRAINED)
                server_send(main, id, &(struct message){RECORD_SERVER_EMPTY, .server = other});
        }
    if (main->digests.time)
        server_send(main, id, &main->digests);
    server_send(main, id, &(struct message){RECORD_READY});
    main->servers[id].address = message_text(registration);
}

void server_announce(struct main_server *main, uint32_t id)
{
    main->servers[id].created = main->servers[id].logged = nanos_max(main->run_time, 0);
    /* The sites of the planned servers were logged before the start. */
    if (main->scenario->sites && id >= scenario_servers_planned(main->scenario)) {
        const struct event site = site_event_of_server(main->scenario, main->servers[id].logged, id);
        main_log(main, &site);
    }
    main_log(main, &(struct event){main->servers[id].logged, EVENT_SERVER_CREATE, .server = id,
                                   .capacity = capacity_of(&main->scenario->capacity, id)});
}

/* Not all servers in a handoff that began earlier know of this one, so it must have no moves until those end.
 */
static void activate_when_safe(struct main_server *main, uint32_t id)
{
    assert(main->servers[id].state == SERVER_JOINING);
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        const struct stay *successor = &main->avatars.items[slot].successor;
        if (successor->state != STAY_NONE && successor->epoch < main->servers[id].ready_epoch)
            return;
    }
    main->servers[id].state = SERVER_ACTIVE;
    if (main->phase == PHASE_GATHERING)
        return;
    server_announce(main, id);
    planning_tell(main, &(struct message){RECORD_SERVER_UP, .server = id});
    ownership_advance_all(main);
}

static void note_ready(struct main_server *main, uint32_t id)
{
    main->servers[id].ready_epoch = main->last_epoch + 1;
    activate_when_safe(main, id);
}

void server_take(struct main_server *main, uint32_t id, const struct message *message)
{
    const struct server *server = &main->servers[id];
    if (server->state == SERVER_GONE)
        return;
    if (message->type == RECORD_REGISTER && !server->address)
        introduce(main, id, message);
    else if (message->type == RECORD_READY && server->address && server->state == SERVER_JOINING)
        note_ready(main, id);
    else if (message->type == RECORD_SERVER_DOWN)
        cuts_note_broken(main, id, message->server);
    else if (message->type == RECORD_POSITION)
        planning_note_position(main, message);
    else if (message->type == RECORD_CPU)
        planning_note_cpu(main, id, message->load);
    else
        ownership_take(main, id, message);
}

void server_drain(struct main_server *main, uint32_t id)
{
    assert(server_is_active(main, id));
    main->servers[id].state = SERVER_DRAINING;
    planning_tell(main, &(struct message){RECORD_SERVER_DOWN, .server = id});
    ownership_advance_all(main);
}

static void log_destroyed(struct main_server *main, uint32_t id)
{
    /* Strictly after its last assignment, since an instant applies architecture events first. */
    main_log(main, &(struct event){nanos_max(main->run_time, main->servers[id].logged + 1),
                                   EVENT_SERVER_DESTROY, .server = id});
}

static void retire(struct main_server *main, uint32_t id, bool planned)
{
    assert(main->servers[id].state >= SERVER_JOINING && main->servers[id].state != SERVER_GONE);
    main->servers[id].state = SERVER_GONE;
    main->servers[id].deadline = NEVER;
    connections_tell(main, ROLE_SERVER, &(struct message){RECORD_SERVER_DOWN, .server = id});
    main_notify(main, (struct notice){NOTICE_SERVER_DOWN, id, planned});
}

void server_lost(struct main_server *main, uint32_t id, nanos last_heard, const char *cause)
{
    struct server *server = &main->servers[id];
    const enum server_state was = server->state;
    server->connection = NULL;
    if (was == SERVER_GONE || main->phase == PHASE_STOPPING)
        return;
    const bool planned = server->killed != NEVER;
    retire(main, id, planned);
    if (main->phase < PHASE_RUNNING) {
        main_abandon(main, PROBLEM_PROCESS, "server s%u was lost before the start: %s", id, cause);
        return;
    }
    if (was == SERVER_ACTIVE || was == SERVER_DRAINING)
        log_destroyed(main, id);
    if (was == SERVER_ACTIVE)
        planning_tell(main, &(struct message){RECORD_SERVER_DOWN, .server = id});
    const nanos began = nanos_max(planned ? server->killed : last_heard - main->core.measures.zero, 0);
    ownership_lose_server(main, id,
                          (struct fault){id, 0, planned, began, nanos_max(main->run_time, 0), NEVER});
}

/* What the servers own does not add up while handoffs are under way: an avatar may have left one and not yet
 * reached the next, and in a swap the newcomers are in before the leavers are out. So each server is told how
 * many avatars it is assigned, and reports that. */
void servers_tell_counts(struct main_server *main)
{
    const bool in_window = window_holds(main->core.measures.counters.window, main->run_time);
    for (uint32_t id = 0; id < main->servers_end; id++) {
        struct server *server = &main->servers[id];
        if (server->assigned != server->assigned_told)
            server_send(main, id, &(struct message){RECORD_ASSIGNED, .count = server->assigned});
        server->assigned_told = server->assigned;
        if (!in_window || server->assigned <= server->peak_assigned)
            continue;
        server->peak_assigned = server->assigned;
        server_send(main, id, &(struct message){RECORD_PEAK, .count = server->assigned});
    }
}

void servers_advance(struct main_server *main)
{
    const struct scenario *scenario = main->scenario;
    for (uint32_t id = 0; main->phase != PHASE_STOPPING && id < main->servers_end; id++) {
        struct server *server = &main->servers[id];
        if (server->state == SERVER_JOINING && server->ready_epoch)
            activate_when_safe(main, id);
        if (server->state == SERVER_DRAINING && !server->stays) {
            log_destroyed(main, id);
            connections_tell(main, ROLE_SERVER, &(struct message){RECORD_SERVER_EMPTY, .server = id});
            server->state = SERVER_DRAINED;
            server->deadline = main->now + LAST_ACKS_PATIENCE + scenario_patience(scenario) - LEAST_PATIENCE;
        }
        if (!server->connection || main->now < server->deadline)
            continue;
        server->deadline = NEVER;
        if (server->state == SERVER_DRAINED) {
            server_send(main, id, &(struct message){RECORD_STOP});
            retire(main, id, true);
        } else {
            cuts_expel(main, id);
        }
    }
}
