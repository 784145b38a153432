/* dve diff, through the command line. */
#include "common/base/rng.h"
#include "tests/support/testing.h"

#define SMALL \
    "--avatars 60 --world 0.6 --duration 3s --warmup 1s --sync-period 1s --move-period 500ms --delay 10ms "
#define KEPT DVE_SOURCE_DIR "/tests/data/"

static void make(const char *folder, const char *command)
{
    const struct outcome outcome = shell("dve %s --out %s", command, folder);
    if (outcome.status)
        fail_msg("%s: %s", command, outcome.err);
}

static int make_base(void **state)
{
    (void)state;
    make("base", "sim " SMALL);
    return 0;
}

static json_t *diff(int status, const char *arguments)
{
    const struct outcome outcome = shell("dve diff %s --json", arguments);
    if (outcome.status != status)
        fail_msg("%s: status %d: %s%s", arguments, outcome.status, outcome.err,
                 shell("dve diff %s", arguments).out);
    return parse_json(outcome.out);
}

/* The first with that path. */
static json_t *figure(json_t *result, const char *path)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_at(result, "figures"), index, item)
        if (!g_strcmp0(json_string_value(json_at(item, "path")), path))
            return item;
    fail_msg("no figure %s", path);
    return NULL;
}

static const char *verdict(json_t *result, const char *path)
{
    return json_string_value(json_at(figure(result, path), "verdict"));
}

/* Takes the value. `group` is NULL for the top of the summary. */
static void rewrite(const char *folder, const char *group, const char *key, json_t *value)
{
    const char *path = scratch_path(text_printf("%s/summary.json", folder));
    json_t *summary = parse_json(file_text(path));
    json_object_set_new(group ? json_at(summary, group) : summary, key, value);
    assert_int_equal(json_dump_file(summary, path, 0), 0);
}

static void copy(const char *from, const char *to)
{
    assert_int_equal(shell("rm -rf %s && cp -r %s %s", to, from, to).status, 0);
}

static void a_slower_run_fails_and_the_setting_is_named(void **state)
{
    (void)state;
    assert_int_equal(json_array_size(json_at(diff(0, "base base --tolerance 0"), "settings")), 0);
    make("slower", "sim " SMALL "--delay 11ms");
    json_t *result = diff(3, "base slower");
    assert_near(number_at(figure(result, "asr_ms.mean"), "percent"), 10, 1e-6);
    assert_true(json_equal(json_at(result, "settings"),
                           parse_json("[{\"name\": \"delay\", \"old\": \"10ms\", \"new\": \"11ms\"}]")));
    assert_contains(shell("dve diff base slower").out, "+10%  WORSE");
    diff(0, "base slower --metric asr_ms.mean --tolerance 10%");
    diff(3, "base slower --metric asr_ms.mean --tolerance 0.099");
    assert_string_equal(verdict(diff(0, "slower base --metric asr_ms.mean"), "asr_ms.mean"), "better");
}

static void each_figure_has_its_better_way(void **state)
{
    (void)state;
    static const struct {
        const char *group, *key;
        double better, worse;
    } CASES[] = {{"view", "known_share", 1, 0.92},
                 {"moves", "complete", 100, 50},
                 {"load", "servers_over_capacity", 0, 1},
                 {"drops", "shed", 0, 5},
                 {"handoff", "aborted", 2, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        copy("base", "good");
        copy("base", "bad");
        rewrite("good", CASES[i].group, CASES[i].key, json_real(CASES[i].better));
        rewrite("bad", CASES[i].group, CASES[i].key, json_real(CASES[i].worse));
        diff(3, text_printf("good bad --metric %s.%s", CASES[i].group, CASES[i].key));
        diff(0, text_printf("bad good --metric %s.%s", CASES[i].group, CASES[i].key));
    }
}

static void losing_work_or_a_figure_does_not_pass(void **state)
{
    (void)state;
    make("lossy", "sim " SMALL "--loss 10%");
    json_t *lossy = diff(3, "base lossy --metric interserver.moves");
    assert_true(number_at(figure(lossy, "interserver.moves"), "percent") < -5);
    assert_string_equal(verdict(lossy, "interserver.moves"), "lost work");
    assert_string_equal(verdict(diff(3, "base lossy --metric last_ack_ms.p99"), "last_ack_ms.p99"),
                        "missing");
    make("overloaded", "sim " SMALL "--work 100ms");
    assert_string_equal(
        verdict(diff(3, "base overloaded --metric interserver.total_bytes"), "interserver.total_bytes"),
        "lost work");
    diff(0, "overloaded overloaded");
}

static void chance_between_single_runs_is_no_regression(void **state)
{
    (void)state;
    /* A slight delay is enough to make the losses fall elsewhere. */
    int unclear = 0;
    for (int i = 0; i < 4; i++) {
        make(text_printf("shifted%d", i),
             text_printf("sim " SMALL "--loss 5%% --jitter 5ms --server-delay %dms", i));
        unclear +=
            !strcmp(verdict(diff(0, text_printf("shifted0 shifted%d --metric awareness.missed_share", i)),
                            "awareness.missed_share"),
                    "within noise");
    }
    assert_true(unclear > 0);
    make("lossier", "sim " SMALL "--loss 15% --jitter 5ms");
    assert_string_equal(verdict(diff(3, "shifted0 lossier"), "awareness.missed_share"), "worse");

    static const struct {
        const char *group, *key;
        double old, noisy, worse;
    } LIVE[] = {{"asr_ms", "mean", 0.15, 0.4, 1.5},
                {"asr_ms", "mean", 40, 50, 70},
                {"last_ack_ms", "p99", 0.3, 6, 12},
                {"servers.0", "cpu_percent", 4.5, 6.5, 9}};
    copy("base", "monday");
    rewrite("monday", NULL, "simulated", json_false());
    copy("monday", "friday");
    for (size_t i = 0; i < G_N_ELEMENTS(LIVE); i++) {
        const char *arguments = text_printf("monday friday --metric %s.%s", LIVE[i].group, LIVE[i].key);
        rewrite("monday", LIVE[i].group, LIVE[i].key, json_real(LIVE[i].old));
        rewrite("friday", LIVE[i].group, LIVE[i].key, json_real(LIVE[i].noisy));
        diff(0, arguments);
        rewrite("friday", LIVE[i].group, LIVE[i].key, json_real(LIVE[i].worse));
        diff(3, arguments);
    }
}

static void what_cannot_be_judged_is_refused(void **state)
{
    (void)state;
    make("costs", "eval base");
    make("reseeded", "sim " SMALL "--seed 2");
    copy("base", "invalid");
    rewrite("invalid", NULL, "valid", json_false());
    rewrite("invalid", NULL, "problems", json_pack("[s]", "s1 died"));
    copy("base", "cut");
    rewrite("cut", NULL, "interrupted", json_true());
    copy("base", "live");
    rewrite("live", NULL, "simulated", json_false());
    copy(KEPT "compare-format-1", "pruned");
    assert_int_equal(shell("rm -r pruned/runs").status, 0);
    static const char *const CASES[][2] = {
        {"base", "two folders"},
        {"base absent", "no folder absent"},
        {"base invalid", "s1 died"},
        {"invalid base", "s1 died"},
        {"base reseeded", "the seeds differ"},
        {"base cut", "interrupted"},
        {"base costs", "costs is an evaluation"},
        {"base live", "live is a live run"},
        {"pruned pruned", "needs the runs"},
        {"base base --tolerance 5", "such as 5%"},
        {"base base --tolerance -1%", "such as 5%"},
        {"base base --metric asr_ms.meen", "did you mean 'asr_ms.mean'"},
        {"base base --metric servers.cpu_percent", "null in both"},
        {"base base --metric joins", "not a cost"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome = shell("dve diff %s", CASES[i][0]);
        assert_contains(outcome.err, CASES[i][1]);
        assert_int_equal(outcome.status, 2);
    }
}

static void evaluations_are_matched_by_strategy(void **state)
{
    (void)state;
    make("both", "eval base --alloc bisect,random");
    make("swapped", "eval base --alloc random,bisect");
    make("bisect", "eval base --alloc bisect");
    make("random", "eval base --alloc random");
    diff(0, "both swapped --tolerance 0");
    diff(0, "bisect both");
    assert_string_equal(json_string_value(json_at(diff(3, "both bisect"), "figures.0.verdict")), "missing");
    assert_string_equal(verdict(diff(3, "bisect random"), "cost.total"), "worse");
}

static void give_means(const char *folder, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        rewrite(text_printf("%s/runs/1-sync=t1/%d", folder, i + 1), "asr_ms", "mean", json_real(values[i]));
}

static void repeats_tell_noise_from_a_change(void **state)
{
    (void)state;
    make("before", "compare --sim " SMALL "--vary sync=t1 --repeat 3 --metric asr_ms.mean");
    copy("before", "after");
    give_means("before", (double[]){100, 100, 100}, 3);
    give_means("after", (double[]){109, 110, 111}, 3);
    /* Student's t for 95% and two degrees of freedom is 4.303. */
    assert_near(number_at(figure(diff(3, "before after"), "asr_ms.mean"), "high"), 10 + 4.303 / sqrt(3),
                1e-3);
    give_means("after", (double[]){90, 110, 130}, 3);
    assert_string_equal(verdict(diff(0, "before after"), "asr_ms.mean"), "within noise");
    give_means("after", (double[]){200, 400, 900}, 3);
    diff(3, "before after");

    struct rng rng = rng_stream(1, "noise", 0);
    int alarms = 0;
    for (int trial = 0; trial < 60; trial++) {
        double values[6];
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
            values[i] = 80 + (double)rng_below(&rng, 41);
        give_means("before", values, 3);
        give_means("after", values + 3, 3);
        alarms += shell("dve diff before after").status != 0;
    }
    assert_in_range(alarms, 0, 4); /* the means alone would raise about 16 */
}

static void results_of_0_2_0_are_read(void **state)
{
    (void)state;
    copy(KEPT "compare-format-1", "early");
    make("later", "compare --sim --servers 2 --world 0.5 --duration 2s --warmup 1s --sync-period 1s --vary "
                  "sync=t1,interest --vary avatars=20,40 --repeat 2");
    json_t *result = diff(0, "early later");
    assert_int_equal(json_array_size(json_at(result, "notes")), 0);
    assert_string_equal(verdict(result, "interserver.total_bytes"), "within tolerance");
    assert_string_equal(verdict(result, "load.imbalance"), "new");

    copy("early/runs/1-avatars=20_sync=t1/1", "old-run");
    assert_string_equal(verdict(diff(0, "old-run old-run"), "interserver.total_bytes"), "within tolerance");
    copy("later/runs/1-sync=t1_avatars=20/1", "new-run");
    /* 0.2.0 set no round trips aside, so these are the ones to hold against it. */
    rewrite("new-run", "bots.with_set_aside.asr_ms", "mean", json_real(50));
    diff(3, "old-run new-run");
    rewrite("old-run", "moves", "complete", json_integer(10));
    assert_string_equal(verdict(diff(0, "old-run new-run"), "asr_ms.mean"), "redefined");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slower_run_fails_and_the_setting_is_named),
        cmocka_unit_test(each_figure_has_its_better_way),
        cmocka_unit_test(losing_work_or_a_figure_does_not_pass),
        cmocka_unit_test(chance_between_single_runs_is_no_regression),
        cmocka_unit_test(what_cannot_be_judged_is_refused),
        cmocka_unit_test(evaluations_are_matched_by_strategy),
        cmocka_unit_test(repeats_tell_noise_from_a_change),
        cmocka_unit_test(results_of_0_2_0_are_read),
    };
    return cmocka_run_group_tests(tests, make_base, NULL);
}
