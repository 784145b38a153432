#include "bench/study/capacity/summary.h"
#include "bench/study/compare/axis.h"
#include "bench/study/compare/contrast.h"
#include "bench/study/compare/metrics.h"
#include "common/base/rng.h"
#include "tests/support/testing.h"

/* Two-sided critical values, as in any table of Student's t. */
static void critical_values_match_the_published_table(void **state)
{
    (void)state;
    static const double CONFIDENCES[] = {0.90, 0.95, 0.99, 0.998};
    static const double TABLE[][5] = {
        {1, 6.314, 12.706, 63.657, 318.309}, {2, 2.920, 4.303, 9.925, 22.327},
        {3, 2.353, 3.182, 5.841, 10.215},    {4, 2.132, 2.776, 4.604, 7.173},
        {9, 1.833, 2.262, 3.250, 4.297},     {30, 1.697, 2.042, 2.750, 3.385},
        {100, 1.660, 1.984, 2.626, 3.174},
    };
    for (size_t row = 0; row < COUNT_OF(TABLE); row++)
        for (size_t i = 0; i < COUNT_OF(CONFIDENCES); i++)
            assert_near(student_critical(CONFIDENCES[i], (size_t)TABLE[row][0]), TABLE[row][i + 1], 0.0006);
}

/* The paired sleep data of Student's 1908 paper, for which t is 4.06. */
static void paired_interval_matches_students_own_example(void **state)
{
    (void)state;
    double values[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0,
                       1.9, 0.8,  1.1,  0.1,  -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    const struct contrast contrast = contrast_of(&(struct samples){2, 10, values}, 1, 0, 0.95);
    assert_near(contrast.difference.mean - contrast.margin, 0.7001, 1e-4);
    assert_near(contrast.difference.mean + contrast.margin, 2.4599, 1e-4);
    assert_int_equal(contrast.finding, FINDING_HIGHER);
}

enum {
    METRICS = 6,
    VARIANTS = 3,
    MOST_REPEATS = 5,
    SWEEPS = 1000,
};

static double bell(struct rng *rng)
{
    return 1000 + 100 * rng_normal(rng);
}

static double rare_events(struct rng *rng)
{
    return floor(3 * rng_uniform(rng));
}

static double bursts(struct rng *rng)
{
    return round(1000 * exp(rng_normal(rng)));
}

/* A time near 128 ms, where histogram buckets are 1 ms wide. */
static double percentile(struct rng *rng)
{
    return 131 + round(rng_normal(rng));
}

/* The share of sweeps with any finding, where the last variant's first metric is off by `effect`. */
static double alarm_rate(double (*draw)(struct rng *), size_t repeats, double step, double effect)
{
    struct rng rng = {7};
    double values[METRICS][VARIANTS * MOST_REPEATS], alarms = 0;
    struct samples metrics[METRICS];
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t m = 0; m < METRICS; m++) {
            for (size_t i = 0; i < VARIANTS * repeats; i++)
                values[m][i] = draw(&rng) + (!m && i / repeats == VARIANTS - 1 ? effect : 0);
            metrics[m] =
                (struct samples){VARIANTS, repeats, values[m], step, draw == percentile ? 0x1p-7 : 0};
        }
        const double confidence = contrast_confidence(metrics, METRICS, 0.95);
        bool found = false;
        for (size_t m = 0; m < METRICS; m++)
            for (size_t variant = 1; variant < VARIANTS; variant++)
                found |= contrast_of(&metrics[m], variant, 0, confidence).finding >= FINDING_LOWER;
        alarms += found;
    }
    return alarms / SWEEPS;
}

/* Twelve uncorrected tests would raise an alarm in about 43% of these sweeps. */
static void noise_seldom_makes_a_finding_and_an_effect_does(void **state)
{
    (void)state;
    assert_near(alarm_rate(bell, 5, 0, 0), 0.045, 0.02);
    assert_near(alarm_rate(bell, 2, 0, 0), 0.045, 0.02);
    for (size_t repeats = 2; repeats <= 3; repeats++) {
        assert_true(alarm_rate(rare_events, repeats, 1, 0) < 0.05);
        assert_true(alarm_rate(bursts, repeats, 1, 0) < 0.05);
        assert_true(alarm_rate(percentile, repeats, 0, 0) < 0.05);
    }
    assert_true(alarm_rate(bell, 5, 0, 800) > 0.95);
}

static void two_pairs_neither_claim_nor_deny_a_large_difference(void **state)
{
    (void)state;
    const struct samples large = {2, 2, (double[]){6800, 6900, 2800, 2950}, 1, .is_live = true};
    const struct samples scattered = {2, 2, (double[]){6800, 6900, 2000, 3700}, 1, .is_live = true};
    assert_int_equal(contrast_of(&large, 1, 0, 0.95).finding, FINDING_LOWER);
    assert_int_equal(contrast_of(&large, 1, 0, 0.999).finding, FINDING_UNPROVEN);
    assert_int_equal(contrast_of(&scattered, 1, 0, 0.999).finding, FINDING_NONE);
    const struct samples one_more = {2, 2, (double[]){0, 0, 1, 1}, 1};
    assert_int_equal(contrast_of(&one_more, 1, 0, 0.95).finding, FINDING_UNPROVEN);
}

static void each_metric_knows_its_smallest_change(void **state)
{
    (void)state;
    const json_t *run = parse_json(
        "{\"last_ack_ms\": {\"mean\": 4.0, \"p99\": 5.0, \"never\": 3}, \"window\": {\"seconds\": 10.0},"
        " \"sync\": {\"periods\": 4}, \"servers\": [{\"moves_per_s\": 1.5}, {\"moves_per_s\": 2.5}]}");
    char *names[] = {"last_ack_ms.mean,last_ack_ms.p99,last_ack_ms.never,sync.updates_per_period",
                     "servers.moves_per_s,max:servers.moves_per_s", NULL};
    static const double STEPS[] = {0, 0, 1, 0.25, 0.05, 0.1};
    metrics all = {0};
    struct error error;
    assert_true(metrics_choose(&(struct compare_request){.metrics = names}, 0, false, &all, &error));
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        assert_near(metric_step(&all.items[i], run), STEPS[i], 1e-12);
        assert_near(all.items[i].grain, i == 1 ? 1.0 / 128 : 0, 0);
    }
    metrics_clear(&all);
}

static void a_server_counts_for_the_time_that_it_was_there(void **state)
{
    (void)state;
    const json_t *run = parse_json("{\"window\": {\"seconds\": 10}, \"servers\": [{\"seconds\": 10, "
                                   "\"cpu_percent\": 60, \"moves_per_s\": 100},"
                                   " {\"seconds\": 2, \"cpu_percent\": 0, \"moves_per_s\": 50}]}");
    char *names[] = {"servers.cpu_percent,sum:servers.moves_per_s,min:servers.moves_per_s", NULL};
    static const double VALUES[] = {600 / 12.0, (1000 + 100) / 10.0, 50};
    metrics all = {0};
    struct error error;
    assert_true(metrics_choose(&(struct compare_request){.metrics = names}, 0, false, &all, &error));
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        assert_near(metric_value(&all.items[i], run), VALUES[i], 1e-9);
    metrics_clear(&all);
}

static bool holds(const char *rule, const json_t *result)
{
    requirements all = {0};
    struct error error;
    assert_true(requirements_add(&all, rule, &error));
    assert_true(requirements_check(&all, result, &error));
    const bool met = requirement_judge(&all.items[0], result).met;
    requirements_clear(&all);
    return met;
}

static void requirements_hold_for_each_server_and_never_for_null(void **state)
{
    (void)state;
    const json_t *result =
        parse_json("{\"n\": 5, \"valid\": true, \"gone\": null, \"t_ms\": 1500, \"x_share\": 0.002,"
                   " \"servers\": [{\"id\": \"s0\", \"bytes\": 1000, \"cpu\": 1},"
                   " {\"id\": \"s3\", \"bytes\": 3000, \"cpu\": null}]}");
    static const char *const MET[] = {"n<6",
                                      "n<=5",
                                      "n>4",
                                      "n >= 5",
                                      "n==5",
                                      "n=5e0",
                                      "n!=4",
                                      "valid==true",
                                      "t_ms==1.5s",
                                      "x_share<0.3%",
                                      "servers.bytes<=3kB",
                                      "servers.*.bytes>999",
                                      "servers[].bytes!=2000",
                                      "servers.s3.bytes==3000",
                                      "servers[0].cpu<2"};
    static const char *const MISSED[] = {"n<5",
                                         "n<=4.9",
                                         "n>5",
                                         "n>=6",
                                         "n==4",
                                         "n!=5",
                                         "gone<1",
                                         "gone!=1",
                                         "gone>=0",
                                         "servers.bytes<3000",
                                         "servers.bytes>1000",
                                         "servers.bytes==1000",
                                         "servers.bytes!=3000",
                                         "servers.cpu<2"};
    for (size_t i = 0; i < COUNT_OF(MET); i++)
        if (!holds(MET[i], result))
            fail_msg("%s should be met", MET[i]);
    for (size_t i = 0; i < COUNT_OF(MISSED); i++)
        if (holds(MISSED[i], result))
            fail_msg("%s should be missed", MISSED[i]);
}

static void values_keep_their_commas_and_equals_signs(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"sync = t1, t2", "t1|t2"},
        {"param=a=1,a=2", "a=1|a=2"},
        {"at=none,5s:crowd:0.5,0.5,5s:crowd:0\\,1,1s:kill:s0",
         "none|5s:crowd:0.5,0.5|5s:crowd:0,1|1s:kill:s0"},
        {"trace=a\\,b.log,c.log", "a,b.log|c.log"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct axis axis;
        struct error error;
        assert_true(axis_parse(CASES[i][0], &axis, &error));
        g_ptr_array_add(axis.values, NULL);
        g_autofree char *joined = g_strjoinv("|", (char **)axis.values->pdata);
        assert_string_equal(joined, CASES[i][1]);
        axis_clear(&axis);
    }
}

/* A world that carries loads up to `edge`, and leaks in those above `leak`. */
static void search_world(struct search *search, uint32_t size, uint32_t edge, uint32_t leak, double exponent)
{
    for (; size; size = search_next(search)) {
        assert_in_range(size, search->least, search->most);
        const double load = search->more_is_lighter ? (double)edge / size : (double)size / edge;
        const bool leaks = search->more_is_lighter ? size < leak : size > leak;
        search->probes[search->count++] = (struct probe){size,
                                                         load > 1 ? STANDING_HEAVY
                                                         : leaks  ? STANDING_LEAKY
                                                                  : STANDING_PASSED,
                                                         exponent > 0 ? pow(load, exponent) : 0};
    }
}

static void search_finds_the_edge_whatever_usage_suggests(void **state)
{
    (void)state;
    static const double EXPONENTS[] = {0, 0.1, 1, 3};
    struct rng rng = {1};
    for (unsigned i = 0; i < 2000; i++) {
        const uint32_t start = 1 + (uint32_t)(1000 * rng_uniform(&rng)),
                       edge = 1 + (uint32_t)(1100 * rng_uniform(&rng));
        const uint32_t leak = 1 + (uint32_t)(1000 * rng_uniform(&rng));
        struct search search = {.more_is_lighter = i % 2, .least = 1, .most = 1000};
        const double exponent = EXPONENTS[i / 2 % COUNT_OF(EXPONENTS)];
        search_world(&search, start, edge, leak, exponent);
        assert_in_range(search.count, 1, 36);
        const struct probe *best = search_best(&search);
        if (best)
            assert_int_equal(best->size, search.more_is_lighter ? MAX(edge, leak) : MIN(edge, leak));
        search = (struct search){.more_is_lighter = i % 2, .least = 1, .most = 1000};
        search_world(&search, start, edge, search.more_is_lighter ? 0 : UINT32_MAX, exponent);
        best = search_best(&search);
        assert_int_equal(best ? best->size : 0, edge <= 1000 ? edge : search.more_is_lighter ? 0 : 1000);
        assert_in_range(search.count, 1, exponent == 1 ? 8 : 30);
    }
}

/* What a search from a guess of 3,000 finds, when trial number `unlucky` fails whatever its size. */
static uint32_t search_with_noise(uint32_t capacity, size_t unlucky, size_t most_trials)
{
    struct search search = {.least = 64, .most = 500000, .precision = 0.07, .first_stride = 1.14};
    for (uint32_t size = 3000; size; size = search_next(&search)) {
        const bool passes = size <= capacity && search.count + 1 != unlucky;
        search.probes[search.count++] =
            (struct probe){size, passes ? STANDING_PASSED : STANDING_HEAVY, .is_noisy = true};
    }
    assert_in_range(search.count, 1, most_trials);
    return search_best(&search) ? search_best(&search)->size : 0;
}

static void search_survives_a_chance_failure(void **state)
{
    (void)state;
    for (uint32_t capacity = 100; capacity < 100000; capacity += capacity / 11) {
        for (size_t unlucky = 0; unlucky < 10; unlucky++) {
            const uint32_t found = search_with_noise(capacity, unlucky, 22);
            assert_true(found <= capacity && found * 1.07 >= capacity);
        }
    }
    assert_in_range(search_with_noise(3300, 0, 4), 3100, 3300);
    assert_int_equal(search_with_noise(0, 0, 12), 0);
    assert_int_equal(search_with_noise(UINT32_MAX, 0, 12), 500000);
}

/* A sound run of two servers and one bots process on two cores, with `changes` laid over it. */
static json_t *run_with(const char *changes)
{
    json_t *run = parse_json(
        "{\"valid\": true, \"problems\": [], \"window\": {\"seconds\": 10}, \"deliveries\": 9000, \"acks\": "
        "9000,"
        " \"moves\": {\"planned\": 1000, \"complete\": 1000}, \"awareness\": {\"missed_share\": 0.001},"
        " \"last_ack_ms\": {\"p99\": 5}, \"drops\": {\"shed\": 0},"
        " \"verdict\": {\"causes\": [], \"overloaded\": false, \"done_share\": 1, \"lost_share\": 0},"
        " \"bots\": {\"processes\": 1, \"cpu_percent\": 10, \"cpu_seconds\": 1},"
        " \"hosts\": [{\"name\": \"a\", \"cores\": 2, \"daemons\": [\"main\", \"s0\", \"s1\", \"bots0\"]}],"
        " \"servers\": [{\"id\": \"s0\", \"host\": \"a\", \"cpu_percent\": 50},"
        " {\"id\": \"s1\", \"host\": \"a\", \"cpu_percent\": 50}]}");
    g_autofree char *text = g_strdelimit(g_strdup_printf("{%s}", changes), "'", '"');
    json_object_update_recursive(run, parse_json(text));
    return run;
}

#define SLOW "'last_ack_ms': {'p99': 80}"
#define BUSY_SERVER "'servers': [{'id': 's0', 'cpu_percent': 20}, {'id': 's1', 'cpu_percent': 99}]"
#define INVALID(cause) "'valid': false, 'problems': ['any words'], 'verdict': {'causes': ['" cause "']}"
#define LATE_BOTS INVALID("bots")
#define LOSSY "'verdict': {'lost_share': 0.002}"

static struct diagnosis diagnose_with(const char *rule, const char *changes)
{
    requirements required = {0};
    struct error error;
    assert_true(requirements_add(&required, rule, &error));
    const struct diagnosis diagnosis = diagnose(&required, run_with(changes));
    requirements_clear(&required);
    return diagnosis;
}

static void diagnosis_names_what_ran_out(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", NULL},
        {BUSY_SERVER, NULL},
        {SLOW, "requirement"},
        {SLOW "," BUSY_SERVER, "server CPU"},
        {SLOW ", 'servers': [{'id': 's0', 'cpu_percent': 75, 'busy_percent': 99}]", "server CPU"},
        {SLOW "," BUSY_SERVER "," LATE_BOTS, "bots"},
        {SLOW "," BUSY_SERVER ", 'bots': {'cpu_percent': 97}", "bots"},
        {SLOW ", 'bots': {'cpu_percent': 75, 'cpu_seconds': 7.5}", "shared cores"},
        {"'valid': false, 'problems': ['late', 's1 died'], 'verdict': {'causes': ['bots', 'process']}",
         "failed run"},
        {INVALID("strategy"), "strategy"},
        {INVALID("cut link"), "cut link"},
        {INVALID("full link") "," BUSY_SERVER, "full link"},
        {INVALID("small buffer"), "small buffer"},
        {"'awareness': {'missed_share': 0.0011}", "missed deliveries"},
        {LOSSY, "missed deliveries"},
        {"'awareness': null, " LOSSY, "missed deliveries"},
        {"'drops': {'shed': 2}, 'verdict': {'overloaded': true, 'lost_share': 0.002}", "server queues"},
        {"'last_ack_ms': {'p99': null}", "not measured"},
        {"'last_ack_ms': {'p99': null}, 'moves': {'complete': 900}," BUSY_SERVER, "server CPU"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct diagnosis diagnosis = diagnose_with("last_ack_ms.p99<50", CASES[i][0]);
        if (g_strcmp0(diagnosis_name(&diagnosis), CASES[i][1]))
            fail_msg("{%s} gave cause %d: %s", CASES[i][0], diagnosis.cause, diagnosis.reason);
    }
}

/* A round trip crosses four client links. */
#define ONE_PERCENT_LOSS "'drops': {'emulated': 400}, 'verdict': {'done_share': 0.9606}"
#define MISSING(share) "'awareness': {'scored_moves': 25000, 'missed_share': " #share "}"

static void misses_are_held_to_the_users_limit_or_the_loss_asked_for(void **state)
{
    (void)state;
    assert_int_equal(diagnose_with("awareness.missed_share<5%", MISSING(0.04)).cause, CAUSE_NONE);
    assert_int_equal(diagnose_with("awareness.missed_share<5%", MISSING(0.06)).cause, CAUSE_MISSES);
    assert_int_equal(diagnose_with("awareness.missed_share<1%", ONE_PERCENT_LOSS "," MISSING(0.02)).cause,
                     CAUSE_MISSES);
    assert_int_equal(diagnose_with("last_ack_ms.p99<50", ONE_PERCENT_LOSS "," MISSING(0.021)).cause,
                     CAUSE_NONE);
    assert_int_equal(diagnose_with("last_ack_ms.p99<50", ONE_PERCENT_LOSS "," MISSING(0.03)).cause,
                     CAUSE_MISSES);
    assert_int_equal(diagnose_with("last_ack_ms.p99<50", MISSING(0.021)).cause, CAUSE_MISSES);
}

static void sync_is_blamed_only_among_several_servers(void **state)
{
    (void)state;
    const struct diagnosis two = diagnose_with("acks>0", MISSING(0.2));
    const struct diagnosis one = diagnose_with("acks>0", MISSING(0.2) ", 'servers': [{'id': 's0'}]");
    const struct diagnosis lost = diagnose_with("acks>0", MISSING(0.2) "," LOSSY);
    assert_contains(two.reason, "sync technique");
    assert_true(one.cause == CAUSE_MISSES && !strstr(one.reason, "sync"));
    assert_true(lost.cause == CAUSE_MISSES && !strstr(lost.reason, "sync"));
}

static void search_that_the_bots_limit_gives_a_lower_bound(void **state)
{
    (void)state;
    const struct capacity_request request = {0};
    json_auto_t *steps = json_array();
    struct capacity_record record = {.given = &(struct scenario){.bots_per_socket = 1},
                                     .search = {.least = 1, .most = 1000},
                                     .steps = steps};
    for (uint32_t size = 100; size; size = search_next(&record.search)) {
        const json_t *run = run_with(size > 150 ? LATE_BOTS "," BUSY_SERVER : "");
        const struct diagnosis diagnosis = diagnose(&request.required, run);
        json_array_append_new(steps, capacity_step_json(&request, size, NULL, run, &diagnosis));
        record.causes[record.search.count] = diagnosis.cause;
        record.search.probes[record.search.count++] =
            (struct probe){size, diagnosis.cause ? STANDING_HEAVY : STANDING_PASSED};
    }
    json_auto_t *summary = capacity_summary(&request, &record);
    assert_near(number_at(summary, "answer"), 150, 0);
    assert_string_equal(json_string_value(json_at(summary, "limit")), "bots");
    assert_string_equal(json_string_value(json_at(summary, "bound")), "lower");
    assert_contains(json_string_value(json_at(summary, "verdict.0")), "at least 150");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_match_the_published_table),
        cmocka_unit_test(paired_interval_matches_students_own_example),
        cmocka_unit_test(noise_seldom_makes_a_finding_and_an_effect_does),
        cmocka_unit_test(two_pairs_neither_claim_nor_deny_a_large_difference),
        cmocka_unit_test(each_metric_knows_its_smallest_change),
        cmocka_unit_test(a_server_counts_for_the_time_that_it_was_there),
        cmocka_unit_test(requirements_hold_for_each_server_and_never_for_null),
        cmocka_unit_test(values_keep_their_commas_and_equals_signs),
        cmocka_unit_test(search_finds_the_edge_whatever_usage_suggests),
        cmocka_unit_test(search_survives_a_chance_failure),
        cmocka_unit_test(diagnosis_names_what_ran_out),
        cmocka_unit_test(misses_are_held_to_the_users_limit_or_the_loss_asked_for),
        cmocka_unit_test(sync_is_blamed_only_among_several_servers),
        cmocka_unit_test(search_that_the_bots_limit_gives_a_lower_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
