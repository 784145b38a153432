/* Sockets to region servers. Avatars with one server and one path to it share a link until it is full. */
#pragma once

#include "client/core/state.h"
#include "common/link/duplicates.h"
#include "common/link/watch.h"

/* The links to one server that have avatars. */
struct client_server {
    struct list links_with_room, full_links;
    struct watch watch;
};

struct client_link {
    struct outlet outlet;
    uint32_t server, avatars;
    struct traffic *received; /* NULL unless it is counted */
    struct duplicate_filter duplicates;
    struct list node; /* on one of its server's lists, or the client's list of idle links */
    nanos idle_since;
    uint32_t farewell; /* the epoch in the DETACH of the last avatar to leave, until that is answered */
};

struct client_link *client_links_take(struct client *client, const struct message *assign, uint32_t tag,
                                      nanos now);
/* The most that the emulated link adds to a packet, one way. `link` may be NULL. */
nanos client_link_delay(const struct client *client, const struct client_link *link);
void client_links_give_back(struct client *client, struct client_link *link, nanos now);
void client_links_expire(struct client *client, nanos now);
/* Whether an idle stream may hold records that its server has yet to read. */
bool client_links_await_farewell(const struct client *client);
/* Looks for servers that are cut off, and returns when to look again. */
nanos client_links_watch(struct client *client, nanos now);
void client_links_take_alive(struct client *client, const struct message *alive, nanos now);
void client_links_clear(struct client *client);
