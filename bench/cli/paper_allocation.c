#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/papers/allocation.h"
#include "bench/support/output/folder.h"
#include "bench/support/progress/progress.h"
#include "common/alloc/allocator.h"
#include "common/part/cores.h"

struct options {
    char **allocs, **params, **contestants;
    char *seed, *estimator, *most_clients, *jobs, *out;
    gboolean json;
};

static bool parse(int argc, char **argv, struct options *options, struct error *error)
{
    const GOptionEntry entries[] = {
        {"alloc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->allocs,
         "Strategies to run beside random and cellular", "A,B,..."},
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->params, "A strategy's parameter; repeatable",
         "NAME=VALUE"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &options->seed,
         "Fixes the movement and the strategies' choices (1)", "N"},
        {"estimator", 0, 0, G_OPTION_ARG_FILENAME, &options->estimator,
         "none, or linear to restore the updates between samples (none)", "NAME"},
        {"most-clients", 0, 0, G_OPTION_ARG_FILENAME, &options->most_clients,
         "Leave out larger scenarios, for a quick look (2000)", "N"},
        {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &options->jobs, "Scenarios to run at once (one for each core)",
         "N"},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &options->out, "The output folder (a new one under runs/)",
         "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print summary.json instead of tables", NULL},
        {0},
    };
    g_autofree char *strategies = allocator_help();
    g_autofree char *summary =
        g_strconcat("Repeats Pulo and Houle's 600 scenarios, says which of their findings reproduce, "
                    "and writes the data of their Figures 4 to 7.\n\n",
                    strategies, NULL);
    g_autoptr(GOptionContext) context =
        args_new("paper allocation", NULL, g_strchomp(summary),
                 "dve paper allocation --alloc capped,refine --most-clients 500");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!flags_parse_alone(context, argc, argv, error))
        return false;
    options->contestants = args_list(options->allocs);
    return true;
}

static bool read_settings(const struct options *options, struct paper_allocation_settings *settings,
                          struct error *error)
{
    uint64_t most_clients = UINT32_MAX, jobs = cores_usable();
    *settings = (struct paper_allocation_settings){
        .contestants = options->contestants, .params = options->params, .seed = 1};
    if (!flags_count("--seed", options->seed, 0, INT64_MAX, &settings->seed, error) ||
        !flags_count("--most-clients", options->most_clients, 1, UINT32_MAX, &most_clients, error) ||
        !flags_count("--jobs", options->jobs, 1, 1024, &jobs, error) ||
        (options->estimator && !estimator_find(options->estimator, &settings->estimator, error)))
        return false;
    settings->most_clients = (uint32_t)most_clients;
    settings->jobs = (uint32_t)jobs;
    return paper_allocation_check(settings, error);
}

static void show_progress(void *context, double done)
{
    progress_update(context, done, NULL);
}

static int run(const struct options *options, struct error *error)
{
    struct paper_allocation_settings settings;
    if (!read_settings(options, &settings, error))
        return error_report(error);
    g_autofree char *folder = folder_create(options->out, "paper-allocation", error);
    if (!folder)
        return error_report(error);
    settings.progress = show_progress;
    settings.context = progress_new("Scenarios");
    json_auto_t *summary = paper_allocation_run(&settings, error);
    progress_free(settings.context);
    if (!summary || !paper_allocation_write(summary, folder, error))
        return error_report(error);
    print_summary(summary, options->json ? NULL : paper_allocation_text);
    return end_with_report(folder, STATUS_DONE);
}

int command_paper_allocation(int argc, char **argv)
{
    static struct options options;
    struct error error;
    return parse(argc, argv, &options, &error) ? run(&options, &error) : error_report(&error);
}
