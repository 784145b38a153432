/* Finds a strategy by the name that the option `alloc` gives: built in, or a plug-in's path. */
#pragma once

#include <dve/strategy.h>

#include "common/base/error.h"

struct catalogue_entry {
    const struct dve_strategy *strategy;
    const char *argument; /* within the name; NULL if none */
};

bool catalogue_open(const char *name, struct catalogue_entry *entry, struct error *error);

/* The built-in strategies that need no argument, and so open no file; NULL after the last. */
const char *allocator_plain_name(size_t index);

/* The built-in strategies and their parameters, as lines for --help. Release with g_free(). */
char *allocator_help(void);

extern const struct dve_strategy STRATEGY_RANDOM, STRATEGY_BISECT, STRATEGY_GRID, STRATEGY_REGIONS,
    STRATEGY_CELLULAR, STRATEGY_CAPPED, STRATEGY_MEDOID, STRATEGY_METIS, STRATEGY_REFINE, STRATEGY_KDTREE,
    STRATEGY_HILBERT, STRATEGY_VORONOI, STRATEGY_BALANCE, STRATEGY_NEAREST, STRATEGY_MULTI;
