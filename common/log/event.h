/* One line of a logfile. docs/logfiles.md gives the format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/nanos.h"
#include "common/base/point.h"

enum logfile {
    LOGFILE_STATE,
    LOGFILE_ARCHITECTURE,
    LOGFILE_ALLOCATION,
    LOGFILE_KINDS,
};

enum event_type {
    EVENT_CLIENT_CREATE,  /* client, position, is_npc */
    EVENT_CLIENT_UPDATE,  /* client, position, missing */
    EVENT_CLIENT_DESTROY, /* client */
    EVENT_SERVER_CREATE,  /* server, capacity */
    EVENT_SERVER_DESTROY, /* server */
    EVENT_ASSIGN,         /* client, server */
    EVENT_COST_SET,       /* cost */
    EVENT_NETWORK,        /* network */
};

enum cost_kind {
    COST_UPDATE,
    COST_ASSIGN,
    COST_OVERFULL,
    COST_KINDS,
};

enum cost_unit {
    COST_TIME,
    COST_DATA,
    COST_UNITS,
};

enum {
    COST_TERMS = 4,
};

/* What a line says of the network. It holds from then on, whether or not the client or server exists yet. */
enum network_fact {
    NETWORK_LATENCY,     /* one way, from the site `subject` to `site` */
    NETWORK_SERVER_SITE, /* `delay` adds to what it sends other servers */
    NETWORK_CLIENT_SITE, /* `delay` is its last mile, each way */
    NETWORK_PRICE,       /* the time cost of each second of a delivery's path */
};

struct event {
    nanos time;
    enum event_type type;
    union {
        struct {
            uint64_t client, server;
            struct point position;
            uint32_t missing;
            union {
                uint32_t capacity;
                bool is_npc; /* the client is seen, and is sent nothing */
            };
        };
        struct {
            enum cost_kind kind;
            enum cost_unit unit;
            double coefficients[COST_TERMS];
        } cost;
        struct {
            enum network_fact fact;
            uint32_t site;
            uint64_t subject;
            nanos delay;
            double price;
        } network;
    };
};

/* The coefficients in force; all zero until set. */
struct costs {
    double coefficients[COST_KINDS][COST_UNITS][COST_TERMS];
};

/* What writers write at the head of an architecture logfile. */
extern const struct costs DEFAULT_COSTS;
/* A path of 100 ms then costs as much as the delivery itself. */
#define DEFAULT_PATH_PRICE 10

enum {
    LOG_VERSION = 2, /* of an architecture logfile with sites; all others are version 1 */
    LOG_SITE_LIMIT = 4096,
};

/* The comment that marks the creation of an NPC. As a comment it leaves the line readable by any release. */
#define NPC_COMMENT "sees=off"

/* The words of the format. */
extern const char *const LOGFILE_NAMES[LOGFILE_KINDS]; /* "state"; in a folder, "state.log" */
extern const char *const COST_NAMES[COST_KINDS];
extern const char *const COST_UNIT_NAMES[COST_UNITS];
extern const unsigned COST_TERM_COUNTS[COST_KINDS];

/* FOLDER/state.log, and so on; release with g_free(). */
char *logfile_path(const char *folder, enum logfile kind);

/* The logfile that holds such an event. */
enum logfile event_logfile(const struct event *event);

/* The events that set each cost that is not zero. Returns how many there are. */
size_t costs_to_events(const struct costs *costs, nanos time, struct event events[COST_KINDS * COST_UNITS]);
