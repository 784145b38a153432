/* Live runs in which servers come and go, processes die or stop, and disks fill. */
#include "tests/support/jobs.h"

#include <signal.h>

#define WORLD "--aoi 0.3 --move-period 100ms --log-resolution 0 --warmup 0 --duration 10min --json "
#define PLUGIN "--alloc " DVE_BUILD_DIR "/tests/failing.so "

static void await_logged(const char *folder, const char *pattern)
{
    await_success("grep -q '%s' %s/parts/main/a*.log", pattern, folder);
}

/* Until one of these avatars has been moving on one of these servers for half a second. Both are patterns. */
static void await_moves(const char *folder, const char *servers, const char *avatars)
{
    await_success("cd %s/parts && awk '$3 == \"assign\" && $2 ~ /^%s$/ && $4 ~ /^%s$/ {since[$2] = $1} "
                  "$3 == \"update\" && $2 in since && $1 > since[$2] + 0.5 {n++} END {exit !n}' "
                  "main/allocation.log bots0/state.log",
                  folder, avatars, servers);
}

static void assert_invalid(struct outcome outcome, const char *cause)
{
    assert_int_equal(outcome.status, 1);
    json_t *summary = parse_json(outcome.out);
    assert_true(json_is_false(json_at(summary, "valid")));
    assert_contains(summary_problems(summary), cause);
    assert_string_equal(processes_left(), "");
}

static void assert_evaluates(const char *folder)
{
    assert_true(number_at(shell_json("dve eval %s --json", folder), "updates") > 0);
}

/* Three groups, each on a server of its own and out of the others' reach. */
static void a_killed_server_costs_the_others_nothing(void **state)
{
    (void)state;
    shell("for i in $(seq 0 11); do echo 0 c$i create client $((i %% 3)) 0.0$((i / 3)) >>groups.log; "
          "echo 0 c$i assign s$((i %% 3)) >>places.log; done; echo 600 c0 destroy >>groups.log");
    for (const char *const *transport = (const char *[]){"udp", "tcp", NULL}; *transport; transport++) {
        const char *name = *transport;
        const pid_t dve = job_start(
            name,
            "dve run " WORLD "--servers 3 --trace groups.log --partition places.log --transport %s --out %s",
            name, name);
        await_run_time(name, 0.1);
        kill(process_find("dve-server", "parts/s1"), SIGKILL);
        for (int avatar = 1; avatar < 12; avatar += 3)
            await_moves(name, "s[02]", text_printf("c%d", avatar));
        const struct outcome outcome = job_interrupt(name, dve);
        assert_invalid(outcome, "s1 died");
        json_t *summary = parse_json(outcome.out);
        assert_int_equal(number_at(summary, "faults.0.avatars"), 4);
        assert_true(number_at(summary, "faults.0.recovery_ms") >=
                    number_at(summary, "faults.0.detection_ms"));
        assert_int_equal(number_at(summary, "servers.0.avatars") + number_at(summary, "servers.2.avatars"),
                         12);
        assert_int_equal(number_at(summary, "servers.0.last_ack_ms.never"), 0);
        assert_int_equal(number_at(summary, "servers.2.last_ack_ms.never"), 0);
        assert_evaluates(name);
    }
}

static void events_happen_and_are_logged(void **state)
{
    (void)state;
    const pid_t dve = job_start("events", "dve run " WORLD "--servers 2 --avatars 20 --speed 5 --out events "
                                          "--at 0:crowd:0.5,0.5 --at 100ms:add-server --at 200ms:drain:s0");
    await_logged("events", "s0 destroy");
    await_moves("events", "s2", "c.*");
    json_t *summary = sound_summary(job_interrupt("events", dve));
    assert_true(number_at(summary, "migrations") >= 10 && number_at(summary, "handoff.time_ms.p50") > 0);
    assert_int_equal(number_at(summary, "moves.complete"), number_at(summary, "moves.planned"));
    assert_int_equal(number_at(summary, "servers.1.avatars") + number_at(summary, "servers.2.avatars"), 20);
    assert_string_equal(shell("grep -o 's[0-9] [a-z]*' events/architecture.log | sort | xargs").out,
                        "s0 create s0 destroy s1 create s2 create\n");
    json_t *replay = shell_json("dve eval events --json");
    assert_int_equal(number_at(replay, "migrations"), number_at(summary, "migrations"));
    assert_int_equal(number_at(replay, "unserved"), 0);
    assert_int_equal(number_at(replay, "final.interserver_links") +
                         number_at(replay, "final.intraserver_links"),
                     20 * 19 / 2);
}

static void a_server_started_by_hand_joins(void **state)
{
    (void)state;
    const unsigned port = free_port();
    const pid_t dve = job_start("grown",
                                "dve run " WORLD "--servers 1 --avatars 20 --capacity 10 --alloc capped "
                                "--listen 127.0.0.1:%u --secret-file grown.secret --out grown",
                                port);
    await_run_time("grown", 0);
    job_start("extra", "dve-server --main 127.0.0.1:%u --secret-file grown.secret --dir grown/parts/extra",
              port);
    await_moves("grown", "s1", "c.*");
    json_t *summary = sound_summary(job_interrupt("grown", dve));
    assert_int_equal(job_wait("extra").status, 0);
    assert_true(number_at(summary, "servers.1.avatars") > 0);
    assert_int_equal(number_at(summary, "moves.complete"), number_at(summary, "moves.planned"));
}

static void a_hung_strategy_is_named_and_holds_up_no_join_or_recovery(void **state)
{
    (void)state;
    const pid_t dve = job_start("hung", "dve run " WORLD PLUGIN "--servers 2 --avatars 20 --lifetime 4s "
                                        "--at 300ms:kill:s1 --out hung");
    await_logged("hung", "s1 destroy");
    await_moves("hung", "s0", "c2[5-9]");
    const struct outcome outcome = job_interrupt("hung", dve);
    assert_invalid(outcome, "the strategy was asked for a decision");
    json_t *summary = parse_json(outcome.out);
    assert_true(number_at(summary, "stand_ins") >= 5);
    assert_true(json_is_true(json_at(summary, "faults.0.planned")));
    assert_true(number_at(summary, "faults.0.recovery_ms") > 0);
}

/* Each server is sent 20 s of sync updates at once, and more moves than it can take. */
static void overloaded_servers_are_neither_dead_nor_cut_off(void **state)
{
    (void)state;
    json_t *summary =
        sound_summary(shell("dve run " WORLD "--servers 2 --avatars 200 --aoi 0.05 --move-period 1s "
                            "--sync t1 --work 200ms --duration 5500ms --out swamped"));
    assert_true(number_at(summary, "sync.shed") > 100 && number_at(summary, "drops.shed") > 100);
    assert_int_equal(json_array_size(json_at(summary, "faults")), 0);
}

static void total_loss_is_refused(void **state)
{
    (void)state;
    const struct outcome outcome = shell("dve sim --loss 1");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "write 1%");
}

static void a_crashed_strategy_ends_the_run(void **state)
{
    (void)state;
    const struct outcome outcome =
        shell("dve run " WORLD PLUGIN "--param failure=crash --servers 2 --avatars 20 --out crashed");
    assert_invalid(outcome, "strategy's process ended");
    assert_contains(outcome.err, "main: deciding");
    assert_evaluates("crashed");
}

static void a_killed_main_server_or_bots_process_ends_the_run(void **state)
{
    (void)state;
    const char *const cases[][3] = {{"main", "dve-main", "main ended without its final report"},
                                    {"bots", "dve-bots", "bots process 0 was lost"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *name = cases[i][0];
        job_start(name, "dve run " WORLD "--servers 2 --avatars 20 --out %s", name);
        await_run_time(name, 0.1);
        await_logged(name, "c19 assign");
        kill(process_find(cases[i][1], NULL), SIGKILL);
        assert_invalid(job_wait(name), cases[i][2]);
        assert_int_equal(shell("test -s %s/parts/s0/report.json", name).status, 0);
        assert_evaluates(name);
    }
}

static void pause_process(const char *name, unsigned milliseconds)
{
    const pid_t process = process_find(name, NULL);
    kill(process, SIGSTOP);
    g_usleep(milliseconds * 1000UL);
    kill(process, SIGCONT);
}

static void stopped_bots_make_the_run_invalid(void **state)
{
    (void)state;
    const pid_t dve = job_start("late", "dve run " WORLD "--servers 1 --avatars 20 --out late");
    await_run_time("late", 0);
    pause_process("dve-bots", 500);
    assert_invalid(job_interrupt("late", dve), "the bots were late");
}

static void a_burst_at_a_tiny_buffer_is_counted(void **state)
{
    (void)state;
    const pid_t dve =
        job_start("tiny", "dve run " WORLD "--servers 1 --avatars 20 --receive-buffer 8KiB --out tiny");
    await_run_time("tiny", 0);
    pause_process("dve-server", 400);
    json_t *summary = parse_json(job_interrupt("tiny", dve).out);
    assert_int_equal(number_at(summary, "servers.0.receive_buffer_bytes"), 8192);
    assert_true(number_at(summary, "drops.server_kernel") > 0);
    assert_true(number_at(summary, "last_ack_ms.never") > 0);
}

/* The window begins after the server has stopped, unless this machine is very slow. */
static void a_server_that_never_answers_gives_no_latency(void **state)
{
    (void)state;
    job_start("silent",
              "dve run " WORLD "--servers 1 --avatars 20 --warmup 1s --duration 100ms --out silent");
    await_run_time("silent", 0);
    kill(process_find("dve-server", NULL), SIGSTOP);
    const struct outcome outcome = job_wait("silent");
    assert_invalid(outcome, "s0");
    json_t *summary = parse_json(outcome.out);
    assert_int_equal(json_is_null(json_at(summary, "asr_ms.mean")), !number_at(summary, "asr_ms.samples"));
    assert_int_equal(number_at(summary, "last_ack_ms.never"), 20 - number_at(summary, "moves.complete"));
}

/* With mounts and a network that only these commands see. */
static struct outcome in_isolation(const char *setup, const char *commands)
{
    const char *opening = text_printf("mkdir -p disk && unshare -rmn sh -c 'ip link set lo up && %s", setup);
    if (shell("%s'", opening).status) {
        print_message("this user may not make namespaces\n");
        skip();
    }
    return shell("%s; %s'", opening, commands);
}

static struct outcome on_disk(const char *mount_options, const char *commands)
{
    return in_isolation(text_printf("mount -t tmpfs -o %s none disk", mount_options), commands);
}

static void running_out_of_ports_or_descriptors_is_named(void **state)
{
    (void)state;
    for (const char *const *transport = (const char *[]){"udp", "tcp", NULL}; *transport; transport++) {
        const struct outcome outcome =
            in_isolation("echo 40000 40049 >/proc/sys/net/ipv4/ip_local_port_range",
                         text_printf("dve run " WORLD "--servers 1 --avatars 60 --transport %s", *transport));
        assert_contains(outcome.err, "ip_local_port_range");
        assert_int_equal(outcome.status, 1);
    }
    /* The clients fit at the start, but not on one server. */
    assert_invalid(shell("prlimit --nofile=128 dve run " WORLD "--servers 2 --avatars 110 --aoi 0.01 "
                         "--bots-processes 4 --transport tcp --at 0:drain:s0"),
                   "s1 failed: out of file descriptors");
}

static void a_full_disk_ends_the_run_and_keeps_its_logs(void **state)
{
    (void)state;
    const struct outcome outcome =
        on_disk("size=200k",
                "dve run " WORLD "--servers 2 --avatars 50 --aoi 0.05 --move-period 20ms --out disk/run; "
                "status=$?; cp -r disk/run full; exit $status");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "No space left on device");
    assert_contains(outcome.err, "`dve collect disk/run/parts/* --out DIR`");
    assert_string_equal(outcome.out, "");
    assert_false(g_file_test(scratch_path("full/summary.json"), G_FILE_TEST_EXISTS));
    assert_invalid(shell("dve collect full/parts/* --out rescued --json"), "without its final report");
    assert_evaluates("rescued");
}

static void a_read_only_folder_is_refused(void **state)
{
    (void)state;
    for (const char *const *command = (const char *[]){"run", "sim", "gen", NULL}; *command; command++) {
        const struct outcome outcome = on_disk("ro", text_printf("dve %s --out disk", *command));
        assert_contains(outcome.err, "Read-only file system");
        assert_in_range(outcome.status, 1, 2);
        assert_string_equal(outcome.out, "");
    }
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        job_test(a_killed_server_costs_the_others_nothing),
        job_test(events_happen_and_are_logged),
        job_test(a_server_started_by_hand_joins),
        job_test(a_hung_strategy_is_named_and_holds_up_no_join_or_recovery),
        job_test(overloaded_servers_are_neither_dead_nor_cut_off),
        job_test(total_loss_is_refused),
        job_test(a_crashed_strategy_ends_the_run),
        job_test(a_killed_main_server_or_bots_process_ends_the_run),
        job_test(stopped_bots_make_the_run_invalid),
        job_test(a_burst_at_a_tiny_buffer_is_counted),
        job_test(a_server_that_never_answers_gives_no_latency),
        job_test(running_out_of_ports_or_descriptors_is_named),
        job_test(a_full_disk_ends_the_run_and_keeps_its_logs),
        job_test(a_read_only_folder_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
