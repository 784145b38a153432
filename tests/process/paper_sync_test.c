/* `dve paper sync`, against the single runs that it sums up. */
#include "tests/support/jobs.h"

#include <signal.h>

#include "bench/papers/sync_cases.h"
#include "bench/papers/text.h"
#include "common/base/memory.h"

#define QUICK "dve paper sync --distribution uniform "

static json_t *finding(json_t *summary, const char *claim)
{
    size_t index;
    json_t *each;
    json_array_foreach (json_at(summary, "findings"), index, each)
        if (strstr(json_string_value(json_at(each, "claim")), claim))
            return json_at(each, "reproduces");
    fail_msg("no finding says '%s'", claim);
    return NULL;
}

static void table_1_is_the_mean_of_single_simulations(void **state)
{
    (void)state;
    json_t *summary = shell_json(QUICK "--duration 5s --seed 3 --seeds 2 --jobs 2 --sync box,t1 "
                                       "--param box-period=500ms --out table --json");
    assert_int_equal(json_array_size(json_at(summary, "table1.rows")), 4 * 4);
    static const char *const PATHS[][2] = {{"updates", "sync.updates_per_period"},
                                           {"requests", "sync.requests_per_period"},
                                           {"records", "interserver.records"},
                                           {"bytes", "interserver.bytes"}};
    const char *single = "dve sim --json --avatars 350 --servers 5 --duration 5s --seed";
    json_t *row = json_at(summary, "table1.rows.1"), *a = shell_json("%s 3", single),
           *b = shell_json("%s 4", single);
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        const double first = number_at(a, PATHS[i][1]), second = number_at(b, PATHS[i][1]);
        assert_near(number_at(json_at(row, PATHS[i][0]), "mean"), (first + second) / 2, 1e-6);
        assert_near(number_at(json_at(row, PATHS[i][0]), "deviation"), fabs(first - second) / sqrt(2), 1e-6);
    }
    assert_near(number_at(row, "expected"),
                number_at(a, "awareness.expected") + number_at(b, "awareness.expected"), 0);
    assert_near(number_at(row, "missed"), number_at(a, "awareness.missed") + number_at(b, "awareness.missed"),
                0);
    assert_near(number_at(row, "published"), 1144, 0);
    assert_near(number_at(summary, "table1.rows.3.updates.mean"), 5 * 4 * 10, 0);
    assert_true(json_is_true(finding(summary, "t1 sends a(s-1)")));
    assert_true(json_is_false(finding(summary, "reduces the communication")));
    assert_true(json_is_null(finding(summary, "With work added, t2 lowers ASR")));
    assert_contains(file_text(scratch_path("table/table1.csv")), "\n900,9,uniform,t1,7200,0,7200,0,");
}

static void live_tables_are_those_of_their_runs(void **state)
{
    (void)state;
    const struct outcome outcome = shell(
        QUICK "--live --seeds 1 --warmup 0 --duration 200ms --sync-period 200ms --work 10us --out live");
    assert_contains(outcome.err, "the live runs, 1 of each case, will take about");
    assert_contains(outcome.out, "Table 3, live: 900 avatars on 9 servers, with 0.01 ms of work");
    assert_contains(outcome.out, "calibrated on Table 1");
    json_t *summary = parse_json(file_text(scratch_path("live/summary.json"))), *item;
    size_t index;
    json_array_foreach (json_at(summary, "notes"), index, item)
        assert_contains(json_string_value(item), "late");
    assert_int_equal(outcome.status, json_array_size(json_at(summary, "problems")) > 0);
    assert_int_equal(json_array_size(json_at(summary, "live.cases")), 2 * 2 * 2);
    assert_int_equal(json_array_size(json_at(summary, "live.figures")), 2 * 2);
    json_array_foreach (json_at(summary, "live.cases"), index, item) {
        const char *folder =
            text_printf("live/runs/%s-%g-uniform-%s-seed1", json_string_value(json_at(item, "load")),
                        number_at(item, "avatars"), json_string_value(json_at(item, "sync")));
        const char *scenario = file_text(scratch_path(text_printf("%s/scenario.ini", folder)));
        assert_contains(scenario, index < 4 ? "work = 0\n" : "work = 10us\n");
        assert_contains(scenario, "hold = 0\n");
        json_t *run = parse_json(file_text(scratch_path(text_printf("%s/summary.json", folder))));
        if (json_is_true(json_at(run, "valid")))
            assert_near(number_at(item, "by_server.4.cpu_percent.mean"),
                        number_at(run, "servers.4.cpu_percent"), 1e-6);
    }
    assert_contains(file_text(scratch_path("live/runs/paper-900-uniform-spread-seed1/scenario.ini")),
                    "pacing = spread");
    assert_contains(file_text(scratch_path("live/figure4.csv")), "load,pacing,server,time_s,cpu_percent\n");
}

static void verdicts_follow_the_figures(void **state)
{
    (void)state;
    json_t *summary = parse_json(
        "{\"live\": {\"effects\": [{\"load\": \"loaded\", \"sync\": \"t2\","
        "  \"cpu\": {\"ratio\": 0.9, \"low\": 0.85, \"high\": 0.95, \"pairs\": 6},"
        "  \"asr\": {\"ratio\": 0.9, \"low\": 0.7, \"high\": 1.1, \"pairs\": 6}},"
        " {\"load\": \"paper\", \"sync\": \"t2\", \"asr\": {\"ratio\": 1.2, \"low\": 1.1, \"high\": 1.3, "
        "\"pairs\": 6}}],"
        " \"figures\": [{\"load\": \"loaded\", \"pacing\": \"burst\", \"cpu_peak_percent\": {\"mean\": 100}},"
        "  {\"load\": \"loaded\", \"pacing\": \"spread\", \"cpu_peak_percent\": {\"mean\": 70}},"
        "  {\"load\": \"paper\", \"pacing\": \"burst\", \"cpu_peak_percent\": {\"mean\": 2}},"
        "  {\"load\": \"paper\", \"pacing\": \"spread\", \"cpu_peak_percent\": {\"mean\": 1.9}}]}}");
    sync_add_findings(summary);
    assert_true(json_is_true(finding(summary, "With work added, t2 lowers CPU")));
    assert_true(json_is_null(finding(summary, "With work added, t2 lowers ASR")));
    assert_true(json_is_false(finding(summary, "At the paper's size, t2 lowers ASR")));
    g_autoptr(GString) text = g_string_new(NULL);
    paper_append_findings(text, summary);
    assert_contains(text->str, "inconclusive        With work added, t2 lowers ASR");
    assert_contains(text->str, "may be lower or higher; the paper's 0.84 to 0.96 overlaps that interval");
    assert_contains(text->str, "does not reproduce  At the paper's size, t2 lowers ASR");
    assert_contains(text->str, "runs); the paper's 0.84 to 0.96 lies outside that interval");
    assert_contains(text->str, "not tested          At the paper's size, t2 lowers CPU");
    assert_contains(text->str, "2 of 5 findings tested reproduce, and 1 is inconclusive.");
    assert_true(json_is_true(finding(summary, "With work added, spreading")));
    assert_true(json_is_false(finding(summary, "At the paper's size, spreading")));
    assert_true(json_is_null(finding(summary, "At the paper's size, t2 lowers CPU")));
}

static void the_full_experiment_says_its_time_first_and_can_be_stopped(void **state)
{
    (void)state;
    const pid_t job = job_start("full", "dve paper sync --full --live --duration 5s --jobs 1 --out full");
    await_success("grep -q 'the live runs, 100 of each case, will take about 9 hours' full.err");
    assert_int_equal(kill(job, SIGINT), 0);
    assert_int_equal(job_wait("full").status, 130);
    assert_true(
        json_is_true(json_at(parse_json(file_text(scratch_path("full/summary.json"))), "interrupted")));
}

static void bad_options_leave_nothing_behind(void **state)
{
    (void)state;
    static const char *const BAD[][2] = {
        {"--sync intrest", "interest"},
        {"--param box-period=1s", "none of the sync techniques takes"},
        {"--seeds 0", "--seeds"},
        {"--duration 3s", "no whole sync period"},
        {"--distribution skewd", "skewed"},
        {"--hosts hosts.txt", "need --live"},
        {"--live --hosts nowhere.txt", "nowhere.txt"},
        {"--live --hold auto", "--hold must be a time"},
    };
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        const struct outcome outcome = shell("dve paper sync --out refused %s", BAD[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, BAD[i][1]);
        assert_false(g_file_test(scratch_path("refused"), G_FILE_TEST_EXISTS));
    }
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_1_is_the_mean_of_single_simulations),
        job_test(live_tables_are_those_of_their_runs),
        cmocka_unit_test(verdicts_follow_the_figures),
        job_test(the_full_experiment_says_its_time_first_and_can_be_stopped),
        cmocka_unit_test(bad_options_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
