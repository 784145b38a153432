/* A trial's scenario, and the fixed neighbours that the peers take from its start positions. */
#pragma once

#include <glib.h>

#include "bench/speed/peers/trial.h"
#include "client/bots/schedule.h"

/* Avatars are numbered in the order of their phases, and fill one socket after another, as dve's bots do. */
struct workload {
    struct schedule schedule;
    struct window window;
    uint32_t avatars, sockets, avatars_per_socket;
    ARRAY(uint32_t) neighbours; /* each avatar's in turn, ascending */
    size_t *starts;             /* where each avatar's begin, and the end of the last */
};

struct avatar_list {
    const uint32_t *avatars;
    uint32_t count;
};

/* The side of the square in which the trial's avatars have the neighbours it wants, edges allowed for. */
double workload_world(const struct trial *trial);
/* The scenario as an INI file for `dve run`; release with g_free(). */
char *workload_scenario_text(const struct trial *trial);

bool workload_init(struct workload *workload, const struct trial *trial, struct error *error);
void workload_clear(struct workload *workload);

static inline struct avatar_list workload_neighbours(const struct workload *workload, uint32_t avatar)
{
    const size_t start = workload->starts[avatar];
    return (struct avatar_list){workload->neighbours.items + start,
                                (uint32_t)(workload->starts[avatar + 1] - start)};
}

static inline uint32_t workload_socket(const struct workload *workload, uint32_t avatar)
{
    return avatar / workload->avatars_per_socket;
}
