/* METIS, quietly. */
#pragma once

#include <signal.h>

#include "common/alloc/graph/graph.h"

struct partition_settings {
    uint32_t parts;
    const uint32_t *limits; /* the most clients in each part; together at least all. METIS may pass them */
    uint32_t tries;         /* of each bisection */
    uint64_t seed;
};

/* Sets each client's part, by k-way partitioning or recursive bisection, whichever cuts less. False if METIS
 * fails. Every other thread must block SIGTERM meanwhile: METIS sets a handler that only its own can run. */
bool partition_graph(const struct graph *graph, const struct partition_settings *settings, uint32_t *part_of);

/* Blocks SIGTERM in this thread and those that it starts, and returns the mask that it had. */
sigset_t partition_block_termination(void);
/* After that: takes a SIGTERM that is pending, at a moment when no thread is in METIS. */
void partition_admit_termination(void);
