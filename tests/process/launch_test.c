/* Starting live worlds on this machine. */
#include "tests/support/jobs.h"

#include <netinet/in.h>
#include <signal.h>
#include <unistd.h>

#include "bench/run/launch/launch.h"
#include "common/movement/resolve.h"

#define WORLD "--servers 2 --avatars 40 --aoi 0.3 --move-period 100ms --log-resolution 0 --warmup 0 "
#define BRIEF WORLD PATIENT "--duration 300ms --json "
#define ENDLESS WORLD PATIENT "--duration 10min --json "

static void bad_input_starts_nothing(void **state)
{
    (void)state;
    scratch_file("partial.log", "0 c0 assign s0\n");
    scratch_file("far.log", "0 c0 assign s0\n0 c1 assign s2\n");
    scratch_file("state.log", "0 c0 create client 0 0\n");
    scratch_file("late.log", "100 c0 assign s0\n");
    scratch_file("short.secret", "short\n");
    static const char *const CASES[][2] = {
        {"--alloc bisekt", "bisect"},
        {"--sync t3", "t3"},
        {"--at 1s:alloc:nothing", "nothing"},
        {"--param colour=red", "takes the param 'colour'"},
        {"--partition partial.log", "never assigns c1"},
        {"--partition late.log", "first assigns c0 at 100 s, but it joins at 0 s"},
        {"--partition far.log", "far.log:2: there is no server s2"},
        {"--partition state.log", "state.log never assigns c0"},
        {"--launcher sssh", "did you mean 'ssh'"},
        {"--launcher ssh", "needs --hosts"},
        {"--launcher slurm", "inside an allocation"},
        {"--hosts absent.txt", "absent.txt"},
        {"--listen 127.0.0.1:70000", "--listen"},
        {"--host-timeout 5", "unit"},
        {"--secret-file short.secret", "at least 16"},
        {"--secret-file refused/secret", "outside the run folder"},
        {"--secret-file refused/parts/secret", "outside the run folder"},
        {"--secret-file /dev/zero", "at least 16"},
        {"--dis-origin 0,0 --dis-listen \"$(printf '\\377'):3000\"", "not an address"},
        {"--watch-speed 2", "is for `dve sim`"},
        {"--pin --servers 1024", "pin needs 1025 cores"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome =
            shell("unset SLURM_JOB_NODELIST; dve run " BRIEF "--out refused %s", CASES[i][0]);
        assert_contains(outcome.err, CASES[i][1]);
        assert_int_equal(outcome.status, 2);
        assert_false(g_file_test(scratch_path("refused"), G_FILE_TEST_EXISTS));
    }
    assert_int_equal(shell("mkdir full && echo mine >full/notes && dve run " BRIEF "--out full").status, 2);
    assert_string_equal(shell("cat full/*").out, "mine\n");
}

static void other_commands_say_what_they_do_not_take(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"sim --hosts lan.txt", "--hosts is for live runs, such as `dve run`"},
        {"gen --launcher=slurm", "--launcher is for live runs"},
        {"report -- -folder", "-folder"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome = shell("dve %s", CASES[i][0]);
        assert_contains(outcome.err, CASES[i][1]);
        assert_int_equal(outcome.status, 2);
    }
    assert_null(strstr(shell("dve sim --help").out, "--hosts"));
}

static void a_warning_about_an_input_comes_once(void **state)
{
    (void)state;
    scratch_file("unended.log", "0 c0 create client 0 0\r\n0.3 c0 update 1 1");
    const struct outcome outcome =
        shell("dve run --servers 1 --trace unended.log --aoi 1 --move-period 100ms --json");
    sound_summary(outcome);
    const char *warning = strstr(outcome.err, "no line end");
    assert_true(warning && !strstr(warning + 1, "no line end"));
}

/* A round trip takes 7.6 s here, and the refusals fill the wait for the first move. */
static void a_delayed_world_holds_its_folder_and_finishes_its_moves(void **state)
{
    (void)state;
    const pid_t dve = job_start("far", "dve run " ENDLESS "--delay 1.9s --out far");
    await_success("test -d far/parts/main");
    static const char *const RIVALS[][2] = {
        {"run " BRIEF "--out far", "another command is writing to the folder far"},
        {"gen --out far", "another command is writing to the folder far"},
        {"eval far", "the run in far is still going"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(RIVALS); i++) {
        const struct outcome outcome = shell("dve %s", RIVALS[i][0]);
        assert_contains(outcome.err, RIVALS[i][1]);
        assert_int_equal(outcome.status, 2);
    }
    await_run_time("far", 0.1);
    assert_true(number_at(sound_summary(job_interrupt("far", dve)), "moves.complete") > 0);
}

/* A copy of the programs in which `script` stands for dve-server. */
static void install_with_server(const char *folder, const char *script)
{
    scratch_file("script",
                 text_printf("#!/bin/sh\n%s\nexec '" DVE_BUILD_DIR "/bin/dve-server' \"$@\"\n", script));
    assert_int_equal(shell("bin='" DVE_BUILD_DIR
                           "/bin'; mkdir %s && install script %s/dve-server && cd %s && "
                           "cp \"$bin/dve\" . && ln -s \"$bin/dve-main\" \"$bin/dve-bots\" .",
                           folder, folder, folder)
                         .status,
                     0);
}

static void a_failed_start_names_the_cause(void **state)
{
    (void)state;
    install_with_server("old", "[ \"$1\" = --version ] && exec echo dve-server 0.0.1 protocol 0");
    struct outcome outcome = shell("old/dve run " BRIEF "--out unstarted");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "has dve-server 0.0.1 protocol 0");

    /* It ignores the end of its input, too. */
    install_with_server("mute", "while [ \"$2\" = 1 ]; do sleep 1; done");
    outcome = shell_until_timeout("mute/dve run " BRIEF "--out unstarted --start-timeout",
                                  "(--start-timeout): s1 did not reach the main server");
    assert_int_equal(outcome.status, 1);
    assert_string_equal(processes_left(), "");
    assert_false(g_file_test(scratch_path("unstarted"), G_FILE_TEST_EXISTS));
}

static void two_thousand_bots_under_a_descriptor_limit(void **state)
{
    (void)state;
    const char *run = "dve run --servers 1 --avatars 2000 --aoi 0.01 --move-period 500ms --warmup 0 "
                      "--duration 500ms --json";
    assert_int_equal(number_at(sound_summary(shell("ulimit -Sn 1024; %s", run)), "moves.sent"), 2000);
    assert_int_equal(number_at(sound_summary(shell("ulimit -n 1024; %s", run)), "moves.sent"), 2000);
    const struct outcome outcome = shell("ulimit -n 1024; %s --bots-processes 1", run);
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "limit of 1024 open files");
    assert_contains(outcome.err, "--bots-per-socket");
}

static void two_runs_at_once(void **state)
{
    (void)state;
    job_start("first", "dve run " BRIEF "--out \"$(printf 'a \"b\\047 \\377')\"");
    job_start("second", "dve run " BRIEF "--bots-processes 3 <&-");
    assert_int_equal(number_at(sound_summary(job_wait("first")), "moves.sent"), 120);
    assert_int_equal(number_at(sound_summary(job_wait("second")), "moves.sent"), 120);
    assert_null(strpbrk(file_text(scratch_path("second.err")), "\r\033"));
    assert_string_equal(processes_left(), "");
}

static void outside_clients_get_the_address_and_secret(void **state)
{
    (void)state;
    const unsigned port = free_port();
    const char *door = text_printf("--listen 127.0.0.2:%u --secret-file door.secret", port);
    const pid_t dve = job_start("door", "dve run " ENDLESS "%s --out door", door);
    await_run_time("door", 0.1);
    assert_string_equal(shell("stat -c %%a door.secret").out, "600\n");
    assert_int_equal(shell("grep -qrFf door.secret door /proc/%d/cmdline /proc/%d/environ",
                           process_find("dve-main", NULL), process_find("dve-bots", NULL))
                         .status,
                     1);
    const struct outcome rival = shell("dve run " BRIEF "%s", door);
    assert_contains(rival.err, "in use");
    assert_int_not_equal(rival.status, 0);
    kill(dve, SIGINT);
    assert_contains(job_wait("door").err, text_printf("the main server is at 127.0.0.2:%u", port));
    sound_summary(shell("dve run " BRIEF "%s", door));
}

static void pin_separates_server_and_bots(void **state)
{
    (void)state;
    if (g_get_num_processors() < 2)
        skip();
    const pid_t dve = job_start("pin", "dve run " ENDLESS "--servers 1 --pin --out pin");
    await_run_time("pin", 0.1);
    cpu_set_t server, bots, both;
    sched_getaffinity(process_find("dve-server", NULL), sizeof server, &server);
    sched_getaffinity(process_find("dve-bots", NULL), sizeof bots, &bots);
    CPU_AND(&both, &server, &bots);
    assert_int_equal(CPU_COUNT(&both), 0);
    sound_summary(job_interrupt("pin", dve));
}

struct adder {
    struct launch_observer observer;
    struct launch *launch;
    bool asked, added, ended;
};

static void adder_begin(struct launch_observer *observer, struct launch *launch, struct uv_loop_s *loop,
                        const char *folder)
{
    (void)loop, (void)folder;
    ((struct adder *)observer)->launch = launch;
    assert_false(launch_act(launch, "add-server"));
}

static void adder_event(struct launch_observer *observer, const char *daemon, const json_t *event)
{
    struct adder *adder = (struct adder *)observer;
    const char *kind = json_string_value(json_object_get(event, "event"));
    if (!strcmp(daemon, "main") && !strcmp(kind, "status") && !adder->asked) {
        assert_false(launch_act(adder->launch, "add-server\nstop"));
        adder->asked = launch_act(adder->launch, "add-server");
    }
    if (!strcmp(daemon, "s1") && !strcmp(kind, "connected")) {
        adder->added = true;
        raise(SIGINT);
    }
}

static void adder_end(struct launch_observer *observer)
{
    ((struct adder *)observer)->ended = true;
}

static unsigned open_descriptors(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    unsigned count = 0;
    while (g_dir_read_name(descriptors))
        count++;
    return count;
}

static void the_library_runs_worlds_back_to_back(void **state)
{
    (void)state;
    struct error error;
    struct scenario *scenario =
        scenario_from_text("servers=1\navatars=10\nwarmup=0\nduration=10min\n", &error);
    const struct launch_options options = {.remote_bin = DVE_BUILD_DIR "/bin"};
    unsigned descriptors = 0;
    for (int i = 0; i < 2; i++) {
        struct adder adder = {.observer = {.begin = adder_begin, .event = adder_event, .end = adder_end}};
        const struct launch_request request = {scenario, &options, scratch_path(text_printf("library%d", i)),
                                               &adder.observer, true};
        struct run_outcome outcome;
        if (!launch_run(&request, &outcome, &error))
            fail_msg("%s", error.message);
        assert_true(adder.added && adder.ended && outcome.interrupted);
        assert_string_equal(processes_left(), "");
        run_outcome_clear(&outcome);
        if (!i) /* libuv keeps a pipe from its first loop on */
            descriptors = open_descriptors();
    }
    assert_int_equal(open_descriptors(), descriptors);
    assert_true(signal(SIGTERM, SIG_DFL) == SIG_DFL);
    scenario_free(scenario);
}

/* Bots first and the main server last. s0 is reached through a forwarder, and s1 and the main server, which
 * listen on every address, at 127.0.0.2. */
static void by_hand_in_any_order_and_at_any_address(void **state)
{
    (void)state;
    if (shell("command -v socat").status) {
        print_message("socat is not installed\n");
        skip();
    }
    scratch_file("hand.ini", "servers=2\navatars=40\naoi=0.3\nmovement=still\nmove-period=100ms\nwarmup=0\n"
                             "duration=300ms\nbots-per-socket=40\n");
    json_t *launched = sound_summary(shell("dve run hand.ini --json --out launched"));
    scratch_file("hand.secret", "correct horse battery staple\n");
    const unsigned port = free_port(), inner = free_port();
    const char *join = text_printf("--secret-file hand.secret --main 127.0.0.2:%u", port);
    job_start("tcp", "socat TCP4-LISTEN:%u,bind=127.0.0.3,fork TCP4:127.0.0.4:%u", inner, inner);
    job_start("udp", "socat -v UDP4-LISTEN:%u,bind=127.0.0.3 UDP4:127.0.0.4:%u", inner, inner);
    job_start("bots", "dve-bots %s --dir hand/bots", join);
    job_start("s1", "dve-server %s --dir hand/s1 --id 1 --listen 0.0.0.0 --advertise 127.0.0.2", join);
    job_start("s0", "dve-server %s --dir hand/s0 --id 0 --listen 127.0.0.4:%u --advertise 127.0.0.3:%u", join,
              inner, inner);
    await_success("test -d hand/bots -a -d hand/s0 -a -d hand/s1");
    job_start("main",
              "dve-main --secret-file hand.secret --scenario hand.ini --dir hand/main --listen 0.0.0.0:%u",
              port);
    for (const char *const *job = (const char *[]){"main", "s0", "s1", "bots", NULL}; *job; job++)
        assert_int_equal(job_wait(*job).status, 0);
    json_t *by_hand = sound_summary(shell("dve collect hand/* --out collected --json"));
    assert_int_equal(shell("grep -qa '< 2.* length=' udp.err").status, 0);
    for (const char *const *key = (const char *[]){"moves.complete", "deliveries", "acks", NULL}; *key; key++)
        assert_int_equal(number_at(by_hand, *key), number_at(launched, *key));
    assert_string_equal(shell("ls collected").out, shell("ls launched | grep -vx parts").out);
}

static void a_blocked_sigchld_is_not_inherited(void **state)
{
    (void)state;
    sound_summary(shell("env --block-signal=CHLD dve run --servers 1 --avatars 5 --warmup 0 --duration 200ms "
                        "--move-period 100ms "
                        "--json --out blocked"));
}

/* Stopping it makes both signals arrive together, as the two of `timeout` or a closing terminal do. */
static void an_echoed_signal_ends_a_main_server_in_good_order(void **state)
{
    (void)state;
    scratch_file("echo.ini", "servers=1\navatars=5\nmove-period=100ms\nwarmup=0\nduration=5min\n");
    scratch_file("echo.secret", "correct horse battery staple\n");
    const unsigned port = free_port();
    const char *join = text_printf("--secret-file echo.secret --main 127.0.0.1:%u", port);
    const pid_t main_server = job_start(
        "main",
        "dve-main --secret-file echo.secret --scenario echo.ini --dir echo/parts/main --listen 127.0.0.1:%u",
        port);
    job_start("s0", "dve-server %s --dir echo/parts/s0", join);
    job_start("bots", "dve-bots %s --dir echo/parts/bots", join);
    await_run_time("echo", 0.3);
    for (const int *number = (const int[]){SIGSTOP, SIGINT, SIGTERM, SIGCONT, 0}; *number; number++)
        kill(main_server, *number);
    for (const char *const *job = (const char *[]){"main", "s0", "bots", NULL}; *job; job++)
        assert_int_equal(job_wait(*job).status, 0);
    sound_summary(shell("dve collect echo/parts/* --out echoed --json"));
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        job_test(bad_input_starts_nothing),
        job_test(other_commands_say_what_they_do_not_take),
        job_test(a_warning_about_an_input_comes_once),
        job_test(a_delayed_world_holds_its_folder_and_finishes_its_moves),
        job_test(a_failed_start_names_the_cause),
        job_test(two_thousand_bots_under_a_descriptor_limit),
        job_test(two_runs_at_once),
        job_test(outside_clients_get_the_address_and_secret),
        job_test(pin_separates_server_and_bots),
        job_test(the_library_runs_worlds_back_to_back),
        job_test(by_hand_in_any_order_and_at_any_address),
        job_test(a_blocked_sigchld_is_not_inherited),
        job_test(an_echoed_signal_ends_a_main_server_in_good_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
