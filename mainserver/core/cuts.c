#include "mainserver/core/cuts.h"

/* A server that loses a peer has most often just seen it die, a moment before the main server does. */
#define CUT_PATIENCE SECOND

static bool is_up(const struct main_server *main, uint32_t id)
{
    return id < main->servers_end && main->servers[id].connection && main->servers[id].address &&
           main->servers[id].state != SERVER_GONE;
}

static void pass_answer(struct main_server *main, const struct message *answer)
{
    if (answer->role == ROLE_SERVER) {
        if (is_up(main, answer->id))
            server_send(main, answer->id, answer);
        return;
    }
    for (struct list *node = main->connections.next; node != &main->connections; node = node->next) {
        struct connection *connection = CONTAINER_OF(node, struct connection, node);
        if (connection->role == ROLE_BOTS && connection->id == answer->id)
            connection_send(main, connection, answer);
    }
}

/* Both ends of a cut may report it, and go on doing so while it lasts. */
static bool is_news(struct main_server *main, const struct connection *reporter, uint32_t server)
{
    const uint64_t end = reporter->role == ROLE_SERVER ? reporter->id : SERVER_LIMIT + (uint64_t)reporter->id;
    const uint64_t pair = MAX(end, server) * SERVER_LIMIT + MIN(end, server);
    return g_hash_table_add(main->cuts, GSIZE_TO_POINTER(pair));
}

static void take_cut(struct main_server *main, const struct connection *reporter, uint32_t id, nanos silence)
{
    struct server *server = &main->servers[id];
    const bool from_bots = reporter->role == ROLE_BOTS;
    server->is_cut_from_bots |= from_bots;
    if (!from_bots && silence >= SILENCE_LIMIT - CUT_PATIENCE)
        cuts_note_broken(main, reporter->id, id);
    if (main->phase < PHASE_RUNNING || !is_news(main, reporter, id))
        return;
    g_autofree char *other_end =
        from_bots ? g_strdup_printf("bots process %u", reporter->id)
                  : g_strdup_printf("server s%u at %s", reporter->id, main->servers[reporter->id].address);
    const bool over_udp = from_bots && main->scenario->transport == TRANSPORT_UDP;
    measures_add_problem(&main->core.measures, PROBLEM_CUT_LINK,
                         "%s was cut off from server s%u at %s (%s) after %.1f s, though both were running",
                         other_end, id, server->address, over_udp ? "UDP" : "TCP",
                         nanos_to_seconds(nanos_max(main->run_time - silence, 0)));
}

void cuts_take(struct main_server *main, const struct connection *connection, const struct message *message)
{
    if (connection->role == ROLE_CLIENT ||
        (connection->role == ROLE_SERVER && !is_up(main, connection->id)) || !is_up(main, message->server))
        return;
    if (message->type == RECORD_INQUIRY)
        server_send(main, message->server,
                    &(struct message){RECORD_INQUIRY, .role = connection->role, .id = connection->id,
                                      .server = message->server});
    else if (message->type == RECORD_ALIVE)
        pass_answer(main, message);
    else
        take_cut(main, connection, message->server, message->time);
}

/* The later id goes, which is the one that was calling if they never met. */
void cuts_note_broken(struct main_server *main, uint32_t reporter, uint32_t lost)
{
    if (lost >= main->servers_end || !main->servers[lost].connection ||
        main->servers[lost].state >= SERVER_DRAINED)
        return;
    const bool reporter_goes = main->servers[reporter].state == SERVER_JOINING ||
                               (main->servers[lost].state != SERVER_JOINING && reporter > lost);
    struct server *server = &main->servers[reporter_goes ? reporter : lost];
    if (server->state >= SERVER_DRAINED)
        return;
    server->cut_from = reporter_goes ? lost : reporter;
    server->deadline = nanos_min(server->deadline, main->now + CUT_PATIENCE);
}

void cuts_expel(struct main_server *main, uint32_t id)
{
    const struct server *server = &main->servers[id], *other = &main->servers[server->cut_from];
    if (other->state >= SERVER_DRAINED || other->connection->expelled)
        return;
    struct error reason;
    error_set(&reason, STATUS_FAILED, "server s%u at %s has no connection to s%u at %s", id, server->address,
              server->cut_from, other->address);
    if (main->phase < PHASE_RUNNING) {
        main_abandon(main, PROBLEM_CUT_LINK, "%s", reason.message);
        return;
    }
    measures_add_problem(&main->core.measures, PROBLEM_CUT_LINK, "%s", reason.message);
    connection_expel(main, server->connection, reason.message);
}
