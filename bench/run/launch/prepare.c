#include "bench/run/launch/prepare.h"

#include <errno.h>
#include <glib.h>

#include "bench/run/launch/machine.h"
#include "bench/run/launch/mirror.h"
#include "common/scenario/inputs.h"
#include "common/text/save.h"

static bool is_for_bots(const struct scenario_input *input)
{
    return input->kind == INPUT_TRACE || input->kind == INPUT_STATIONS;
}

/* A plain name of our own, so that nothing in the user's needs quoting. */
static char *carried_name(const GArray *inputs, guint index)
{
    const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, index);
    return g_strdup_printf(AGENT_INPUTS "/%u-%s%s", index, input->role,
                           input->kind == INPUT_PLUGIN ? ".so" : "");
}

json_t *prepared_bots_arguments(const struct agents *agents, const struct scenario *scenario)
{
    json_t *arguments = json_array();
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    for (guint i = 0; agents->launcher->remote && i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        g_autofree char *name = carried_name(inputs, i);
        if (is_for_bots(input))
            json_array_append_new(arguments, json_sprintf("--%s=%s", input->role, name));
    }
    return arguments;
}

/* Its paths are relative to the scenario file, which lies among the inputs. */
static char *carried_scenario(const struct scenario *scenario, const GArray *inputs, struct error *error)
{
    struct scenario *copy = scenario_copy(scenario);
    bool replaced = true;
    for (guint i = 0; replaced && i < inputs->len; i++) {
        g_autofree char *path = carried_name(inputs, i);
        g_autofree char *name = g_path_get_basename(path);
        replaced =
            scenario_replace_input(copy, g_array_index(inputs, struct scenario_input, i).path, name, error);
    }
    char *text = replaced ? scenario_to_text(copy) : NULL;
    scenario_free(copy);
    return text;
}

/* Every host gets the plug-ins, since a server may be added on any. */
static struct mirror *inputs_for(const GArray *inputs, bool has_main, bool has_bots)
{
    struct mirror *mirror = mirror_new();
    for (guint i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        g_autofree char *name = carried_name(inputs, i);
        if (has_main || input->kind == INPUT_PLUGIN || (has_bots && is_for_bots(input)))
            mirror_add(mirror, input->path, name);
    }
    return mirror;
}

/* So that the mirrored parts can be collected here even if we are killed. */
static bool save_user_scenario(const char *folder, const struct scenario *scenario, struct error *error)
{
    g_autofree char *part = g_build_filename(folder, RUN_PARTS, MAIN_NAME, NULL);
    if (g_mkdir_with_parents(part, 0777))
        return error_failed(error, "cannot make %s: %s", part, g_strerror(errno));
    g_autofree char *text = scenario_to_text(scenario);
    return text_save(part, PART_SCENARIO, text, error);
}

/* A name in the hosts file may be an alias that only ssh knows, so ssh's connection tells the address. A host
 * reached over loopback is this machine, which the others know as the far end of their connections. */
static const char *wanted_address(const struct agents *agents, const struct link *link)
{
    if (link->host->address)
        return link->host->address;
    if (!agents->launcher->remote)
        return "127.0.0.1";
    if (!link->reached_at)
        return strchr(link->host->name, '@') ? strrchr(link->host->name, '@') + 1 : link->host->name;
    for (unsigned i = 0; address_is_loopback(link->reached_at) && i < agents->count; i++)
        if (agents->links[i].reached_from && !address_is_loopback(agents->links[i].reached_from))
            return agents->links[i].reached_from;
    return link->reached_at;
}

static void open_agent(const struct link *link, const char *secret)
{
    g_autofree char *here = g_get_current_dir();
    const char *given = link->agents->folder;
    g_autofree char *folder =
        g_path_is_absolute(given) ? g_strdup(given) : g_build_filename(here, given, NULL);
    g_autofree char *uri = link->agents->launcher->remote ? NULL : g_filename_to_uri(folder, NULL, NULL);
    writer_message(link_writer(link), "{ss ss ss*}", "type", "open", "secret", secret, "folder", uri);
}

bool prepare_hosts(struct agents *agents, const struct placement *placement, const struct scenario *scenario,
                   const struct settings *settings, struct error *error)
{
    const bool remote = agents->launcher->remote;
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    g_autofree char *text = remote ? carried_scenario(scenario, inputs, error) : scenario_to_text(scenario);
    if (!text || (remote && !save_user_scenario(agents->folder, scenario, error)))
        return false;
    for (unsigned i = 0; i < agents->count; i++) {
        struct link *link = &agents->links[i];
        const bool has_main = i == placement->main_host, exact = has_main && *settings->listen.host;
        open_agent(link, settings->secret);
        if (has_main)
            mirror_send_text(link_writer(link), PREPARED_SCENARIO, text);
        link_prepare(link, remote ? inputs_for(inputs, has_main, placement->shares[i].bots) : mirror_new(),
                     exact ? settings->listen.host : wanted_address(agents, link), exact);
    }
    return true;
}
