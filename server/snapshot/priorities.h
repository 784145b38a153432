/* Finds and starts a snapshot priority. To build one in, write a function and a definition in priorities.c.
 */
#pragma once

#include "common/plugin/plugin.h"
#include "common/scenario/scenario.h"

struct priority {
    const struct dve_priority *hooks;
    void *state;
    struct plugin plugin;
};

/* By name or path. NULL, with a suggestion, if there is none. */
const struct dve_priority *priority_find(const char *name, struct error *error);
/* Starts the scenario's. There is nothing to close after a failure. */
bool priority_open(struct priority *priority, const struct scenario *scenario, struct error *error);
void priority_close(struct priority *priority);
