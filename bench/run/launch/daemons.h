/* The daemons of one run, as the launcher knows them from their agents' reports. */
#pragma once

#include "bench/run/launch/agents.h"
#include "bench/run/launch/launch.h"
#include "bench/run/launch/placement.h"
#include "common/stats/measures.h"

struct run_daemon {
    char *name; /* also that of its part */
    enum role role;
    const struct link *link;
    bool connected; /* to the main server */
    bool down;      /* the main server has given it up */
    bool planned;   /* an action took it down */
    bool exited;
    int wait_status;
};

struct daemons {
    struct agents *agents;
    struct placement *placement;
    const struct scenario *scenario;
    struct launch_observer *observer; /* NULL if none */

    GPtrArray *all; /* the main server first */
    GHashTable *by_name;
    guint seats_taken;
    char *main_address; /* once the main server listens */
    bool started, stopping;
    nanos last_progress; /* the agents_time() when it began stopping, or a daemon last exited */
    bool ending;         /* the main server or a bots process has exited, so the run is ending */
    enum status failure; /* the exit status that a daemon's end before the start calls for */
};

/* Set the first four fields before this. */
void daemons_open(struct daemons *daemons);
void daemons_close(struct daemons *daemons);

/* `port` is 0 for any. */
void daemons_start_main(struct daemons *daemons, unsigned port);
/* Once the main server's address is known. */
void daemons_start_others(struct daemons *daemons, nanos start_timeout);

/* A command to the main server. */
void daemons_tell(const struct daemons *daemons, const char *line);

/* Whether any daemon is still worth waiting for. */
bool daemons_are_working(const struct daemons *daemons);
/* Makes a problem of each of those, once its time is up. */
void daemons_blame_hung(const struct daemons *daemons);
/* The daemons that have not reached the main server, as a list for people; release with g_free(). */
char *daemons_missing(const struct daemons *daemons);
/* Makes a problem of each daemon that ended badly. */
void daemons_judge_exits(const struct daemons *daemons);
/* Some daemons are on other hosts than the main server, and none of those has reached it. */
bool daemons_are_cut_off(const struct daemons *daemons);
