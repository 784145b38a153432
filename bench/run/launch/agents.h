/* The launcher's end of the links to its agents, one for each host. A host that fails becomes a problem in
 * the diagnostics. */
#pragma once

#include "bench/run/launch/child.h"
#include "bench/run/launch/diagnostics.h"
#include "bench/run/launch/launcher.h"
#include "common/base/nanos.h"

enum link_state {
    LINK_UNTRIED,
    LINK_CONNECTING,
    LINK_GREETED, /* the host's facts are known */
    LINK_READY,   /* its agent has the inputs and can start daemons */
    LINK_DONE,    /* its daemons have ended, and its parts are here */
};

struct link {
    struct agents *agents;
    struct host *host;
    struct child *child; /* ssh, srun or the agent itself; NULL when not running */
    enum link_state state;
    bool lost;
    int64_t silent_ticks;
    GString *complaints; /* held back while connecting, to explain a failure */

    char *version;
    char *reached_at, *reached_from; /* the two ends of its ssh connection; NULL if there is none */
    struct mirror *inputs;           /* while they are being sent */
    json_t *address_request;         /* sent after the inputs */
    char *listen, *advertise;        /* once ready */
};

struct agents {
    const struct launcher *launcher;
    const struct launch_options *options;
    struct diagnostics *diagnostics;
    nanos patience; /* how long a host may be silent */

    /* Gets every message about a daemon. */
    void (*on_daemon)(void *owner, const struct link *link, const json_t *message);
    void *owner;

    uv_loop_t loop;
    uv_timer_t ticker;
    unsigned ticks;
    struct children children;
    struct link *links;
    unsigned count;
    const char *folder; /* the run folder, where mirrored parts go */
    bool finishing;
};

/* Set the first four fields before this. The first agents_await() connects. */
void agents_open(struct agents *agents, GPtrArray *hosts);

/* Handles what happens next, which takes a tenth of a second at most. */
void agents_step(struct agents *agents);
/* A coarse clock for timeouts, which stands still while this process is suspended. */
nanos agents_time(const struct agents *agents);
/* Steps until all links have got that far. False on a problem or an interrupt. */
bool agents_await(struct agents *agents, enum link_state state);

/* Sends the inputs, which it takes over, and asks how the host's daemons can be reached at `address`.
 * With `exact` they may bind no other. */
void link_prepare(struct link *link, struct mirror *inputs, const char *address, bool exact);
/* NULL if the agent is gone. */
struct writer *link_writer(const struct link *link);

/* Has every agent end its daemons and hand in its parts, and waits until all are gone. With `hurry` a daemon
 * gets one second to flush, not three. */
void agents_finish(struct agents *agents, bool hurry);
/* After agents_finish(), and once all other handles on the loop are closing. */
void agents_close(struct agents *agents);
