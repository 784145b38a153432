/* The library without its sockets, so that it also runs on the simulator:
 *
 *   connection.c  the caller's requests
 *   callbacks.c   what the world tells the caller
 *
 * The core only queues what it hears, and callbacks run later, when none of its calls is under way. That is
 * what lets them call the library. */
#pragma once

#include <dve/client.h>

#include "client/outside/outside.h"

struct connection_host {
    nanos (*now)(const struct dve_connection *connection);
    /* Has the driver advance the core. */
    void (*changed)(struct dve_connection *connection);
};

struct notice;

struct inbox {
    ARRAY(struct notice) notices;
    ARRAY(uint8_t) bytes; /* their payloads and reasons */
};

struct dve_connection {
    struct outside_client outside;
    struct connection_host host;
    struct dve_callbacks callbacks;
    struct dve_rules rules;
    struct inbox inbox, spare_inbox;
    bool calling_back, called_back, end_told, abandoned;
};

void connection_init(struct dve_connection *connection, struct connection_host host, struct driver *driver,
                     const char *main_address, const struct secret *secret);
void connection_clear(struct dve_connection *connection);
/* Its avatars leave, and no callback follows. */
void connection_abandon(struct dve_connection *connection);
/* After that: whether its last moves still need the driver. */
bool connection_is_sending(const struct dve_connection *connection);
enum dve_state connection_state(const struct dve_connection *connection, struct dve_error *error);
bool connection_check_running(const struct dve_connection *connection, struct dve_error *error);

/* Is false, as error_input() is. */
bool connection_error(struct dve_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* callbacks.c */
/* When callbacks_run() next has work. */
nanos callbacks_deadline(const struct dve_connection *connection);
/* Whether more input may be taken before callbacks_run(). */
bool callbacks_have_room(const struct dve_connection *connection);
/* Call it when the driver has no more input. Returns whether any callback ran. */
bool callbacks_run(struct dve_connection *connection);
