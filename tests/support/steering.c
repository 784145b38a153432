#include "tests/support/steering.h"

#include "tests/support/testing.h"

struct steering *steering_new(const char *strategy, const char *params, double radius, uint32_t nearest)
{
    g_auto(GStrv) settings = g_strsplit(params, " ", -1);
    struct steering *steering = g_new0(struct steering, 1);
    struct error error;
    steering->allocator =
        allocator_new(&(struct allocator_settings){strategy, settings, 1, radius, nearest, NULL}, &error);
    if (!steering->allocator)
        fail_msg("%s", error.message);
    for (int client = 0; client < STEERED_CLIENTS; client++)
        steering->clients[client].server = UNASSIGNED;
    return steering;
}

void steering_free(struct steering *steering)
{
    allocator_free(steering->allocator);
    g_free(steering);
}

const char *steering_build_plugin(const char *name, const char *headers, const char *source)
{
    const char *path = scratch_file("plugin.c", source);
    assert_int_equal(
        shell("cc -shared -fPIC -I'%s/%s' '%s' -o %s", DVE_SOURCE_DIR, headers, path, name).status, 0);
    return scratch_path(name);
}

static void tell(struct steering *steering, struct event event)
{
    event.time = steering->time;
    allocator_tell(steering->allocator, &event);
}

static void seat(struct steering *steering, int client, int server)
{
    if (steering->clients[client].server != UNASSIGNED)
        steering->servers[steering->clients[client].server].load--;
    if (server != UNASSIGNED)
        steering->servers[server].load++;
    steering->clients[client].server = server;
}

void steer_client(struct steering *steering, int client, double x, double y)
{
    const enum event_type type =
        steering->clients[client].present ? EVENT_CLIENT_UPDATE : EVENT_CLIENT_CREATE;
    tell(steering, (struct event){.type = type, .client = client, .position = {x, y}});
    steering->clients[client].present = true;
    steering->clients[client].position = (struct point){x, y};
}

void steer_client_away(struct steering *steering, int client)
{
    tell(steering, (struct event){.type = EVENT_CLIENT_DESTROY, .client = client});
    seat(steering, client, UNASSIGNED);
    steering->clients[client].present = false;
}

void steer_server(struct steering *steering, int server, uint32_t capacity)
{
    tell(steering, (struct event){.type = EVENT_SERVER_CREATE, .server = server, .capacity = capacity});
    steering->servers[server] = (struct steered_server){true, capacity, 0};
}

void steer_server_away(struct steering *steering, int server)
{
    tell(steering, (struct event){.type = EVENT_SERVER_DESTROY, .server = server});
    for (int client = 0; client < STEERED_CLIENTS; client++)
        if (steering->clients[client].server == server)
            seat(steering, client, UNASSIGNED);
    steering->servers[server].present = false;
}

void steer_assign(struct steering *steering, int client, int server)
{
    tell(steering, (struct event){.type = EVENT_ASSIGN, .client = client, .server = server});
    seat(steering, client, server);
}

void steer_decide(struct steering *steering, nanos step)
{
    struct decision decision;
    struct error error;
    if (!allocator_decide(steering->allocator, steering->time, &decision, &error))
        fail_msg("%s", error.message);
    for (size_t i = 0; i < decision.count; i++) {
        const int client = (int)decision.assignments[i].client, server = (int)decision.assignments[i].server;
        assert_true(steering->clients[client].present && steering->servers[server].present);
        assert_int_not_equal(steering->clients[client].server, server);
        steering->migrations += steering->clients[client].server != UNASSIGNED;
        seat(steering, client, server);
    }
    bool any_server = false;
    for (int server = 0; server < STEERED_SERVERS; server++)
        any_server |= steering->servers[server].present;
    for (int client = 0; client < STEERED_CLIENTS && any_server; client++)
        if (steering->clients[client].present && steering->clients[client].server == UNASSIGNED)
            fail_msg("c%d has no server", client);
    assert_true(decision.next > steering->time);
    steering->next = decision.next;
    steering->time += step;
}
