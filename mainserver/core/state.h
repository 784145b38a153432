/* The main server's state, shared by the files of this folder:
 *
 *   main_server.c  the core's entry points, and the phases of a run
 *   connections.c      the sessions of servers, bots and clients
 *   servers.c      region servers coming and going
 *   cuts.c         links that are cut while both ends run
 *   avatars.c      joins and leaves
 *   ownership.c    bringing each avatar to the server that it should be on
 *   planning.c     the conversation with the planner
 *   stand_ins.c    a server for an avatar while the planner is late
 *   actions.c      the `at` events */
#pragma once

#include <glib.h>

#include "common/base/slots.h"
#include "common/link/uplink.h"
#include "common/scenario/network.h"
#include "mainserver/core/main_server.h"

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
    double cpu;
    uint32_t assigned_told; /* to the server */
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

struct planning {
    struct outlet outlet;
    bool deciding, has_news;
    bool answer_is_stale;   /* the decision under way is from a strategy that has been replaced */
    nanos time, next;       /* of the last decision, and the next */
    struct message digests; /* what servers are asked to report */
    ARRAY(uint32_t) moved;  /* slots */
    nanos positions_due;
    ARRAY(uint32_t) placed; /* slots, in the decision that is arriving */

    uint64_t decisions;  /* that have been answered */
    nanos asked, waited; /* for the decision under way: when, and how long the main server has run since */
};

/* The server that the planner last gave to an avatar in one square of the world. */
struct cell {
    uint64_t hash;
    uint32_t server;
};

struct stand_ins {
    struct cell *cells; /* by hash; a newer one replaces an older */
    size_t cell_count;
    double misplaced_seconds, avatar_seconds; /* summed over avatars, in the window */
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

    struct planning planning;
    struct stand_ins stand_ins;
    size_t actions_taken; /* of the scenario's */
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

/* main_server.c: ends the run as invalid, keeping what was measured. */
void main_abandon(struct main_server *main, enum problem_cause cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* connections.c */
void connections_receive(struct main_server *main, const struct packet *packet);
void connection_send(struct main_server *main, struct connection *connection, const struct message *message);
/* To every connection that has been welcomed in that role; ROLE_MAIN stands for all. */
void connections_tell(struct main_server *main, enum role role, const struct message *message);
void connection_expel(struct main_server *main, struct connection *connection, const char *reason);
void connection_lost(struct main_server *main, struct connection *connection, const char *cause);
void connections_check_silence(struct main_server *main);
void connections_clear(struct main_server *main);

/* servers.c */
uint32_t server_unused_id(const struct main_server *main, uint32_t from);
void server_claim_id(struct main_server *main, uint32_t id, enum server_state state);
bool server_admit(struct main_server *main, struct connection *connection, struct error *error);
void server_take(struct main_server *main, uint32_t id, const struct message *message);
void server_send(struct main_server *main, uint32_t id, const struct message *message);
void server_announce(struct main_server *main, uint32_t id);
void server_drain(struct main_server *main, uint32_t id);
void server_lost(struct main_server *main, uint32_t id, nanos last_heard, const char *cause);
void servers_tell_counts(struct main_server *main);
void servers_advance(struct main_server *main);
uint32_t servers_in_state(const struct main_server *main, enum server_state state);

/* cuts.c */
/* An INQUIRY, ALIVE or CUT. */
void cuts_take(struct main_server *main, const struct connection *connection, const struct message *message);
/* Sets a deadline for one of two servers that have lost each other for good; cuts_expel() is for then. */
void cuts_note_broken(struct main_server *main, uint32_t reporter, uint32_t lost);
void cuts_expel(struct main_server *main, uint32_t id);

/* avatars.c */
struct avatar *avatar_find(const struct main_server *main, uint32_t id);
void avatar_join(struct main_server *main, struct connection *client, const struct message *join);
void avatar_leave(struct main_server *main, struct connection *client, const struct message *leave);
void avatars_lose_client(struct main_server *main, const struct connection *client);
void avatars_forget_departures(struct main_server *main);
/* Pointers to those in the world, by id; release with free(). */
struct avatar **avatars_in_order(const struct main_server *main, size_t *count);
void avatars_log_first(struct main_server *main);

/* ownership.c */
void ownership_advance(struct main_server *main, struct avatar *avatar);
void ownership_advance_all(struct main_server *main);
/* Has every server let go of the avatar; `gently` lets them take the moves that are still on their way. */
void ownership_revoke(struct main_server *main, struct avatar *avatar, bool gently);
void ownership_take(struct main_server *main, uint32_t server, const struct message *message);
void ownership_lose_server(struct main_server *main, uint32_t server, struct fault fault);
/* No avatar is between servers, unless there is none to go to. */
bool ownership_is_settled(const struct main_server *main);
void ownership_unassign(struct main_server *main, struct avatar *avatar);
/* Gives a stand-in to those that have waited since that run time or longer; NEVER is for all. */
void ownership_end_waits(struct main_server *main, nanos since);
/* Aborts the handoffs that began before that run time, and returns how many. */
uint32_t ownership_abort_handoffs(struct main_server *main, nanos before);
void ownership_set_served(struct main_server *main, struct avatar *avatar, bool served);

/* planning.c */
void planning_begin(struct main_server *main, const char *strategy);
void planning_tell(struct main_server *main, const struct message *message);
void planning_note_cpu(struct main_server *main, uint32_t server, double cpu);
void planning_note_position(struct main_server *main, const struct message *position);
void planning_receive(struct main_server *main, const struct packet *packet);
/* Call it regularly, with how long the main server has run since the last call. */
void planning_watch(struct main_server *main, nanos elapsed);
/* A decision that was asked for in the window is under way, and is not overdue yet. */
bool planning_is_awaited(const struct main_server *main);
/* Returns the run time at which it has more to do. */
nanos planning_advance(struct main_server *main);

/* stand_ins.c */
void stand_ins_init(struct main_server *main);
/* Call it when an avatar's position or planned server has changed. */
void stand_ins_note_place(struct main_server *main, const struct avatar *avatar);
/* `decision` is the number of the one that was to place the avatar. False if no server is up. */
bool stand_in_choose(struct main_server *main, struct avatar *avatar, uint64_t decision);
/* The planner has placed the avatar, or it is leaving. */
void stand_in_end(struct main_server *main, struct avatar *avatar);
void stand_ins_pass_time(struct main_server *main, nanos elapsed);
void stand_ins_judge(struct main_server *main);

/* actions.c; returns the run time of the next. */
nanos actions_advance(struct main_server *main);
bool action_take(struct main_server *main, const struct timed_action *action, struct error *error);

/* The id that decides an avatar's site and link. All the avatars of an outside client are in one place. */
static inline uint32_t avatar_place(const struct avatar *avatar)
{
    return avatar->client->role == ROLE_CLIENT ? avatar->client->id : avatar->id;
}
