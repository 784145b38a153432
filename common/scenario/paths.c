#include "common/scenario/paths.h"

#include <stdlib.h>

#define REGIONS "regions:"
#define MULTI "multi:"

char *path_anchor(const char *path, const char *folder)
{
    if (g_str_has_prefix(path, "~/")) {
        folder = g_get_home_dir();
        path += 2;
    }
    /* Only the file system knows where ".." leads from a folder that is a link. */
    g_autofree char *joined = g_build_filename(folder && !g_path_is_absolute(path) ? folder : "", path, NULL);
    g_autofree char *parent = g_path_get_dirname(joined);
    g_autofree char *name = g_path_get_basename(joined);
    char real_parent[PATH_MAX];
    if (!realpath(parent, real_parent))
        return g_canonicalize_filename(joined, NULL);
    return g_build_filename(real_parent, name, NULL);
}

bool path_names_plugin(const char *text)
{
    return strchr(text, '/') || g_str_has_suffix(text, ".so");
}

static char *map_single(const char *strategy, path_mapper *map, void *context)
{
    if (!g_ascii_strncasecmp(strategy, REGIONS, strlen(REGIONS)) && strategy[strlen(REGIONS)]) {
        g_autofree char *path = map(INPUT_REGIONS, strategy + strlen(REGIONS), context);
        return g_strconcat(REGIONS, path, NULL);
    }
    if (path_names_plugin(strategy))
        return map(INPUT_PLUGIN, strategy, context);
    return g_strdup(strategy);
}

char *strategy_map_paths(const char *strategy, path_mapper *map, void *context, struct error *error)
{
    if (g_ascii_strncasecmp(strategy, MULTI, strlen(MULTI)))
        return map_single(strategy, map, context);
    g_auto(GStrv) parts = g_strsplit(strategy + strlen(MULTI), "+", -1);
    for (char **part = parts; *part; part++) {
        g_autofree char *original = *part;
        *part = map_single(original, map, context);
        if (strchr(*part, '+')) {
            error_set(error, STATUS_BAD_INPUT,
                      "%s has a '+', which separates the parts of multi; move the file", *part);
            return NULL;
        }
    }
    g_autofree char *joined = g_strjoinv("+", parts);
    return g_strconcat(MULTI, joined, NULL);
}

bool action_map_paths(struct timed_action *action, path_mapper *map, void *context, struct error *error)
{
    if (action->action != ACTION_ALLOC)
        return true;
    g_autofree char *strategy = strategy_map_paths(action->strategy, map, context, error);
    return strategy && timed_action_set_strategy(action, strategy, error);
}
