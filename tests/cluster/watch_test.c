/* What the live page knows of a simulated run, against the summary that the run then writes. */
#include "bench/pages/web/health.h"
#include "bench/pages/web/state.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/folder.h"
#include "common/base/rng.h"
#include "tests/support/world.h"

/* Follows the watcher, and does to the run what a user or a bad network might. */
struct onlooker {
    struct sim_observer observer;
    const char *node, *far_node; /* a stall of the first alone, or a cut between the two */
    nanos start, length;
    const char *const *actions; /* one every half second from `start`; ends with NULL */

    struct watcher *watcher;
    bool has_struck;
    nanos first_invalid;
    GString *labels;            /* if not NULL, gets each new label of the page's banner */
    struct run_verdict verdict; /* the last, without its `problem` */
    struct current_trips trips; /* as the window ended */
};

static struct sim_observer *inner(struct sim_observer *observer)
{
    return &((struct onlooker *)observer)->watcher->simulated.observer;
}

static void begin(struct sim_observer *observer, struct cluster *cluster, const char *folder)
{
    inner(observer)->begin(inner(observer), cluster, folder);
}

static void logged(struct sim_observer *observer, const struct event *event)
{
    inner(observer)->logged(inner(observer), event);
}

static void end(struct sim_observer *observer)
{
    inner(observer)->end(inner(observer));
}

static void strike(struct onlooker *onlooker)
{
    const struct cluster *cluster = onlooker->watcher->simulated.cluster;
    const struct process *one =
        strcmp(onlooker->node, "planner") ? cluster_find(cluster, onlooker->node) : &cluster->planner;
    const struct process *other = onlooker->far_node ? cluster_find(cluster, onlooker->far_node) : NULL;
    if (one && other)
        node_block(one->node, other->node);
    else if (one && !onlooker->far_node)
        node_pause(one->node, onlooker->length);
    onlooker->has_struck = true;
}

static void tick(struct sim_observer *observer, nanos run_time)
{
    struct onlooker *onlooker = (struct onlooker *)observer;
    struct watcher *watcher = onlooker->watcher;
    inner(observer)->tick(inner(observer), run_time);
    onlooker->verdict = verdict_read(watcher->monitor->verdict);
    if (!onlooker->verdict.valid)
        onlooker->first_invalid = nanos_min(onlooker->first_invalid, run_time);
    if (run_time < scenario_window(watcher->monitor->scenario).end + SECOND / 2)
        onlooker->trips = watcher->monitor->trips;
    if (onlooker->labels) {
        struct page page;
        page_open(&page);
        health_describe(&page, watcher->monitor);
        const char *label = text_printf("%s;", field_string(page.document, "verdict.label", ""));
        if (!g_str_has_suffix(onlooker->labels->str, label))
            g_string_append(onlooker->labels, label);
        page_clear(&page);
    }
    if (run_time < onlooker->start)
        return;
    if (onlooker->node && !onlooker->has_struck)
        strike(onlooker);
    if (onlooker->actions && *onlooker->actions) {
        g_auto(GStrv) together = g_strsplit(*onlooker->actions++, " ", -1);
        struct error error;
        for (char **text = together; *text; text++) {
            struct timed_action action;
            assert_true(timed_action_parse(text_printf("0:%s", *text), &action, &error));
            watcher->act(watcher, &action);
        }
        onlooker->start += SECOND / 2;
    }
}

/* `onlooker` may be NULL. The folder stays until the next run. */
static json_t *simulate(const struct scenario *scenario, struct onlooker *onlooker)
{
    struct error error;
    struct run_outcome outcome;
    if (onlooker) {
        assert_true(watcher_open(&(struct watch_options){.speed = (char *)"1000"}, scenario, true,
                                 &onlooker->watcher, &error));
        watcher_of_sim(onlooker->watcher);
        onlooker->observer = (struct sim_observer){begin, tick, logged, end};
        onlooker->first_invalid = NEVER;
    }
    tree_remove(scratch_path("run"));
    if (!sim_run(&(struct sim_request){scenario, scratch_path("run"), (struct sim_observer *)onlooker, true},
                 &outcome, &error))
        fail_msg("%s", error.message);
    json_t *summary = json_incref(outcome.summary);
    run_outcome_clear(&outcome);
    if (onlooker)
        watcher_close(onlooker->watcher, NULL);
    return summary;
}

static json_t *watch(const char *options, struct onlooker *onlooker)
{
    struct scenario *scenario = scenario_of(options);
    json_t *summary = simulate(scenario, onlooker);
    scenario_free(scenario);
    return summary;
}

static void assert_trip_is(struct round_trip trip, const json_t *timing, const char *options)
{
    const double mean = field_number(timing, "mean"), p99 = field_number(timing, "p99");
    if (!(fabs(trip.mean_ms / mean - 1) < 0.02 && fabs(trip.p99_ms / p99 - 1) < 0.03))
        fail_msg("%s: the page has %g and %g ms, the summary %g and %g", options, trip.mean_ms, trip.p99_ms,
                 mean, p99);
}

static void current_round_trips_are_the_summarys(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"delay=10ms jitter=8ms server-delay=15ms", "asr_ms"},
        {"delay=10ms server-delay=30ms loss=10%", "asr_ms"},
        {"delay=20ms jitter=5ms replication=snapshot", "response_ms"},
        /* The mean over moves would be far lower than that over avatars. */
        {"delay=5ms class=far:share=50%:delay=60ms:move-period=1s", "asr_ms"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *options = text_printf("servers=3 avatars=150 world=0.5 speed=0 sync=interest score=0 "
                                          "move-period=200ms warmup=3s duration=5s %s",
                                          CASES[i][0]);
        struct onlooker onlooker = {0};
        json_auto_t *summary = watch(options, &onlooker);
        assert_trip_is(onlooker.trips.overall, field_at(summary, CASES[i][1]), options);
        for_each_numbered (id, server, field_at(summary, "servers"))
            assert_trip_is(onlooker.trips.by_server[id], field_at(server, CASES[i][1]), options);
    }
}

#define SMALL "servers=3 avatars=60 world=0.4 sync=interest move-period=200ms warmup=1s score=0 "

static void trouble_shows_within_seconds(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {{"s0", "s1", "process"}, /* one of the two is expelled */
                                           {"bots0", "s1", "cut link"},
                                           {"planner", NULL, "strategy"},
                                           {"bots0", NULL, "bots"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct onlooker onlooker = {.node = CASES[i][0],
                                    .far_node = CASES[i][1],
                                    .start = 3 * SECOND,
                                    .length = strcmp(CASES[i][0], "planner") ? SECOND : 20 * SECOND};
        json_auto_t *summary = watch(SMALL "alloc=refine duration=20s", &onlooker);
        assert_string_equal(verdict_read(summary).limit, CASES[i][2]);
        assert_false(onlooker.verdict.valid);
        assert_string_equal(onlooker.verdict.limit, CASES[i][2]);
        assert_in_range(onlooker.first_invalid, onlooker.start, onlooker.start + 6 * SECOND);
    }
}

static void a_stall_shows_though_the_run_stays_valid(void **state)
{
    (void)state;
    g_autoptr(GString) labels = g_string_new(NULL);
    struct onlooker onlooker = {
        .node = "bots0", .start = 20 * SECOND, .length = 100 * MILLISECOND, .labels = labels};
    json_auto_t *summary = watch(SMALL "duration=25s capacity=60 delay=5ms", &onlooker);
    assert_true(verdict_read(summary).valid);
    assert_string_equal(labels->str, "Healthy;Late bots;Healthy;");
}

static void a_valid_run_is_never_called_invalid(void **state)
{
    (void)state;
    static const char *const EXTRAS[] = {"",
                                         "at=3900ms:kill:s1",
                                         "at=2s:drain:s0 at=3s:add-server",
                                         "lifetime=2s",
                                         "work=20ms",
                                         "replication=snapshot",
                                         "transport=tcp",
                                         "at=2s:kill:s0 at=2s:kill:s1 at=2s:kill:s2 at=5s:add-server"};
    unsigned overloaded = 0;
    for (unsigned seed = 0; seed < 2 * COUNT_OF(EXTRAS); seed++) {
        struct rng rng = rng_stream(seed, "watch", 0);
        const int delay = (int)rng_below(&rng, 200);
        const char *options = text_printf(SMALL "duration=9s seed=%u delay=%dms loss=%d%% %s", seed, delay,
                                          seed < COUNT_OF(EXTRAS) ? 0 : 5, EXTRAS[seed % COUNT_OF(EXTRAS)]);
        struct onlooker onlooker = {0};
        json_auto_t *summary = watch(options, &onlooker);
        const struct run_verdict final = verdict_read(summary);
        if (!final.valid || onlooker.first_invalid != NEVER ||
            onlooker.verdict.overloaded != final.overloaded)
            fail_msg("%s: the page ends with '%s', the summary with '%s'", options, onlooker.verdict.limit,
                     final.limit);
        overloaded += final.overloaded;
    }
    assert_int_equal(overloaded, 2);
}

static void saved_actions_replay_exactly(void **state)
{
    (void)state;
    /* With no delay at all, the replay of a crowd differs by a few of the bytes that are sent to clients. */
    static const char *const CASES[][2] = {{"", "alloc:refine"},
                                           {"delay=3ms jitter=2ms server-delay=700us", "crowd:0.1,0.1"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *const actions[] = {"add-server", "kill:s1 kill:s1", "alloc:balance",
                                       CASES[i][1],  "drain:s0",        NULL};
        struct onlooker onlooker = {.actions = actions, .start = 2 * SECOND};
        json_auto_t *watched =
            watch(text_printf(SMALL "alloc=refine duration=6s %s", CASES[i][0]), &onlooker);
        g_autofree char *text = NULL;
        struct error error;
        assert_true(g_file_get_contents(scratch_path("run/scenario.ini"), &text, NULL, NULL));
        struct scenario *saved = scenario_from_text(text, &error);
        assert_non_null(saved);
        assert_int_equal(saved->action_count, COUNT_OF(actions) - 1);
        json_auto_t *replayed = simulate(saved, NULL);
        scenario_free(saved);
        const char *key;
        json_t *value;
        json_object_foreach (watched, key, value)
            if (!json_equal(value, json_object_get(replayed, key)))
                fail_msg("the replay differs in %s", key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(current_round_trips_are_the_summarys),
        cmocka_unit_test(trouble_shows_within_seconds),
        cmocka_unit_test(a_stall_shows_though_the_run_stays_valid),
        cmocka_unit_test(a_valid_run_is_never_called_invalid),
        cmocka_unit_test(saved_actions_replay_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
