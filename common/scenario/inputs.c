#include "common/scenario/inputs.h"

#include "common/scenario/classes.h"
#include "common/scenario/paths.h"

static const char *const ROLES[] = {
    [INPUT_TRACE] = "trace",     [INPUT_STATIONS] = "stations", [INPUT_PARTITION] = "partition",
    [INPUT_REGIONS] = "regions", [INPUT_PLUGIN] = "plug-in",    [INPUT_SITES] = "sites",
    [INPUT_MACHINE] = "machine",
};

static void replace_text(char **text, char *replacement)
{
    g_free(*text);
    *text = replacement;
}

static void map_plugin(char **text, path_mapper *map, void *context)
{
    if (*text && path_names_plugin(*text))
        replace_text(text, map(INPUT_PLUGIN, *text, context));
}

static bool map_inputs(struct scenario *scenario, path_mapper *map, void *context, struct error *error)
{
    if (scenario->trace)
        replace_text(&scenario->trace, map(INPUT_TRACE, scenario->trace, context));
    if (scenario_has_movement(scenario, "stations") && strchr(scenario->stations, '/'))
        replace_text(&scenario->stations, map(INPUT_STATIONS, scenario->stations, context));
    if (scenario->sites && strchr(scenario->sites, '/'))
        replace_text(&scenario->sites, map(INPUT_SITES, scenario->sites, context));
    if (scenario->partition)
        replace_text(&scenario->partition, map(INPUT_PARTITION, scenario->partition, context));
    if (scenario->machine)
        replace_text(&scenario->machine, map(INPUT_MACHINE, scenario->machine, context));
    if (!scenario->trace)
        map_plugin(&scenario->movement, map, context);
    for (uint32_t i = 0; i < scenario->class_count; i++)
        if (scenario->classes[i].given & class_key_bit("movement"))
            map_plugin(&scenario->classes[i].values->movement, map, context);
    map_plugin(&scenario->sync, map, context);
    map_plugin(&scenario->priority, map, context);
    map_plugin(&scenario->logic, map, context);
    char *alloc = strategy_map_paths(scenario->alloc, map, context, error);
    if (!alloc)
        return false;
    replace_text(&scenario->alloc, alloc);
    for (size_t i = 0; i < scenario->action_count; i++)
        if (!action_map_paths(&scenario->actions[i], map, context, error))
            return false;
    return true;
}

static char *list_input(enum input_kind kind, const char *path, void *context)
{
    GArray *inputs = context;
    for (guint i = 0; i < inputs->len; i++)
        if (!strcmp(g_array_index(inputs, struct scenario_input, i).path, path))
            return g_strdup(path);
    const struct scenario_input input = {kind, ROLES[kind], g_strdup(path)};
    g_array_append_val(inputs, input);
    return g_strdup(path);
}

static void clear_input(void *input)
{
    g_free(((struct scenario_input *)input)->path);
}

GArray *scenario_inputs(const struct scenario *scenario)
{
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(struct scenario_input));
    g_array_set_clear_func(inputs, clear_input);
    struct scenario *copy = scenario_copy(scenario);
    struct error impossible; /* no path changes */
    map_inputs(copy, list_input, inputs, &impossible);
    scenario_free(copy);
    return inputs;
}

char *file_sha256(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

struct replacement {
    const char *path, *replacement;
};

static char *replace_input(enum input_kind kind, const char *path, void *context)
{
    (void)kind;
    const struct replacement *change = context;
    if (strcmp(path, change->path) != 0)
        return g_strdup(path);
    return g_strconcat(strchr(change->replacement, '/') ? "" : "./", change->replacement, NULL);
}

bool scenario_replace_input(struct scenario *scenario, const char *path, const char *replacement,
                            struct error *error)
{
    g_autofree char *kept = g_strdup(path); /* `path` may be the scenario's own string */
    return map_inputs(scenario, replace_input, &(struct replacement){kept, replacement}, error);
}
