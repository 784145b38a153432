#include "mainserver/core/connections.h"

#include "common/scenario/classes.h"
#include "common/scenario/snapshot_rules.h"
#include "mainserver/core/avatars.h"
#include "mainserver/core/cuts.h"
#include "mainserver/core/servers.h"

enum {
    IDS_PER_CLIENT = 1 << 16,
    CLIENT_ID_BLOCKS = (1 << 15) - 1,
};

static void connection_free(struct main_server *main, struct connection *connection)
{
    outlet_close(&main->outbox, &connection->session.outlet);
    list_remove(&connection->node);
    free(connection);
}

void connection_lost(struct main_server *main, struct connection *connection, const char *cause)
{
    if (connection->role == ROLE_SERVER)
        server_lost(main, connection->id, connection->heard, cause);
    if (connection->role == ROLE_BOTS && !connection->done)
        main_abandon(main, PROBLEM_PROCESS, "bots process %u was lost: %s", connection->id, cause);
    if (connection->role == ROLE_BOTS || connection->role == ROLE_CLIENT)
        avatars_lose_client(main, connection);
    connection_free(main, connection);
}

static void welcome(struct main_server *main, struct connection *connection)
{
    const struct scenario *scenario = main->scenario;
    const struct measures *measures = &main->core.measures;
    const bool outside = connection->session.role == ROLE_CLIENT;
    const struct net_path usual = network_usual_path(scenario);
    connection->role = (enum role)connection->session.role;
    if (connection->role != ROLE_SERVER)
        connection_send(
            main, connection,
            &(struct message){RECORD_RULES,
                              .rules = {scenario->transport, scenario->move_period, usual.delay, usual.jitter,
                                        scenario_patience(scenario), scenario->aoi, usual.loss}});
    if (connection->role != ROLE_SERVER && scenario->replication == REPLICATION_SNAPSHOT)
        connection_send(main, connection,
                        &(struct message){RECORD_SNAPSHOT_RULES,
                                          .rules = {.snapshot_period = scenario->snapshot_period,
                                                    .velocity_time = snapshot_units(scenario).velocity_time,
                                                    .precision = scenario->precision}});
    connection_send(main, connection,
                    &(struct message){RECORD_WELCOME, .run = (uint32_t)measures->run, .id = connection->id,
                                      .count = outside ? IDS_PER_CLIENT : main->settings.bots_processes,
                                      .text = text_bytes(main->scenario_text)});
    const nanos longest_period = scenario_extremes(scenario).longest_period;
    if (outside && longest_period > scenario->move_period)
        connection_send(main, connection, &(struct message){RECORD_LONGEST_PERIOD, .time = longest_period});
    if (measures->started)
        connection_send(main, connection, &(struct message){RECORD_START, .clock = measures->zero});
    if (measures->stopped_early || outside)
        connection_send(main, connection, &(struct message){RECORD_END, .time = main->run_end});
}

/* An outside client is kept waiting until the world runs. */
static void admit_client(struct main_server *main, struct connection *connection)
{
    if (main->phase != PHASE_RUNNING || main->run_time < 0)
        return;
    connection->id = FIRST_CLIENT_ID + main->clients_seen++ % CLIENT_ID_BLOCKS * IDS_PER_CLIENT;
    welcome(main, connection);
}

static bool admit(struct main_server *main, struct connection *connection, struct error *error)
{
    uint32_t *bots_seen = &main->core.measures.bots_seen;
    if (main->phase > PHASE_RUNNING)
        return error_failed(error, "the run has ended");
    switch (connection->session.role) {
    case ROLE_CLIENT:
        admit_client(main, connection);
        return true;
    case ROLE_SERVER:
        if (!server_admit(main, connection, error))
            return false;
        break;
    case ROLE_BOTS:
        if (*bots_seen == main->settings.bots_processes)
            return error_failed(error, "the run already has its %u bots processes (dve-main --bots)",
                                *bots_seen);
        connection->id = (*bots_seen)++;
        break;
    default:
        return error_failed(error, "there is no role %u", connection->session.role);
    }
    welcome(main, connection);
    return true;
}

static void take_from_client(struct main_server *main, struct connection *connection,
                             const struct message *message)
{
    if (message->type == RECORD_READS_SNAPSHOTS)
        connection->reads_snapshots = true;
    else if (message->type == RECORD_JOIN && main->scenario->replication == REPLICATION_SNAPSHOT &&
             !connection->reads_snapshots)
        connection_expel(
            main, connection,
            "this run replicates by snapshots, and this client cannot read them; update it, or run "
            "with --replication forward");
    else if (message->type == RECORD_JOIN)
        avatar_join(main, connection, message);
    else if (message->type == RECORD_LEAVE)
        avatar_leave(main, connection, message);
    else if (message->type == RECORD_JOINED_ALL)
        connection->joined_all = true;
    else if (message->type == RECORD_DONE)
        connection->done = true;
}

static void take(struct main_server *main, struct connection *connection, const struct message *message)
{
    if (message->type == RECORD_PING)
        connection_send(main, connection,
                        &(struct message){RECORD_PONG, .time = message->time, .clock = main->now});
    else if (connection->role == ROLE_MAIN || main->phase == PHASE_STOPPING)
        return;
    else if (message->type == RECORD_FAILED && connection->role != ROLE_CLIENT)
        main_abandon(main, PROBLEM_PROCESS, "%s%u failed: %.*s",
                     connection->role == ROLE_SERVER ? "server s" : "bots process ", connection->id,
                     (int)message->text.size, (const char *)message->text.data);
    else if (message->type == RECORD_INQUIRY || message->type == RECORD_ALIVE || message->type == RECORD_CUT)
        cuts_take(main, connection, message);
    else if (connection->role == ROLE_SERVER)
        server_take(main, connection->id, message);
    else
        take_from_client(main, connection, message);
}

static void shake_hands(struct main_server *main, struct connection *connection, const struct packet *packet)
{
    struct error error;
    if (!session_shake_hands(&connection->session, &main->outbox, &main->settings.secret, packet, main->now,
                             &error)) {
        main_count(main, COUNT_BAD_PACKETS, main->run_time);
        connection_free(main, connection);
    } else if (connection->session.state == SESSION_OPEN && !admit(main, connection, &error)) {
        connection_expel(main, connection, error.message);
    }
}

void connections_receive(struct main_server *main, const struct packet *packet)
{
    struct connection *connection = packet->owner;
    if (!connection) {
        connection = NEW(struct connection);
        list_append(&main->connections, &connection->node);
        session_answer(&connection->session, &main->outbox, packet->channel, connection);
    }
    if (connection->expelled)
        return;
    connection->heard = main->now;
    if (connection->session.state != SESSION_OPEN) {
        shake_hands(main, connection, packet);
        return;
    }
    struct cursor cursor = cursor_over(packet->bytes);
    struct message message;
    while (message_next(&cursor, &message))
        take(main, connection, &message);
    if (cursor.failed)
        main_count(main, COUNT_BAD_PACKETS, main->run_time);
}

/* Servers drop moves while they have no lease, which would pass for their own failing. */
static void report_own_stall(struct main_server *main)
{
    const nanos stall = main->now - main->advanced;
    const bool in_window = main->run_time > main->core.measures.counters.window.start;
    if (stall >= LEASE - PING_INTERVAL && in_window && main->run_time - stall < main->run_end)
        measures_add_problem(&main->core.measures, PROBLEM_PROCESS,
                             "it stalled for %.1f s, so the servers' leases lapsed", nanos_to_seconds(stall));
}

void connections_check_silence(struct main_server *main)
{
    report_own_stall(main);
    const bool was_stalled = main->now - main->advanced > OWN_STALL;
    main->advanced = main->now;
    for (struct list *node = main->connections.next, *next; node != &main->connections; node = next) {
        struct connection *connection = CONTAINER_OF(node, struct connection, node);
        next = node->next;
        /* Before the start, bots may be busy reading a long trace. */
        if (was_stalled || (connection->role == ROLE_BOTS && !connection->joined_all))
            connection->heard = main->now;
        const nanos limit = connection->role == ROLE_SERVER ? SILENCE_LIMIT : CLIENT_SILENCE_LIMIT;
        if (main->now - connection->heard >= limit)
            connection_lost(main, connection, "it fell silent");
        else if (connection->role == ROLE_MAIN && connection->session.state == SESSION_OPEN &&
                 !connection->expelled)
            admit_client(main, connection);
    }
}

void connections_clear(struct main_server *main)
{
    struct list *node;
    while ((node = list_first(&main->connections)))
        connection_free(main, CONTAINER_OF(node, struct connection, node));
}
