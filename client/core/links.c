#include "client/core/links.h"

static struct client_server *server_of(struct client *client, uint32_t id)
{
    ARRAY_COVER(client->servers, id);
    struct client_server **server = &client->servers.items[id];
    if (!*server) {
        *server = NEW(struct client_server);
        list_init(&(*server)->links_with_room);
        list_init(&(*server)->full_links);
    }
    return *server;
}

/* NULL if no avatar uses that server. */
static struct client_link *any_link(const struct client_server *server)
{
    struct list *node = list_first(&server->full_links);
    node = node ? node : list_first(&server->links_with_room);
    return node ? CONTAINER_OF(node, struct client_link, node) : NULL;
}

static struct client_link *link_new(struct client *client, const struct message *assign, uint32_t tag)
{
    struct driver *driver = client->outbox.driver;
    struct client_link *link = NEW(struct client_link);
    char *address = message_text(assign);
    link->server = assign->server;
    link->outlet.shaper.path = client->next_path;
    if (client->traffic) {
        link->outlet.sent = &client->traffic[tag].up;
        link->received = &client->traffic[tag].down;
    }
    link->outlet.transport = (enum transport)client->rules.transport;
    link->outlet.channel = driver->connect(driver, address, link->outlet.transport, link);
    driver->random(driver, &link->outlet.head, sizeof link->outlet.head);
    free(address);
    return link;
}

static struct client_link *link_with_room(const struct client_server *server, const struct net_path *path)
{
    for (struct list *node = server->links_with_room.next; node != &server->links_with_room;
         node = node->next) {
        struct client_link *link = CONTAINER_OF(node, struct client_link, node);
        if (net_path_equals(&link->outlet.shaper.path, path))
            return link;
    }
    return NULL;
}

nanos client_link_delay(const struct client *client, const struct client_link *link)
{
    const struct net_path path = link ? link->outlet.shaper.path : client_usual_path(client);
    return path.delay + path.jitter + queue_time(path.rate);
}

struct client_link *client_links_take(struct client *client, const struct message *assign, uint32_t tag,
                                      nanos now)
{
    struct client_server *server = server_of(client, assign->server);
    if (!any_link(server))
        server->watch.heard = now;
    struct client_link *shared = link_with_room(server, &client->next_path);
    struct client_link *link = shared ? shared : link_new(client, assign, tag);
    assert(link->server == assign->server && (link->avatars || !shared));
    if (++link->avatars >= client->avatars_per_link)
        list_append(&server->full_links, &link->node);
    else if (!shared)
        list_append(&server->links_with_room, &link->node);
    return link;
}

/* An empty link stays open for the ACKs still to pass through it. It is not used again, since its server may
 * have forgotten it by then. */
void client_links_give_back(struct client *client, struct client_link *link, nanos now)
{
    assert(link->avatars);
    link->idle_since = now;
    if (!--link->avatars)
        list_append(&client->idle_links, &link->node);
    else if (link->outlet.channel != NO_CHANNEL)
        list_append(&server_of(client, link->server)->links_with_room, &link->node);
}

static void link_free(struct client *client, struct list *node)
{
    struct client_link *link = CONTAINER_OF(node, struct client_link, node);
    outlet_close(&client->outbox, &link->outlet);
    list_remove(node);
    free(link);
}

void client_links_expire(struct client *client, nanos now)
{
    struct list *node;
    while ((node = list_first(&client->idle_links)) &&
           now - CONTAINER_OF(node, struct client_link, node)->idle_since > client->rules.patience)
        link_free(client, node);
}

bool client_links_await_farewell(const struct client *client)
{
    for (const struct list *node = client->idle_links.next; node != &client->idle_links; node = node->next) {
        const struct client_link *link = CONTAINER_OF(node, struct client_link, node);
        if (link->farewell && link->outlet.transport == TRANSPORT_TCP && link->outlet.channel != NO_CHANNEL)
            return true;
    }
    return false;
}

nanos client_links_watch(struct client *client, nanos now)
{
    if (now < client->next_watch)
        return client->next_watch;
    for (uint32_t id = 0; id < client->servers.count; id++) {
        struct client_server *server = client->servers.items[id];
        const struct client_link *link = server ? any_link(server) : NULL;
        if (!link)
            continue;
        const enum watch_step step = watch_next_step(&server->watch, client->servers.count, now);
        if (step != WATCH_WAIT)
            probe_send(client->outbox.driver, link->outlet.channel, NULL, RECORD_PROBE,
                       client->core.measures.run);
        if (step == WATCH_PROBE_AND_INQUIRE)
            uplink_send(&client->uplink, &(struct message){RECORD_INQUIRY, .server = id});
    }
    return client->next_watch = now + WATCH_INTERVAL;
}

void client_links_take_alive(struct client *client, const struct message *alive, nanos now)
{
    if (alive->server == NO_SERVER)
        return;
    struct watch *watch = &server_of(client, alive->server)->watch;
    const uint32_t drops = alive->count + (uint32_t)client->core.measures.counters.total[COUNT_KERNEL_DROPS];
    if (watch_take_answer(watch, drops, !alive->clean, now))
        uplink_send(&client->uplink,
                    &(struct message){RECORD_CUT, .server = alive->server, .time = now - watch->heard});
}

static void free_all(struct client *client, struct list *links)
{
    while (list_first(links))
        link_free(client, links->next);
}

void client_links_clear(struct client *client)
{
    free_all(client, &client->idle_links);
    for (size_t id = 0; id < client->servers.count; id++) {
        struct client_server *server = client->servers.items[id];
        if (!server)
            continue;
        free_all(client, &server->full_links);
        free_all(client, &server->links_with_room);
        free(server);
    }
    free(client->servers.items);
    outbox_clear(&client->outbox);
}
