/* The summary of real runs, against counts made here from their logfiles. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/run/sim/watchdog.h"
#include "common/base/memory.h"
#include "common/log/reader.h"

/* Neighbours summed over the updates in the window, by brute force, from a state logfile at full resolution.
 */
static double count_neighbours(const char *folder, json_t *summary, double radius)
{
    struct error error;
    struct log_reader *reader =
        log_reader_open(scratch_path(text_printf("%s/state.log", folder)), LOG_WHOLE, &error);
    assert_non_null(reader);
    ARRAY(struct event) latest = {0};
    const double start = number_at(summary, "window.start_s"), end = number_at(summary, "window.end_s");
    double count = 0;
    for (struct event event; log_reader_next(reader, &event, &error) == READ_OK;) {
        ARRAY_COVER(latest, event.client);
        latest.items[event.client] = event;
        const double time = nanos_to_seconds(event.time);
        for (size_t i = 0;
             event.type == EVENT_CLIENT_UPDATE && time >= start && time < end && i < latest.count; i++)
            count += i != event.client && latest.items[i].type != EVENT_CLIENT_DESTROY &&
                     point_within(latest.items[i].position, event.position, radius);
    }
    log_reader_close(reader);
    free(latest.items);
    return count;
}

static void a_starved_sync_shows_its_misses(void **state)
{
    (void)state;
    json_t *summary =
        shell_json("dve sim --avatars 120 --sync t1 --sync-period 20s --movement hpa --speed 0.05 --aoi 0.05 "
                   "--move-period 1s --duration 30s --lifetime 60s --log-resolution 0 --out starved --json");
    const double neighbours = count_neighbours("starved", summary, 0.05);
    const double expected = number_at(summary, "awareness.expected"),
                 racing = number_at(summary, "awareness.racing");
    const double missed = number_at(summary, "awareness.missed");
    /* Racing pairs are all that may part the two counts, and they are far fewer than the misses. */
    assert_true(missed > 5 * racing && missed > 100);
    assert_in_range(neighbours, expected, expected + racing);
    assert_in_range(neighbours - number_at(summary, "deliveries"), missed, missed + racing);
    assert_near(number_at(summary, "awareness.spurious"), 0, 0);
    assert_near(number_at(summary, "prediction.deliveries.predicted"), neighbours, 0);
}

static void coarse_logs_predict_only_the_window(void **state)
{
    (void)state;
    json_t *summary =
        shell_json("dve sim --avatars 100 --movement still --move-period 100ms --warmup 1.5s --duration 3s "
                   "--log-resolution 1s --out coarse --json");
    assert_true(number_at(summary, "deliveries") > 0);
    assert_near(number_at(summary, "prediction.deliveries.predicted"), number_at(summary, "deliveries"), 0);
    assert_near(number_at(summary, "prediction.interserver_deliveries.ratio"), 1, 0);
}

static void the_state_log_has_the_movement_that_was_offered(void **state)
{
    (void)state;
    static const char *const MISHAPS[] = {"", "--work 100ms", "--loss 10%", "--at 3s:kill:s1"};
    for (size_t i = 0; i < COUNT_OF(MISHAPS); i++) {
        shell("dve sim --avatars 60 --move-period 300ms --lifetime 8s --warmup 1s --duration 6s %s --out "
              "offer%zu",
              MISHAPS[i], i);
        assert_string_equal(file_text(scratch_path(text_printf("offer%zu/state.log", i))),
                            file_text(scratch_path("offer0/state.log")));
    }
    assert_true(number_at(shell_json("cat offer1/summary.json"), "drops.shed") > 0);
    assert_near(number_at(shell_json("dve eval offer1 --alloc grid --json"), "updates"), 60 * 7 / 0.3, 15);
}

static void a_trace_gives_the_steady_rate_of_t2(void **state)
{
    (void)state;
    assert_int_equal(shell("dve gen --avatars 100 --movement still --duration 20s --out stand").status, 0);
    const char *play = "dve sim --trace stand/state.log --aoi 0.11 --json";
    json_t *cold = shell_json("%s --out cold", play), *warm = shell_json("%s --warmup 10s --out warm", play);
    assert_true(number_at(warm, "sync.updates_per_period") > 100);
    assert_near(number_at(cold, "sync.updates_per_period"), number_at(warm, "sync.updates_per_period"), 0);
    assert_near(number_at(cold, "interserver.bytes") / number_at(warm, "interserver.bytes"), 2, 0.01);
    assert_near(number_at(cold, "sync.replica_age_ms.mean"), number_at(warm, "sync.replica_age_ms.mean"),
                100);
}

static void options_without_effect_are_named(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"--sync interest --tick 50ms", "--tick has no effect on the sync technique interest"},
        {"--sync t1 --maxtick 3", "--maxtick has no effect on the sync technique t1"},
        {"--sync box --pacing burst", "--pacing has no effect"},
        {"--movement hpa --stations wells10", "--stations has no effect"},
        {"--movement still --speed 1", "--speed has no effect"},
        {"--servers 1 --server-delay 1ms", "--server-delay has no effect"},
        {"--transport tcp --receive-buffer 1MiB", "--receive-buffer has no effect"},
        {"--pin", "--pin has no effect"},
        {"--tick 800ms --pacing burst", NULL},
        {"--sync interest --movement still", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct outcome run =
            shell("dve sim --avatars 20 --duration 2s %s --out unused%zu", CASES[i][0], i);
        assert_int_equal(run.status, 0);
        if (CASES[i][1])
            assert_contains(run.out, CASES[i][1]);
        else
            assert_null(strstr(run.out, "no effect"));
    }
    assert_contains(shell("dve gen --avatars 2 --loss 1%% --out unused").err, "--loss has no effect");
}

static void the_logs_of_fast_avatars_predict_deliveries_between_servers(void **state)
{
    (void)state;
    for (int coarse = 0; coarse <= 1; coarse++) {
        json_t *summary = shell_json(
            "dve sim --avatars 150 --bots-per-socket 150 --move-period 100ms --movement hpa "
            "--speed 0.1 --alloc refine --duration 10s --score 0 --log-resolution %s --out fast%d --json",
            coarse ? "1s" : "auto", coarse);
        assert_near(number_at(summary, "prediction.interserver_deliveries.ratio"), 1, 0.03);
    }
}

/* At one line a second, these logs give a sixth too many. */
static void default_logs_follow_whoever_is_fast(void **state)
{
    (void)state;
    json_t *summary = shell_json(
        "dve sim --avatars 300 --bots-per-socket 300 --sync interest --move-period 50ms --movement hpa "
        "--speed 0.1 --alloc cellular --warmup 1s --duration 6s --score 0 --json");
    assert_near(number_at(summary, "prediction.interserver_deliveries.ratio"), 1, 0.03);
    /* The slow get a line a second, and the one fast avatar a line for each move. */
    json_t *counts = shell_json("dve gen --avatars 10 --duration 100s --move-period 100ms --speed "
                                "0.001 --class 'fast share=10%% speed=0.5' --json");
    assert_near(number_at(counts, "logged_updates"), 9 * 100 + 1000, 50);
}

/* Straight lines between samples would cut these avatars' corners, and add a fifth to the deliveries. */
static void coarse_logs_cost_what_the_moves_do_and_name_their_error(void **state)
{
    (void)state;
    const char *sim =
        "dve sim --avatars 150 --bots-per-socket 150 --move-period 100ms --movement hpn --speed 0.2 "
        "--alloc grid --warmup 0 --duration 15s --score 0 --json";
    shell_json("%s --log-resolution 0 --out fine", sim);
    assert_near(
        number_at(shell_json("%s --log-resolution 1s --out rough", sim), "prediction.deliveries.ratio"), 1,
        0.03);
    json_t *exact = shell_json("dve eval fine --json"), *rough = shell_json("dve eval rough --json");
    assert_near(number_at(rough, "cost.total") / number_at(exact, "cost.total"), 1, 0.03);
    assert_null(json_object_get(exact, "source_run"));
    assert_contains(json_string_value(json_at(rough, "source_run.warning")), "too many deliveries between");
    assert_int_equal(shell("dve eval fine --require 'cost.total<1e12'").status, 0);
    assert_contains(shell("dve eval rough --require 'cost.total<1e12'").out, "but the logs are too coarse");
    /* The run is found beside its logfiles, though its name is not UTF-8. */
    assert_int_equal(shell("mv rough caf\xe9 && dve eval caf\xe9/*.log --neighbours circle:0.11 --require "
                           "'cost.total<1e12' --out latin")
                         .status,
                     3);
}

/* A line after a handoff stands for moves before it too, so frequent handoffs hide deliveries. */
static void default_logs_that_are_too_coarse_name_a_remedy_that_works(void **state)
{
    (void)state;
    const char *sim = "dve sim --avatars 200 --bots-per-socket 200 --move-period 100ms --movement stations "
                      "--alloc medoid --sync interest --duration 10s --score 0 --json";
    shell_json("%s --out thinned", sim);
    assert_contains(json_string_value(json_at(shell_json("dve eval thinned --json"), "source_run.warning")),
                    "a shorter --log-resolution");
    shell_json("%s --log-resolution 200ms --out shorter", sim);
    assert_int_equal(shell("dve eval shorter --require 'cost.total<1e12'").status, 0);
}

/* As 0.2.0 wrote it: without `input` lines, and with that file's hash in the summary. */
static void a_moved_folder_reruns_by_the_hashes_in_its_summary(void **state)
{
    (void)state;
    assert_int_equal(shell("dve gen --avatars 20 --duration 2s --out here/walk && "
                           "dve sim --trace here/walk/state.log --aoi 0.3 --out here/a && mv here there && "
                           "cd there/a && hash() { sha256sum scenario.ini | cut -c-64; } && old=$(hash) && "
                           "sed -i /^input/d scenario.ini && sed -i \"s/$old/$(hash)/\" summary.json")
                         .status,
                     0);
    assert_int_equal(
        shell("dve sim there/a/scenario.ini --out b && cmp b/state.log there/a/state.log").status, 0);
}

static void a_step_that_never_ends_fails_the_process(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (!child) {
        watchdog_toggle(watchdog_start("loop.so", 30 * MILLISECOND));
        sleep(60);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), 1);

    struct watchdog *between_steps = watchdog_start("quick.so", 3 * MILLISECOND);
    g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    watchdog_stop(between_steps);
}

static void a_moved_folder_reruns_and_a_changed_input_is_refused(void **state)
{
    (void)state;
    assert_int_equal(
        shell("dve gen --avatars 20 --duration 4s --out old/in/walk && "
              "dve sim --trace old/in/walk/state.log --aoi 0.3 --out old/runs/a && mv old 'new place'")
            .status,
        0);
    const char *rerun = "dve sim 'new place/runs/a/scenario.ini'";
    assert_int_equal(
        shell("%s --out again && cmp again/state.log 'new place/runs/a/state.log'", rerun).status, 0);

    const struct outcome changed =
        shell("echo '9 c0 update 0 0' >> 'new place/in/walk/state.log'; dve sim again/scenario.ini");
    assert_int_equal(changed.status, 2);
    assert_contains(changed.err, "has changed since this scenario was saved");
    assert_int_equal(shell("%s", rerun).status, 2);
    assert_int_equal(
        shell("dve sim again/scenario.ini --trace 'new place/in/walk/state.log' --out anew").status, 0);
}

static void an_idle_stretch_takes_few_rows(void **state)
{
    (void)state;
    scratch_file("idle.log",
                 "0 c0 create client 0 0\n10 c0 destroy\n3600 c1 create client 0 1\n3610 c1 destroy\n");
    json_t *summary = shell_json("dve sim --trace idle.log --aoi 5 --servers 1 --out idle --json");
    assert_near(number_at(summary, "moves.planned"), 10, 0);
    /* Rows, moves, and the longest interval in which there was a move. */
    json_t *series = shell_json(
        "awk -F, 'NR == 1 {for (i = 1; i <= NF; i++) at[$i] = i; next} "
        "$at[\"moves\"] {moves += $at[\"moves\"]; if ($1 - before > gap) gap = $1 - before} {before = $1} "
        "END {print \"[\" NR \",\" moves \",\" gap \"]\"}' idle/series.csv");
    assert_in_range(number_at(series, "0"), 660, 700);
    assert_near(number_at(series, "1"), 10, 0);
    assert_near(number_at(series, "2"), 0.1, 1e-6);
}

static void emulated_delay_and_loss_show_in_the_figures(void **state)
{
    (void)state;
    json_t *summary =
        shell_json("dve sim --servers 1 --avatars 100 --movement still --move-period 200ms --duration 10s "
                   "--delay 10ms --loss 2%% --out lossy --json");
    /* A move and its ACK each cross two client links. */
    assert_near(number_at(summary, "asr_ms.mean"), 40, 1e-6);
    assert_near(number_at(summary, "awareness.missed_share"), 1 - 0.98 * 0.98, 0.01);
    assert_near(number_at(summary, "awareness.expected") - number_at(summary, "awareness.missed"),
                number_at(summary, "deliveries"), 0);
    assert_near(number_at(summary, "last_ack_ms.never"),
                number_at(summary, "moves.planned") - number_at(summary, "moves.complete"), 0);
    assert_true(json_is_null(json_at(summary, "last_ack_ms.p99")));
    assert_true(json_is_null(json_at(summary, "servers.0.cpu_percent")));
}

static void a_paused_server_shows_in_the_tail(void **state)
{
    (void)state;
    job_start("paused",
              "dve run --servers 1 --avatars 10 --aoi 2 --move-period 200ms --warmup 0 --duration 60s "
              "--hold 0 --log-resolution 0 --out paused --json");
    await_run_time("paused", 0.5);
    const pid_t server = process_find("dve-server", NULL);
    kill(server, SIGSTOP);
    g_usleep(G_USEC_PER_SEC);
    kill(server, SIGCONT);
    await_run_time("paused", 3);
    kill(process_find("dve", NULL), SIGINT);
    json_t *summary = parse_json(job_wait("paused").out);
    assert_true(number_at(summary, "last_ack_ms.never") > 0 || number_at(summary, "asr_ms.max") > 750);
    assert_true(number_at(summary, "servers.0.cpu_seconds") > 0);
    /* The window was cut, and the bots' schedule, the logs and the scoring all end at the same moment. */
    assert_near(number_at(summary, "moves.planned"), 50 * number_at(summary, "window.seconds"), 10);
    assert_near(number_at(summary, "awareness.scored_moves"), number_at(summary, "moves.planned"), 0);
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_starved_sync_shows_its_misses),
        cmocka_unit_test(coarse_logs_predict_only_the_window),
        cmocka_unit_test(the_state_log_has_the_movement_that_was_offered),
        cmocka_unit_test(a_trace_gives_the_steady_rate_of_t2),
        cmocka_unit_test(options_without_effect_are_named),
        cmocka_unit_test(the_logs_of_fast_avatars_predict_deliveries_between_servers),
        cmocka_unit_test(default_logs_follow_whoever_is_fast),
        cmocka_unit_test(coarse_logs_cost_what_the_moves_do_and_name_their_error),
        cmocka_unit_test(default_logs_that_are_too_coarse_name_a_remedy_that_works),
        cmocka_unit_test(a_moved_folder_reruns_by_the_hashes_in_its_summary),
        cmocka_unit_test(a_step_that_never_ends_fails_the_process),
        cmocka_unit_test(a_moved_folder_reruns_and_a_changed_input_is_refused),
        cmocka_unit_test(an_idle_stretch_takes_few_rows),
        cmocka_unit_test(emulated_delay_and_loss_show_in_the_figures),
        job_test(a_paused_server_shows_in_the_tail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
