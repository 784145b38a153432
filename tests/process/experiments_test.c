/* --require, dve compare and dve capacity, through the command line. */
#include <signal.h>

#include "tests/support/jobs.h"

#define SMALL "--avatars 80 --world 0.6 --duration 4s --warmup 0 --sync-period 1s"

static const char *text_at(json_t *document, const char *path)
{
    const char *text = json_string_value(json_at(document, path));
    return text ? text : "null";
}

static json_t *json_with_status(int status, const char *command)
{
    const struct outcome outcome = shell("%s --json", command);
    if (outcome.status != status)
        fail_msg("%s: status %d: %s", command, outcome.status, outcome.err);
    return parse_json(outcome.out);
}

static void mistakes_are_refused_before_anything_runs(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"run --require 'last_ack_ms.p98<50'", "did you mean 'last_ack_ms.p9"},
        {"sim --require 'cpu_percent<50'", "did you mean 'servers.cpu_percent'"},
        {"sim --require 'asr_ms<50'", "asr_ms.mean"},
        {"sim --require 'dis.pdus_in>0'", "no 'dis.pdus_in'"},
        {"sim --require deliveries", "in quotes"},
        {"sim --require 'deliveries<many'", "not a number"},
        {"eval state.log --require 'cost.totl<1'", "did you mean 'cost.total'"},
        {"capacity --require 'asr_ms.meen<1'", "did you mean 'asr_ms.mean'"},
        {"capacity --sim", "give a target"},
        {"capacity --max-bytes 1MB --bots-per-socket 100", "leave out --bots-per-socket"},
        {"compare --vary sync=t1,t2 --require 'ack<1'", "did you mean 'acks'"},
        {"compare --vary sync=t1,t3", "sync=t3"},
        {"compare --vary snyc=t1,t2", "did you mean 'sync'"},
        {"compare --vary sync=t1,t2 --vary tick=750ms,5s", "sync=t2 tick=5s"},
        {"compare --vary hold=0,auto", "fixed hold"},
        {"compare --vary sync=t1,t2 --param nobodys=1", "nobodys"},
        {"compare --vary sync=t1,t2 --hosts absent.txt", "absent.txt"},
        {"compare --vary sync=t1,t2 --sim --launcher slurm", "live runs only"},
        {"compare --vary sync=t1,t2 --eval", "no model of sync"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome = shell("dve %s --out refused", CASES[i][0]);
        assert_contains(outcome.err, CASES[i][1]);
        assert_int_equal(outcome.status, 2);
        assert_false(g_file_test(scratch_path("refused"), G_FILE_TEST_EXISTS));
    }
}

static void thresholds_set_the_status_and_are_saved(void **state)
{
    (void)state;
    json_t *met = json_with_status(0, "dve sim " SMALL " --out met --require 'servers.avatars==20'");
    assert_true(json_is_true(json_at(met, "passed")));
    assert_true(json_equal(met, parse_json(file_text(scratch_path("met/summary.json")))));
    const struct outcome missed =
        shell("dve sim " SMALL " --require 'acks>0' --require 'servers.cpu_percent<99'");
    assert_int_equal(missed.status, 3);
    assert_contains(missed.out, "PASS  acks>0");
    assert_contains(missed.out, "FAIL  servers.cpu_percent<99 is missed: it was not measured");
    json_t *costed =
        json_with_status(3, "dve eval met --alloc bisect,random --require 'interserver_deliveries<1'");
    assert_string_equal(text_at(costed, "requirements.0.where"), "random");
    json_t *compared =
        json_with_status(3, "dve compare --sim " SMALL
                            " --vary sync=t1,interest --repeat 1 --require 'sync.updates_per_period<1'");
    assert_true(json_is_false(json_at(compared, "variants.0.passed")));
    assert_true(json_is_true(json_at(compared, "variants.1.passed")));
}

static void empty_window_meets_no_threshold(void **state)
{
    (void)state;
    static const char *const COMMANDS[] = {
        "sim --avatars 0 --duration 1s --require 'awareness.missed<1'",
        "eval brief --alloc bisect --from 1h --require 'cost.total<1'",
        "eval brief --alloc bisect,random --from 1100ms --to 1200ms --require 'migrations<1'",
        "compare --eval brief --vary alloc=bisect,random --repeat 1 --from 1h --require 'cost.total<1'",
        "capacity --sim --avatars 10 --max 20 --warmup 0 --duration 1ms --move-period 1h --max-deliveries 5",
    };
    json_with_status(0, "dve gen " SMALL " --capacity 80 --out brief >/dev/null && "
                        "dve eval brief --alloc bisect --require 'bisect.cost.total>0'");
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        const struct outcome outcome = shell("dve %s", COMMANDS[i]);
        assert_contains(outcome.out, "is missed: nothing happened in the measured window");
        assert_int_equal(outcome.status, 3);
    }
}

static void an_idle_process_meets_a_limit_on_what_it_uses(void **state)
{
    (void)state;
    json_t *summary = shell_json("dve run --servers 1 --avatars 0 --warmup 0 --duration 0.5s --json "
                                 "--require 'servers.cpu_percent<=100' --require 'servers.rss_bytes<8GB'");
    assert_true(json_is_true(json_at(summary, "passed")));
}

static void eval_passes_an_invalid_run_only_if_its_logs_are_whole(void **state)
{
    (void)state;
    static const struct {
        const char *cause, *paths;
        int status;
    } CASES[] = {{"bots", "broke", 0},
                 {"process", "broke --alloc bisect,random", 3},
                 {"records", "broke/*.log --neighbours circle:0.1", 3}};
    json_t *summary = shell_json("dve sim " SMALL " --out broke --json");
    json_object_set_new(summary, "valid", json_false());
    json_array_append_new(json_at(summary, "problems"), json_string("something broke"));
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        json_object_set_new(json_at(summary, "verdict"), "causes", json_pack("[s]", CASES[i].cause));
        json_dump_file(summary, scratch_path("broke/summary.json"), 0);
        const struct outcome outcome = shell("dve eval %s --require 'cost.total<1e12'", CASES[i].paths);
        assert_true(g_str_has_prefix(outcome.out, "These logs are from an INVALID run: something broke"));
        assert_int_equal(outcome.status, CASES[i].status);
    }
    json_t *compared = json_with_status(
        3, "dve compare --eval broke --vary alloc=random,bisect --require 'cost.total<1e12'");
    assert_string_equal(text_at(compared, "winner"), "null");
    assert_contains(text_at(compared, "variants.0.runs.0.notes.0"), "INVALID run: something broke");
}

static void invalid_run_stays_a_failure_under_a_missed_threshold(void **state)
{
    (void)state;
    job_start("broken", "dve run --servers 2 --avatars 20 --move-period 0.1s --log-resolution 0 --warmup 0 "
                        "--duration 60s --require 'acks<0' --out broken");
    await_run_time("broken", 0.2);
    kill(process_find("dve-bots", NULL), SIGKILL);
    assert_int_equal(job_wait("broken").status, 1);
}

static void t1_ties_with_itself_and_loses_to_interest(void **state)
{
    (void)state;
    json_t *same = shell_json("dve compare --sim " SMALL " --vary sync=t1,t1 --repeat 3 --json");
    assert_string_equal(text_at(same, "winner"), "null");
    assert_contains(text_at(same, "verdict.0"), "no detectable difference");
    json_t *other =
        shell_json("dve compare --sim " SMALL " --vary sync=t1,interest --seed 7 --out other --json");
    assert_string_equal(text_at(other, "winner"), "sync=interest");
    json_t *alone = shell_json("dve sim " SMALL " --sync interest --seed 9 --hold 0 --json");
    assert_string_equal(text_at(other, "metrics.4.path"), "interserver.records");
    assert_near(number_at(other, "variants.1.metrics.4.values.2"), number_at(alone, "interserver.records"),
                0);
    assert_string_equal(
        shell("cd other/runs && ls -tr */[123]/summary.json | cut -d/ -f1,2 | xargs").out,
        "1-sync=t1/1 2-sync=interest/1 2-sync=interest/2 1-sync=t1/2 1-sync=t1/3 2-sync=interest/3\n");
    assert_contains(file_text(scratch_path("other/runs/1-sync=t1/1/scenario.ini")), "hold = 0");
}

static double busiest(json_t *summary)
{
    double most = 0;
    for (size_t i = 0; i < json_array_size(json_at(summary, "servers")); i++)
        most = fmax(most, number_at(summary, text_printf("servers.%zu.deliveries_per_s", i)));
    return most;
}

#define SKEWED SMALL " --distribution skewed --sync interest"

/* The busiest server's deliveries over the mean, from the rates of servers that were there throughout. */
static double imbalance_of_rates(json_t *summary)
{
    const size_t count = json_array_size(json_at(summary, "servers"));
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += number_at(summary, text_printf("servers.%zu.deliveries_per_s", i));
    return busiest(summary) * (double)count / sum;
}

static void load_is_a_cost(void **state)
{
    (void)state;
    const struct outcome table = shell("dve sim " SKEWED " --alloc grid --out skewed");
    json_t *run = parse_json(file_text(scratch_path("skewed/summary.json")));
    assert_near(number_at(run, "load.imbalance"), imbalance_of_rates(run), 1e-5);
    assert_true(number_at(run, "load.imbalance") > 3);
    assert_string_equal(text_at(run, "load.busiest"), "s0");
    assert_contains(table.out, "1 of 4 servers went over the capacity of 25; s0 had");
    assert_contains(file_text(scratch_path("skewed/report.html")), "1 of 4 servers went over the capacity");

    json_t *compared = shell_json("dve compare --sim " SKEWED " --vary alloc=bisect,grid --json");
    assert_string_equal(text_at(compared, "winner"), "null");
    assert_string_equal(text_at(compared, "metrics.2.best"), "alloc=bisect");
    assert_string_equal(text_at(compared, "metrics.5.best"), "alloc=grid");
    assert_near(number_at(compared, "variants.1.metrics.5.values.0"),
                number_at(run, "interserver.bytes") + number_at(run, "interserver.ack_bytes") +
                    number_at(run, "handoff.bytes"),
                0);
}

/* All 24 avatars hear each other, so a server's deliveries follow its head count, which is known. */
static void imbalance_compares_servers_that_serve_together(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        double imbalance;
    } CASES[] = {
        {"--servers 4", 1},
        {"--servers 4 --at 2s:kill:s1", 1},
        {"--servers 4 --at 2s:drain:s1 --at 4s:drain:s2", 1},
        {"--servers 4 --at 500ms:drain:s1", 1},
        {"--servers 1 --at 3s:add-server", 1},
        /* 12 and 12 for 3 s; then 6, 6 and 12, whose mean is 8. */
        {"--servers 2 --at 4s:add-server", (12 * 3 + 12 * 3) / (12 * 3 + 8 * 3.0)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        json_t *run = shell_json("dve sim --avatars 24 --aoi 2 --movement still --move-period 100ms --warmup "
                                 "1s --duration 6s --score 0 %s --json",
                                 CASES[i].options);
        assert_near(number_at(run, "load.imbalance"), CASES[i].imbalance, 0.02);
        /* Until it went, s1 had 6 avatars, each of which heard 23 others ten times a second. */
        if (strstr(CASES[i].options, "2s:"))
            assert_near(number_at(run, "servers.1.deliveries_per_s"), 1380, 140);
    }
}

static void lost_work_wins_no_comparison(void **state)
{
    (void)state;
    static const char *const CASES[] = {
        "--vary loss=0,5%",
        "--vary work=0,100ms",
        /* Stale replicas save updates and forwarded moves, and miss neighbours. */
        "--sync t1 --speed 0.2 --movement hpa --aoi 0.03 --vary sync-period=500ms,1h",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        json_t *compared = shell_json("dve compare --sim " SMALL
                                      " --move-period 500ms --metric interserver.total_bytes %s --json",
                                      CASES[i]);
        assert_string_equal(text_at(compared, "variants.1.metrics.0.difference.verdict"), "lower");
        assert_true(json_is_string(json_at(compared, "variants.1.metrics.0.difference.objection")));
        assert_string_equal(text_at(compared, "winner"), "null");
        assert_string_equal(text_at(compared, "metrics.0.best"), "null");
    }
    json_t *latency = shell_json(
        "dve compare --sim --delay 10ms --server-delay 50ms --vary loss=0,5%% --metric asr_ms.mean --json");
    assert_string_equal(text_at(latency, "winner"), "null");
    json_t *alike = shell_json("dve compare --sim " SMALL
                               " --loss 5%% --vary sync=t1,interest --metric interserver.records --json");
    assert_string_equal(text_at(alike, "winner"), "sync=interest");
}

static void unserved_clients_make_no_allocation_cheap(void **state)
{
    (void)state;
    assert_int_equal(
        shell("dve gen " SMALL " --out unserved && echo '0 c0 assign s0' >unserved/allocation.log").status,
        0);
    const struct outcome outcome = shell("dve eval unserved --require 'cost.total<100'");
    assert_int_equal(outcome.status, 3);
    assert_contains(outcome.out, "clients that had no server");
    json_t *compared = shell_json("dve compare --eval unserved --vary alloc=bisect,logged --json");
    assert_string_equal(text_at(compared, "variants.1.metrics.0.difference.verdict"), "lower");
    assert_string_equal(text_at(compared, "winner"), "null");
}

static void live_t1_ties_with_itself(void **state)
{
    (void)state;
    const struct outcome outcome =
        shell("dve compare --vary sync=t1,t1 --repeat 3 --confidence 99.9%% --servers 2 "
              "--avatars 40 --duration 0.4s --warmup 0.1s --move-period 0.1s --json");
    json_t *summary = sound_summary(outcome);
    assert_near(number_at(summary, "finished_runs"), 6, 0);
    assert_string_equal(text_at(summary, "winner"), "null");
}

static void evaluations_equal_gen_and_eval(void **state)
{
    (void)state;
    json_t *generated = shell_json("dve compare --eval " SMALL
                                   " --capacity 80 --vary alloc=random,refine --param interval=2s "
                                   "--vary neighbours=circle:0.1,nearest:3 --repeat 2 --json");
    json_t *direct = shell_json("dve gen " SMALL " --capacity 80 --seed 2 --out moves >/dev/null && "
                                "dve eval moves --alloc random --neighbours nearest:3 --json");
    assert_string_equal(text_at(generated, "variants.1.name"), "alloc=random neighbours=nearest:3");
    assert_near(number_at(generated, "variants.1.metrics.0.values.1"), number_at(direct, "cost.total"), 0);
    json_t *given =
        shell_json("dve compare --eval moves --vary alloc=random,bisect --neighbours nearest:3 --json");
    assert_near(number_at(given, "variants.0.metrics.0.values.0"), number_at(direct, "cost.total"), 0);
    assert_string_equal(text_at(given, "winner"), "alloc=bisect");
}

#define SWEEP "dve compare --sim " SMALL " --vary sync=t1,t2 --json"
#define FIRST_RUN "cut/runs/1-sync=t1/1"

/* Each cut sweep has far more repeats than it can finish, and fewer are asked for afterwards. */
static void cut_sweep_resumes_to_the_same_result(void **state)
{
    (void)state;
    const pid_t killed = job_start("killed", SWEEP " --repeat 1000 --out cut");
    await_success("test -d " FIRST_RUN);
    kill(killed, SIGKILL);
    job_wait("killed");
    scratch_file(FIRST_RUN "/mark", "kept");
    const pid_t stopped = job_start("stopped", SWEEP " --repeat 1000 --out cut");
    await_success("grep -q resuming stopped.err");
    assert_contains(shell(SWEEP " --out cut").err, "another command is writing");
    kill(stopped, SIGTERM);
    const struct outcome outcome = job_wait("stopped");
    assert_int_equal(outcome.status, 130);
    assert_true(json_is_true(json_at(parse_json(outcome.out), "interrupted")));
    assert_true(json_equal(shell_json(SWEEP " --repeat 3 --out cut"), shell_json(SWEEP " --repeat 3")));
    assert_string_equal(file_text(scratch_path(FIRST_RUN "/mark")), "kept");
    const struct outcome different = shell(SWEEP " --out cut --aoi 0.2");
    assert_int_equal(different.status, 2);
    assert_contains(different.err, "'aoi = 0.11', this one has 'aoi = 0.2'");
    assert_contains(shell(SWEEP " --out cut/runs").err, "not empty");
}

static void invalid_runs_and_null_figures_enter_no_mean(void **state)
{
    (void)state;
    const char *command =
        "dve compare --sim " SMALL " --vary sync=t1,t2 --repeat 3 --metric acks --out spoilt";
    json_t *before = json_with_status(0, command);
    scratch_file("spoilt/runs/2-sync=t2/2/summary.json",
                 "{\"valid\": false, \"problems\": [\"late\"], \"acks\": 1e9}");
    json_t *after = json_with_status(1, command);
    assert_near(number_at(after, "variants.1.metrics.0.mean"),
                (number_at(before, "variants.1.metrics.0.values.0") +
                 number_at(before, "variants.1.metrics.0.values.2")) /
                    2,
                1e-9);
    assert_near(number_at(after, "variants.1.metrics.0.difference.runs"), 2, 0);
    scratch_file("spoilt/runs/2-sync=t2/2/summary.json",
                 "{\"valid\": true, \"acks\": null, \"notes\": [\"shed\"]}");
    after = json_with_status(0, command);
    assert_true(json_is_null(json_at(after, "variants.1.metrics.0.mean")));
    assert_string_equal(text_at(after, "verdict.2"), "sync=t2 has notes on 1 of 3 runs, such as: shed.");
}

static void file_names_stay_text(void **state)
{
    (void)state;
    scratch_file("=1+1\"<b>|,.ini", "sync = t1\n");
    scratch_file("\xff.ini", "hold = auto\n");
    const struct outcome outcome =
        shell("dve compare --sim " SMALL
              " --repeat 1 --vary 'scenario==1+1\"<b>|\\,.ini,\xff.ini' --csv --out names");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, ",\"'=1+1\"\"<b>|,.ini\",");
    assert_contains(file_text(scratch_path("names/compare.md")), "scenario==1+1\"&lt;b>\\|,.ini");
}

static void capacity_equals_an_exhaustive_scan(void **state)
{
    (void)state;
    unsigned fewest = 0, most = 0;
    for (unsigned servers = 8; servers; servers--)
        if (busiest(shell_json("dve sim " SMALL " --sync interest --servers %u --json", servers)) <= 75)
            fewest = servers;
    json_t *found = shell_json("dve capacity --sim " SMALL " --sync interest --find servers --servers 1 "
                               "--max-deliveries 75 --json");
    assert_in_range(fewest, 2, 8);
    assert_near(number_at(found, "servers"), fewest, 0);
    assert_string_equal(text_at(found, "limit"), "server deliveries");

    const char *crowd = "--servers 1 --world 0.2 --movement still --duration 2s --warmup 0";
    for (unsigned avatars = 10; avatars <= 20; avatars++)
        if (busiest(shell_json("dve sim %s --avatars %u --json", crowd, avatars)) <= 60)
            most = avatars;
    found = shell_json("dve capacity --sim %s --avatars 100 --same-world --max-deliveries 60 --json", crowd);
    assert_in_range(most, 10, 19);
    assert_near(number_at(found, "avatars"), most, 0);
    assert_string_equal(text_at(found, "bound"), "null");
}

static void capacity_says_when_nothing_fails_or_passes(void **state)
{
    (void)state;
    json_t *easy = json_with_status(0, "dve capacity --sim " SMALL
                                       " --sync interest --max 320 --require 'asr_ms.p99<50'");
    assert_string_equal(text_at(easy, "bound"), "lower");
    assert_near(number_at(easy, "steps.2.world"), 1.2, 1e-6);
    assert_contains(text_at(easy, "verdict.0"), "at least 320");
    json_t *slow = json_with_status(3, "dve capacity --sim " SMALL " --delay 20ms --require 'asr_ms.p99<50'");
    assert_string_equal(text_at(slow, "answer"), "null");
    assert_contains(text_at(slow, "verdict.0"), "Nothing passes");
    json_t *lossy = json_with_status(3, "dve capacity --sim " SMALL
                                        " --loss 2% --max 160 --require 'awareness.missed_share<1%'");
    assert_string_equal(text_at(lossy, "limit"), "missed deliveries");
    assert_contains(text_at(lossy, "verdict.1"), "--loss drops packets");
}

static void capacity_allows_for_the_loss_that_was_asked_for(void **state)
{
    (void)state;
    static const char *const TARGETS[] = {"awareness.missed_share<10%", "asr_ms.p99<50"};
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        json_t *found =
            shell_json("dve capacity --sim " SMALL
                       " --move-period 500ms --find servers --loss 1%% --sync interest --require '%s' --json",
                       TARGETS[i]);
        assert_near(number_at(found, "answer"), 1, 0);
    }
}

static void shared_sockets_change_no_simulated_answer(void **state)
{
    (void)state;
    static const struct {
        const char *limit;
        double sharing;
    } CASES[] = {{"--max-bytes 8kB", 1}, {"--max-deliveries 75", 80}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *search = text_printf(
            "dve capacity --sim " SMALL " --sync interest --find servers %s --json", CASES[i].limit);
        json_t *own = shell_json("%s", search), *shared = shell_json("%s --bots-per-socket 80", search);
        assert_true(number_at(own, "answer") > 2);
        assert_near(number_at(shared, "answer"), number_at(own, "answer"), 0);
        assert_near(number_at(shared, "bots_per_socket"), CASES[i].sharing, 0);
    }
}

static void avatars_move_alike_in_every_step(void **state)
{
    (void)state;
    shell_json("dve capacity --sim --avatars 20 --world 500 --aoi 100 --duration 4s --warmup 0 --sync "
               "interest --max 80 --require 'asr_ms.p99<50' --out metres --json");
    assert_string_equal(shell("grep -h '^speed' metres/steps/*/scenario.ini | uniq -c | xargs").out,
                        "3 speed = 2.5\n");
}

static void a_crowd_keeps_its_place_in_a_smaller_world(void **state)
{
    (void)state;
    json_t *search =
        shell_json("dve capacity --sim --avatars 200 --duration 4s --warmup 0 --sync interest --at "
                   "0s:crowd:1,0.5:share=10%% --at 1s:alloc:grid --min 50 --max 50 --max-deliveries 1000 "
                   "--out shrunk --json");
    assert_near(number_at(search, "answer"), 50, 0);
    assert_string_equal(shell("grep -h '^at' shrunk/steps/*/scenario.ini | xargs").out,
                        "at = 0:crowd:0.5,0.25:share=10% at = 1s:alloc:grid\n");
}

static void simulated_work_is_a_limit(void **state)
{
    (void)state;
    const struct outcome outcome =
        shell("dve capacity --sim " SMALL
              " --servers 1 --move-period 500ms --work 4ms --precision 20%% --require 'asr_ms.p99<500'");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "server CPU (s0 was busy");
    assert_contains(outcome.out, "spend 4ms on each move");
    assert_null(strstr(outcome.out, "never run out"));
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_refused_before_anything_runs),
        cmocka_unit_test(thresholds_set_the_status_and_are_saved),
        cmocka_unit_test(empty_window_meets_no_threshold),
        job_test(an_idle_process_meets_a_limit_on_what_it_uses),
        cmocka_unit_test(eval_passes_an_invalid_run_only_if_its_logs_are_whole),
        job_test(invalid_run_stays_a_failure_under_a_missed_threshold),
        cmocka_unit_test(t1_ties_with_itself_and_loses_to_interest),
        cmocka_unit_test(load_is_a_cost),
        cmocka_unit_test(imbalance_compares_servers_that_serve_together),
        cmocka_unit_test(lost_work_wins_no_comparison),
        cmocka_unit_test(unserved_clients_make_no_allocation_cheap),
        job_test(live_t1_ties_with_itself),
        cmocka_unit_test(evaluations_equal_gen_and_eval),
        job_test(cut_sweep_resumes_to_the_same_result),
        cmocka_unit_test(invalid_runs_and_null_figures_enter_no_mean),
        cmocka_unit_test(file_names_stay_text),
        cmocka_unit_test(capacity_equals_an_exhaustive_scan),
        cmocka_unit_test(capacity_says_when_nothing_fails_or_passes),
        cmocka_unit_test(capacity_allows_for_the_loss_that_was_asked_for),
        cmocka_unit_test(shared_sockets_change_no_simulated_answer),
        cmocka_unit_test(avatars_move_alike_in_every_step),
        cmocka_unit_test(a_crowd_keeps_its_place_in_a_smaller_world),
        cmocka_unit_test(simulated_work_is_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
