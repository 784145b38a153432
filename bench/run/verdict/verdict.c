#include "bench/run/verdict/verdict.h"

#include <glib.h>
#include <math.h>

#include "bench/run/verdict/figure_kind.h"
#include "bench/support/output/fields.h"

/* From this share of its time on, a server's queue has no steady length. */
#define SATURATED 0.95

static enum problem_cause cause_of(const json_t *summary, size_t index)
{
    const json_t *causes = field_at(summary, "verdict.causes");
    if (causes)
        return problem_cause_named(json_string_value(json_array_get(causes, index)));
    const char *text = json_string_value(json_array_get(field_at(summary, "problems"), index));
    return text && g_str_has_prefix(text, "the bots") ? PROBLEM_BOTS : PROBLEM_PROCESS;
}

/* 0.2.0 kept no account, and took its latencies over complete moves alone: every other move counts as lost.
 */
static void read_losses(const json_t *summary, struct run_verdict *verdict)
{
    if (json_is_number(field_at(summary, "verdict.done_share"))) {
        verdict->overloaded = json_is_true(field_at(summary, "verdict.overloaded"));
        verdict->done_share = fmin(field_number(summary, "verdict.done_share"), 1);
        verdict->lost_share = fmax(field_number(summary, "verdict.lost_share"), 0);
        return;
    }
    verdict->overloaded = field_number(summary, "drops.shed") > 0;
    verdict->done_share =
        fmin(field_number(summary, "moves.complete") / field_number(summary, "moves.planned"), 1);
    verdict->lost_share = 1 - verdict->done_share;
}

struct run_verdict verdict_read(const json_t *summary)
{
    struct run_verdict verdict = {.valid = summary && !json_is_false(field_at(summary, "valid"))};
    read_losses(summary, &verdict);
    verdict.full_link = field_string(summary, "verdict.full_link", NULL);
    if (verdict.valid) {
        verdict.limit = verdict.overloaded ? LIMIT_OVERLOAD : verdict.full_link;
        return verdict;
    }
    const json_t *problems = field_at(summary, "problems");
    size_t first = 0;
    for (size_t i = 1; i < json_array_size(problems); i++)
        if (cause_of(summary, i) < cause_of(summary, first))
            first = i;
    verdict.cause = cause_of(summary, first);
    verdict.limit = PROBLEM_NAMES[verdict.cause];
    verdict.problem = json_string_value(json_array_get(problems, first));
    if (!verdict.problem)
        verdict.problem = "the run left no result";
    return verdict;
}

bool verdict_logs_are_whole(const json_t *summary)
{
    const struct run_verdict verdict = verdict_read(summary);
    if (!verdict.valid && (verdict.cause == PROBLEM_PROCESS || verdict.cause == PROBLEM_RECORDS))
        return false;
    /* In 0.2.0 the servers logged only the moves that they took. */
    const bool lost_moves = verdict.overloaded || field_number(summary, "drops.emulated") > 0 ||
                            field_number(summary, "drops.server_kernel") > 0;
    return json_is_object(field_at(summary, "account")) || !lost_moves;
}

const char *verdict_refusal(const json_t *summary)
{
    if (json_is_false(field_at(summary, "source_run.logs_whole")))
        return "the run's logs are not whole";
    return verdict_read(summary).valid ? NULL : "the run is invalid";
}

/* Of the busiest server; 0 if that was not measured. */
static double busy_share(const json_t *summary)
{
    double percent = 0;
    size_t index;
    json_t *server;
    json_array_foreach (field_at(summary, "servers"), index, server)
        percent =
            fmax(percent, fmax(field_number(server, "busy_percent"), field_number(server, "cpu_percent")));
    return percent / 100;
}

static const char *evaluation_objection(const json_t *summary, const char *path)
{
    if (!strstr(path, "cost.") && !strstr(path, "final.") && !g_str_has_suffix(path, "deliveries"))
        return NULL;
    if (field_number(summary, "unserved") > LOST_SHARE_LIMIT * field_number(summary, "updates"))
        return "clients that had no server cost nothing";
    return field_is_true(summary, "source_run.too_coarse") ? "the logs are too coarse for it" : NULL;
}

double verdict_known_share(const json_t *summary, const char *path)
{
    const char *view = g_strrstr(path, "view.");
    if (!view || (figure_kind(path) != FIGURE_PICTURE && figure_kind(path) != FIGURE_LATENCY))
        return NAN;
    if (view == path)
        return field_number(summary, "view.known_share");
    double lowest = NAN;
    for_each_numbered (index, class, field_at(summary, "classes")) {
        g_autofree char *by_name = g_strdup_printf("classes.%s.view.", field_string(class, "name", ""));
        g_autofree char *by_number = g_strdup_printf("classes.%zu.view.", index);
        if (g_str_has_prefix(path, by_name) || g_str_has_prefix(path, by_number))
            return field_number(class, "view.known_share");
        lowest = fmin(lowest, field_number(class, "view.known_share"));
    }
    return lowest;
}

const char *verdict_objection(const json_t *summary, const char *path)
{
    const char *refusal = verdict_refusal(summary);
    const enum figure_kind kind = figure_kind(path);
    if (refusal || kind == FIGURE_HONEST)
        return refusal;
    /* What another engine dropped shows only in the pictures. */
    const double engine_known = field_at(summary, "engine") ? field_number(summary, "view.known_share") : 1;
    if (verdict_known_share(summary, path) < KNOWN_SHARE_LIMIT || engine_known < KNOWN_SHARE_LIMIT)
        return "the pictures lacked over a tenth of the neighbours";
    if (isnan(engine_known))
        return "no neighbour was scored, so nothing shows that the engine did its work";
    if (kind == FIGURE_PICTURE)
        return NULL;
    const char *objection = evaluation_objection(summary, path);
    if (objection)
        return objection;
    const struct run_verdict verdict = verdict_read(summary);
    if (verdict.overloaded)
        return "overloaded servers dropped work";
    if (verdict.full_link)
        return "a full emulated link dropped work";
    if (verdict.lost_share > LOST_SHARE_LIMIT)
        return "more went unanswered than emulated loss explains";
    if (verdict.done_share <= 0)
        return "no move was answered";
    if (kind == FIGURE_LATENCY && verdict.done_share < 1 - LOST_SHARE_LIMIT &&
        busy_share(summary) / verdict.done_share >= SATURATED)
        return "without the work that was lost, a server would have been saturated";
    return NULL;
}

static double markup_for_loss(const json_t *summary, enum figure_kind kind)
{
    const double done_share = verdict_read(summary).done_share;
    if (done_share <= 0 || done_share >= 1)
        return 1;
    if (kind == FIGURE_WORK)
        return 1 / done_share;
    /* The time spent in a queue grows as 1 / (1 - its load). */
    const double busy = busy_share(summary), offered = busy / done_share;
    return kind == FIGURE_LATENCY && offered < SATURATED ? (1 - busy) / (1 - offered) : 1;
}

/* A server's or a class's round trips are taken to rise as the whole run's do. */
static double markup_for_set_aside(const json_t *summary, const char *path)
{
    const char *name;
    json_t *timing;
    json_object_foreach (field_at(summary, "bots.with_set_aside"), name, timing) {
        const char *figure = strstr(path, name);
        if (figure && field_number(summary, figure) > 0)
            return fmax(field_number(timing, figure + strlen(name) + 1) / field_number(summary, figure), 1);
    }
    return 1;
}

double verdict_markup(const json_t *summary, const char *path)
{
    const enum figure_kind kind = figure_kind(path);
    return markup_for_loss(summary, kind) *
           (kind == FIGURE_LATENCY ? markup_for_set_aside(summary, path) : 1);
}
