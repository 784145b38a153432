#include "bench/pages/web/health.h"

#include "bench/run/costs/machine_file.h"
#include "bench/run/verdict/verdict.h"

enum {
    NAMED_LIMIT = 4, /* daemons with one trouble that get a remark each */
};

static bool was_told_to(const struct monitor *monitor, enum action kind, uint64_t server)
{
    for (size_t i = 0; i < monitor->scenario->action_count; i++) {
        const struct timed_action *action = &monitor->scenario->actions[i];
        if (action->action == kind && action->server == server && action->time <= monitor->time)
            return true;
    }
    return false;
}

static bool is_overloaded(const struct monitor *monitor, const struct sample_pair *pair)
{
    return pair->latest.role == ROLE_SERVER && monitor_is_current(monitor, pair) &&
           pair->behind_until > monitor->time;
}

static bool is_late(const struct monitor *monitor, const struct sample_pair *pair)
{
    return pair->latest.role == ROLE_BOTS && pair->behind_until > monitor->time;
}

static bool is_overfull(const struct monitor *monitor, const struct sample_pair *pair)
{
    return pair->latest.role == ROLE_SERVER && monitor_is_current(monitor, pair) &&
           pair->latest.gauges[GAUGE_AVATARS] > capacity_of(&monitor->scenario->capacity, pair->latest.id);
}

static bool is_silent(const struct monitor *monitor, const struct sample_pair *pair)
{
    return monitor_is_running(monitor, pair) && !monitor_is_current(monitor, pair) &&
           monitor->time < scenario_window(monitor->scenario).end;
}

struct condition server_condition(const struct monitor *monitor, const struct sample_pair *server)
{
    const uint64_t id = server->latest.id;
    const struct fault *fault = monitor_fault(monitor, id);
    const bool is_draining = was_told_to(monitor, ACTION_DRAIN, id);
    if (fault)
        return (struct condition){fault->planned ? "killed" : "died unplanned",
                                  fault->planned ? TONE_WARNING : TONE_BAD};
    /* The logfile may tell of a death a second before the main server's status says what kind it was. */
    if (!monitor_is_running(monitor, server))
        return is_draining ? (struct condition){"drained", TONE_PLAIN}
                           : (struct condition){"gone", TONE_WARNING};
    if (!monitor_is_current(monitor, server))
        return (struct condition){"silent", TONE_WARNING};
    if (is_overloaded(monitor, server))
        return (struct condition){is_overfull(monitor, server) ? "overloaded, overfull" : "overloaded",
                                  TONE_BAD, true};
    if (is_overfull(monitor, server))
        return (struct condition){"overfull", TONE_WARNING, true};
    return (struct condition){is_draining ? "draining" : "serving", is_draining ? TONE_PLAIN : TONE_GOOD,
                              true};
}

static void tell_silence(struct page *page, const struct monitor *monitor, const struct sample_pair *pair)
{
    page_remark(page, TONE_WARNING, "%s has been silent for %.0f s, so its figures are left out.", pair->name,
                floor(nanos_to_seconds(monitor->time - pair->heard)));
}

static void tell_lateness(struct page *page, const struct monitor *monitor, const struct sample_pair *pair)
{
    (void)monitor;
    page_remark(page, TONE_WARNING, "%s is sending its moves late, which makes a run invalid if it lasts.",
                pair->name);
}

static void tell_overload(struct page *page, const struct monitor *monitor, const struct sample_pair *pair)
{
    (void)monitor;
    const double shed = pair_rate(pair, COUNT_MOVES_SHED);
    const double taken = pair_rate(pair, COUNT_MOVES_IN) + pair_rate(pair, COUNT_PEER_MOVES_IN);
    if (shed > 0)
        page_remark(page, TONE_BAD, "%s is overloaded, and sheds %s%% of the moves that reach it.",
                    pair->name, readable(100 * shed / (shed + taken)).text);
    else
        page_remark(page, TONE_BAD, "%s is overloaded, and drops work.", pair->name);
}

static void tell_overfull(struct page *page, const struct monitor *monitor, const struct sample_pair *pair)
{
    page_remark(page, TONE_WARNING, "%s is overfull, with %s avatars and a capacity of %s.", pair->name,
                readable((double)pair->latest.gauges[GAUGE_AVATARS]).text,
                readable(capacity_of(&monitor->scenario->capacity, pair->latest.id)).text);
}

/* Returns how many daemons have that trouble. */
static unsigned tell_each(struct page *page, const struct monitor *monitor, const char *trouble,
                          bool (*has)(const struct monitor *, const struct sample_pair *),
                          void (*tell)(struct page *, const struct monitor *, const struct sample_pair *))
{
    unsigned count = 0;
    for (guint i = 0; i < monitor->pairs->len; i++)
        if (has(monitor, monitor_pair(monitor, i)) && count++ < NAMED_LIMIT)
            tell(page, monitor, monitor_pair(monitor, i));
    if (count > NAMED_LIMIT)
        page_remark(page, TONE_WARNING, "In all, %u are %s.", count, trouble);
    return count;
}

static void tell_prediction(struct page *page, const struct monitor *monitor)
{
    struct extent extent = {0};
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample *latest = &monitor_pair(monitor, i)->latest;
        if (latest->role == ROLE_SERVER)
            extent_add_server(&extent, monitor->scenario, latest->measured, latest->gauges);
    }
    json_auto_t *mark = machine_mark(monitor->machine, monitor->scenario, &extent);
    g_autofree char *text = machine_mark_text(mark);
    page_remark(page, json_array_size(field_at(mark, "outside")) ? TONE_WARNING : TONE_PLAIN, "%s", text);
}

static char *progress_text(const struct monitor *monitor)
{
    const struct window window = scenario_window(monitor->scenario);
    const char *phase = monitor->time < window.start ? "Warming up"
                        : monitor->time < window.end ? "Measuring"
                                                     : "Finishing";
    return g_strdup_printf("%s, at %.0f of %g s.", phase,
                           floor(nanos_to_seconds(CLAMP(monitor->time, 0, window.end))),
                           nanos_to_seconds(window.end));
}

void health_describe(struct page *page, const struct monitor *monitor)
{
    const struct saved_part *main = so_far_part(monitor->so_far, ROLE_MAIN, 0);
    if (!main || !monitor->verdict) {
        page_verdict(page, TONE_PLAIN, "Starting", "The world is not running yet.");
        return;
    }
    const struct run_verdict verdict = verdict_read(monitor->verdict);
    const unsigned servers = monitor_servers_up(monitor);
    const bool is_deserted = monitor_is_deserted(monitor);
    g_autofree char *progress = progress_text(monitor);
    page_remarks(page, TONE_BAD, field_at(monitor->verdict, "problems"));
    if (is_deserted)
        page_remark(page, TONE_BAD, "%s avatars are waiting for a server. Add one.",
                    readable((double)main->final.gauges[GAUGE_AVATARS]).text);
    const unsigned silent = tell_each(page, monitor, "silent", is_silent, tell_silence);
    const unsigned late = tell_each(page, monitor, "late", is_late, tell_lateness);
    const unsigned overloaded = tell_each(page, monitor, "overloaded", is_overloaded, tell_overload);
    const unsigned overfull = tell_each(page, monitor, "overfull", is_overfull, tell_overfull);
    if (MAX(overloaded, overfull) == servers && servers)
        page_remark(page, TONE_PLAIN, "No server has room to spare, so add one.");
    else if ((overloaded || overfull) && strcmp(monitor_strategy(monitor), "balance") != 0)
        page_remark(page, TONE_PLAIN, "To even out the load, switch to the strategy balance.");
    for_each_item (note, field_at(monitor->verdict, "notes"))
        page_remark(page, TONE_PLAIN, "So far, %s.", json_string_value(note));
    if (monitor->machine)
        tell_prediction(page, monitor);

    if (!verdict.valid)
        page_verdict(page, TONE_BAD, "Invalid so far", "The cause: %s. %s", verdict.limit, progress);
    else if (is_deserted)
        page_verdict(page, TONE_BAD, "No server", "Valid so far. %s", progress);
    else if (overloaded || overfull || silent || late)
        page_verdict(page, TONE_WARNING,
                     overloaded ? "Overloaded"
                     : silent   ? "Not heard from"
                     : late     ? "Late bots"
                                : "Overfull",
                     "Valid so far. %s", progress);
    else if (verdict.overloaded)
        page_verdict(page, TONE_WARNING, "Was overloaded", "Valid so far, but servers have dropped work. %s",
                     progress);
    else
        page_verdict(page, TONE_GOOD, "Healthy", "Valid so far. %s", progress);
}
