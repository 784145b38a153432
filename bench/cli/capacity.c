#include "bench/study/capacity/capacity.h"
#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/run/results/results.h"
#include "common/base/limits.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define LIVE_PRECISION 0.05
#define SIMULATED_PRECISION 0.01

struct capacity_flags {
    struct capacity_request request;
    char *find, *deliveries, *bytes, *least, *most, *precision;
    gboolean sim, same_world, json;
};

static void add_own_flags(GOptionContext *context, struct capacity_flags *flags)
{
    const GOptionEntry entries[] = {
        {"find", 0, 0, G_OPTION_ARG_STRING, &flags->find, "avatars (the default) or servers", "WHAT"},
        {"sim", 0, 0, G_OPTION_ARG_NONE, &flags->sim,
         "Simulate the steps, to size a cluster by --machine or the limits below", NULL},
        {"max-deliveries", 0, 0, G_OPTION_ARG_STRING, &flags->deliveries,
         "Deliveries a second that one server can make", "N"},
        {"max-bytes", 0, 0, G_OPTION_ARG_STRING, &flags->bytes,
         "Bytes a second that one server can send to clients, without headers", "SIZE"},
        {"min", 0, 0, G_OPTION_ARG_STRING, &flags->least, "The fewest avatars or servers to try", "N"},
        {"max", 0, 0, G_OPTION_ARG_STRING, &flags->most, "The most to try", "N"},
        {"precision", 0, 0, G_OPTION_ARG_STRING, &flags->precision,
         "Stop when a pass and a failure are this close (default: 5%, 1% with --sim, 0 for servers)",
         "SHARE"},
        {"same-world", 0, 0, G_OPTION_ARG_NONE, &flags->same_world,
         "Keep the world's size, so that more avatars crowd it", NULL},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags->request.out,
         "A new or empty folder (default: a new one under runs/)", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print summary.json in place of the table", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

static bool add_limit(requirements *required, const char *figure, const char *limit, struct error *error)
{
    g_autofree char *rule = g_strconcat("servers.", figure, "<=", limit, NULL);
    return !limit || requirements_add(required, rule, error);
}

static bool read_search(struct capacity_flags *flags, struct error *error)
{
    static const char *const SUBJECTS[] = {"avatars", "servers"};
    struct capacity_request *request = &flags->request;
    const char *const *subject =
        flags->find ? FIND_ROW(SUBJECTS, "thing to find", flags->find, error) : SUBJECTS;
    if (!subject)
        return error_context(error, "--find");
    request->finds_servers = subject != SUBJECTS;
    request->simulated = flags->sim;
    request->same_world = flags->same_world;
    request->precision = request->finds_servers ? 0 : flags->sim ? SIMULATED_PRECISION : LIVE_PRECISION;
    if (flags->precision && !units_parse_share(flags->precision, &request->precision, error))
        return error_context(error, "--precision");
    const uint32_t limit = request->finds_servers ? SERVER_LIMIT : AVATAR_LIMIT;
    uint64_t least = 0, most = 0;
    if (!flags_count("--min", flags->least, 1, limit, &least, error) ||
        !flags_count("--max", flags->most, 1, limit, &most, error))
        return false;
    request->least = (uint32_t)least;
    request->most = (uint32_t)most;
    return !flags->sim || launch_options_refuse(&request->launch, error);
}

static bool read_command_line(int argc, char **argv, struct capacity_flags *flags, scenario_draft *draft,
                              struct error *error)
{
    requirements *required = &flags->request.required;
    g_autoptr(GOptionContext) context = args_new(
        "capacity", "[SCENARIO.ini] --require 'PATH<N'",
        "Finds the most avatars, at the scenario's density, or the fewest servers that meet the requirements "
        "and\n"
        "miss at most 0.1% of deliveries beyond --loss, unless you set that limit, and says what ran out "
        "first.\nThe scenario is the first step.",
        "dve capacity --servers 2 --require 'last_ack_ms.p99<50'\n"
        "  dve capacity --sim --machine machine.json --find servers mmo.ini --require "
        "'servers.cpu_percent<70'");
    add_own_flags(context, flags);
    g_option_context_add_group(context, requirements_flag(required));
    g_option_context_add_group(context, draft_flags(draft));
    g_option_context_add_group(context, launch_options_group(&flags->request.launch));
    return flags_parse(context, &argc, &argv, error) && draft_read_operands(draft, argc, argv, error) &&
           read_search(flags, error) && add_limit(required, "deliveries_per_s", flags->deliveries, error) &&
           add_limit(required, "client_bytes_per_s", flags->bytes, error) &&
           (required->count || error_input(error, "give a target, such as --require 'last_ack_ms.p99<50', or "
                                                  "--max-deliveries or --max-bytes"));
}

int command_capacity(int argc, char **argv)
{
    g_autoptr(scenario_draft) draft = draft_new();
    static struct capacity_flags flags;
    flags.request.draft = draft;
    struct error error;
    g_autofree char *folder = NULL;
    json_auto_t *summary = read_command_line(argc, argv, &flags, draft, &error)
                               ? capacity_run(&flags.request, &folder, &error)
                               : NULL;
    if (!summary)
        return error_report(&error);
    print_summary(summary, flags.json ? NULL : capacity_table);
    return end_with_report(folder, requirements_status(summary, results_status(summary)));
}
