#include "tests/support/testing.h"

#include "bench/run/results/results.h"
#include "common/base/limits.h"
#include "tests/support/staged_run.h"

static json_t *collect(struct staged_run *run, int expected_status)
{
    const char *name = run->name;
    staged_run_finish(run);
    const struct outcome outcome = shell("dve collect %s.parts/* --out %s --json", name, name);
    if (outcome.status != expected_status)
        fail_msg("status %d: %s%s", outcome.status, outcome.err, outcome.out);
    json_t *summary = parse_json(outcome.out);
    assert_true(
        json_equal(summary, parse_json(file_text(scratch_path(text_printf("%s/summary.json", name))))));
    assert_int_equal(json_is_true(json_at(summary, "valid")), !expected_status);
    return summary;
}

static void assert_null_at(json_t *summary, const char *path)
{
    if (!json_is_null(json_at(summary, path)))
        fail_msg("%s is not null", path);
}

static const char *text_at(json_t *summary, const char *path)
{
    return json_string_value(json_at(summary, path));
}

static void figures_cover_the_window(void **state)
{
    (void)state;
    json_t *summary = collect(staged_run_new("plain", ""), 0);
    static const struct {
        const char *path;
        double value;
    } KNOWN[] = {
        {"moves.planned", 60},
        {"deliveries", 300},
        {"sync.updates_per_period", 6},
        {"sync.periods", 1},
        {"awareness.expected", 300},
        {"awareness.missed", 0},
        {"awareness.scored_moves", 60},
        {"prediction.deliveries.predicted", 300},
        {"prediction.interserver_deliveries.predicted", 180},
        {"prediction.interserver_deliveries.measured", 180},
        {"servers.1.cpu_percent", 10.5},
        {"servers.1.cpu_peak_percent", 60},
        {"servers.1.cpu_seconds", 1.05},
        {"servers.1.deliveries_per_s", 15},
        {"servers.1.avatars", 3},
        {"servers.1.rss_bytes", 1000000},
        {"dropped_log_events", 0},
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        check_near(number_at(summary, KNOWN[i].path), KNOWN[i].value, 1e-9, KNOWN[i].path, __FILE__,
                   __LINE__);
    assert_null_at(summary, "asr_ms.mean");
    assert_null_at(summary, "servers.0.last_ack_ms.p50");
    assert_contains(shell("sha256sum plain/scenario.ini").out, text_at(summary, "inputs.0.sha256"));
    assert_string_equal(shell("awk -F, '$2 == \"s1\" && $1 == 6 {print $3} $2 == \"s1\" {n += $11} END "
                              "{print n, NR}' plain/series.csv")
                            .out,
                        "60\n9 243\n");
    assert_contains(shell("dve collect plain.parts/* --out table | tr -s ' '").out,
                    "\ns0 3 10.5 10.5 60 15\n");
}

static void add_trips(struct measures *bots, uint32_t server, nanos time, int moves)
{
    struct round_trips *trips = measures_round_trips(bots, server);
    for (int i = 0; i < moves; i++) {
        histogram_add(&trips->asr, time);
        histogram_add(&trips->last_ack, 2 * time);
    }
    trips->mean = (struct asr_mean){(double)time, 1};
    bots->asr_mean.sum += (double)time;
    bots->asr_mean.avatars++;
}

static void asr_is_a_mean_over_avatars_and_lost_moves_rank_last(void **state)
{
    (void)state;
    struct staged_run *run = staged_run_new("trips", "");
    struct measures *bots = &run->parts[STAGED_BOTS].measures;
    add_trips(bots, 0, MILLISECOND, 90);
    add_trips(bots, 1, 9 * MILLISECOND, 8);
    measures_round_trips(bots, NO_SERVER)->last_ack.endless = 2;
    json_t *summary = collect(run, 0);
    assert_near(number_at(summary, "asr_ms.mean"), 5, 1e-9);
    assert_near(number_at(summary, "asr_ms.p50"), 1, 0.004);
    assert_near(number_at(summary, "servers.1.asr_ms.mean"), 9, 1e-9);
    assert_near(number_at(summary, "last_ack_ms.p95"), 18, 0.08);
    assert_null_at(summary, "last_ack_ms.p99");
    assert_null_at(summary, "last_ack_ms.mean");
    assert_string_equal(shell("cut -d, -f3,4 trips/last_ack_histogram.csv").out,
                        "moves,cumulative_share\n90,0.9\n8,0.98\n");
}

static void late_or_dropping_bots_make_a_run_invalid(void **state)
{
    (void)state;
    for (int late = 1; late <= 2; late++) {
        struct staged_run *run = staged_run_new(text_printf("late%d", late), "");
        for (int i = 0; i < 100; i++)
            histogram_add(&run->parts[STAGED_BOTS].measures.timings[TIMING_SEND_LATENESS],
                          i < late ? 2 * SECOND : 0);
        json_t *summary = collect(run, late - 1);
        if (late == 2)
            assert_contains(text_at(summary, "problems.0"), "the bots were late");
    }
    struct staged_run *run = staged_run_new("drops", "");
    staged_run_finish(run);
    /* Drops that only the final report has. */
    const char *path = scratch_path("drops.parts/3/report.json");
    json_t *report = parse_json(file_text(path));
    const size_t column = offsetof(struct sample, total[COUNT_KERNEL_DROPS]) / sizeof(uint64_t);
    json_integer_set(json_array_get(json_at(report, "columns"), column), 7);
    assert_int_equal(json_dump_file(report, path, 0), 0);
    assert_contains(shell("dve collect drops.parts/* --out drops").out,
                    "INVALID: the bots' own sockets dropped 7");
}

static void what_an_earlier_release_did_not_count_is_null(void **state)
{
    (void)state;
    staged_run_finish(staged_run_new("older", ""));
    json_t *summary = shell_json(
        "sed -i 's/ stand_ins/ other_one/; s/ sends_refused/ other_counter/' older.parts/*/*.json && "
        "dve collect older.parts/* --out older --json");
    assert_true(json_is_null(json_at(summary, "stand_ins")));
    assert_true(json_is_null(json_at(summary, "drops.unsent")));
    assert_true(json_is_null(json_at(summary, "servers.0.unsent")));
    assert_true(json_is_integer(json_at(summary, "migrations")));
}

static void only_a_planned_kill_leaves_a_run_valid(void **state)
{
    (void)state;
    for (int planned = 0; planned < 2; planned++) {
        struct staged_run *run = staged_run_new(text_printf("kill%d", planned), "");
        run->parts[STAGED_S1].killed_at = 5 * SECOND;
        ARRAY_PUSH(run->parts[STAGED_MAIN].measures.faults) =
            (struct fault){1, 3, planned, 5 * SECOND, 5 * SECOND + MILLISECOND, 6 * SECOND};
        json_t *summary = collect(run, !planned);
        assert_int_equal(json_array_size(json_at(summary, "problems")), !planned);
        assert_near(number_at(summary, "faults.0.recovery_ms"), 1000, 0);
        assert_near(number_at(summary, "servers.1.cpu_percent"), 10, 1e-9);
        assert_near(number_at(summary, "servers.1.seconds"), 4, 0);
        assert_near(number_at(summary, "servers.1.avatars"), 0, 0);
    }
}

static void missing_parts_are_named_and_their_figures_null(void **state)
{
    (void)state;
    struct staged_run *run = staged_run_new("missing", "");
    run->parts[STAGED_S0].missing = run->parts[STAGED_BOTS].missing = true;
    json_t *summary = collect(run, 1);
    assert_contains(text_at(summary, "problems.0"), "s0 is missing");
    assert_contains(text_at(summary, "problems.1"), "bots process is missing");
    assert_null_at(summary, "awareness");
    assert_null_at(summary, "deliveries");
    assert_null_at(summary, "servers.0.cpu_percent");
    assert_null_at(summary, "servers.0.deliveries_per_s");
}

static void logs_evaluate_after_the_main_server_is_killed(void **state)
{
    (void)state;
    struct staged_run *run = staged_run_new("headless", "log-packets=on");
    struct files *main = &run->parts[STAGED_MAIN].files, *server = &run->parts[STAGED_S0].files;
    run->parts[STAGED_MAIN].killed_at = 4 * SECOND;
    /* c7 lives for one instant, c8's creation and s9's never reached the disk, and c0 goes on after it left.
     */
    files_put_event(server, &(struct event){2 * SECOND, EVENT_CLIENT_UPDATE, {{.client = 8}}});
    files_put_event(main, &(struct event){2 * SECOND, EVENT_ASSIGN, {{.client = 8}}});
    files_put_event(main, &(struct event){2 * SECOND, EVENT_ASSIGN, {{.client = 1, .server = 9}}});
    files_put_event(main, &(struct event){3 * SECOND, EVENT_CLIENT_CREATE, {{.client = 7}}});
    files_put_event(main, &(struct event){3 * SECOND, EVENT_ASSIGN, {{.client = 7}}});
    files_put_event(main, &(struct event){3 * SECOND, EVENT_CLIENT_DESTROY, {{.client = 7}}});
    files_put_event(main, &(struct event){4 * SECOND, EVENT_CLIENT_DESTROY, {{.client = 0}}});
    json_t *summary = collect(run, 1);
    assert_contains(text_at(summary, "problems.0"), "main ended without its final report");
    assert_null_at(summary, "awareness");
    assert_near(number_at(summary, "dropped_log_events"), 3 + 7, 0);
    assert_true(json_is_object(json_at(summary, "prediction")));
    assert_string_equal(shell("grep -c 'create update' headless/state.log").out, "59\n");
    assert_string_equal(shell("grep -c 'create assign' headless/allocation.log").out, "7\n");
}

static void a_run_stopped_early_keeps_what_it_measured(void **state)
{
    (void)state;
    for (nanos end = 0; end <= 4 * SECOND; end += 4 * SECOND) {
        struct staged_run *run = staged_run_new(end ? "early" : "too-early", "");
        for (int i = 0; i < STAGED_DAEMONS; i++)
            counters_cut_window(&run->parts[i].measures.counters, end);
        run->parts[STAGED_MAIN].measures.stopped_early = true;
        ARRAY_PUSH(run->parts[STAGED_MAIN].measures.actions) = g_strdup("2.5s:add-server");
        json_t *summary = collect(run, !end);
        assert_int_equal(results_status(summary), STATUS_INTERRUPTED);
        assert_near(number_at(summary, "deliveries"), end ? 90 : 0, 0);
        assert_null_at(summary, "sync.updates_per_period");
        if (end)
            assert_near(number_at(summary, "awareness.expected"), 90, 0);
        else
            assert_contains(text_at(summary, "problems.0"), "nothing was measured");
    }
    assert_contains(file_text(scratch_path("early/scenario.ini")), "2.5s:add-server");
}

static void a_run_ended_by_a_failure_was_not_interrupted(void **state)
{
    (void)state;
    struct staged_run *run = staged_run_new("failed", "");
    run->parts[STAGED_MAIN].measures.stopped_early = true;
    measures_add_problem(&run->parts[STAGED_MAIN].measures, PROBLEM_PROCESS, "the bots were lost");
    assert_int_equal(results_status(collect(run, 1)), STATUS_FAILED);
}

static void wrong_parts_are_refused_before_any_folder_is_made(void **state)
{
    (void)state;
    staged_run_finish(staged_run_new("one", ""));
    staged_run_finish(staged_run_new("two", ""));
    static const char *const CASES[][2] = {
        {"dve collect", "name the folders"},
        {"dve collect one.parts", "not a folder that a daemon had"},
        {"dve collect one.parts/[123]", "no part has the scenario"},
        {"dve collect one.parts/* one.parts/1", "both the part of s0"},
        {"dve collect one.parts/[012] two.parts/3", "different runs"},
        {"dve collect one.parts/* --trace one.parts/0/state.log", "no trace file"},
        {"echo {} > two.parts/2/report.json; dve collect two.parts/*", "two.parts/2/report.json"},
        {"printf '\\301' >> two.parts/1/samples.msgpack; dve collect two.parts/*",
         "samples.msgpack is damaged"},
        {"sed -i 's/\"format\":1/\"format\":2/' two.parts/0/part.json; dve collect two.parts/*",
         "with that release"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct outcome outcome = shell("%s --out refused", CASES[i][0]);
        assert_contains(outcome.err, CASES[i][1]);
        assert_int_equal(outcome.status, STATUS_BAD_INPUT);
        assert_false(g_file_test(scratch_path("refused"), G_FILE_TEST_EXISTS));
    }
}

static void a_part_that_was_not_copied_whole_is_noticed(void **state)
{
    (void)state;
    staged_run_finish(staged_run_new("short", ""));
    const struct outcome outcome =
        shell("truncate -s 600 short.parts/1/state.log short.parts/3/deliveries.bin && "
              "dve collect short.parts/* --out short --json");
    json_t *summary = parse_json(outcome.out);
    assert_int_equal(outcome.status, STATUS_FAILED);
    assert_contains(text_at(summary, "problems.0"), "of its 33 records");
    assert_contains(text_at(summary, "problems.1"), "only 50 of its 330 records");
    assert_null_at(summary, "awareness");
}

static void a_full_disk_leaves_no_summary(void **state)
{
    (void)state;
    staged_run_finish(staged_run_new("full", ""));
    const struct outcome outcome = shell("trap '' XFSZ; ulimit -f 8; dve collect full.parts/* --out full");
    assert_int_equal(outcome.status, STATUS_FAILED);
    assert_contains(outcome.err, "File too large");
    assert_false(g_file_test(scratch_path("full/summary.json"), G_FILE_TEST_EXISTS));
}

static void a_run_that_never_started_has_an_invalid_summary(void **state)
{
    (void)state;
    struct error error;
    struct scenario *scenario = scenario_from_text("servers=2\n", &error);
    const struct results_request request = {.parts = (const char *[]){scratch_path("nowhere"), NULL},
                                            .out = scratch_path("."),
                                            .scenario = scenario,
                                            .problems = (const char *[]){"host \xff was lost", NULL}};
    json_auto_t *summary = results_write(&request, &error);
    scenario_free(scenario);
    assert_int_equal(results_status(summary), STATUS_FAILED);
    assert_contains(text_at(summary, "problems.0"), "was lost");
    assert_contains(text_at(summary, "problems.1"), "never started");
    assert_null_at(summary, "moves.planned");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_cover_the_window),
        cmocka_unit_test(asr_is_a_mean_over_avatars_and_lost_moves_rank_last),
        cmocka_unit_test(late_or_dropping_bots_make_a_run_invalid),
        cmocka_unit_test(what_an_earlier_release_did_not_count_is_null),
        cmocka_unit_test(only_a_planned_kill_leaves_a_run_valid),
        cmocka_unit_test(missing_parts_are_named_and_their_figures_null),
        cmocka_unit_test(logs_evaluate_after_the_main_server_is_killed),
        cmocka_unit_test(a_run_stopped_early_keeps_what_it_measured),
        cmocka_unit_test(a_run_ended_by_a_failure_was_not_interrupted),
        cmocka_unit_test(wrong_parts_are_refused_before_any_folder_is_made),
        cmocka_unit_test(a_part_that_was_not_copied_whole_is_noticed),
        cmocka_unit_test(a_full_disk_leaves_no_summary),
        cmocka_unit_test(a_run_that_never_started_has_an_invalid_summary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
