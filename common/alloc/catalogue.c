#include "common/alloc/catalogue.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/plugin/plugin.h"
#include "common/text/suggest.h"

static const struct builtin {
    const struct dve_strategy *strategy;
    const char *argument; /* what it needs after a colon, or NULL */
} BUILTINS[] = {
    {&STRATEGY_RANDOM, NULL},    {&STRATEGY_BISECT, NULL},   {&STRATEGY_GRID, NULL},
    {&STRATEGY_REGIONS, "FILE"}, {&STRATEGY_CELLULAR, NULL}, {&STRATEGY_CAPPED, NULL},
    {&STRATEGY_MEDOID, NULL},    {&STRATEGY_METIS, NULL},    {&STRATEGY_REFINE, NULL},
    {&STRATEGY_KDTREE, NULL},    {&STRATEGY_HILBERT, NULL},  {&STRATEGY_VORONOI, NULL},
    {&STRATEGY_BALANCE, NULL},   {&STRATEGY_NEAREST, NULL},  {&STRATEGY_MULTI, "A+B"},
};

static char *usage_of(const struct builtin *builtin)
{
    return g_strjoin(":", builtin->strategy->name, builtin->argument, NULL);
}

static bool open_builtin(const struct builtin *builtin, const char *colon, struct catalogue_entry *entry,
                         struct error *error)
{
    g_autofree char *usage = usage_of(builtin);
    if (builtin->argument ? !colon || !colon[1] : colon != NULL)
        return error_input(error, "the strategy %s is written '%s'", builtin->strategy->name, usage);
    *entry = (struct catalogue_entry){.strategy = builtin->strategy, .argument = colon ? colon + 1 : NULL};
    return true;
}

static bool open_plugin(const char *path, struct catalogue_entry *entry, struct error *error)
{
    *entry = (struct catalogue_entry){plugin_load(PLUGIN_STRATEGY, DVE_STRATEGY_VERSION, path, error)};
    return entry->strategy &&
           (entry->strategy->decide || error_input(error, "%s: dve_plugin needs a decide function", path));
}

static bool refuse_name(const char *name, struct error *error)
{
    const char *names[COUNT_OF(BUILTINS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        names[i] = BUILTINS[i].strategy->name;
    return error_unknown(error, "strategy", name, names);
}

bool catalogue_open(const char *name, struct catalogue_entry *entry, struct error *error)
{
    const char *colon = strchr(name, ':');
    g_autofree char *head = g_strndup(name, strcspn(name, ":"));
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (!g_ascii_strcasecmp(head, BUILTINS[i].strategy->name))
            return open_builtin(&BUILTINS[i], colon, entry, error);
    if (strchr(head, '/') || g_str_has_suffix(name, ".so"))
        return open_plugin(name, entry, error);
    return refuse_name(head, error);
}

const char *allocator_plain_name(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (!BUILTINS[i].argument && !index--)
            return BUILTINS[i].strategy->name;
    return NULL;
}

char *allocator_help(void)
{
    GString *help = g_string_new("Strategies (--alloc), and their parameters (--param) with defaults:\n");
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++) {
        const struct dve_strategy *strategy = BUILTINS[i].strategy;
        g_autofree char *usage = usage_of(&BUILTINS[i]);
        g_string_append_printf(help, "  %-20s %s\n", usage, strategy->summary);
        for (const struct dve_param *param = strategy->params; param && param->name; param++) {
            g_autofree char *setting = g_strconcat(param->name, "=", param->fallback, NULL);
            g_string_append_printf(help, "    %-18s   %s\n", setting, param->meaning);
        }
    }
    g_string_append_printf(help, "  %-20s %s\n", "./PATH.so", "A plug-in, built against dve/strategy.h");
    return g_string_free(help, FALSE);
}
