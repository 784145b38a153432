/* A core's session with the main server: calling until it answers, the run clock, the lease, and the end of
 * the run. It fails or finishes the core as need be. */
#pragma once

#include "common/link/clock_sync.h"
#include "common/link/session.h"

#define PING_INTERVAL (250 * MILLISECOND)
/* The main server takes a region server for dead after SILENCE_LIMIT, by when its lease has lapsed. */
#define LEASE (4 * SECOND)
#define SILENCE_LIMIT (5 * SECOND)
#define CLIENT_SILENCE_LIMIT (10 * SECOND) /* of bots and clients, and of the main server itself */
/* A core that has not run for this long blames itself for the silence: answers may be waiting unread. */
#define OWN_STALL (2 * SECOND)

struct uplink {
    struct outbox outbox;
    struct session session;
    struct secret secret;
    char *address;
    uint32_t wanted_server;
    void (*handle)(struct uplink *uplink, const struct message *message, nanos now);
    nanos call_patience; /* how long to keep calling a main server that is not there yet */

    nanos first_call, next_call, next_ping, advanced, heard, lease_end;
    struct clock_sync clock;
    nanos zero;    /* run time 0 on the main server's clock, or NEVER */
    nanos run_end; /* run time at which moves stop */
};

/* `handle` gets every message but PONG, after the uplink has acted on it. The uplink is its channel's owner.
 */
void uplink_init(struct uplink *uplink, struct core *core, struct driver *driver, const char *address,
                 const struct secret *secret,
                 void (*handle)(struct uplink *uplink, const struct message *message, nanos now));
/* If the core has failed, the main server is told why, and ends the run. */
void uplink_clear(struct uplink *uplink);

void uplink_receive(struct uplink *uplink, const struct packet *packet, nanos now);
void uplink_closed(struct uplink *uplink, const char *cause, nanos now);
nanos uplink_advance(struct uplink *uplink, nanos now);

void uplink_send(struct uplink *uplink, const struct message *message);
/* Sets the window that the scenario asks for. An END message may cut it short. */
void uplink_set_window(struct uplink *uplink, struct window window);
/* Fails the core, with the error's status. */
void uplink_fail(struct uplink *uplink, const struct error *error);
