/* File names inside the values of options. */
#pragma once

#include "common/scenario/inputs.h"

/* The absolute name of `path`, which is relative to `folder` (NULL for the working folder) or begins "~/". */
char *path_anchor(const char *path, const char *folder);

/* Whether a value that may be the name of a built-in thing is the path of a plug-in. */
bool path_names_plugin(const char *text);

/* Returns what is to stand for `path`, newly allocated. */
typedef char *path_mapper(enum input_kind kind, const char *path, void *context);

/* A strategy, as `alloc` takes it, with each of its files mapped. */
char *strategy_map_paths(const char *strategy, path_mapper *map, void *context, struct error *error);
bool action_map_paths(struct timed_action *action, path_mapper *map, void *context, struct error *error);
