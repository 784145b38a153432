#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/offline/import/import.h"
#include "common/text/numbers.h"
#include "common/text/units.h"

/* Each is read as a file name, so that bytes outside the locale's character set pass unchanged. */
struct arguments {
    char *output, *format, *columns, *decimal, *date_order, *coordinates, *origin, *time_unit, *gap,
        *sample_period;
    char **where, **merge;
    gboolean json;
};

static bool parse_arguments(int *argc, char ***argv, struct arguments *arguments, struct error *error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, text, &arguments->output, "The logfile to write; it must not exist", "STATE.log"},
        {"format", 0, 0, text, &arguments->format, "table, wide, gpx, fcd, ns2, sumo-ns2, bonnmotion or one",
         "NAME"},
        {"columns", 0, 0, text, &arguments->columns,
         "Columns by name or number from 1, for time, id, x, y, date and event", "ROLE=COLUMN,..."},
        {"where", 0, 0, texts, &arguments->where, "Keep only these rows, such as one map (repeatable)",
         "COLUMN=VALUE"},
        {"merge", 0, 0, texts, &arguments->merge, "The maps in this column share one plane (repeatable)",
         "COLUMN"},
        {"time-unit", 0, 0, text, &arguments->time_unit, "What the time column counts, such as 40ms", "TIME"},
        {"gap", 0, 0, text, &arguments->gap, "A client silent for longer has left (default: ten usual steps)",
         "TIME"},
        {"decimal", 0, 0, text, &arguments->decimal, "The decimal mark, if 1,234 could be read two ways",
         "point|comma"},
        {"date-order", 0, 0, text, &arguments->date_order, "The order in dates such as 01/02/2024",
         "dmy|mdy|ymd"},
        {"coordinates", 0, 0, text, &arguments->coordinates, "Whether x and y are longitude and latitude",
         "degrees|plane"},
        {"origin", 0, 0, text, &arguments->origin, "Where (0, 0) is on Earth (default: the trace's middle)",
         "LAT,LON"},
        {"sample-period", 0, 0, text, &arguments->sample_period,
         "For ns-2 and BonnMotion paths (default: 1s)", "TIME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->json, "Print the summary as JSON", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = args_new(
        "import", "FILE... -o STATE.log",
        "Turns a movement trace into a client state logfile, for `dve run --trace` and `dve eval`.\n"
        "It reads long and wide tables, GPX, SUMO's FCD, ns-2 scripts, BonnMotion and the ONE's\n"
        "external movement, plain or gzip. With several tables and no id column, each file is a client.",
        "dve import walk.txt -o walk.log --columns time=1,id=2,x=3,y=4 --time-unit 40ms");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!flags_parse(context, argc, argv, error))
        return false;
    if (*argc < 2 || !arguments->output || !*arguments->output)
        return error_input(error, "name the trace and the logfile to write: dve import FILE... -o STATE.log");
    return true;
}

static bool parse_duration(const char *option, const char *text, nanos *duration, struct error *error)
{
    if (!text)
        return true;
    if (!units_parse_time(text, duration, error))
        return error_context(error, "--%s", option);
    return (*duration > 0 && *duration <= TIME_LIMIT) ||
           error_input(error, "--%s must be more than 0 and at most %s", option,
                       units_time_text(TIME_LIMIT).text);
}

static bool make_options(const struct arguments *arguments, char *const *inputs,
                         struct import_options *options, struct error *error)
{
    *options = (struct import_options){.inputs = inputs,
                                       .output = arguments->output,
                                       .format = arguments->format,
                                       .columns = arguments->columns,
                                       .decimal = arguments->decimal,
                                       .date_order = arguments->date_order,
                                       .coordinates = arguments->coordinates,
                                       .origin = arguments->origin,
                                       .where = arguments->where,
                                       .merge = arguments->merge};
    return parse_duration("time-unit", arguments->time_unit, &options->time_unit, error) &&
           parse_duration("gap", arguments->gap, &options->gap, error) &&
           parse_duration("sample-period", arguments->sample_period, &options->sample_period, error);
}

static void print_as_json(const struct import_summary *summary)
{
    const struct bounds bounds = summary->bounds;
    json_t *document =
        json_pack("{sI sI sI sI sI sI sI s[ff] s[ff] s[ff]}", "clients", (json_int_t)summary->clients,
                  "samples", (json_int_t)summary->samples, "skipped", (json_int_t)summary->skipped,
                  "filtered", (json_int_t)summary->filtered, "duplicates", (json_int_t)summary->duplicates,
                  "rejoins", (json_int_t)summary->rejoins, "peak_clients", (json_int_t)summary->peak_clients,
                  "time", nanos_to_seconds(summary->start), nanos_to_seconds(summary->end), "x", bounds.min.x,
                  bounds.max.x, "y", bounds.min.y, bounds.max.y);
    if (summary->has_origin)
        json_object_set_new(document, "origin", json_pack("[ff]", summary->origin.x, summary->origin.y));
    print_json(document);
    json_decref(document);
}

static void print_count(const char *label, uint64_t count, const char *meaning)
{
    if (count)
        printf("%-11s%" PRIu64 "%s\n", label, count, meaning);
}

static void print_as_text(const struct import_summary *summary)
{
    printf("%-11s%s\n", "format", summary->format);
    for (unsigned i = 0; i < summary->understood->len; i += 2)
        printf("%-11s%s\n", (char *)summary->understood->pdata[i], (char *)summary->understood->pdata[i + 1]);
    printf("%-11s%" PRIu64 ", at most %" PRIu64 " at once\n", "clients", summary->clients,
           summary->peak_clients);
    print_count("rejoins", summary->rejoins, "");
    print_count("samples", summary->samples, "");
    print_count("skipped", summary->skipped, " with no position, id or time");
    print_count("filtered", summary->filtered, " by --where");
    print_count("duplicates", summary->duplicates, " left out");
    printf("%-11s%s to %s s\n", "time", seconds_text(summary->start).text, seconds_text(summary->end).text);
    printf("%-11s%.9g to %.9g\n", "x", summary->bounds.min.x, summary->bounds.max.x);
    printf("%-11s%.9g to %.9g\n", "y", summary->bounds.min.y, summary->bounds.max.y);
}

static void abandon(G_GNUC_UNUSED int signal_number)
{
    import_abandon(); // NOLINT(bugprone-signal-handler): it only calls unlink()
    _exit(STATUS_INTERRUPTED);
}

static bool import_and_print(const struct import_options *options, bool json, struct error *error)
{
    const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (signal(endings[i], abandon) == SIG_IGN) /* as under nohup */
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct import_summary summary;
    const bool done = import_trace(options, &summary, error);
    for (unsigned i = 0; i < summary.warnings->len; i++)
        fprintf(stderr, "dve import: warning: %s\n", (char *)summary.warnings->pdata[i]);
    if (done)
        (json ? print_as_json : print_as_text)(&summary);
    import_summary_free(&summary);
    return done;
}

int command_import(int argc, char **argv)
{
    static struct arguments arguments;
    struct import_options options;
    struct error error;
    const bool done = parse_arguments(&argc, &argv, &arguments, &error) &&
                      make_options(&arguments, argv + 1, &options, &error) &&
                      import_and_print(&options, arguments.json, &error);
    return done ? STATUS_DONE : error_report(&error);
}
