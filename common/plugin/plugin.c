#include "common/plugin/plugin.h"

#include <dlfcn.h>
#include <glib.h>

#include "common/base/memory.h"
#include "common/plugin/crash.h"
#include "common/scenario/options.h"
#include "common/scenario/paths.h"
#include "common/text/format.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

static const struct kind {
    const char *noun, *symbol, *header, *option;
} KINDS[PLUGIN_KINDS] = {
    [PLUGIN_STRATEGY] = {"strategy", "dve_plugin", "strategy", "alloc"},
    [PLUGIN_SYNC] = {"sync technique", "dve_sync_plugin", "sync", "sync"},
    [PLUGIN_PRIORITY] = {"priority", "dve_priority_plugin", "priority", "priority"},
    [PLUGIN_MOVEMENT] = {"movement", "dve_movement_plugin", "movement", "movement"},
    [PLUGIN_LOGIC] = {"logic plug-in", "dve_logic_plugin", "logic", "logic"},
};

static const char *local_folder;

void plugins_take_from(const char *folder)
{
    local_folder = folder;
}

struct plugin_head plugin_head_of(const void *definition)
{
    struct plugin_head head;
    memcpy(&head, definition, sizeof head);
    return head;
}

static void refuse_kind(const struct kind *wanted, void *library, const char *path, struct error *error)
{
    error_set(error, STATUS_BAD_INPUT, "%s is not a %s: it does not define %s", path, wanted->noun,
              wanted->symbol);
    for (const struct kind *other = KINDS; other < KINDS + PLUGIN_KINDS; other++)
        if (dlsym(library, other->symbol))
            error_set(error, STATUS_BAD_INPUT, "%s is not a %s but a %s; give it to --%s", path, wanted->noun,
                      other->noun, other->option);
}

static bool check_definition(const struct kind *kind, uint32_t version, const void *definition,
                             const char *path, struct error *error)
{
    /* Of another version, only the first member is known. */
    const uint32_t own = *(const uint32_t *)definition;
    if (own < 1 || own > version)
        return error_input(error, "%s was built for version %u of dve/%s.h, and this dve has version %u",
                           path, own, kind->header, version);
    return plugin_head_of(definition).name || error_input(error, "%s: %s needs a name", path, kind->symbol);
}

const void *plugin_load(enum plugin_kind kind, uint32_t version, const char *path, struct error *error)
{
    g_autofree char *name = g_path_get_basename(path);
    /* Without a slash, dlopen() would search the system's libraries. */
    g_autofree char *file = local_folder        ? g_build_filename(local_folder, name, NULL)
                            : strchr(path, '/') ? g_strdup(path)
                                                : g_strconcat("./", path, NULL);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(error, STATUS_BAD_INPUT, "cannot load the plug-in: %s", dlerror());
        return NULL;
    }
    const void *definition = dlsym(library, KINDS[kind].symbol);
    if (!definition)
        refuse_kind(&KINDS[kind], library, path, error);
    if (!definition || !check_definition(&KINDS[kind], version, definition, path, error)) {
        dlclose(library);
        return NULL;
    }
    crash_watch(definition, plugin_head_of(definition).name);
    return definition;
}

const void *plugin_find(enum plugin_kind kind, uint32_t version, const char *name,
                        const void *const *built_in, struct error *error)
{
    if (path_names_plugin(name))
        return plugin_load(kind, version, name, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const void *const *definition = built_in; *definition; definition++)
        g_ptr_array_add(names, (char *)plugin_head_of(*definition).name);
    void *const *row =
        suggest_find_row(names->pdata, names->len, sizeof(char *), KINDS[kind].noun, name, error);
    return row ? built_in[row - names->pdata] : NULL;
}

static const struct dve_param *declared_param(const void *definition, const char *setting)
{
    const size_t length = strcspn(setting, "=");
    for (const struct dve_param *param = plugin_head_of(definition).params; param && param->name; param++)
        if (strlen(param->name) == length && !strncmp(param->name, setting, length))
            return param;
    return NULL;
}

bool plugin_takes_param(const void *definition, const char *setting)
{
    return declared_param(definition, setting) != NULL;
}

static struct plugin *plugin_of(const struct dve_setup *setup)
{
    return CONTAINER_OF(setup, struct plugin, setup);
}

__attribute__((format(printf, 2, 3))) static void fail(const struct dve_setup *setup, const char *format, ...)
{
    struct plugin *plugin = plugin_of(setup);
    if (plugin->failed)
        return;
    FORMAT_ARGUMENTS(format, cause);
    if (plugin->is_running)
        crash_now(plugin->definition, plugin_head_of(plugin->definition).name, cause);
    plugin->failed = true;
    error_set(&plugin->failure, STATUS_BAD_INPUT, "%s %s: %s", KINDS[plugin->kind].noun,
              plugin_head_of(plugin->definition).name, cause);
}

/* The last setting counts. */
static const char *read_text(const struct dve_setup *setup, const char *name)
{
    const struct plugin *plugin = plugin_of(setup);
    const struct dve_param *param = declared_param(plugin->definition, name);
    if (!param || !param->fallback) {
        fail(setup, "it reads the parameter '%s' without declaring it with a default", name);
        return "";
    }
    const size_t length = strlen(name);
    const char *text = param->fallback;
    for (char *const *setting = plugin->params; *setting; setting++)
        if (!strncmp(*setting, name, length) && (*setting)[length] == '=')
            text = *setting + length + 1;
    return text;
}

static double read_number(const struct dve_setup *setup, const char *name, double min, double max)
{
    struct error error;
    double value = min;
    if (units_parse_number(read_text(setup, name), min, max, &value, &error))
        return value;
    fail(setup, "param %s: %s", name, error.message);
    return min;
}

static nanos read_duration(const struct dve_setup *setup, const char *name)
{
    struct error error;
    nanos value = 0;
    if (units_parse_time(read_text(setup, name), &value, &error))
        return value;
    fail(setup, "param %s: %s", name, error.message);
    return 0;
}

static nanos read_period(const struct dve_setup *setup, const char *name)
{
    const nanos value = read_duration(setup, name);
    if (value >= MILLISECOND && value <= LONGEST_RUN)
        return value;
    fail(setup, "param %s: give a time from 1ms to a year", name);
    return MILLISECOND;
}

void plugin_init(struct plugin *plugin, enum plugin_kind kind, const void *definition, char *const *params,
                 uint64_t seed, double radius)
{
    *plugin = (struct plugin){
        {seed, radius, fail, read_text, read_number, read_period, read_duration}, kind, definition, params};
}

bool plugin_start(struct plugin *plugin, struct error *error)
{
    if (plugin->failed)
        *error = plugin->failure;
    plugin->is_running = !plugin->failed;
    return plugin->is_running;
}

void plugin_destroy(void (*destroy)(void *state), void *state)
{
    if (state)
        (destroy ? destroy : free)(state);
}
