#include <inttypes.h>

#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/offline/gen/files.h"
#include "bench/run/check/check.h"
#include "bench/run/launch/options.h"
#include "bench/support/output/folder.h"
#include "common/movement/resolve.h"
#include "common/scenario/settings.h"
#include "common/text/units.h"

static void print_counts(const struct generated *counts, const struct scenario *scenario, const char *folder,
                         bool as_json)
{
    g_autofree char *shown = g_filename_display_name(folder);
    if (as_json) {
        json_t *document =
            json_pack("{si ss sf sI sI sI sI sI}", "format", 1, "folder", shown, "duration_s",
                      nanos_to_seconds(scenario->duration), "servers", (json_int_t)counts->servers, "joins",
                      (json_int_t)counts->joins, "leaves", (json_int_t)counts->leaves, "updates",
                      (json_int_t)counts->updates, "logged_updates", (json_int_t)counts->logged);
        print_json(document);
        json_decref(document);
        return;
    }
    printf("folder    %s\nduration  %s\nservers   %" PRIu64 "\njoins     %" PRIu64 "\nleaves    %" PRIu64
           "\nupdates   %" PRIu64 " (%" PRIu64 " logged)\n",
           shown, units_time_text(scenario->duration).text, counts->servers, counts->joins, counts->leaves,
           counts->updates, counts->logged);
}

/* Only flags are named, since a scenario file usually serves `dve run` too. */
static void name_unused_flags(const scenario_draft *draft)
{
    static const char *const FOR_RUNS[] = {
        "warmup",           "move-bytes",     "work",      "sync",        "sync-period", "tick",
        "maxtick",          "pacing",         "alloc",     "logic",       "transport",   "hold",
        "bots-per-socket",  "receive-buffer", "jitter",    "loss",        "loss-burst",  "bandwidth",
        "server-bandwidth", "autoscale",      "score",     "pin",         "replication", "snapshot-period",
        "budget",           "priority",       "precision", "view-margin", "view-limit",  "state-bytes",
        "state-period",     "extrapolate",    "machine"};
    for (size_t i = 0; i < G_N_ELEMENTS(FOR_RUNS); i++) {
        const struct setting *setting = draft_setting(draft, FOR_RUNS[i]);
        if (setting && setting->layer == LAYER_FLAG)
            fprintf(stderr, "dve gen: warning: --%s has no effect on the logfiles\n", FOR_RUNS[i]);
    }
}

static bool generate(const struct scenario *scenario, const char *out, bool as_json, struct error *error)
{
    struct generated counts;
    g_autofree char *folder = folder_create(out, "gen", error);
    if (!folder || !generate_files(scenario, folder, &counts, error))
        return false;
    print_counts(&counts, scenario, folder, as_json);
    return true;
}

int command_gen(int argc, char **argv)
{
    g_autofree char *out = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &out,
         "The folder to write; new or empty [a new one under runs/]", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the result as JSON", NULL},
        {0},
    };
    g_autoptr(scenario_draft) draft = draft_new();
    g_autoptr(GOptionContext) context = args_new(
        "gen", "[SCENARIO.ini]",
        "Writes a scenario's state.log and architecture.log for `dve eval`, without running any server.\n"
        "There is no warm-up, and all avatars move together, at whole move periods.",
        "dve gen --stations wells10 --avatars 500 --duration 150s --move-period 1s --log-resolution 10s "
        "--out wells");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_group(context, draft_flags(draft));
    g_option_context_add_group(context, launch_options_refused_group());

    struct error error;
    if (!flags_parse(context, &argc, &argv, &error) || !draft_read_operands(draft, argc, argv, &error))
        return error_report(&error);
    name_unused_flags(draft);
    if (!draft_set(draft, "warmup", "0", &error))
        return error_report(&error);
    struct scenario *scenario = scenario_resolve(draft, &error);
    const bool is_done =
        scenario && scenario_check(scenario, &error) && generate(scenario, out, as_json, &error);
    scenario_free(scenario);
    return is_done ? STATUS_DONE : error_report(&error);
}
