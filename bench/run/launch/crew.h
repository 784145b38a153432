/* The daemons of one run, as the launcher knows them from their agents' reports. */
#pragma once

#include "bench/run/launch/fleet.h"
#include "bench/run/launch/launch.h"
#include "bench/run/launch/placement.h"
#include "common/stats/measures.h"

struct member {
    char *name; /* also that of its part */
    enum role role;
    const struct link *link;
    bool connected; /* to the main server */
    bool down;      /* the main server has given it up */
    bool planned;   /* and meant to */
    bool exited;
    int wait_status;
};

struct crew {
    struct fleet *fleet;
    struct placement *placement;
    const struct scenario *scenario;
    struct launch_observer *observer; /* NULL if none */

    GPtrArray *members; /* the main server first */
    GHashTable *by_name;
    guint seats_taken;
    char *main_address; /* once the main server listens */
    bool started, stopping;
    nanos last_progress; /* the fleet_time() when it began stopping, or a daemon last exited */
    bool headless;       /* the main server or a bots process has exited, so the run is ending */
    enum status failure; /* the exit status that a daemon's end before the start calls for */
};

/* Takes a crew whose first four fields are set. */
void crew_open(struct crew *crew);
void crew_close(struct crew *crew);

/* `port` is 0 for any. */
void crew_start_main(struct crew *crew, unsigned port);
/* Once the main server's address is known. */
void crew_start_others(struct crew *crew);

/* A command to the main server. */
void crew_tell(const struct crew *crew, const char *line);

/* Whether any daemon is still worth waiting for. */
bool crew_is_working(const struct crew *crew);
/* Makes a problem of each of those, once its time is up. */
void crew_blame_hung(const struct crew *crew);
/* The daemons that have not reached the main server, as a list for people; release with g_free(). */
char *crew_missing(const struct crew *crew);
/* Makes a problem of each daemon that ended badly. */
void crew_judge_exits(const struct crew *crew);
/* Some daemons are on other hosts than the main server, and none of those has reached it. */
bool crew_is_cut_off(const struct crew *crew);
