#include <glib.h>
#include <locale.h>

#include "bench/speed/peers/verdict.h"
#include "bench/support/interrupts/interrupts.h"
#include "common/text/flags.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define SHORTEST_TICK (100 * MICROSECOND)
#define DEFAULT_SYSTEMS "dve,dve-auto,redis,enet"

struct flags {
    char *systems, *cells, *avatars, *duration, *seed, *ticks[FAMILY_COUNT];
    gboolean json;
};

static bool parse_flags(int argc, char **argv, struct flags *flags, struct error *error)
{
    // clang-format off
    const GOptionEntry entries[] = {
        {"systems", 0, 0, G_OPTION_ARG_STRING, &flags->systems,
         "Default: " DEFAULT_SYSTEMS ". Also redis-plain and enet-plain", "A,B"},
        {"cells", 0, 0, G_OPTION_ARG_STRING, &flags->cells,
         "Sockets and neighbours. Default: own-10,own-50,shared-10,shared-50", "A,B"},
        {"avatars", 0, 0, G_OPTION_ARG_STRING, &flags->avatars, "One trial of this size, and no search", "N"},
        {"duration", 0, 0, G_OPTION_ARG_STRING, &flags->duration, "Measured time of a trial (default: 2s)", "TIME"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &flags->seed, "Fixes positions and phases (default: 1)", "N"},
        {"hold", 0, 0, G_OPTION_ARG_STRING, &flags->ticks[FAMILY_DVE],
         "The fixed hold of the system dve (default: 40ms)", "TIME"},
        {"redis-tick", 0, 0, G_OPTION_ARG_STRING, &flags->ticks[FAMILY_REDIS],
         "How often Redis's clients publish moves (default: tuned for each cell)", "TIME"},
        {"enet-tick", 0, 0, G_OPTION_ARG_STRING, &flags->ticks[FAMILY_ENET],
         "How long the ENet relay holds moves (default: tuned for each cell)", "TIME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print JSON, with every trial, in place of the table", NULL},
        G_OPTION_ENTRY_NULL,
    };
    // clang-format on
    g_autoptr(GOptionContext) context =
        flags_context_new(NULL,
                          "Finds the most avatars that dve, Redis and an ENet relay each hold on one core,\n"
                          "at 10 moves a second with p99 last-ACK time under 50 ms. It needs two idle cores.",
                          "dve-peers --cells own-10 --systems dve,enet");
    g_option_context_add_main_entries(context, entries, NULL);
    return flags_parse(context, &argc, &argv, error) &&
           (argc == 1 || error_input(error, "unexpected argument '%s'", argv[1]));
}

/* Marks the rows of a table that a comma-separated list names. */
static bool choose(const char *list, const void *rows, size_t count, size_t row_size, const char *what,
                   bool *chosen, struct error *error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    if (!*names)
        return error_input(error, "--%ss names no %s", what, what);
    for (char **name = names; *name; name++) {
        const char *row = suggest_find_row(rows, count, row_size, what, g_strstrip(*name), error);
        if (!row)
            return false;
        chosen[(size_t)(row - (const char *)rows) / row_size] = true;
    }
    return true;
}

/* Each leaves the value alone if the flag was not given. */
static bool read_time(const char *flag, const char *text, nanos least, nanos most, nanos *time,
                      struct error *error)
{
    if (text && !units_parse_time(text, time, error))
        return error_context(error, "%s", flag);
    return !text || (*time >= least && *time <= most) ||
           error_input(error, "%s must be from %s to %s", flag, units_time_text(least).text,
                       units_time_text(most).text);
}

static bool read_flags(const struct flags *flags, struct sitting *sitting, struct error *error)
{
    static const char *const TICK_FLAGS[] = {"--hold", "--redis-tick", "--enet-tick"};
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        sitting->ticks[family] = TICK_UNSET;
        if (!read_time(TICK_FLAGS[family], flags->ticks[family], family == FAMILY_DVE ? 0 : SHORTEST_TICK,
                       LAST_ACK_LIMIT_MS * MILLISECOND, &sitting->ticks[family], error))
            return false;
    }
    for (size_t cell = 0; cell < CELL_COUNT; cell++)
        sitting->cells[cell] = !flags->cells;
    uint64_t avatars = 0;
    if (!flags_count("--avatars", flags->avatars, FEWEST_AVATARS, MOST_AVATARS, &avatars, error))
        return false;
    sitting->avatars = (uint32_t)avatars;
    return flags_count("--seed", flags->seed, 0, INT64_MAX, &sitting->seed, error) &&
           read_time("--duration", flags->duration, MOVE_PERIOD, 60 * SECOND, &sitting->duration, error) &&
           choose(flags->systems ? flags->systems : DEFAULT_SYSTEMS, SYSTEMS, SYSTEM_COUNT, sizeof *SYSTEMS,
                  "system", sitting->systems, error) &&
           (!flags->cells ||
            choose(flags->cells, CELLS, CELL_COUNT, sizeof *CELLS, "cell", sitting->cells, error));
}

/* A sitting that was cut short still prints what it has. */
static int run(struct sitting *sitting, bool json)
{
    struct error error;
    interrupts_catch();
    const int status = sitting_run(sitting, &error) ? STATUS_DONE : error_report(&error);
    json_t *verdict = verdict_json(sitting);
    if (json) {
        json_dumpf(verdict, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else {
        verdict_print(verdict, stdout);
    }
    json_decref(verdict);
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    perror("dve-peers: cannot write to standard output");
    return status ? status : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("dve-peers");
    static struct flags flags;
    struct sitting sitting = {.duration = 2 * SECOND, .seed = 1};
    struct error error;
    const bool ready = parse_flags(argc, argv, &flags, &error) && read_flags(&flags, &sitting, &error) &&
                       sitting_prepare(&sitting, &error);
    const int status = ready ? run(&sitting, flags.json) : error_report(&error);
    sitting_clear(&sitting);
    return status;
}
