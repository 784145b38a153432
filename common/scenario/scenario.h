/* Everything that defines a run. docs/scenarios.md describes each option. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/limits.h"
#include "common/base/nanos.h"
#include "common/base/point.h"
#include "common/scenario/capacities.h"
#include "common/wire/protocol.h"

enum pacing {
    PACING_DEFAULT, /* the technique's own */
    PACING_BURST,
    PACING_SPREAD,
};

enum replication_mode {
    REPLICATION_FORWARD,
    REPLICATION_SNAPSHOT,
};

#define HOLD_AUTO ((nanos)-1)
#define RESOLUTION_AUTO HOLD_AUTO /* one type of option reads both */

enum action {
    ACTION_KILL, /* server */
    ACTION_ADD_SERVER,
    ACTION_DRAIN, /* server */
    ACTION_CROWD, /* crowd */
    ACTION_ALLOC, /* strategy */
};

struct crowd {
    struct point centre;
    double share;  /* of the avatars */
    double radius; /* 0 for a tenth of the world's side */
    double speed;  /* 0 for each avatar's own */
    nanos length;  /* 0 if it never ends */
};

struct timed_action {
    nanos time;
    enum action action;
    uint32_t server;
    struct crowd crowd;
    char strategy[256];
    bool is_automatic; /* a record of what `autoscale` did, which a repeat leaves to `autoscale` */
};

struct server_range {
    uint32_t least, most;
};

/* The longest one-way times in the table of sites that a run may meet. A saved scenario holds them, for those
 * who read it without the table. */
struct site_reach {
    nanos clients, servers;
};

struct avatar_class;
struct site_plan;

/* Classes may give avatars other values than these; classes.h tells each avatar's own. Where an option is a
 * range, its field has the top, and the bottom is a `_spread` below. */
struct scenario {
    uint32_t servers, avatars; /* with a trace, `avatars` is the most at once during the run */
    struct capacities capacity;
    struct server_range autoscale; /* 0 to 0 for none */
    nanos duration, warmup;
    uint64_t seed;

    double world, aoi; /* with a trace, `world` is the longer side of population_bounds() */
    double scale;      /* multiplies the lengths and own speeds of the distributions and movements */
    char *distribution, *movement, *stations;
    double speed;   /* with a trace, its highest between two samples, which a jump makes huge */
    uint32_t group; /* avatars that roam together */
    nanos lifetime; /* mean stay before an avatar leaves and a new one joins; 0 for no churn */
    nanos ramp;
    char *trace; /* NULL if none */
    nanos trace_start;

    nanos move_period;
    uint32_t move_bytes, move_bytes_spread;
    struct avatar_class *classes;
    uint32_t class_count;
    nanos work;
    char *logic; /* NULL if none */

    enum replication_mode replication;
    nanos snapshot_period;
    uint64_t budget; /* bits a second; 0 for none */
    char *priority;
    double precision, view_margin;
    uint32_t view_limit; /* 0 for none */
    uint32_t state_bytes;
    nanos state_period; /* 0 for never */
    bool extrapolate;

    char *sync;
    nanos sync_period;
    nanos tick; /* 0 for the technique's own */
    uint32_t maxtick;
    enum pacing pacing;

    char *alloc;
    char **params;   /* NAME=VALUE; ends with NULL, and is never NULL itself */
    char *partition; /* NULL if none */

    enum transport transport;
    nanos hold; /* or HOLD_AUTO */
    uint32_t bots_per_socket;
    uint32_t receive_buffer; /* bytes asked for each server's datagram socket */
    nanos delay, delay_spread, jitter, server_delay;
    double loss, loss_burst;
    uint64_t bandwidth, server_bandwidth; /* bits a second; 0 for no limit */
    char *sites, *server_sites, *site;    /* NULL if none */
    struct site_reach site_reach;
    struct site_plan *site_plan; /* see sites.h */

    nanos log_resolution; /* or RESOLUTION_AUTO */
    bool log_packets;
    double score; /* the share of moves whose deliveries are recorded and scored, 0 to 1 */

    struct timed_action *actions; /* by time */
    size_t action_count;

    char *dis_listen, *dis_send, *dis_origin, *dis_interface; /* NULL if none */
    uint32_t dis_exercise;                                    /* 0 for all */
    bool pin;
    char *machine; /* the file of costs that a simulation charges; NULL if none */
};

static inline struct window scenario_window(const struct scenario *scenario)
{
    return (struct window){scenario->warmup, scenario->warmup + scenario->duration};
}

/* Under churn or a trace that includes the ids of bots that have left or are yet to come. */
static inline bool scenario_has_bot(const struct scenario *scenario, uint32_t id)
{
    return id < (scenario->trace || scenario->lifetime ? FIRST_CLIENT_ID : scenario->avatars);
}

/* Reads what scenario_to_text() wrote. It opens no file, so any daemon can call it. */
struct scenario *scenario_from_text(const char *text, struct error *error);
/* INI text with every option resolved; release with g_free(). */
char *scenario_to_text(const struct scenario *scenario);
/* False if the option has any value but its fixed default or, without one, `auto` or `none`. */
bool scenario_has_default(const struct scenario *scenario, const char *name);
struct scenario *scenario_copy(const struct scenario *scenario);
void scenario_free(struct scenario *scenario);

/* Keeps the actions by time; among equal times the new one is last. */
void scenario_add_action(struct scenario *scenario, const struct timed_action *action);
/* Those of the start and those that events add, or the most of `autoscale` if that is more. */
uint32_t scenario_servers_planned(const struct scenario *scenario);
/* No server that the run starts has this id or a higher one. `autoscale` may come to use them all. */
uint32_t scenario_servers_ever(const struct scenario *scenario);
/* Whether each kill and drain, in turn, finds its server, and each drain another to take over. */
bool scenario_check_server_actions(const struct scenario *scenario, struct error *error);

/* As the option `at` takes it: "10s:kill:s2". */
bool timed_action_parse(const char *text, struct timed_action *action, struct error *error);
/* Release with g_free(). */
char *timed_action_to_text(const struct timed_action *action);
/* Fails if the text does not fit. */
bool timed_action_set_strategy(struct timed_action *action, const char *strategy, struct error *error);
/* Puts the action before the message, and returns false. */
bool timed_action_blame(const struct timed_action *action, struct error *error);
