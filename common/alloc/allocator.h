/* Runs one allocation strategy, for the evaluator or the main server: tell it an instant's events, then
 * ask for its assignments. */
#pragma once

#include <stddef.h>

#include "common/alloc/catalogue.h"
#include "common/log/event.h"

struct allocator;

/* Where clients and servers are, by id. Each call answers as its like in dve/strategy.h. */
struct site_source {
    uint32_t (*client_site)(const void *context, uint64_t client);
    uint32_t (*server_site)(const void *context, uint64_t server);
    double (*latency)(const void *context, uint32_t from, uint32_t to);
    const void *context; /* must outlive the allocator; NULL if there are no sites */
};

struct allocator_settings {
    const char *strategy; /* as the option `alloc` takes it */
    char *const *params;  /* NAME=VALUE, ending with NULL; names that the strategy lacks are ignored */
    uint64_t seed;
    double radius;               /* of a neighbourhood; 0 if it has none */
    uint32_t nearest;            /* most neighbours; 0 if any number */
    const struct bounds *bounds; /* of the world; NULL if unknown */
    struct site_source sites;
};

struct assignment {
    uint64_t client, server;
};

struct decision {
    const struct assignment *assignments; /* valid until the allocator is next used */
    size_t count;
    nanos next; /* when the strategy wants to decide again even if nothing happens, or NEVER */
};

struct allocator *allocator_new(const struct allocator_settings *settings, struct error *error);
void allocator_free(struct allocator *allocator);

bool allocator_takes_param(const struct allocator *allocator, const char *name);
/* Fails for a strategy that can choose only by sites, in a world that has none. */
bool allocator_check_sites(const struct allocator *allocator, bool has_sites, struct error *error);
/* False if the strategy never looks at updates, so that nobody need send them. */
bool allocator_follows_updates(const struct allocator *allocator);
/* False if it never looks at measurements, so that nobody need make them. */
bool allocator_reads_work(const struct allocator *allocator);

/* Any event that is valid after those told so far. EVENT_ASSIGN tells of a placement made by someone else;
 * the allocator's own decisions need no telling. */
void allocator_tell(struct allocator *allocator, const struct event *event);
/* Measurements: deliveries a second, and the share of time spent busy. Ignored for one that has gone. */
void allocator_tell_work(struct allocator *allocator, uint64_t client, double work);
void allocator_tell_cpu(struct allocator *allocator, uint64_t server, double cpu);

/* Ends the instant. Fails if the strategy does, or leaves a client unassigned while a server exists. */
bool allocator_decide(struct allocator *allocator, nanos time, struct decision *decision,
                      struct error *error);

/* The strategy's present map as the text of a regions file, or NULL if it keeps none (`bisect`, `grid` and
 * `regions` do). Release with g_free(). */
char *allocator_regions(struct allocator *allocator);
