/* What all kinds of plug-in share: finding one, giving it its parameters, and hearing of its failure.
 * Built-in strategies, techniques, priorities and movements go through the same calls. */
#pragma once

#include "common/base/error.h"
#include "common/base/point.h"

#define DVE_POINT struct point

#include <dve/logic.h>
#include <dve/movement.h>
#include <dve/priority.h>
#include <dve/sync.h>

enum plugin_kind {
    PLUGIN_STRATEGY,
    PLUGIN_SYNC,
    PLUGIN_PRIORITY,
    PLUGIN_MOVEMENT,
    PLUGIN_LOGIC,
    PLUGIN_KINDS,
};

/* A definition is the struct that a kind's header declares. Each begins like this. */
struct plugin_head {
    uint32_t version;
    const char *name, *summary;
    const struct dve_param *params;
};

struct plugin_head plugin_head_of(const void *definition);

/* The definition in a shared library, which stays loaded. Versions from 1 to `version` are taken. */
const void *plugin_load(enum plugin_kind kind, uint32_t version, const char *path, struct error *error);
/* The same if `name` is a path. Otherwise one of `built_in`, which ends with NULL. */
const void *plugin_find(enum plugin_kind kind, uint32_t version, const char *name,
                        const void *const *built_in, struct error *error);
/* From now on this process loads each plug-in from this folder, by the last part of its path. */
void plugins_take_from(const char *folder);

/* For a name, or NAME=VALUE. */
bool plugin_takes_param(const void *definition, const char *setting);

/* One use of a definition. */
struct plugin {
    struct dve_setup setup;
    enum plugin_kind kind;
    const void *definition;
    char *const *params; /* NAME=VALUE, ending with NULL; not copied */
    bool is_running, failed;
    struct error failure; /* the first */
};

void plugin_init(struct plugin *plugin, enum plugin_kind kind, const void *definition, char *const *params,
                 uint64_t seed, double radius);
/* Call it after the definition's `create`. False if that failed. Any later failure ends the process, since no
 * figure can be trusted after it. */
bool plugin_start(struct plugin *plugin, struct error *error);
/* Releases what `create` returned, which may be NULL. */
void plugin_destroy(void (*destroy)(void *state), void *state);

#define plugin_fail(plugin, ...) ((plugin)->setup.fail(&(plugin)->setup, __VA_ARGS__))
