#include "bench/pages/report/report.h"
#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/run/results/outcome.h"

int command_report(int argc, char **argv)
{
    struct error error;
    gboolean json = false;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the page's path as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context =
        args_new("report", "DIR",
                 "Rebuilds report.html, and the figures for print under figures/, from the folder of a run,\n"
                 "evaluation, comparison, capacity search or paper reproduction.",
                 "dve report first && gnuplot first/figures/*.gp");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!flags_parse(context, &argc, &argv, &error) ||
        !(argc == 2 || error_input(&error, "name one folder; `dve report --help` has an example")) ||
        !results_rescue((char *[]){argv[1], NULL}, &error) || !report_write(argv[1], &error))
        return error_report(&error);
    g_autofree char *page = g_build_filename(argv[1], REPORT_PAGE, NULL);
    json_auto_t *result = json_pack("{si so}", "format", 1, "report", page_text("%s", page));
    if (json)
        print_json(result);
    else
        puts(page);
    return STATUS_DONE;
}
