/* Who is in the world and on which server: the state behind a strategy's `struct dve_world`. */
#pragma once

#include <dve/strategy.h>

#include "common/alloc/sequence.h"
#include "common/base/slots.h"
#include "common/log/event.h"

struct client_record {
    uint32_t announced; /* the server that the outside knows it to be on */
    uint32_t previous;  /* in its server's list */
    bool in_changed, in_waiting;
};

struct roster {
    struct dve_world world;
    struct slots client_slots, server_slots;
    ARRAY(struct dve_client) clients;
    ARRAY(struct client_record) records;
    ARRAY(struct dve_server) servers;
    ARRAY(double) client_work, server_cpu;
    ARRAY(uint32_t) server_order;
    ARRAY(uint32_t) changed, waiting; /* may hold stale slots, which their readers skip */
    ARRAY(struct move) moves;
};

void roster_clear(struct roster *roster);

/* Applies a client, server or assign event, and returns the slot of its subject. */
uint32_t roster_apply(struct roster *roster, const struct event *event);

void roster_assign(struct roster *roster, uint32_t client, uint32_t server);

/* Leaves in `waiting` exactly the clients that have no server, by id. */
void roster_settle_waiting(struct roster *roster);

/* Leaves in `moves` what roster_assign() has changed since the last call. */
void roster_announce(struct roster *roster, bool in_cheapest_order);
