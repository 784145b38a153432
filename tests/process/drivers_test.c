/* `dve run --driver`: scores against closed forms, the target's costs, drivers that misbehave, and Colyseus.
 */
#include "tests/support/jobs.h"

#include <signal.h>
#include <unistd.h>

#define LAGGING "node " DVE_SOURCE_DIR "/tests/node/lagging_driver.js"
#define SMALL "--avatars 6 --movement roam --world 100 --speed 5 --aoi 200 --move-period 50ms --warmup 500ms "
#define COLYSEUS DVE_SOURCE_DIR "/deploy/examples/colyseus"
/* Leaves a grandchild in a session of its own, which ignores SIGTERM. */
#define STRAY \
    "(setsid sh -c \"trap \\\"\\\" TERM; echo \\$\\$ >>strays; exec sleep 600\" </dev/null >/dev/null 2>&1 " \
    "&); "
#define TICKING "while sleep 0.1; do :; done" /* a target that uses a little CPU */
#define AWAIT_STRAY "until [ -s strays ]; do sleep 0.01; done; "

static void assert_no_strays(void)
{
    assert_string_equal(processes_left(), "");
    assert_string_equal(shell("for id in $(cat strays); do ls -d /proc/$id; done; rm strays").out, "");
}

static void assert_null_at(json_t *summary, const char *path)
{
    assert_true(json_is_null(json_at(summary, path)));
}

static const char *dumped(const json_t *document)
{
    g_autofree char *text = json_dumps(document, 0);
    return text_printf("%s", text);
}

/* Pairs, far from each other, that pass head on. */
static void write_passing_pairs(int pairs, double speed, double radius)
{
    g_autoptr(GString) log = g_string_new("# dve-log 1 state\n");
    for (int time = 0; time <= 6; time += 6)
        for (int id = 0; id < 2 * pairs; id++) {
            const int pair = id / 2;
            const double meeting = 1 + 0.0237 * pair, side = id % 2 ? 1 : -1;
            g_string_append_printf(log, "%d c%d %s %g %d\n", time, id, time ? "update" : "create client",
                                   side * (radius / 2 + speed * (meeting - time)), 1000 * pair);
        }
    scratch_file("pairs.log", log->str);
}

/* A picture is as old as the lag, half a period, and a period for each update lost in a row. The wait for a
 * first update has the same mean. */
static void lag_and_loss_give_their_closed_forms(void **state)
{
    (void)state;
    const double lag = 100, period = 50, loss = 0.3, speed = 10;
    write_passing_pairs(40, speed, 20);
    json_t *summary = sound_summary(
        shell("dve run --trace pairs.log --aoi 20 --move-period 50ms --warmup 500ms --duration 4s --score 1 "
              "--bots-processes 1 --driver '" LAGGING " 100 0.3' --json --out pairs"));
    const double age = lag + period / 2 + period * loss / (1 - loss);
    /* On a busy machine the true lag is longer, by as much as these show. */
    const double slack =
        number_at(summary, "view.delay_ms.p99") - lag + number_at(summary, "bots.lateness_ms.p99");
    print_message("error %.3f for %.3f; discovery %.1f ms for %.1f; slack %.1f ms\n",
                  number_at(summary, "view.position_error.mean"), speed * age / 1000,
                  number_at(summary, "view.discovery_ms.mean"), age, slack);
    assert_near(number_at(summary, "view.delay_ms.mean"), lag, 2 + slack);
    assert_near(number_at(summary, "view.position_error.mean"), speed * age / 1000,
                speed * (7 + slack) / 1000);
    assert_near(number_at(summary, "view.discovery_ms.mean"), age, 15 + slack);
    assert_near(number_at(summary, "view.discovery_ms.samples"), 80, 0);
    assert_true(number_at(summary, "join_ms.min") > lag - 2);
    assert_near(number_at(summary, "moves.planned"), 80 * 4 * 20, 0);
    assert_near(number_at(summary, "per_client.up_bytes_per_s.mean"), 2000, 20 + 2 * slack);
    for (const char *const *path =
             (const char *[]){"asr_ms.mean", "deliveries", "moves.complete", "awareness", "interserver.bytes",
                              "servers.0.cpu_percent", "per_client.up_packets_per_s.mean", NULL};
         *path; path++)
        assert_null_at(summary, *path);
    assert_contains(file_text(scratch_path("pairs/report.html")), "in another engine");
    assert_null(strstr(file_text(scratch_path("pairs/scenario.ini")), "lagging"));
}

static void drivers_share_classes_and_churn(void **state)
{
    (void)state;
    json_t *summary = sound_summary(shell(
        "dve run " SMALL "--avatars 20 --duration 1s --lifetime 2s --class 'npc share=25%% sees=off' "
        "--servers 9 --bots-processes 2 --driver 'tee -a lines.$$ | " LAGGING " 0 0' --json --out shared"));
    assert_near(number_at(summary, "bots.processes"), 2, 0);
    assert_contains(dumped(json_at(summary, "notes")), "--servers has no effect");
    json_t *own = shell_json("dve sim shared/scenario.ini --servers 1 --json --out own");
    assert_true(number_at(own, "leaves") > 0);
    for (const char *const *path =
             (const char *[]){"moves.planned", "joins", "leaves", "classes.0.moves.planned", NULL};
         *path; path++)
        assert_near(number_at(summary, *path), number_at(own, *path), 0);
    assert_string_equal(shell("sort shared/state.log").out, shell("sort own/state.log").out);
    assert_string_equal(shell("cat lines.* | grep -c '\"move\"'").out,
                        shell("cat lines.* | grep '\"move\"' | sort -u | wc -l").out);
}

/* Its children each burn a twentieth of a second and exit. It notes when, for an account of its own. */
#define BURNER \
    "while :; do perl -e '1 while (times)[0] + (times)[1] < 0.05'; date +%s.%N >>burnt; sleep 0.1; done\n"

static void assert_burn_was_measured(json_t *summary)
{
    const double children = g_ascii_strtod(shell("wc -l <burnt").out, NULL);
    const double seconds =
        g_ascii_strtod(shell("awk 'NR == 1 { a = $1 } END { print $1 - a }' burnt").out, NULL);
    const double percent = 100 * 0.05 * (children - 1) / seconds;
    print_message("%.1f%% CPU for at least %.1f%%\n", number_at(summary, "servers.0.cpu_percent"), percent);
    assert_true(number_at(summary, "servers.0.cpu_percent") > percent / 2);
    assert_true(number_at(summary, "servers.0.cpu_percent") < 45);
    assert_true(number_at(summary, "servers.0.rss_bytes") > 0);
    shell("rm burnt");
}

static void a_target_counts_with_its_exited_children(void **state)
{
    (void)state;
    scratch_file("burner.sh", BURNER);
    assert_burn_was_measured(sound_summary(
        shell("dve run " SMALL "--duration 2s --json --target '%s sh burner.sh &' --driver '" LAGGING " 0 0'",
              STRAY)));
    assert_no_strays();

    const pid_t burner = job_start("burner", "sh burner.sh");
    const struct outcome outcome =
        shell("dve run " SMALL "--duration 2s --json --target-pid %d --driver '" LAGGING " 0 0'", burner);
    kill(burner, SIGUSR1);
    assert_int_equal(job_wait("burner").status, 128 + SIGUSR1);
    assert_burn_was_measured(sound_summary(outcome));
}

static void assert_invalid(const char *flags, const char *problem)
{
    const struct outcome outcome = shell("dve run " SMALL "--duration 1min --json %s", flags);
    assert_int_equal(outcome.status, 1);
    json_t *summary = parse_json(outcome.out);
    assert_true(json_is_false(json_at(summary, "valid")));
    assert_contains(summary_problems(summary), problem);
    assert_null(strchr(outcome.err, '\033'));
    assert_no_strays();
}

static void a_bad_driver_is_named_and_swept_away(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"echo oops >&2; exit 3",
         "exited with status 3 before the run was over; its last line on standard error was `oops`"},
        {"printf \"hello\\\\033[2J\\\\n\"; sleep 600",
         "printed `hello\\x1b[2J`, but it is not a JSON object"},
        {"cat /dev/zero", "printed `\\x00\\x00"},
        {"yes \"\"", "flood"},
        {LAGGING " 0 0 | sed -u \"/id.:60}/s/60/61/\"", "each ping is answered once, in turn"},
        {LAGGING " 0 0 | sed -u \"s/other.:./other\\\":99/\"", "the scenario has no avatar 99"},
        {LAGGING " 0 0 | sed -u \"/id.:60}/,\\$d\"", "the driver hung"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_invalid(text_printf("--driver '%s%s'", STRAY AWAIT_STRAY, CASES[i][0]), CASES[i][1]);
    assert_invalid("--start-timeout 2s --driver '" STRAY "sleep 600'", "did not print {\"op\": \"ready\"}");
    assert_invalid("--target '" STRAY "sleep 1; exit 4' --driver '" LAGGING " 0 0'",
                   "the target exited with status 4");
}

static void a_late_driver_makes_the_run_invalid(void **state)
{
    (void)state;
    const struct outcome outcome =
        shell("dve run " SMALL "--duration 1s --json --driver '" LAGGING " 0 0 200'");
    assert_int_equal(outcome.status, 1);
    assert_contains(summary_problems(parse_json(outcome.out)), "the driver was late");
    assert_string_equal(json_string_value(json_at(parse_json(outcome.out), "verdict.limit")), "bots");
}

static void nothing_outlives_ctrl_c_or_a_kill(void **state)
{
    (void)state;
    static const char *const RUN = "dve run " SMALL "--duration 10min --json --target '" STRAY TICKING
                                   "' --driver '" STRAY LAGGING " 0 0' --out";
    const pid_t dve = job_start("stopped", "%s stopped", RUN);
    await_run_time("stopped", 1);
    assert_true(json_is_true(json_at(sound_summary(job_interrupt("stopped", dve)), "interrupted")));
    assert_no_strays();

    job_start("killed", "%s killed", RUN);
    await_run_time("killed", 0.5);
    kill(process_find("dve-engine", "parts/bots0"), SIGKILL);
    assert_int_equal(job_wait("killed").status, 1);
    await_no_processes();
    assert_no_strays();
}

/* Root without CAP_KILL stands for a user whose target runs under sudo. */
static void a_target_of_another_user_is_left_and_the_rest_is_ended(void **state)
{
    (void)state;
    if (shell("setpriv --bounding-set -kill setpriv --reuid 65534 true").status)
        skip();
    const struct outcome outcome =
        shell("timeout -s KILL 60 setpriv --bounding-set -kill dve run " SMALL
              "--duration 1s --json --target '%s" TICKING
              " & echo $$ >foreign; exec setpriv --reuid 65534 sleep 100' --driver '" LAGGING " 0 0'",
              STRAY AWAIT_STRAY);
    assert_int_equal(shell("kill $(cat foreign)").status, 0);
    sound_summary(outcome);
    await_no_processes();
    assert_no_strays();
}

static void what_cannot_take_effect_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"run --driver true --delay 20ms", "--delay cannot take effect"},
        {"run --driver true --class 'far share=10% loss=1%'", "the loss of the class far"},
        {"run --driver true --at 6s:kill:s1", "only crowds"},
        {"run --driver true --watch", "does not go with --driver"},
        {"run --target true", "need --driver"},
        {"run --driver true --target-pid 0", "not the id of one process"},
        {"run --driver true --target-pid 2147483647", "there is no process"},
        {"sim --driver true", "for live runs"},
        {"run command.ini", "unknown option"},
    };
    scratch_file("command.ini", "driver = true\n");
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome = shell("dve %s", CASES[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, CASES[i][1]);
    }
}

static void studies_and_thresholds_work(void **state)
{
    (void)state;
    json_t *comparison = parse_json(
        shell("dve compare " SMALL
              "--duration 1s --vary move-period=50ms,400ms --repeat 1 --json --driver '" LAGGING " 0 0'")
            .out);
    assert_contains(dumped(comparison), "view.position_error.mean");
    assert_contains(dumped(json_at(comparison, "metrics")), "per_client.down_bytes_per_s.mean");
    assert_null(strstr(dumped(json_at(comparison, "metrics")), "asr_ms"));

    /* An engine that tells nobody anything costs little, and meets no limit by that. */
    const struct outcome outcome = shell("dve run " SMALL "--duration 1s --json --target '" TICKING
                                         "' --driver '" LAGGING " 0 1' --require 'servers.cpu_percent<50'");
    json_t *summary = parse_json(outcome.out);
    assert_near(number_at(summary, "view.known_share"), 0, 0);
    assert_int_equal(outcome.status, json_is_true(json_at(summary, "valid")) ? 3 : 1);
}

static void a_cost_counts_only_if_the_work_was_seen_done(void **state)
{
    (void)state;
    const struct outcome idle =
        shell("dve run " SMALL "--duration 1s --json --target 'sleep 600' --driver '" LAGGING " 0 0'");
    assert_int_equal(idle.status, 1);
    assert_contains(summary_problems(parse_json(idle.out)), "so it did not serve them");

    const struct outcome unscored = shell("dve run " SMALL "--duration 1s --json --score 0 --target '" TICKING
                                          "' --driver '" LAGGING " 0 1' --require 'servers.cpu_percent<50'");
    assert_int_equal(unscored.status, json_is_true(json_at(parse_json(unscored.out), "valid")) ? 3 : 1);
}

static void colyseus_runs_for_real(void **state)
{
    (void)state;
    if (access(COLYSEUS "/node_modules", F_OK))
        skip();
    const unsigned port = free_port();
    json_t *summary =
        sound_summary(shell("dve run " COLYSEUS "/world.ini " PATIENT
                            "--avatars 20 --world 200 --speed 15 --warmup 1s --duration 3s --lifetime 10s "
                            "--bots-processes 2 --json --target 'node " COLYSEUS "/server.mjs --port %u' "
                            "--driver 'node " COLYSEUS "/driver.mjs --port %u --velocity'",
                            port, port));
    assert_true(number_at(summary, "view.enters") > 0 && number_at(summary, "view.leaves") > 0);
    assert_true(number_at(summary, "servers.0.cpu_seconds") > 0);
    assert_true(number_at(summary, "servers.0.rss_bytes") > 20e6);
    assert_true(number_at(summary, "per_client.down_bytes_per_s.mean") > 0);
    assert_true(number_at(summary, "view.known_share") > 0);
    /* These hold only if the machine gave the server and the drivers their time. */
    if (json_is_true(json_at(summary, "valid")) && number_at(summary, "view.delay_ms.p99") < 150 &&
        number_at(summary, "join_ms.p50") < 1000) {
        assert_true(number_at(summary, "view.known_share") > 0.85);
        assert_true(number_at(summary, "view.ghost_share") < 0.1);
        assert_true(number_at(summary, "view.position_error.mean") < 15 * 0.15);
    }
    assert_string_equal(processes_left(), "");
}

int main(int argc, char **argv)
{
    jobs_tag_processes();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        job_test(lag_and_loss_give_their_closed_forms),
        job_test(drivers_share_classes_and_churn),
        job_test(a_target_counts_with_its_exited_children),
        job_test(a_bad_driver_is_named_and_swept_away),
        job_test(a_late_driver_makes_the_run_invalid),
        job_test(nothing_outlives_ctrl_c_or_a_kill),
        job_test(a_target_of_another_user_is_left_and_the_rest_is_ended),
        job_test(what_cannot_take_effect_is_refused),
        job_test(studies_and_thresholds_work),
        job_test(a_cost_counts_only_if_the_work_was_seen_done),
        job_test(colyseus_runs_for_real),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
