#include <signal.h>

#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/offline/eval/record.h"
#include "bench/offline/eval/request.h"
#include "bench/offline/eval/summary.h"
#include "bench/pages/report/eval_replay.h"
#include "bench/pages/report/origin.h"
#include "bench/run/results/outcome.h"
#include "bench/run/verdict/source_run.h"
#include "bench/study/require/require.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "bench/support/progress/progress.h"
#include "common/alloc/allocator.h"

struct eval_flags {
    struct eval_options options;
    requirements required;
    char *out;
    gboolean json;
};

static volatile sig_atomic_t interrupted;

static bool parse_flags(int argc, char **argv, struct eval_flags *flags, struct error *error)
{
    const GOptionEntry entries[] = {
        {"neighbours", 0, 0, G_OPTION_ARG_STRING, &flags->options.neighbours,
         "circle:R, nearest:U or hybrid:U:R (default: a run folder's aoi)", "KIND"},
        {"alloc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->options.allocs,
         "Strategies to run side by side, in place of the allocation logfile", "A,B,..."},
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->options.params,
         "A strategy's parameter; repeatable", "NAME=VALUE"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &flags->options.seed,
         "For the strategies (default: a run folder's, or 1)", "N"},
        {"servers", 0, 0, G_OPTION_ARG_STRING, &flags->options.servers,
         "Servers with the default costs, in place of the architecture logfile", "N"},
        {"capacity", 0, 0, G_OPTION_ARG_STRING, &flags->options.capacity,
         "Clients that each of those servers holds; in a list, the last is for the rest", "C[,C...]"},
        {"estimator", 0, 0, G_OPTION_ARG_STRING, &flags->options.estimator,
         "linear turns MISSING back into updates (default: none)", "NAME"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &flags->options.from,
         "Charge and count from this time, such as 5s", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &flags->options.to, "Charge and count up to, but not at, this time",
         "TIME"},
        {"series-period", 0, 0, G_OPTION_ARG_STRING, &flags->options.series_period,
         "Time between the rows of series.csv (default: 1s)", "TIME"},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags->out,
         "A new or empty folder (default: a new one under runs/)", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print summary.json instead of a table", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->options.paths, NULL, NULL},
        {0},
    };
    g_autofree char *strategies = allocator_help();
    g_autofree char *summary = g_strconcat("Replays logfiles, or a folder of them, and reports what the "
                                           "allocation of clients to servers costs.\n\n",
                                           g_strchomp(strategies), NULL);
    g_autoptr(GOptionContext) context = args_new(
        "eval", "DIR|LOG...", summary,
        "dve eval state.log --servers 4 --capacity 32 --neighbours circle:2 --alloc cellular,refine");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_group(context, requirements_flag(&flags->required));
    return flags_parse(context, &argc, &argv, error) &&
           (flags->options.paths ||
            error_input(error, "name a folder or logfiles; `dve eval --help` has an example"));
}

/* With several strategies a requirement holds for each, whether or not its path begins with their list. */
static bool check_requirements(requirements *required, const struct eval_settings *settings,
                               struct error *error)
{
    static const char LIST[] = "allocations.";
    for (size_t i = 0; i < required->count; i++) {
        char *path = required->items[i].path;
        if (g_str_has_prefix(path, LIST))
            memmove(path, path + strlen(LIST), strlen(path + strlen(LIST)) + 1);
    }
    json_auto_t *outline = eval_outline(settings);
    return requirements_check(required, outline, error);
}

static bool judge(const requirements *required, json_t *source_run, json_t *summary, const char *folder,
                  struct error *error)
{
    json_t *several = json_object_get(summary, "allocations");
    json_auto_t *allocations = several ? json_incref(several) : json_pack("[O]", summary);
    if (source_run) {
        json_object_set(summary, "source_run", source_run);
        for (size_t i = 0; i < json_array_size(several); i++)
            json_object_set(json_array_get(several, i), "source_run", source_run);
    }
    requirements_record(required, allocations, summary);
    return (!required->count && !source_run) || folder_write_json(folder, "summary.json", summary, error);
}

static void on_signal(int number)
{
    (void)number;
    interrupted = true;
}

static bool on_progress(void *progress, double done)
{
    progress_update(progress, done, NULL);
    return !interrupted;
}

/* The first signal stops at the next report of progress and tidies up; a second one does not wait. */
static json_t *record_with_progress(struct eval_settings *settings, struct event_source *source,
                                    const char *out, char **folder, struct error *error)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct progress *progress = progress_new("evaluating");
    settings->observer = (struct eval_observer){.context = progress, .progress = on_progress};
    json_t *summary = eval_record(settings, source, out, folder, error);
    progress_free(progress);
    if (!summary && interrupted)
        error_set(error, STATUS_INTERRUPTED, "interrupted");
    return summary;
}

static int evaluate(const struct eval_flags *flags, struct eval_settings *settings, struct error *error)
{
    struct event_source *source = eval_request_open(settings, &flags->options, error);
    if (!source)
        return error_report(error);
    json_auto_t *source_run = source_run_faults((const char *const *)flags->options.paths);
    if (source_run) {
        FILE *out = flags->json ? stderr : stdout;
        fprintf(out, "%s\n\n", field_string(source_run, "warning", ""));
        fflush(out);
    }
    g_autofree char *folder = NULL;
    json_auto_t *summary = record_with_progress(settings, source, flags->out, &folder, error);
    source_close(source);
    if (!summary || !judge(&flags->required, source_run, summary, folder, error))
        return error_report(error);
    if (flags->json) {
        print_json(summary);
    } else {
        eval_summary_print(summary, stdout);
        requirements_print(summary, stdout);
    }
    flush_printed(error);
    const json_t *first = json_array_get(field_at(summary, "allocations"), 0);
    if (!field_integer(first ? first : summary, "clients"))
        fputs("dve: warning: no client exists in the evaluated time, so nothing was charged\n", stderr);
    char **paths = flags->options.paths;
    if (!eval_origin_write(paths, folder, error) ||
        !eval_replay_write(settings, (const char *const *)paths, g_strv_length(paths), summary, folder,
                           error))
        return error_report(error);
    return end_with_report(folder, requirements_status(summary, STATUS_DONE));
}

int command_eval(int argc, char **argv)
{
    static struct eval_flags flags;
    struct eval_request request = {0};
    struct error error;
    const bool ready = parse_flags(argc, argv, &flags, &error) &&
                       results_rescue(flags.options.paths, &error) &&
                       eval_request_read(&flags.options, &request, &error) &&
                       check_requirements(&flags.required, &request.settings, &error);
    const int status = ready ? evaluate(&flags, &request.settings, &error) : error_report(&error);
    eval_request_clear(&request);
    return status;
}
