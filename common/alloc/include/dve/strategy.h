/* The interface of an allocation strategy, for dve's own and for plug-ins alike.
 *
 * A strategy is told of each event, reads the world, and assigns clients to servers. A plug-in is a shared
 * library that defines `dve_plugin`:
 *
 *     cc -shared -fPIC -O2 mine.c -o mine.so && dve eval run --alloc ./mine.so
 *
 * Times are nanoseconds. Clients and servers are named by slot, an index into the world's arrays; a slot
 * is used again once its owner has gone. Several instances may exist at once, so keep no globals. */
#ifndef DVE_STRATEGY_H
#define DVE_STRATEGY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DVE_STRATEGY_VERSION 2 /* plug-ins built for version 1 load too */
#define DVE_NONE UINT32_MAX
#define DVE_NEVER INT64_MAX

struct dve_client {
    uint64_t id;
    double x, y;
    int64_t seen;     /* when it was at (x, y) */
    uint32_t missing; /* updates left out before its latest one */
    uint32_t server;  /* DVE_NONE while it waits for one */
    uint32_t next;    /* the next client of that server, or DVE_NONE */
    bool present;
};

struct dve_server {
    uint64_t id;
    uint32_t capacity; /* its size: the clients that it is meant for */
    uint32_t load;     /* the clients that it has */
    uint32_t first;    /* of its clients, or DVE_NONE */
    bool present;
};

/* Edges may be infinite. */
struct dve_region {
    uint64_t server_id;
    double min_x, min_y, max_x, max_y;
};

/* The architecture logfile's coefficients, time and data summed; its defaults until any is set. */
struct dve_costs {
    double update[4];   /* neighbours; those on other servers; their distinct servers */
    double assign[4];   /* other clients on the new server; on the old; all clients; all servers */
    double overfull[4]; /* clients above capacity, per second */
};

/* Read-only. The arrays may move between calls of the strategy, but not during one. */
struct dve_world {
    int64_t time;
    uint64_t seed;
    double radius;    /* of a neighbourhood; 0 if it has none */
    uint32_t nearest; /* most neighbours; 0 if any number */
    bool bounded;     /* whether the next four are known */
    double min_x, min_y, max_x, max_y;
    struct dve_costs costs;

    const struct dve_client *clients;
    uint32_t client_slots, client_count; /* the array's length, and how many are present */
    const struct dve_server *servers;
    uint32_t server_slots, server_count;
    const uint32_t *server_order; /* the slots of those present, by id */

    /* Takes effect in the arrays at once. Only a client's last assignment in an instant counts. */
    void (*assign)(const struct dve_world *world, uint32_t client, uint32_t server);
    /* Ends the command with this message once the strategy returns. */
    void (*fail)(const struct dve_world *world, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

    /* A declared parameter's value. A bad one fails the strategy, and reads as `min` or 0. */
    const char *(*text)(const struct dve_world *world, const char *name);
    double (*number)(const struct dve_world *world, const char *name, double min, double max);
    int64_t (*duration)(const struct dve_world *world, const char *name);

    /* Measurements, by slot, for a strategy that sets `reads_work`. Each is NaN until it is known. */
    const double *client_work; /* deliveries to it a second, over a second or more before a recent update */
    const double *server_cpu;  /* share of recent time that it was busy; never known in `dve eval` */

    /* Where the client or server in a slot is on the network; DVE_NONE if there are no sites. */
    uint32_t (*client_site)(const struct dve_world *world, uint32_t client);
    uint32_t (*server_site)(const struct dve_world *world, uint32_t server);
    /* Seconds one way between sites, without a client's last mile: 0 if either is DVE_NONE, and infinite if
     * it is not known. */
    double (*latency)(const struct dve_world *world, uint32_t from, uint32_t to);
};

enum dve_event {
    DVE_CLIENT_JOINED,
    DVE_CLIENT_MOVED,
    DVE_CLIENT_LEFT,     /* it is no longer `present` */
    DVE_CLIENT_ASSIGNED, /* by someone else */
    DVE_SERVER_JOINED,
    DVE_SERVER_LEFT, /* it is no longer `present`, and its clients are waiting */
};

#ifndef DVE_PARAM_DEFINED
#define DVE_PARAM_DEFINED
/* Set by `--param NAME=VALUE`. */
struct dve_param {
    const char *name, *fallback, *meaning;
};
#endif

/* All but `version`, `name` and `decide` may be left out. */
struct dve_strategy {
    uint32_t version; /* DVE_STRATEGY_VERSION */
    const char *name, *summary;
    const struct dve_param *params; /* ends with a NULL name */
    bool ignores_moves;             /* then it sees each client where it joined */
    bool any_order;                 /* then dve orders each instant's assignments to make them cheap */

    /* Returns the `state` of the other calls. `argument` is what follows the colon in NAME:ARGUMENT. */
    void *(*create)(const struct dve_world *world, const char *argument);
    void (*destroy)(void *state);

    /* The world already shows the event. */
    void (*notify)(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot);

    /* Ends an instant in which a server exists; there may have been no event. It must assign every client
     * in `waiting`, which is in id order, and may move any other. Returns when it next wants to be called
     * even if nothing happens, or DVE_NEVER. */
    int64_t (*decide)(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count);

    /* For a strategy that keeps a map: sets `*regions`, which stay its own, and returns their number. */
    size_t (*regions)(void *state, const struct dve_world *world, const struct dve_region **regions);

    /* Asks for `client_work` and `server_cpu`. Work comes with updates, so leave `ignores_moves` unset. */
    bool reads_work;
};

__attribute__((visibility("default"))) extern const struct dve_strategy dve_plugin;

#ifdef __cplusplus
}
#endif

#endif
