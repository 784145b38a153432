#include "bench/offline/eval/eval.h"

#include "common/base/rng.h"
#include "tests/support/naive_eval.h"
#include "tests/support/random_log.h"
#include "tests/support/testing.h"

static const char *const NEIGHBOURHOODS[] = {"circle:1", "nearest:1",  "hybrid:2:1", "circle:0", "nearest:4",
                                             "circle:2", "hybrid:5:2", "nearest:99", "circle:50"};
static const char *const STRATEGIES[] = {"random", "bisect", "cellular", "capped", "refine", "kdtree"};

enum {
    STRATEGY_COUNT = G_N_ELEMENTS(STRATEGIES),
};

static uint64_t present_seed;

static int name_the_seed(void **state)
{
    (void)state;
    if (present_seed)
        print_error("the seed was %d\n", (int)present_seed);
    return 0;
}

static void assert_figures_equal(struct eval_figures actual, struct eval_figures expected)
{
    assert_int_equal(actual.interserver_links, expected.interserver_links);
    assert_int_equal(actual.intraserver_links, expected.intraserver_links);
    assert_int_equal(actual.overfull_clients, expected.overfull_clients);
}

static void assert_results_equal(const struct eval_result *actual, const struct eval_result *expected,
                                 double tolerance)
{
    assert_int_equal(actual->clients, expected->clients);
    assert_int_equal(actual->servers, expected->servers);
    assert_int_equal(actual->updates, expected->updates);
    assert_int_equal(actual->unserved, expected->unserved);
    assert_int_equal(actual->assignments, expected->assignments);
    assert_int_equal(actual->migrations, expected->migrations);
    assert_int_equal(actual->deliveries, expected->deliveries);
    assert_int_equal(actual->interserver_deliveries, expected->interserver_deliveries);
    assert_int_equal(isnan(actual->imbalance), !expected->deliveries);
    if (expected->deliveries)
        assert_near(actual->imbalance, expected->imbalance, 1e-9);
    assert_near(actual->cost.total, expected->cost.total, tolerance);
    assert_near(actual->cost.time, expected->cost.time, tolerance);
    assert_near(actual->cost.data, expected->cost.data, tolerance);
    assert_near(actual->cost.update, expected->cost.update, tolerance);
    assert_near(actual->cost.assign, expected->cost.assign, tolerance);
    assert_near(actual->cost.overfull, expected->cost.overfull, tolerance);
    assert_near(actual->cost.avoidable, expected->cost.avoidable, tolerance);
    assert_figures_equal(actual->final, expected->final);
}

/* What an observer heard, by allocation. */
struct notes {
    GArray *samples[STRATEGY_COUNT], *assignments[STRATEGY_COUNT];
};

static void note_sample(void *context, size_t allocation, const struct eval_sample *sample)
{
    g_array_append_vals(((struct notes *)context)->samples[allocation], sample, 1);
}

static void note_assignment(void *context, size_t allocation, const struct event *event)
{
    g_array_append_vals(((struct notes *)context)->assignments[allocation], event, 1);
}

static struct eval_observer notes_open(struct notes *notes)
{
    for (size_t i = 0; i < STRATEGY_COUNT; i++) {
        notes->samples[i] = g_array_new(FALSE, FALSE, sizeof(struct eval_sample));
        notes->assignments[i] = g_array_new(FALSE, FALSE, sizeof(struct event));
    }
    return (struct eval_observer){.context = notes, .sample = note_sample, .assigned = note_assignment};
}

static void notes_close(struct notes *notes)
{
    for (size_t i = 0; i < STRATEGY_COUNT; i++) {
        g_array_unref(notes->samples[i]);
        g_array_unref(notes->assignments[i]);
    }
}

static void assert_outcome(const struct eval_result *result, const GArray *samples,
                           struct naive_outcome naive)
{
    assert_results_equal(result, &naive.result, 1e-6);
    assert_int_equal(samples->len, naive.samples->len);
    for (guint i = 0; i < samples->len; i++) {
        const struct eval_sample *actual = &g_array_index(samples, struct eval_sample, i);
        const struct eval_sample *expected = &g_array_index(naive.samples, struct eval_sample, i);
        assert_int_equal(actual->time, expected->time);
        assert_int_equal(actual->clients, expected->clients);
        assert_near(actual->current_cost, expected->current_cost, 1e-6);
        assert_near(actual->total_cost, expected->total_cost, 1e-6);
        assert_figures_equal(actual->figures, expected->figures);
    }
    g_array_unref(naive.samples);
}

static struct eval_settings draw_settings(uint64_t seed, const struct random_log *log)
{
    struct rng rng = rng_stream(seed, "settings", 0);
    struct neighbourhood neighbourhood;
    struct error error;
    assert_true(
        neighbourhood_parse(NEIGHBOURHOODS[seed % G_N_ELEMENTS(NEIGHBOURHOODS)], &neighbourhood, &error));
    struct eval_settings settings = eval_settings_default(neighbourhood);
    settings.estimator = rng_below(&rng, 4) ? NULL : &ESTIMATOR_LINEAR;
    const nanos middle = log->start + (nanos)rng_below(&rng, 100) * 250 * MILLISECOND;
    if (!rng_below(&rng, 3))
        settings.from = middle;
    if (!rng_below(&rng, 3))
        settings.to = middle + (nanos)(1 + rng_below(&rng, 80)) * 125 * MILLISECOND;
    return settings;
}

static void evaluate(const struct eval_settings *settings, const GArray *events, struct eval_result *results)
{
    struct error error;
    if (!eval_events(settings, (const struct event *)events->data, events->len, results, &error))
        fail_msg("%s", error.message);
}

static void random_logfiles_cost_what_brute_force_says(void **state)
{
    (void)state;
    for (present_seed = 1; present_seed <= 300; present_seed++) {
        struct random_log log = random_log_new(present_seed);
        const char *paths[LOGFILE_KINDS];
        for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
            paths[(kind + present_seed) % LOGFILE_KINDS] =
                scratch_file(LOGFILE_NAMES[kind], log.texts[kind]->str);
        struct eval_settings settings = draw_settings(present_seed, &log);
        struct eval_result unsampled, sampled;
        struct notes notes;
        struct error error;
        if (!eval_paths(&settings, paths, LOGFILE_KINDS, &unsampled, &error))
            fail_msg("%s", error.message);
        settings.observer = notes_open(&notes);
        assert_true(eval_paths(&settings, paths, LOGFILE_KINDS, &sampled, &error));
        assert_outcome(&sampled, notes.samples[0], naive_eval(log.events, log.end, &settings));
        assert_results_equal(&unsampled, &sampled, 0);
        notes_close(&notes);
        random_log_free(&log);
    }
    present_seed = 0;
}

static int compare_times(const void *a, const void *b)
{
    const nanos first = ((const struct event *)a)->time, second = ((const struct event *)b)->time;
    return (first > second) - (first < second);
}

/* By time, and within an instant by falling id, which keeps each entity's own events in order. */
static int compare_against_ids(const void *a, const void *b)
{
    const struct event *first = a, *second = b;
    const uint64_t first_id = first->type == EVENT_COST_SET ? 0 : first->client + first->server;
    const uint64_t second_id = second->type == EVENT_COST_SET ? 0 : second->client + second->server;
    return first->time != second->time ? compare_times(a, b)
                                       : (first_id < second_id) - (first_id > second_id);
}

static GArray *with_assignments(const GArray *events, const GArray *assignments)
{
    GArray *joined = g_array_copy((GArray *)assignments);
    for (guint i = 0; i < events->len; i++)
        if (g_array_index(events, struct event, i).type != EVENT_ASSIGN)
            g_array_append_val(joined, g_array_index(events, struct event, i));
    g_array_sort(joined, compare_times);
    return joined;
}

static void strategies_side_by_side_cost_what_their_assignments_do(void **state)
{
    (void)state;
    for (present_seed = 1; present_seed <= 36; present_seed++) {
        struct random_log log = random_log_new(present_seed);
        const struct eval_settings plain = draw_settings(present_seed, &log);
        struct eval_settings settings = plain;
        struct eval_result together[STRATEGY_COUNT], other;
        struct notes notes;
        settings.strategies = STRATEGIES;
        settings.strategy_count = STRATEGY_COUNT;
        settings.observer = notes_open(&notes);
        evaluate(&settings, log.events, together);
        const nanos end = g_array_index(log.events, struct event, log.events->len - 1).time;
        g_array_sort(log.events, compare_against_ids);
        for (size_t i = 0; i < STRATEGY_COUNT; i++) {
            g_autoptr(GArray) replayed = with_assignments(log.events, notes.assignments[i]);
            assert_outcome(&together[i], notes.samples[i], naive_eval(replayed, end, &plain));
            assert_true(together[i].lower_bound <= together[i].cost.total + 1e-9);
            struct eval_settings alone = plain;
            alone.strategies = &STRATEGIES[i];
            alone.strategy_count = 1;
            evaluate(&alone, log.events, &other);
            assert_results_equal(&other, &together[i], 0);
        }
        notes_close(&notes);
        random_log_free(&log);
    }
    present_seed = 0;
}

enum {
    TINY_CLIENTS = 4,
    TINY_CHOICES = 3,
};

/* Four clients on two servers. Each bit of `choice` places a client at time 0, at the updates of time 1, or a
 * nanosecond after them. */
static GArray *tiny_log(uint64_t seed, unsigned choice)
{
    static const nanos TIMES[TINY_CHOICES] = {0, SECOND, SECOND + 1};
    struct rng rng = rng_stream(seed, "tiny", 0);
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct event));
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        struct event cost = {.type = EVENT_COST_SET, .cost.kind = kind};
        for (unsigned term = 0; term < COST_TERM_COUNTS[kind]; term++)
            cost.cost.coefficients[term] = (double)rng_below(&rng, kind == COST_OVERFULL ? 9 : 3);
        /* Free assignments pay for crowding onto one server just while the updates are charged. */
        if (kind != COST_ASSIGN || seed % 4)
            g_array_append_val(events, cost);
    }
    for (uint64_t id = 0; id < TINY_CLIENTS; id++) {
        const struct event own[] = {
            {.type = EVENT_CLIENT_CREATE, .client = id},
            {SECOND, EVENT_CLIENT_UPDATE, .client = id, .position.x = (double)rng_below(&rng, 3),
             .missing = 5},
            {3 * SECOND, EVENT_CLIENT_DESTROY, .client = id},
            {.type = EVENT_SERVER_CREATE, .server = id, .capacity = (uint32_t)(1 + seed % 2)},
        };
        g_array_append_vals(events, own, id < 2 ? 4 : 3);
        for (size_t i = 0; i < TINY_CHOICES; i++, choice /= 2)
            g_array_append_vals(
                events, &(struct event){TIMES[i], EVENT_ASSIGN, .client = id, .server = choice % 2}, 1);
    }
    g_array_sort(events, compare_times);
    return events;
}

static void no_allocation_beats_the_lower_bound(void **state)
{
    (void)state;
    struct eval_settings settings = eval_settings_default(neighbourhood_circle(1));
    struct eval_settings bounding = settings;
    bounding.strategies = STRATEGIES;
    bounding.strategy_count = 1;
    for (present_seed = 1; present_seed <= 8; present_seed++) {
        struct eval_result bounded, result;
        g_autoptr(GArray) any = tiny_log(present_seed, 0);
        evaluate(&bounding, any, &bounded);
        double least = INFINITY;
        /* The servers are alike, so the last client's last place may be fixed. */
        for (unsigned choice = 0; choice < 1u << (TINY_CLIENTS * TINY_CHOICES - 1); choice++) {
            g_autoptr(GArray) events = tiny_log(present_seed, choice);
            evaluate(&settings, events, &result);
            least = fmin(least, result.cost.total);
        }
        assert_true(bounded.lower_bound <= least + 1e-9);
        assert_true(bounded.lower_bound >= least / 2);
    }
    present_seed = 0;
}

/* Long enough that the estimator's temporary file has several blocks, with one gap across all of them. */
static void the_estimator_looks_any_distance_ahead(void **state)
{
    (void)state;
    enum {
        STEPS = 10000
    };
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
    for (uint64_t client = 0; client < 2; client++)
        g_array_append_vals(events, &(struct event){.type = EVENT_CLIENT_CREATE, .client = client}, 1);
    for (int step = 1; step <= STEPS; step++)
        g_array_append_vals(events, &(struct event){step * SECOND, EVENT_CLIENT_UPDATE, .position.x = step},
                            1);
    const struct event late = {STEPS * SECOND, EVENT_CLIENT_UPDATE, .client = 1, .position.x = STEPS,
                               .missing = STEPS - 1};
    g_array_append_val(events, late);
    struct eval_settings settings = eval_settings_default(neighbourhood_circle(0.5));
    settings.estimator = &ESTIMATOR_LINEAR;
    settings.servers = settings.capacity.items[0] = 1;
    settings.strategies = STRATEGIES;
    settings.strategy_count = 1;
    struct eval_result result;
    evaluate(&settings, events, &result);
    assert_int_equal(result.updates, 2 * STEPS);
    assert_int_equal(result.deliveries, 2 * STEPS);
    assert_near(result.cost.overfull, 30 * STEPS, 0);
}

/* Enough clients that their searches are reordered by place. */
static void a_lattice_has_the_links_that_geometry_says(void **state)
{
    (void)state;
    enum {
        SIDE = 40,
        EDGES = 2 * SIDE * (SIDE - 1)
    };
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
    for (int id = 0; id < SIDE * SIDE; id++) {
        const int column = id % SIDE, row = id / SIDE;
        const struct event own[] = {
            {0, EVENT_CLIENT_CREATE, .client = id},
            {0, EVENT_ASSIGN, .client = id, .server = column < SIDE / 2},
            {0, EVENT_CLIENT_UPDATE, .client = id, .position = {column, -row}},
        };
        g_array_append_vals(events, own, G_N_ELEMENTS(own));
    }
    struct eval_settings settings = eval_settings_default(neighbourhood_circle(1));
    settings.servers = 2;
    for (int kind = 0; kind < 2; kind++) {
        struct eval_result result;
        evaluate(&settings, events, &result);
        assert_int_equal(result.deliveries, 2 * EDGES);
        assert_figures_equal(result.final, (struct eval_figures){SIDE, EDGES - SIDE, SIDE * SIDE});
        settings.neighbourhood = (struct neighbourhood){&NEIGHBOURHOOD_HYBRID, 1.2, 6};
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_logfiles_cost_what_brute_force_says, name_the_seed),
        cmocka_unit_test_teardown(strategies_side_by_side_cost_what_their_assignments_do, name_the_seed),
        cmocka_unit_test_teardown(no_allocation_beats_the_lower_bound, name_the_seed),
        cmocka_unit_test(a_lattice_has_the_links_that_geometry_says),
        cmocka_unit_test(the_estimator_looks_any_distance_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
