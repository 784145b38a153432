#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/papers/sync.h"
#include "bench/run/results/results.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/base/memory.h"
#include "common/part/cores.h"

enum {
    SHORT_SEEDS = 20,
    PAPER_RUNS = 100,
    MOST_RUNS = 10000,
};

/* The scenario options that the experiment leaves open. */
static const struct passed_option {
    const char *name, *placeholder, *help;
    bool needs_live;
} PASSED[] = {
    {"seed", "N", "The first seed (1)"},
    {"distribution", "NAME", "Only the uniform, skewed or clustered cases, for a quick look"},
    {"duration", "TIME", "Each run's measured window (40s simulated, 5s live)"},
    {"warmup", "TIME", "The time before it (5s)"},
    {"sync-period", "TIME", "T (5s)"},
    {"work", "TIME", "Server CPU time for each move and update in the loaded runs (by the hosts' cores)",
     true},
    {"hold", "TIME", "How long live servers hold records (0)", true},
    {"transport", "NAME", "Live client links: udp or tcp (udp)", true},
};

struct options {
    char **syncs, **params, **contestants;
    char *passed[COUNT_OF(PASSED)];
    char *seeds, *runs, *jobs, *out;
    gboolean live, full, pin, json;
    struct launch_options launch;
};

static GOptionContext *context_new(struct options *options)
{
    const GOptionEntry entries[] = {
        {"live", 0, 0, G_OPTION_ARG_NONE, &options->live,
         "Also run Tables 2 and 3 and Figures 3 and 4 on real sockets; about 5 minutes", NULL},
        {"full", 0, 0, G_OPTION_ARG_NONE, &options->full,
         "The paper's 100 runs of 200 s for each case; it first says how long that takes", NULL},
        {"sync", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->syncs,
         "Techniques to run beside t1, t2 and, in Table 1, interest", "A,B,..."},
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->params, "A technique's parameter; repeatable",
         "NAME=VALUE"},
        {"seeds", 0, 0, G_OPTION_ARG_FILENAME, &options->seeds, "Simulations of each case (20)", "N"},
        {"runs", 0, 0, G_OPTION_ARG_FILENAME, &options->runs, "Live runs of each case (1)", "N"},
        {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &options->jobs,
         "Simulations to run at once (one for each core)", "N"},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &options->out, "The output folder (a new one under runs/)",
         "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print summary.json instead of tables", NULL},
        {"pin", 0, 0, G_OPTION_ARG_NONE, &options->pin, "Give each live server a core of its own", NULL},
        {0},
    };
    GOptionContext *context = args_new(
        "paper sync", NULL,
        "Repeats the experiments of Morillo, Orduna and Duato beside their published figures, and says\n"
        "which of their findings reproduce. Table 1 is simulated.",
        "dve paper sync --seeds 50 --sync box --param box-period=500ms");
    g_option_context_add_main_entries(context, entries, NULL);
    for (size_t i = 0; i < COUNT_OF(PASSED); i++) {
        const GOptionEntry passed[] = {
            {PASSED[i].name, 0, 0, G_OPTION_ARG_FILENAME, &options->passed[i], PASSED[i].help,
             PASSED[i].placeholder},
            {0},
        };
        g_option_context_add_main_entries(context, passed, NULL);
    }
    g_option_context_add_group(context, launch_options_group_without_driver(&options->launch));
    return context;
}

static bool parse(int argc, char **argv, struct options *options, struct error *error)
{
    g_autoptr(GOptionContext) context = context_new(options);
    if (!flags_parse_alone(context, argc, argv, error))
        return false;
    options->contestants = args_list(options->syncs);
    return true;
}

/* The name of an option that was given although it means nothing without --live, or NULL. */
static const char *live_option(const struct options *options)
{
    for (size_t i = 0; i < COUNT_OF(PASSED); i++)
        if (PASSED[i].needs_live && options->passed[i])
            return PASSED[i].name;
    return options->runs ? "runs" : options->pin ? "pin" : NULL;
}

static bool read_settings(const struct options *options, scenario_draft *draft,
                          struct paper_sync_settings *settings, struct error *error)
{
    if (!options->live && live_option(options))
        return error_input(error, "--%s is for the live runs, so it needs --live", live_option(options));
    if (!options->live && !launch_options_refuse(&options->launch, error))
        return error_input(error, "--hosts, --launcher and the other launch options need --live");
    for (size_t i = 0; i < COUNT_OF(PASSED); i++)
        if (options->passed[i] && !draft_set(draft, PASSED[i].name, options->passed[i], error))
            return false;
    uint64_t seeds = options->full ? PAPER_RUNS : SHORT_SEEDS, runs = options->full ? PAPER_RUNS : 1;
    uint64_t jobs = cores_usable();
    if ((options->pin && !draft_set(draft, "pin", "on", error)) ||
        !flags_count("--seeds", options->seeds, 1, MOST_RUNS, &seeds, error) ||
        !flags_count("--runs", options->runs, 1, MOST_RUNS, &runs, error) ||
        !flags_count("--jobs", options->jobs, 1, 1024, &jobs, error))
        return false;
    *settings = (struct paper_sync_settings){
        draft,           options->contestants, options->params, options->full,
        (uint32_t)seeds, (uint32_t)runs,       (uint32_t)jobs,  options->live ? &options->launch : NULL};
    return paper_sync_check(settings, error);
}

static void say_time(const char *part, uint32_t repeats, double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && seconds < 2 * UNITS[unit].seconds)
        unit++;
    fprintf(stderr, "dve: %s, %u of each case, will take about %.0f %s\n", part, repeats,
            fmax(seconds / UNITS[unit].seconds, 2), UNITS[unit].name);
}

static int run(const struct options *options, struct error *error)
{
    g_autoptr(scenario_draft) draft = draft_new();
    struct paper_sync_settings settings;
    if (!read_settings(options, draft, &settings, error))
        return error_report(error);
    g_autofree char *folder = folder_create(options->out, "paper-sync", error);
    if (!folder)
        return error_report(error);
    interrupts_catch();
    say_time("the simulations", settings.seeds, paper_sync_simulated_seconds(&settings));
    if (settings.launch)
        say_time("the live runs", settings.runs, paper_sync_live_seconds(&settings));
    json_auto_t *summary = paper_sync_run(&settings, folder);
    interrupts_release();
    if (!paper_sync_write(summary, folder, error))
        return error_report(error);
    print_summary(summary, options->json ? NULL : paper_sync_text);
    return end_with_report(folder, results_status(summary));
}

int command_paper_sync(int argc, char **argv)
{
    static struct options options;
    struct error error;
    return parse(argc, argv, &options, &error) ? run(&options, &error) : error_report(&error);
}
