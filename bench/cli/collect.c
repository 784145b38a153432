#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/run/results/results.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/folder.h"
#include "common/scenario/inputs.h"

struct collect_flags {
    char *out, *trace, *stations;
    gboolean json;
};

static bool parse_flags(int *argc, char ***argv, struct collect_flags *flags, struct error *error)
{
    const GOptionEntry entries[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags->out,
         "The run folder to make (default: a new one under runs/)", "DIR"},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &flags->trace, "Where the scenario's trace is on this machine",
         "FILE"},
        {"stations", 0, 0, G_OPTION_ARG_FILENAME, &flags->stations,
         "Where its stations file is on this machine", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print summary.json in place of the table", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context =
        args_new("collect", "PART...",
                 "Makes a run folder from the folders that daemons started by hand had as --dir.",
                 "dve collect parts/main parts/s0 parts/s1 parts/bots --out first");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!flags_parse(context, argc, argv, error))
        return false;
    (*argv)[*argc] = NULL;
    return *argc > 1 || error_input(error, "name the folders that the daemons had as --dir");
}

static bool relocate(struct scenario *scenario, enum input_kind kind, const char *flag, const char *path,
                     struct error *error)
{
    if (!path)
        return true;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_input(error, "--%s: there is no file %s", flag, path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    for (unsigned i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        if (input->kind == kind)
            return scenario_replace_input(scenario, input->path, absolute, error);
    }
    return error_input(error, "--%s: this run had no %s file", flag, flag);
}

static int collect(const char *const *parts, const struct collect_flags *flags, struct error *error)
{
    struct scenario *scenario = results_check_parts(parts, error);
    const bool ready = scenario && relocate(scenario, INPUT_TRACE, "trace", flags->trace, error) &&
                       relocate(scenario, INPUT_STATIONS, "stations", flags->stations, error);
    g_autofree char *out = ready ? folder_create(flags->out, "collect", error) : NULL;
    const struct results_request request = {.parts = parts, .out = out, .scenario = scenario};
    json_auto_t *summary = out ? results_write(&request, error) : NULL;
    scenario_free(scenario);
    if (!summary)
        return error_report(error);
    if (flags->json)
        print_json(summary);
    else
        results_print(summary, stdout);
    /* Never 130: it was the run that was cut short, not this command. */
    return end_with_report(out, verdict_read(summary).valid ? STATUS_DONE : STATUS_FAILED);
}

int command_collect(int argc, char **argv)
{
    static struct collect_flags flags;
    struct error error;
    return parse_flags(&argc, &argv, &flags, &error) ? collect((const char *const *)argv + 1, &flags, &error)
                                                     : error_report(&error);
}
