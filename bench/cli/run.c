#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/pages/web/watcher.h"
#include "bench/run/launch/agent.h"
#include "bench/run/launch/launch.h"
#include "bench/run/results/results.h"
#include "bench/run/sim/sim.h"
#include "bench/study/require/require.h"
#include "bench/support/output/folder.h"
#include "common/movement/resolve.h"

struct run_flags {
    char *out;
    gboolean json;
    bool simulated;
    struct launch_options launch;
    struct watch_options watch;
    struct watcher *watcher;
    requirements required;
};

static struct scenario *read_command_line(int argc, char **argv, struct run_flags *flags, struct error *error)
{
    const GOptionEntry entries[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags->out, "The run folder (default: a new one under runs/)",
         "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print summary.json in place of the table", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(scenario_draft) draft = draft_new();
    g_autoptr(GOptionContext) context =
        flags->simulated
            ? args_new(
                  "sim", "[SCENARIO.ini]",
                  "Runs the main server, region servers and bots in one process, under a virtual clock "
                  "and network,\n"
                  "and writes a run folder. The same seed gives the same files. CPU figures need --machine.",
                  "dve sim --servers 9 --avatars 900 --sync interest --delay 20ms --duration 200s")
            : args_new(
                  "run", "[SCENARIO.ini]",
                  "Starts a main server, region servers and bots, measures them, and writes a run folder.\n"
                  "Ctrl-C ends the run early and keeps what was measured.",
                  "dve run --servers 4 --avatars 400 --sync t2 --duration 20s --out first");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_group(context, requirements_flag(&flags->required));
    g_option_context_add_group(context, draft_flags(draft));
    g_option_context_add_group(context, flags->simulated ? launch_options_refused_group()
                                                         : launch_options_group(&flags->launch));
    g_option_context_add_group(context, watch_options_group(&flags->watch, flags->simulated));
    if (!flags_parse(context, &argc, &argv, error) || !draft_read_operands(draft, argc, argv, error))
        return NULL;
    return scenario_resolve(draft, error);
}

static int print_outcome(const struct run_outcome *outcome, bool json)
{
    if (json) {
        print_json(outcome->summary);
    } else {
        results_print(outcome->summary, stdout);
        requirements_print(outcome->summary, stdout);
    }
    const enum status status = outcome->interrupted ? STATUS_INTERRUPTED : results_status(outcome->summary);
    return end_with_report(outcome->folder, requirements_status(outcome->summary, status));
}

static bool run_world(const struct scenario *scenario, struct run_flags *flags, struct run_outcome *outcome,
                      struct error *error)
{
    if (flags->launch.driver && (flags->watch.watch || flags->watch.port))
        return error_input(error, "--watch shows dve's own servers, so it does not go with --driver");
    if (!watcher_open(&flags->watch, scenario, flags->simulated, &flags->watcher, error))
        return false;
    if (flags->simulated)
        return sim_run(&(struct sim_request){scenario, flags->out, watcher_of_sim(flags->watcher)}, outcome,
                       error);
    return launch_run(
        &(struct launch_request){scenario, &flags->launch, flags->out, watcher_of_launch(flags->watcher)},
        outcome, error);
}

static bool run_and_judge(const struct scenario *scenario, struct run_flags *flags,
                          struct run_outcome *outcome, struct error *error)
{
    if (!flags->required.count)
        return run_world(scenario, flags, outcome, error);
    json_auto_t *outline = results_outline(scenario, flags->launch.driver);
    if (!requirements_check(&flags->required, outline, error) || !run_world(scenario, flags, outcome, error))
        return false;
    requirements_record(&flags->required, outcome->summary, outcome->summary);
    return folder_write_json(outcome->folder, "summary.json", outcome->summary, error);
}

static int run(int argc, char **argv, bool simulated)
{
    static struct run_flags flags;
    flags.simulated = simulated;
    struct run_outcome outcome = {0};
    struct error error;
    struct scenario *scenario = read_command_line(argc, argv, &flags, &error);
    const int status = scenario && run_and_judge(scenario, &flags, &outcome, &error)
                           ? print_outcome(&outcome, flags.json)
                           : error_report(&error);
    watcher_close(flags.watcher, outcome.summary ? outcome.folder : NULL);
    run_outcome_clear(&outcome);
    g_clear_pointer(&scenario, scenario_free);
    return status;
}

int command_run(int argc, char **argv)
{
    return run(argc, argv, false);
}

int command_sim(int argc, char **argv)
{
    return run(argc, argv, true);
}

int command_agent(int argc, char **argv)
{
    struct error error;
    g_autoptr(GOptionContext) context =
        args_new("agent", NULL,
                 "Supervises one host's daemons for `dve run`, which starts it. It is not for use by hand.",
                 "dve run --hosts hosts.txt");
    return flags_parse_alone(context, argc, argv, &error) ? agent_run() : error_report(&error);
}
