/* The main server: the registry of servers and avatars, the start barrier, the run clock, and the one source
 * of ownership epochs. No move passes through it. */
#pragma once

#include "common/link/session.h"
#include "common/log/journal.h"
#include "common/scenario/scenario.h"

enum notice_type {
    NOTICE_STARTED,
    NOTICE_ADD_SERVER, /* somebody should start that server */
    NOTICE_SERVER_DOWN,
    NOTICE_STOPPING,
};

struct notice {
    enum notice_type type;
    uint32_t server;
    bool planned;
};

struct main_settings {
    const struct scenario *scenario; /* must outlive the core */
    uint32_t bots_processes;
    struct secret secret;
    struct journal *journal;
    void (*notify)(void *context, struct notice notice);
    void *context;
    bool has_no_servers; /* the bots play into another engine, and need only the barrier and the clock */
};

struct core *main_server_new(const struct main_settings *settings, struct driver *driver);

/* Before anything else, the driver makes a stream to a planner, owned by the core itself, and names it here.
 */
void main_server_set_planner(struct core *core, channel_id channel);

/* Ends the measured window now, lets the moves drain, and then stops everybody. */
void main_server_stop(struct core *core, nanos now);

/* Sets the time of an action that the scenario did not have to the first that everybody can keep, and takes
 * it then. */
bool main_server_act(struct core *core, struct timed_action *action, nanos now, struct error *error);
