#include "mainserver/core/state.h"

#include "common/base/order.h"
#include "common/text/format.h"

void connection_send(struct main_server *main, struct connection *connection, const struct message *message)
{
    struct outlet *outlet = &connection->session.outlet;
    outlet_send(&main->outbox, outlet, message);
    /* A client may stop reading a frame at a record that it does not know, as 0.2.0's library does. */
    const bool is_optional = message->type == RECORD_SNAPSHOT_RULES ||
                             message->type == RECORD_LONGEST_PERIOD || message->type == RECORD_PATH;
    if (is_optional && connection->role == ROLE_CLIENT)
        outlet_flush(&main->outbox, outlet, main->now);
}

void connections_tell(struct main_server *main, enum role role, const struct message *message)
{
    for (struct list *node = main->connections.next; node != &main->connections; node = node->next) {
        struct connection *connection = CONTAINER_OF(node, struct connection, node);
        if (connection->role != ROLE_MAIN && (role == ROLE_MAIN || connection->role == role))
            connection_send(main, connection, message);
    }
}

void connection_expel(struct main_server *main, struct connection *connection, const char *reason)
{
    connection_send(main, connection, &(struct message){RECORD_FAILED, .text = text_bytes(reason)});
    connection->expelled = true;
}

uint32_t servers_in_state(const struct main_server *main, enum server_state state)
{
    uint32_t count = 0;
    for (uint32_t id = 0; id < main->servers_end; id++)
        count += main->servers[id].state == state;
    return count;
}

void server_send(struct main_server *main, uint32_t id, const struct message *message)
{
    if (main->servers[id].connection)
        connection_send(main, main->servers[id].connection, message);
}

struct avatar *avatar_find(const struct main_server *main, uint32_t id)
{
    const uint32_t slot = slots_find(&main->slots, id);
    return slot == NO_SLOT ? NULL : &main->avatars.items[slot];
}

static int by_id(const void *a, const void *b)
{
    const uint32_t left = (*(struct avatar *const *)a)->id, right = (*(struct avatar *const *)b)->id;
    return ORDER(left, right);
}

struct avatar **avatars_in_order(const struct main_server *main, size_t *count)
{
    struct avatar **avatars = memory_new(main->avatars.count, sizeof *avatars);
    *count = 0;
    for (size_t slot = 0; slot < main->avatars.count; slot++)
        if (main->avatars.items[slot].client)
            avatars[(*count)++] = &main->avatars.items[slot];
    qsort(avatars, *count, sizeof *avatars, by_id);
    return avatars;
}

void main_enter_phase(struct main_server *main, enum phase phase)
{
    assert(phase == main->phase + 1 || (phase == PHASE_STOPPING && main->phase < PHASE_RUNNING));
    main->phase = phase;
}

void main_stop_daemons(struct main_server *main)
{
    main_enter_phase(main, PHASE_STOPPING);
    main->stop_deadline = main->now + FAREWELL_PATIENCE;
    connections_tell(main, ROLE_SERVER, &(struct message){RECORD_STOP});
    main_notify(main, (struct notice){NOTICE_STOPPING});
}

void main_end_early(struct main_server *main)
{
    if (main->phase < PHASE_RUNNING) {
        main->core.measures.stopped_early = true;
        main_stop_daemons(main);
    } else if (main->phase == PHASE_RUNNING) {
        main->run_end = nanos_min(main->run_end, nanos_max(main->run_time + NOTICE_TIME, 0));
        measures_end_window(&main->core.measures, main->run_end);
        connections_tell(main, ROLE_MAIN, &(struct message){RECORD_END, .time = main->run_end});
    }
}

void main_abandon(struct main_server *main, enum problem_cause cause, const char *format, ...)
{
    if (main->phase == PHASE_STOPPING)
        return;
    FORMAT_ARGUMENTS(format, reason);
    measures_add_problem(&main->core.measures, cause, "%s", reason);
    if (!main->core.error.status)
        error_set(&main->core.error, STATUS_FAILED, "%s", reason);
    main_end_early(main);
}
