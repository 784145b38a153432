#include "bench/study/capacity/summary.h"

#include <math.h>

#include "bench/run/costs/machine_file.h"
#include "bench/run/results/figures.h"
#include "bench/run/results/results.h"
#include "bench/study/capacity/steps.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"
#include "common/part/report.h"
#include "common/text/units.h"

enum {
    SUMMARY_FORMAT = 1,
    PLATEAU_GROWTH = 4,
};

/* Of the busiest server, where the servers have it. */
static const struct column {
    const char *key, *title, *path;
    enum overall overall;
} FIGURES[] = {
    {"last_ack_p99_ms", "Last ACK p99", "last_ack_ms.p99", OVERALL_OWN},
    {"cpu_percent", "CPU %", "cpu_percent", OVERALL_MOST},
    {"bots_cpu_percent", "Bots CPU %", "bots.cpu_percent", OVERALL_OWN},
    {"deliveries_per_s", "Deliveries/s", "deliveries_per_s", OVERALL_MOST},
    {"client_bytes_per_s", "Bytes/s", "client_bytes_per_s", OVERALL_MOST},
    {"hold_ms", "Hold ms", "hold_ms", OVERALL_MOST},
    {"response_p99_ms", "Response p99", "response_ms.p99", OVERALL_OWN},
    {"position_error", "View error", "view.position_error.mean", OVERALL_OWN},
    {"known_share", "Known", "view.known_share", OVERALL_OWN},
};

static const char *subject(const struct capacity_request *request)
{
    return request->finds_servers ? "servers" : "avatars";
}

json_t *capacity_step_json(const struct capacity_request *request, uint32_t size,
                           const struct scenario *scenario, const json_t *run,
                           const struct diagnosis *diagnosis)
{
    json_t *step =
        json_pack("{so so so}", "avatars", count_json(scenario ? (double)scenario->avatars : NAN), "servers",
                  count_json(request->launch.driver ? 1
                             : scenario             ? (double)scenario->servers
                                                    : NAN),
                  "world", figure_json(scenario ? scenario->world : NAN));
    json_object_set_new(step, subject(request), json_integer(size));
    requirements_record(&request->required, run, step);
    json_object_update_new(step, json_pack("{sb sb ss? so? so}", "passed", !diagnosis->cause, "valid",
                                           field_is_true(run, "valid"), "cause", diagnosis_name(diagnosis),
                                           "reason", diagnosis->cause ? json_text(diagnosis->reason) : NULL,
                                           "missed_share", figure_json(diagnosis->missed_share)));
    for (const struct column *figure = FIGURES; figure < FIGURES + COUNT_OF(FIGURES); figure++)
        json_object_set_new(step, figure->key,
                            figure_json(results_overall(run, figure->path, figure->overall)));
    json_object_update_new(
        step, json_pack("{so so sO* sO*}", "interserver_bytes_per_s",
                        figure_json(results_overall(run, "interserver_bytes_per_s", OVERALL_MOST)),
                        "peak_avatars", count_json(results_overall(run, "peak_avatars", OVERALL_MOST)),
                        "per_client", field_at(run, "per_client"), "machine", field_at(run, "machine")));
    return step;
}

const struct probe *capacity_plateau(const struct capacity_record *record)
{
    const struct search *search = &record->search;
    if (!search->more_is_lighter || !search->count)
        return NULL;
    /* While every step is too heavy, each has at least as many servers as the one before. */
    const size_t last = search->count - 1;
    const struct probe *earlier = NULL;
    for (size_t i = 0; i <= last; i++) {
        if (search->probes[i].standing != STANDING_HEAVY || cause_is_inconclusive(record->causes[i]))
            return NULL;
        if (search->probes[i].size * PLATEAU_GROWTH <= search->probes[last].size)
            earlier = &search->probes[i];
    }
    return earlier && !strain_has_eased(record->strains[earlier - search->probes], record->strains[last])
               ? earlier
               : NULL;
}

struct conclusion {
    const json_t *best, *limit; /* steps; each may be NULL */
    enum cause cause;           /* of the limit */
    const json_t *plateau;      /* the step on which more servers were no gain, or NULL */
    bool is_cut_short;
    bool is_bound; /* the truth may lie beyond the best step */
};

static struct conclusion conclude(const struct capacity_record *record)
{
    const struct search *search = &record->search;
    const struct probe *best = search_best(search), *limit = search_limit(search);
    struct conclusion conclusion = {.is_cut_short = record->interrupted || search_next(search)};
    if (search->count && record->causes[search->count - 1] == CAUSE_BROKEN)
        limit = &search->probes[search->count - 1];
    if (best)
        conclusion.best = json_array_get(record->steps, (size_t)(best - search->probes));
    if (limit) {
        conclusion.limit = json_array_get(record->steps, (size_t)(limit - search->probes));
        conclusion.cause = record->causes[limit - search->probes];
    }
    const struct probe *plateau = capacity_plateau(record);
    if (plateau)
        conclusion.plateau = json_array_get(record->steps, (size_t)(plateau - search->probes));
    const bool is_one_server = search->more_is_lighter && best && best->size == 1;
    conclusion.is_bound = best && !is_one_server &&
                          (!limit || conclusion.is_cut_short || cause_is_inconclusive(conclusion.cause));
    return conclusion;
}

static char *count_of(const json_t *step, const char *plural)
{
    const double count = field_number(step, plural);
    return g_strdup_printf("%s %.*s", readable(count).text, (int)strlen(plural) - (count == 1), plural);
}

static json_t *headline(const struct capacity_request *request, const struct capacity_record *record,
                        const struct conclusion *conclusion)
{
    if (!conclusion->best && (!conclusion->limit || cause_is_inconclusive(conclusion->cause)))
        return json_string("No answer: nothing passed, and the servers' own limit was not found.");
    if (conclusion->plateau)
        return json_sprintf("More servers cannot help: %s come no nearer to the target than %s.",
                            readable(field_number(conclusion->limit, "servers")).text,
                            readable(field_number(conclusion->plateau, "servers")).text);
    if (!conclusion->best)
        return json_string("Nothing passes: no size that was tried meets the target.");
    g_autofree char *avatars = count_of(conclusion->best, "avatars"),
                    *servers = count_of(conclusion->best, "servers");
    const uint32_t sharing = steps_bots_per_socket(request, record->given);
    g_autofree char *sockets =
        sharing > 1 ? g_strdup_printf(", %s to a socket", readable(sharing).text) : g_strdup("");
    if (request->finds_servers)
        return json_sprintf("Fewest servers for %s%s: %s%s.", avatars, sockets,
                            conclusion->is_bound ? "at most " : "",
                            readable(field_number(conclusion->best, "servers")).text);
    return json_sprintf("Most avatars on %s%s: %s%s.", servers, sockets,
                        conclusion->is_bound ? "at least " : "",
                        readable(field_number(conclusion->best, "avatars")).text);
}

static struct readable bit_rate(double bytes_per_s)
{
    const double bits = 8 * bytes_per_s;
    const int thousands = bits >= 1e9 ? 3 : bits >= 1e6 ? 2 : 1;
    struct readable rate;
    snprintf(rate.text, sizeof rate.text, "%.30s %cbit/s", readable(bits / pow(1000, thousands)).text,
             " kMG"[thousands]);
    return rate;
}

static void describe_bandwidth(const json_t *step, json_t *verdict)
{
    if (field_number(step, "per_client.down_bytes_per_s.mean") >= 0)
        json_array_append_new(
            verdict, json_sprintf("A player receives %s (p99: %s) and sends %s, with headers.",
                                  bit_rate(field_number(step, "per_client.down_bytes_per_s.mean")).text,
                                  bit_rate(field_number(step, "per_client.down_bytes_per_s.p99")).text,
                                  bit_rate(field_number(step, "per_client.up_bytes_per_s.mean")).text));
    if (field_number(step, "client_bytes_per_s") >= 0)
        json_array_append_new(
            verdict,
            json_sprintf("A server sends up to %s to players and %s to other servers, without headers.",
                         bit_rate(field_number(step, "client_bytes_per_s")).text,
                         bit_rate(field_number(step, "interserver_bytes_per_s")).text));
}

static json_t *explain_plateau(const struct conclusion *conclusion)
{
    const double before = field_number(conclusion->plateau, "peak_avatars"),
                 after = field_number(conclusion->limit, "peak_avatars");
    if (conclusion->cause == CAUSE_CLIENT_LINKS)
        return json_string("A player's traffic does not follow the number of servers. Send less, or give "
                           "players more --bandwidth.");
    if (conclusion->cause == CAUSE_REQUIREMENT || conclusion->cause == CAUSE_MISSES ||
        conclusion->cause == CAUSE_UNMEASURED)
        return json_string(
            "That figure does not follow the number of servers; change the world or the limit.");
    if (after > before / 2)
        return json_sprintf(
            "One server still has %s avatars: the strategy does not split that crowd. Try another --alloc.",
            readable(after).text);
    return json_string(
        "The avatars are shared out, but the busiest server's work is not: in a dense crowd, each "
        "server needs every move. Thin the crowd, or send less of it.");
}

/* The mark of the step on which the answer rests; NULL unless CPU was predicted. */
static json_t *machine_of(const struct conclusion *conclusion)
{
    return field_at(conclusion->best ? conclusion->best : conclusion->limit, "machine");
}

static json_t *verdict_of(const struct capacity_request *request, const struct capacity_record *record,
                          const struct conclusion *conclusion)
{
    json_t *verdict = json_pack("[o]", headline(request, record, conclusion));
    const char *bound = request->finds_servers ? "an upper bound" : "a lower bound";
    if (conclusion->limit) {
        g_autofree char *size = count_of(conclusion->limit, subject(request));
        json_array_append_new(verdict, json_sprintf("Limit at %s: %s (%s).", size,
                                                    field_string(conclusion->limit, "cause", ""),
                                                    field_string(conclusion->limit, "reason", "")));
    } else if (conclusion->is_bound && !conclusion->is_cut_short) {
        json_array_append_new(
            verdict, json_sprintf("Nothing beyond it failed, so this is only %s; --%s widens the search.",
                                  bound, request->finds_servers ? "min" : "max"));
    }
    if (conclusion->plateau)
        json_array_append_new(verdict, explain_plateau(conclusion));
    describe_bandwidth(conclusion->best, verdict);
    if (conclusion->best && cause_is_inconclusive(conclusion->cause))
        json_array_append_new(
            verdict, json_sprintf("That step says nothing about the servers, so this is only %s.", bound));
    if (conclusion->cause == CAUSE_BOTS || conclusion->cause == CAUSE_HOST)
        json_array_append_new(verdict,
                              json_string("Give the bots cores or hosts of their own (--pin, --hosts)."));
    if (record->interrupted)
        json_array_append_new(verdict, json_string("The search was interrupted."));
    if (steps_bots_per_socket(request, record->given) != record->given->bots_per_socket)
        json_array_append_new(verdict, json_string("Each avatar had a socket of its own, since "
                                                   "--bots-per-socket would have changed the answer."));
    if ((!request->simulated || record->given->machine) && record->given->bots_per_socket > 1)
        json_array_append_new(verdict, json_string("Players with a socket each cost a server far more; leave "
                                                   "out --bots-per-socket to size for them."));
    g_autofree char *predicted = machine_mark_text(machine_of(conclusion));
    if (predicted)
        json_array_append_new(verdict, json_string(predicted));
    else if (request->simulated && record->given->work)
        json_array_append_new(verdict, json_sprintf("Simulated servers spend %s on each move and sync "
                                                    "update, as --work says, and no time on anything else.",
                                                    units_time_text(record->given->work).text));
    else if (request->simulated)
        json_array_append_new(
            verdict,
            json_string("Without --machine or --work, simulated servers never run out of CPU: only the "
                        "given limits and missed deliveries bound them."));
    return verdict;
}

json_t *capacity_summary(const struct capacity_request *request, const struct capacity_record *record)
{
    const struct conclusion conclusion = conclude(record);
    const bool valid =
        conclusion.cause != CAUSE_BROKEN && (conclusion.best || !cause_is_inconclusive(conclusion.cause));
    json_t *problems = valid ? json_array() : json_pack("[O]", field_at(conclusion.limit, "reason"));
    const json_t *fixed = conclusion.best ? conclusion.best : json_array_get(record->steps, 0);
    json_t *answer = field_at(conclusion.best, subject(request));
    const char *bound = request->finds_servers ? "upper" : "lower";
    return json_pack("{si ss ss ss ss sb sb sb so sb sO? sO? sO? ss? ss? sO? so s[II] sf si sb sO* sO}",
                     "format", SUMMARY_FORMAT, "kind", "capacity", "version", DVE_VERSION, "replication",
                     record->given->replication == REPLICATION_SNAPSHOT ? "snapshot" : "forward", "find",
                     subject(request), "simulated", request->simulated, "interrupted", record->interrupted,
                     "valid", valid, "problems", problems, "passed", conclusion.best != NULL, "answer",
                     answer, "avatars", request->finds_servers ? field_at(fixed, "avatars") : answer,
                     "servers", request->finds_servers ? answer : field_at(fixed, "servers"), "bound",
                     conclusion.is_bound ? bound : NULL, "limit",
                     field_string(conclusion.limit, "cause", NULL), "limit_at",
                     field_at(conclusion.limit, subject(request)), "verdict",
                     verdict_of(request, record, &conclusion), "range", (json_int_t)record->search.least,
                     (json_int_t)record->search.most, "precision", request->precision, "bots_per_socket",
                     (int)steps_bots_per_socket(request, record->given), "more_servers_cannot_help",
                     conclusion.plateau != NULL, "machine", machine_of(&conclusion), "steps", record->steps);
}

static void add_number(sheet *cells, double value, bool is_exact)
{
    if (is_exact)
        sheet_number(cells, value);
    else
        sheet_cell(cells, "%s", isnan(value) ? "-" : readable(value).text);
}

static bool is_shown(const json_t *summary, const struct column *figure)
{
    return results_have_figure(summary, figure->path) &&
           !(field_is_true(summary, "simulated") && g_str_has_prefix(figure->path, "bots."));
}

static sheet *steps_sheet(const json_t *summary, bool is_exact)
{
    sheet *cells = sheet_new(1);
    sheet_cell(cells, is_exact ? "result" : "Result");
    sheet_cell(cells, is_exact ? "avatars" : "Avatars");
    sheet_cell(cells, is_exact ? "servers" : "Servers");
    sheet_cell(cells, is_exact ? "missed_percent" : "Missed %%");
    for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
        if (is_exact || is_shown(summary, &FIGURES[i]))
            sheet_cell(cells, "%s%s", is_exact ? FIGURES[i].key : FIGURES[i].title,
                       !is_exact && field_at(summary, "machine") && !strcmp(FIGURES[i].key, "cpu_percent")
                           ? ", predicted"
                           : "");
    for_each_item (step, field_at(summary, "steps")) {
        sheet_row(cells);
        sheet_cell(cells, "%s", field_string(step, "cause", "pass"));
        add_number(cells, field_number(step, "avatars"), is_exact);
        add_number(cells, field_number(step, "servers"), is_exact);
        add_number(cells, 100 * field_number(step, "missed_share"), is_exact);
        for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
            if (is_exact || is_shown(summary, &FIGURES[i]))
                add_number(cells, field_number(step, FIGURES[i].key), is_exact);
    }
    return cells;
}

char *capacity_csv(const json_t *summary)
{
    g_autoptr(sheet) cells = steps_sheet(summary, true);
    return sheet_csv(cells);
}

char *capacity_table(const json_t *summary)
{
    g_autoptr(sheet) cells = steps_sheet(summary, false);
    GString *text =
        g_string_new("Steps in the order tried. CPU, rates and hold are the highest of any server.\n\n");
    sheet_append_text(cells, text);
    for_each_numbered (index, line, field_at(summary, "verdict"))
        g_string_append_printf(text, "%s%s\n", index ? "  " : "\n", json_string_value(line));
    return g_string_free(text, FALSE);
}
