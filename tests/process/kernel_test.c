/* Live runs on a machine that is less kind: small buffers, an old kernel, few cores and few descriptors. */
#include "tests/support/jobs.h"

#include <sched.h>
#include <signal.h>

#include "common/part/cores.h"
#include "tests/support/stock_kernel.h"

/* Each move fills a datagram and has no neighbour, so a move that is lost is one datagram lost. */
#define LONE_MOVES PATIENT "--servers 1 --aoi 0.000001 --movement still --move-bytes 1024 --warmup 0 --json "
#define BRIEF PATIENT "--move-period 200ms --warmup 0 --duration 400ms --json "

/* The server is stopped for a while, in a run that ends by itself. */
static json_t *run_with_pause(const char *name, const char *settings, const char *options)
{
    job_start(name, "env %s dve run " LONE_MOVES "--duration 2s %s --out %s", settings, options, name);
    await_run_time(name, 0);
    const pid_t server = process_find("dve-server", NULL);
    kill(server, SIGSTOP);
    g_usleep(400 * G_TIME_SPAN_MILLISECOND);
    kill(server, SIGCONT);
    return parse_json(job_wait(name).out);
}

static void an_ordinary_user_gets_the_room_asked_for(void **state)
{
    (void)state;
    /* Over a thousand datagrams wait, where one stock buffer holds under two hundred. */
    json_t *summary = run_with_pause("room", STOCK_KERNEL, "--avatars 300 --move-period 100ms");
    assert_true(number_at(summary, "servers.0.receive_buffer_bytes") >= 4 << 20);
    assert_int_equal(number_at(summary, "drops.server_kernel"), 0);

    const struct outcome greedy = shell(STOCK_KERNEL "dve run " BRIEF "--avatars 20 --receive-buffer 512MiB");
    assert_contains(greedy.out, "not the 536870912 asked for, because of net.core.rmem_max");
}

static void dropped_runs_are_counted_in_datagrams(void **state)
{
    (void)state;
    json_t *summary = run_with_pause("whole", "",
                                     "--avatars 200 --bots-per-socket 200 --pacing burst "
                                     "--move-period 100ms --receive-buffer 200KiB");
    const double lost = number_at(summary, "moves.sent") - number_at(summary, "moves.complete") -
                        number_at(summary, "drops.shed");
    assert_true(lost > 100);
    /* A few datagrams carry no move. */
    assert_in_range(number_at(summary, "drops.server_kernel"), lost, lost + 10);
    assert_null(strstr(summary_problems(summary), "rmem_max"));
}

static void a_kernel_that_ignores_runs_is_sent_none(void **state)
{
    (void)state;
    const char *run =
        "dve run " BRIEF "--servers 1 --avatars 1000 --world 3 --bots-per-socket 1000 --hold 20ms";
    const struct outcome old = shell(STOCK_KERNEL "DVE_TEST_IGNORE_RUNS=1 %s", run);
    assert_contains(old.out, "fell back to sending datagrams one by one, since its kernel");
    assert_true(number_at(parse_json(old.out), "moves.complete") > 1000);
    assert_int_equal(number_at(parse_json(old.out), "drops.bad_packets"), 0);
    assert_null(strstr(shell("%s", run).out, "fell back"));
}

static void a_server_with_no_time_left_is_wholly_busy(void **state)
{
    (void)state;
    /* Each of the two has twice the work that it could do, and half of a core at most. */
    json_t *summary =
        parse_json(shell("taskset -c %d dve run " PATIENT
                         "--servers 2 --avatars 40 --aoi 0.000001 --move-period 100ms --work 10ms "
                         "--warmup 300ms --duration 600ms --json",
                         sched_getcpu())
                       .out);
    assert_true(number_at(summary, "servers.0.cpu_percent") < 70);
    assert_true(number_at(summary, "servers.0.busy_percent") > 95);
    assert_int_equal(number_at(summary, "hosts.0.cores"), 1);
}

static void a_simulated_server_is_busy_with_its_work(void **state)
{
    (void)state;
    const char *sim = "dve sim --servers 1 --avatars 100 --move-period 200ms --duration 2s --json";
    assert_near(number_at(shell_json("%s --work 500us --out busy", sim), "servers.0.busy_percent"), 25, 0.5);
    assert_near(
        g_ascii_strtod(
            shell("awk -F, '$1 > 1 && $1 <= 3 {sum += $NF; n++} END {print sum / n}' busy/series.csv").out,
            NULL),
        25, 1);
    assert_contains(file_text(scratch_path("busy/report.html")), "How busy each server was");
    assert_true(json_is_null(json_at(shell_json("%s", sim), "servers.0.busy_percent")));
}

static void pinning_hides_no_core(void **state)
{
    (void)state;
    if (cores_usable() < 2)
        skip();
    json_t *summary = sound_summary(shell("dve run " BRIEF "--servers 1 --avatars 10 --pin"));
    assert_int_equal(number_at(summary, "hosts.0.cores"), cores_usable());
}

static void the_tightest_quota_above_a_group_holds(void **state)
{
    (void)state;
    shell("mkdir -p groups/a/b groups/free groups/cpu,cpuacct/c groups/cpuset/d; cd groups; "
          "echo 150000 100000 >a/cpu.max; echo 400000 100000 >a/b/cpu.max; echo max 100000 >free/cpu.max; "
          "cd cpu,cpuacct; echo 25000 >cpu.cfs_quota_us; echo 50000 | tee c/cpu.cfs_period_us "
          ">cpu.cfs_period_us; "
          "echo -1 >c/cpu.cfs_quota_us");
    const char *mounts = scratch_path("groups");
    assert_near(cores_quota_under(mounts, "0::/a/b\n"), 1.5, 0);
    assert_true(isinf(cores_quota_under(mounts, "3:cpuset:/d\n0::/free\n")));
    assert_near(cores_quota_under(mounts, "2:cpu,cpuacct:/c\n0::/\n"), 0.5, 0);
    assert_near(cores_quota_under(mounts, "2:cpu,cpuacct:/seen/only/by/the/host\n"), 0.5, 0);
}

static void a_limit_on_open_files_is_met_or_refused(void **state)
{
    (void)state;
    const struct outcome refused = shell("ulimit -n 64; dve run " BRIEF);
    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "use --bots-per-socket");
    sound_summary(shell("ulimit -n 64; dve run " BRIEF "--bots-per-socket 20"));
    sound_summary(shell("ulimit -n 80; dve run " BRIEF));
    /* Those who have left still hold most of the sockets. */
    sound_summary(shell("ulimit -n 256; dve run " BRIEF "--avatars 100 --lifetime 200ms --duration 1s"));
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        job_test(an_ordinary_user_gets_the_room_asked_for),
        job_test(dropped_runs_are_counted_in_datagrams),
        job_test(a_kernel_that_ignores_runs_is_sent_none),
        job_test(a_server_with_no_time_left_is_wholly_busy),
        cmocka_unit_test(a_simulated_server_is_busy_with_its_work),
        job_test(pinning_hides_no_core),
        cmocka_unit_test(the_tightest_quota_above_a_group_holds),
        job_test(a_limit_on_open_files_is_met_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
