#include "bench/study/diff/diff.h"
#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/study/require/require.h"
#include "common/text/units.h"

#define USUAL_TOLERANCE 0.05
#define MOST_PERCENT 1e6

struct diff_flags {
    struct diff_request request;
    char *tolerance;
    gboolean json;
};

/* Over 100% makes sense too, but a bare 1 or 5 is more likely a percentage that lacks its sign. */
static bool read_tolerance(const char *text, double *tolerance, struct error *error)
{
    const bool is_percent = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strstrip(g_strndup(text, strlen(text) - is_percent));
    if (!units_parse_number(digits, 0, MOST_PERCENT, tolerance, error) || (!is_percent && *tolerance >= 1))
        return error_input(error, "--tolerance %s: write a percentage, such as 5%%, or a share below 1",
                           text);
    *tolerance /= is_percent ? 100 : 1;
    return true;
}

static bool read_command_line(int argc, char **argv, struct diff_flags *flags, struct error *error)
{
    const GOptionEntry entries[] = {
        {"tolerance", 0, 0, G_OPTION_ARG_STRING, &flags->tolerance,
         "How much worse a figure may get (default: 5%)", "SHARE"},
        {"metric", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags->request.metrics,
         "Paths of the JSON result to judge, in place of the usual ones", "[max:]PATH,..."},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print JSON in place of the table", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = args_new(
        "diff", "OLD NEW",
        "Sets two folders of runs, evaluations or comparisons side by side. The exit status is 3 if NEW is\n"
        "worse in a cost by more than the tolerance, has lost work, or lacks a figure.",
        "dve diff yesterday today --tolerance 10%");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!flags_parse(context, &argc, &argv, error))
        return false;
    if (argc != 3)
        return error_input(error, "name two folders, the old one first; `dve diff --help` has an example");
    flags->request.old = argv[1];
    flags->request.new = argv[2];
    return !flags->tolerance || read_tolerance(flags->tolerance, &flags->request.tolerance, error);
}

int command_diff(int argc, char **argv)
{
    static struct diff_flags flags = {.request.tolerance = USUAL_TOLERANCE};
    struct error error;
    json_auto_t *summary =
        read_command_line(argc, argv, &flags, &error) ? diff_run(&flags.request, &error) : NULL;
    if (!summary)
        return error_report(&error);
    print_summary(summary, flags.json ? NULL : diff_table);
    return requirements_status(summary, STATUS_DONE);
}
