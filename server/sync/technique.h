/* Finds and starts a sync technique. Its interface is dve/sync.h. */
#pragma once

#include "common/base/idmap.h"
#include "common/base/memory.h"
#include "common/plugin/plugin.h"
#include "common/scenario/scenario.h"

/* A technique at work on one server. */
struct technique {
    const struct dve_technique *hooks;
    struct dve_sync *sync;
    struct plugin plugin;
};

/* By name or path. NULL, with a suggestion, if there is none. */
const struct dve_technique *technique_find(const char *name, struct error *error);
/* Starts the scenario's technique, after filling in what `host` has from the scenario. */
bool technique_open(struct technique *technique, struct dve_sync_host *host, const struct scenario *scenario,
                    struct error *error);
/* Also after a failure to open, or if it is all zero. */
void technique_close(struct technique *technique);
/* Checks the scenario's technique and its parameters. */
bool technique_check(const struct scenario *scenario, struct error *error);
