/* What all parts of the main server share: the phase, and the tables of connections, servers and avatars.
 * Each part has a header of its own, and calls only the parts above it here:
 *
 *   stand_ins    a server for an avatar while the planner is late
 *   ownership    bringing each avatar to the server that it should be on
 *   planning     the conversation with the planner
 *   avatars      joins and leaves
 *   cuts         links that are cut while both ends run
 *   servers      region servers coming and going
 *   actions      the `at` events
 *   autoscale    adding and draining servers as the load asks
 *   connections  the sessions of servers, bots and clients
 *   main_server  the core's entry points, and the phases of a run */
#pragma once

#include <glib.h>

#include "common/base/invariants.h"
#include "common/base/slots.h"
#include "common/link/uplink.h"
#include "common/scenario/network.h"
#include "mainserver/core/main_server.h"

/* Time for news to reach every daemon before it takes effect. */
#define NOTICE_TIME (100 * MILLISECOND)
#define FAREWELL_PATIENCE (3 * SECOND)

enum phase {
    PHASE_GATHERING, /* servers and bots */
    PHASE_PLACING,   /* the avatars that are there from the start */
    PHASE_RUNNING,
    PHASE_DRAINING, /* moves have stopped; ACKs may still come */
    PHASE_STOPPING,
};

/* From a server, a bots process or an outside client. */
struct connection {
    struct session session;
    struct list node;
    enum role role; /* ROLE_MAIN until it is welcomed */
    uint32_t id;
    nanos heard;
    bool joined_all, done; /* bots */
    bool reads_snapshots;
    bool expelled; /* told to go, and no longer heard */
};

enum server_state {
    SERVER_UNUSED,
    SERVER_RESERVED, /* for an add-server action */
    SERVER_JOINING,
    SERVER_ACTIVE,
    SERVER_DRAINING,
    SERVER_DRAINED, /* empty, and passing on the last ACKs */
    SERVER_GONE,
};

struct server {
    enum server_state state;
    struct connection *connection;
    char *address;                    /* NULL until it registers */
    uint32_t ready_epoch;             /* the first issued after it reached its peers; 0 until then */
    uint32_t stays;                   /* that it has been offered, and has not released */
    uint32_t assigned, peak_assigned; /* as the allocation logfile has it */
    bool has_cpu;                     /* news of it, for the planner */
    double cpu;                       /* as it last reported */
    uint32_t assigned_told;           /* to the server */
    bool has_served, is_cut_from_bots;
    nanos created, logged; /* the times of the first and last log lines that name it */
    nanos killed;          /* by an action; else NEVER */
    nanos deadline;        /* to stop a drained one, or to expel a cut-off one; else NEVER */
    uint32_t cut_from;     /* the peer that it has lost, while both seem alive */
};

enum stay_state {
    STAY_NONE,
    STAY_OFFERED, /* until its client has attached and, in a handoff, every server has switched */
    STAY_SERVING,
    STAY_DROPPING,
};

/* An avatar's time on one server. */
struct stay {
    enum stay_state state;
    uint32_t server, epoch;
};

struct stand_in {
    uint32_t server;
    uint64_t decision; /* the number of the late one that it stands in for; else 0 */
    nanos since;
};

struct avatar {
    uint32_t id;
    bool exists;               /* false for a free slot */
    struct connection *client; /* NULL once it has left */
    struct point position;
    uint32_t moves_unreported; /* to the planner */
    double work;               /* measured with those moves; else NO_LOAD */

    uint32_t planned_server;  /* the planner's choice, which may not be up */
    struct stand_in stand_in; /* for when it is not */
    bool is_waiting;          /* listed in `waits` */
    bool served;              /* a server takes its moves, or it has left */
    struct stay owner, successor;
    uint8_t token[TOKEN_SIZE]; /* of the latest offer */
    nanos since;               /* its join, or when it was last placed afresh: earlier moves are not for it */
    nanos rejoined;            /* until it is first served: its join, if the id had just left; else 0 */
    nanos handoff_began;       /* NEVER outside a handoff */
    uint64_t faults;           /* bit i % 64: it has not been served since fault i */

    uint32_t logged_server;
    nanos logged; /* the time of the last log line that names it */
};

/* An avatar's wait for the planner to give it a server. */
struct wait {
    uint32_t avatar;
    uint64_t decision; /* the number of the one that will place it */
    nanos since;
};

struct main_server {
    struct core core;
    struct main_settings settings;
    const struct scenario *scenario;
    char *scenario_text;
    struct outbox outbox;
    nanos now, run_time;
    nanos advanced, next_check, next_handoff_check;

    enum phase phase;
    nanos run_end, stop_deadline;
    bool clients_stopped;
    struct list connections;
    uint32_t clients_seen;
    struct server servers[SERVER_LIMIT];
    uint32_t servers_end; /* all from here on are unused */
    GHashTable *cuts;     /* the pairs whose cut is among the problems */

    struct slots slots;
    ARRAY(struct avatar) avatars;
    GHashTable *departures;     /* from each id that has left lately to the time of its last log line */
    nanos departures_forgotten; /* those before this time */
    uint32_t last_epoch, unserved;
    ARRAY(struct wait) waits; /* the longest waiting first */
    uint32_t stranded[64];    /* by fault % 64: how many avatars still lack a server */

    bool deciding;          /* the planner has been asked, and has not answered */
    uint64_t decisions;     /* that it has answered */
    struct message digests; /* what it wants the servers to report */
    struct planning *planning;
    struct stand_ins *stand_ins;
    struct autoscale *autoscale;
    size_t actions_taken; /* of the scenario's */
    GQueue asked;         /* of struct timed_action: those asked for during the run, until their time */
};

static inline void main_log(struct main_server *main, const struct event *event)
{
    main->settings.journal->event(main->settings.journal, event);
}

static inline void main_notify(struct main_server *main, struct notice notice)
{
    main->settings.notify(main->settings.context, notice);
}

static inline void main_count(struct main_server *main, enum counter counter, nanos time)
{
    counters_add(&main->core.measures.counters, counter, time, 1);
}

static inline bool server_is_active(const struct main_server *main, uint32_t id)
{
    return id < SERVER_LIMIT && main->servers[id].state == SERVER_ACTIVE;
}

/* The id that decides an avatar's site and link. All the avatars of an outside client are in one place. */
static inline uint32_t avatar_place(const struct avatar *avatar)
{
    return avatar->client->role == ROLE_CLIENT ? avatar->client->id : avatar->id;
}

void main_enter_phase(struct main_server *main, enum phase phase);
void main_stop_daemons(struct main_server *main);
/* Ends the measured window now; before the start, it stops the daemons. */
void main_end_early(struct main_server *main);
/* Ends the run as invalid, keeping what was measured. */
void main_abandon(struct main_server *main, enum problem_cause cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void connection_send(struct main_server *main, struct connection *connection, const struct message *message);
/* To all who have been welcomed in that role; ROLE_MAIN stands for all. */
void connections_tell(struct main_server *main, enum role role, const struct message *message);
void connection_expel(struct main_server *main, struct connection *connection, const char *reason);
void server_send(struct main_server *main, uint32_t id, const struct message *message);
uint32_t servers_in_state(const struct main_server *main, enum server_state state);
struct avatar *avatar_find(const struct main_server *main, uint32_t id);
/* Pointers to those in the world, by id; release with free(). */
struct avatar **avatars_in_order(const struct main_server *main, size_t *count);
