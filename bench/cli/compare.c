#include "bench/study/compare/compare.h"
#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/run/results/outcome.h"
#include "bench/run/results/results.h"
#include "bench/study/compare/contrast.h"
#include "bench/study/compare/formats.h"
#include "common/text/units.h"

enum {
    USUAL_REPEAT = 5,
    REPEAT_LIMIT = 1000,
};

struct compare_flags {
    struct compare_request request;
    char *repeat, *confidence;
    char **operands;
    gboolean sim, eval, json, csv, markdown;
};

static void add_own_flags(GOptionContext *context, struct compare_flags *flags)
{
    struct compare_request *request = &flags->request;
    const GOptionEntry entries[] = {
        {"vary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->vary,
         "An option and its values, the first being the baseline; several make a grid", "KEY=A,B,..."},
        {"axis", 0, 0, G_OPTION_ARG_STRING, &request->axis,
         "The --vary that curves run along, or none (default: the numeric one with the most values)", "KEY"},
        {"plot", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->plots,
         "Draw one metric against another in the report", "Y,X"},
        {"repeat", 0, 0, G_OPTION_ARG_STRING, &flags->repeat, "Runs of each variant (default: 5)", "N"},
        {"sim", 0, 0, G_OPTION_ARG_NONE, &flags->sim, "Simulate the runs", NULL},
        {"eval", 0, 0, G_OPTION_ARG_NONE, &flags->eval, "Evaluate generated movement, or the given logfiles",
         NULL},
        {"metric", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->metrics,
         "Paths of the JSON result to compare, in place of the usual ones", "[max:]PATH,..."},
        {"confidence", 0, 0, G_OPTION_ARG_STRING, &flags->confidence,
         "That no difference is found by chance (default: 99% live, else 95%)", "SHARE"},
        {"neighbours", 0, 0, G_OPTION_ARG_STRING, &request->eval.neighbours,
         "With --eval: circle:R, nearest:U or hybrid:U:R (default: the aoi)", "KIND"},
        {"estimator", 0, 0, G_OPTION_ARG_STRING, &request->eval.estimator, "With --eval: none or linear",
         "NAME"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &request->eval.from, "With --eval: charge from this time",
         "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &request->eval.to, "With --eval: charge up to this time", "TIME"},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &request->out,
         "A new folder, or that of this sweep to resume it (default: a new one under runs/)", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print summary.json in place of the table", NULL},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &flags->csv, "Print CSV", NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &flags->markdown, "Print Markdown", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

static bool read_mode(struct compare_flags *flags, struct error *error)
{
    struct compare_request *request = &flags->request;
    const struct eval_options *eval = &request->eval;
    request->mode = flags->eval ? COMPARE_EVAL : flags->sim ? COMPARE_SIM : COMPARE_LIVE;
    if (flags->sim && flags->eval)
        return error_input(error, "give --sim or --eval, not both");
    if (flags->json + flags->csv + flags->markdown > 1)
        return error_input(error, "give one of --json, --csv and --markdown; the folder gets all three");
    if (!flags->eval && (eval->neighbours || eval->estimator || eval->from || eval->to))
        return error_input(error, "--neighbours, --estimator, --from and --to need --eval");
    return request->mode == COMPARE_LIVE || launch_options_refuse(&request->launch, error);
}

static bool read_numbers(struct compare_flags *flags, struct error *error)
{
    struct compare_request *request = &flags->request;
    uint64_t repeat = USUAL_REPEAT;
    if (!flags_count("--repeat", flags->repeat, 1, REPEAT_LIMIT, &repeat, error))
        return false;
    request->repeat = (unsigned)repeat;
    request->confidence = request->mode == COMPARE_LIVE ? LIVE_CONFIDENCE : SEEDED_CONFIDENCE;
    if (flags->confidence && !units_parse_share(flags->confidence, &request->confidence, error))
        return error_context(error, "--confidence");
    return (request->confidence >= 0.5 && request->confidence <= 0.9999) ||
           error_input(error, "--confidence must be from 50%% to 99.99%%");
}

static bool read_operands(struct compare_flags *flags, scenario_draft *draft, struct error *error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool has_logfiles = false;
    for (char **operand = flags->operands; operand && *operand; operand++) {
        g_autofree char *lower = g_ascii_strdown(*operand, -1);
        if (flags->eval && !g_str_has_suffix(lower, ".ini")) {
            g_strv_builder_add(builder, *operand);
            has_logfiles = true;
        } else if (!draft_read_file(draft, *operand, error)) {
            return false;
        }
    }
    flags->request.eval.paths = has_logfiles ? g_strv_builder_end(builder) : NULL;
    return results_rescue(flags->request.eval.paths, error);
}

static bool read_command_line(int argc, char **argv, struct compare_flags *flags, scenario_draft *draft,
                              struct error *error)
{
    g_autoptr(GOptionContext) context =
        args_new("compare", "[SCENARIO.ini] [DIR|LOG...] --vary KEY=A,B,...",
                 "Runs each variant of a scenario several times, in turn and with the same seeds, and says "
                 "which differences\n"
                 "are more than chance. KEY is a scenario option, param.NAME, scenario (for INI files) or, "
                 "with --eval,\n"
                 "neighbours or estimator. Write \\, for a comma within a value.",
                 "dve compare --vary sync=t1,t2,interest --repeat 5 --sim");
    add_own_flags(context, flags);
    g_option_context_add_group(context, requirements_flag(&flags->request.required));
    g_option_context_add_group(context, draft_flags(draft));
    g_option_context_add_group(context, launch_options_group(&flags->request.launch));
    return flags_parse(context, &argc, &argv, error) && read_mode(flags, error) &&
           read_numbers(flags, error) && read_operands(flags, draft, error);
}

static int show(const struct compare_flags *flags, const json_t *summary, const char *folder)
{
    summary_formatter *format = flags->csv ? compare_csv : flags->markdown ? compare_markdown : compare_table;
    print_summary(summary, flags->json ? NULL : format);
    return end_with_report(folder, requirements_status(summary, results_status(summary)));
}

int command_compare(int argc, char **argv)
{
    g_autoptr(scenario_draft) draft = draft_new();
    static struct compare_flags flags;
    flags.request.draft = draft;
    struct error error;
    g_autofree char *folder = NULL;
    json_auto_t *summary = read_command_line(argc, argv, &flags, draft, &error)
                               ? compare_run(&flags.request, &folder, &error)
                               : NULL;
    const int status = summary ? show(&flags, summary, folder) : error_report(&error);
    if (folder && status == (summary ? STATUS_INTERRUPTED : STATUS_FAILED))
        fprintf(
            stderr,
            "dve: finished runs are kept in %s; to go on, run the same command with that folder as --out\n",
            folder);
    return status;
}
