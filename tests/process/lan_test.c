/* Worlds across the hosts of tests/support/lan.sh: through ssh or, given --slurm, on a real Slurm. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <unistd.h>

#include "common/part/cores.h"
#include "tests/support/stock_kernel.h"

#define WORLD "--servers 4 --aoi 0.3 --move-period 100ms --log-resolution 0 --warmup 0 --json "
#define STILL WORLD PATIENT "--avatars 60 --movement still --duration 500ms "
#define ENDLESS WORLD PATIENT "--avatars 40 --duration 10min "
#define BATCH "sbatch --parsable --chdir \"$DVE_LAN\" '" DVE_SOURCE_DIR "/deploy/examples/run.sbatch' "

static void assert_hosts_are_clean(void)
{
    await_no_processes();
    /* Through /proc, which works for a host whose link is cut. */
    assert_string_equal(shell("ls -d /proc/[0-9]*/root/run/lan/own/tmp/dve-agent-* 2>/dev/null").out, "");
}

static void assert_alike(json_t *actual, json_t *expected, const char *key, double tolerance)
{
    assert_true(number_at(expected, key) > 0);
    assert_near(number_at(actual, key), number_at(expected, key), number_at(expected, key) * tolerance);
}

static void assert_same_as_loopback(const char *scenario, json_t *summary, const char *folder,
                                    double tolerance)
{
    json_t *local = sound_summary(shell("rm -rf local; dve run %s --out local", scenario));
    assert_alike(summary, local, "moves.planned", 0);
    for (const char *const *key = (const char *[]){"moves.complete", "deliveries", "acks", NULL}; *key; key++)
        assert_alike(summary, local, *key, tolerance);
    assert_alike(shell_json("dve eval %s --json", folder), shell_json("dve eval local --json"), "cost.total",
                 0.02);
    assert_string_equal(shell("cat %s/scenario.ini", folder).out, shell("cat local/scenario.ini").out);
    assert_hosts_are_clean();
}

static void counts_match_loopback(void **state)
{
    (void)state;
    assert_contains(shell("ssh h3 cat /proc/self/timens_offsets").out, " 5000 ");
    scratch_file("hosts", "h1\nroot@10.77.0.3\nh2.lan\nh4\n");
    const struct outcome outcome = shell("dve run " STILL "--hosts hosts --out spread");
    assert_same_as_loopback(STILL, sound_summary(outcome), "spread", 0);
    for (int n = 1; n <= 4; n++)
        assert_contains(outcome.out, text_printf("\"h%d\"", n));
}

static void inputs_and_odd_paths_are_carried_over_ipv6(void **state)
{
    (void)state;
    scratch_file("hosts6", "fd77::1 servers\n[fd77::2] servers bots\nalias main\nh4 bots address=fd77::4\n");
    scratch_file("ssh config", "Host alias\nHostName fd77::3\nRequestTTY force\nRemoteCommand "
                               "tmux\nSessionType none\nStdinNull yes\n"
                               "ForkAfterAuthentication yes\nHost *\nInclude ~/.ssh/config\n");
    g_setenv("ODD", "it's a \"$(path)\"", TRUE);
    assert_int_equal(
        shell("dve gen --avatars 40 --speed 0.02 --move-period 100ms --duration 1s --out \"$ODD\" && "
              "cp '" DVE_BUILD_DIR "/examples/follow.so' \"$ODD\" && "
              "ln -s '" DVE_BUILD_DIR "/bin' \"$DVE_LAN/$ODD\"")
            .status,
        0);
    const char *scenario = WORLD PATIENT "--trace \"$ODD/state.log\" --alloc \"./$ODD/follow.so\"";
    json_t *summary = sound_summary(shell(
        "dve run %s --hosts hosts6 --ssh-config 'ssh config' --remote-bin \"$DVE_LAN/$ODD\" --out carried",
        scenario));
    assert_same_as_loopback(scenario, summary, "carried", 0.02);
}

static void plugins_are_carried_to_servers_and_bots(void **state)
{
    (void)state;
    scratch_file("apart", "h1 main\nh2 servers\nh3 bots\n");
    assert_int_equal(shell("cp '" DVE_BUILD_DIR "'/examples/*.so .").status, 0);
    const char *scenario = WORLD PATIENT
        "--avatars 40 --duration 1s --replication snapshot --budget 256kbit "
        "--sync box.so --priority nearest.so --logic tag.so --class 'a share=50% movement=orbit.so'";
    json_t *summary = sound_summary(shell("dve run %s --hosts apart --out plugged", scenario));
    assert_true(number_at(summary, "view.known_share") > 0.5);
    assert_contains(file_text(scratch_path("plugged/scenario.ini")), scratch_path("orbit.so"));
    assert_hosts_are_clean();
}

static void a_table_of_sites_is_carried_to_the_main_server(void **state)
{
    (void)state;
    scratch_file("apart", "h1 main\nh2 servers\nh3 bots\n");
    scratch_file("trips.csv", ",near,far\nnear,,30\nfar,50,\n");
    json_t *summary = sound_summary(
        shell("dve run " STILL "--sites trips.csv --server-sites near --site far --hosts apart --out sited"));
    /* A move and its ACK each go up and down. Real links only add to that. */
    assert_true(number_at(summary, "asr_ms.min") >= 79);
    assert_string_equal(json_string_value(json_at(summary, "servers.0.site")), "near");
    assert_hosts_are_clean();
}

static void many_daemons_share_one_connection(void **state)
{
    (void)state;
    scratch_file("two", "h1\nh2\n");
    const struct outcome outcome = shell("dve run " STILL "--servers 12 --hosts two");
    assert_int_equal(json_array_size(json_at(sound_summary(outcome), "servers")), 12);
    if (cores_usable() < 12)
        assert_contains(outcome.err, "h1 has more busy processes");
}

static void unusable_hosts_are_named_before_the_start(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"h1\n10.78.0.9\n", "cannot start dve on host 10.78.0.9"},
        {"h1\nstranger@h2\n", "Permission denied"},
        {"h1\nh2 bin=/absent\n", "install dve there"},
        {"h1 main servers\nh2 servers address=10.77.0.4\nh3 bots\n",
         "host h2 does not have the address 10.77.0.4"},
        {"h1 main address=10.77.0.4\nh2 servers bots\n",
         "no other host reached the main server at 10.77.0.4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        scratch_file("bad", CASES[i][0]);
        const struct outcome outcome =
            shell_until_timeout("dve run " STILL "--hosts bad --out unstarted --host-timeout", CASES[i][1]);
        assert_int_equal(outcome.status, 1);
        assert_null(strstr(outcome.err, "status 0"));
        assert_false(g_file_test(scratch_path("unstarted"), G_FILE_TEST_EXISTS));
        assert_hosts_are_clean();
    }
}

static void by_hand_a_server_listens_where_others_reach_it(void **state)
{
    (void)state;
    scratch_file("hand.secret", "correct horse battery staple\n");
    scratch_file("hand.ini", "servers=1\navatars=20\nmove-period=100ms\nwarmup=0\nduration=200ms\n");
    const char *join = "--secret-file hand.secret --main [fd77::100]:7000";
    job_start("server", "ip netns exec h1 dve-server %s --dir hand/s0", join);
    job_start("bots", "ip netns exec h2 dve-bots %s --dir hand/bots", join);
    job_start("main",
              "dve-main --secret-file hand.secret --scenario hand.ini --listen [::]:7000 --dir hand/main");
    for (const char *const *job = (const char *[]){"main", "server", "bots", NULL}; *job; job++)
        assert_int_equal(job_wait(*job).status, 0);
    assert_int_equal(number_at(sound_summary(shell("dve collect hand/* --json")), "moves.sent"), 40);
}

static void a_search_goes_on_below_what_the_hosts_refuse(void **state)
{
    (void)state;
    scratch_file("few", "h1 servers=3 bots\n");
    const struct outcome outcome =
        shell("dve capacity " PATIENT "--hosts few --find servers --servers 2 --avatars 12 --movement still "
              "--warmup 0 --duration 200ms --require 'servers.avatars<6' --json");
    json_t *summary = parse_json(outcome.out);
    if (json_is_true(json_at(summary, "steps.0.valid"))) {
        assert_string_equal(json_string_value(json_at(summary, "steps.1.cause")), "not started");
        assert_int_equal(number_at(summary, "steps.2.servers"), 3);
    }
}

static void listen_binds_only_what_it_names(void **state)
{
    (void)state;
    const struct outcome wildcard = shell("dve run " STILL "--listen 0.0.0.0:7000");
    assert_true(number_at(sound_summary(wildcard), "acks") > 0);
    assert_contains(wildcard.err, "the main server is at 10.77.0.100:7000");
    const struct outcome foreign = shell("dve run " STILL "--listen 10.77.0.2:7000");
    assert_int_not_equal(foreign.status, 0);
    assert_contains(foreign.err, "cannot listen on 10.77.0.2:7000");
}

#define PAIR PATIENT "--hosts pair --servers 1 --movement still --move-period 100ms --warmup 500ms --json "
/* About 9 Mbit/s leave the server. */
#define TALKATIVE PAIR "--avatars 100 --move-bytes 250 --aoi 0.12 --hold 10ms --duration 1s "

/* Stands for the speed of h1's card, with a queue of that many bytes. */
static void limit_link(const char *rate, unsigned queue)
{
    scratch_file("pair", "h1 servers\nh2 main bots\n");
    assert_int_equal(
        shell("tc -netns h1 qdisc replace dev eth0 root tbf rate %s burst 16kb limit %u", rate, queue).status,
        0);
}

static int restore_link(void **state)
{
    shell("tc -netns h1 qdisc del dev eth0 root");
    return jobs_clean_up(state);
}

static json_t *assert_invalid_for(struct outcome outcome, const char *cause, const char *text)
{
    json_t *summary = parse_json(outcome.out);
    assert_int_equal(outcome.status, 1);
    assert_contains(summary_problems(summary), text);
    assert_string_equal(json_string_value(json_at(summary, "verdict.causes.0")), cause);
    return summary;
}

static void a_full_link_is_named(void **state)
{
    (void)state;
    limit_link("100mbit", 1000000);
    assert_int_equal(number_at(sound_summary(shell("dve run " TALKATIVE)), "drops.unsent"), 0);

    limit_link("3mbit", 30000);
    json_t *summary =
        assert_invalid_for(shell("dve run " TALKATIVE), "full link", "link of host h1 was full");
    assert_true(number_at(summary, "drops.unsent") > 0);
    assert_int_equal(number_at(summary, "drops.server_kernel"), 0);
    assert_null(strstr(summary_problems(summary), "host h2"));
}

/* No send fails over TCP: it only waits. */
static void a_full_link_is_named_over_tcp(void **state)
{
    (void)state;
    limit_link("4mbit", 200000);
    assert_invalid_for(shell("dve run " TALKATIVE "--transport tcp"), "full link",
                       "link of host h1 was full");
}

static void losses_at_a_small_buffer_name_the_setting(void **state)
{
    (void)state;
    scratch_file("pair", "h1 servers\nh2 main bots\n");
    scratch_file("stock", "#!/bin/sh\n" STOCK_KERNEL "exec \"" DVE_BUILD_DIR "/bin/dve\" \"$@\"\n");
    assert_int_equal(shell("install -D stock \"$DVE_LAN/stock/dve\"").status, 0);
    /* One shared socket reaches only one of the server's, which holds a third of a second of its moves. */
    job_start("small", "dve run " PAIR
                       "--remote-bin \"$DVE_LAN/stock\" --avatars 100 --aoi 0.000001 --move-bytes 1024 "
                       "--bots-per-socket 100 --warmup 0 --duration 2500ms --out small");
    await_run_time("small", 0);
    const pid_t server = process_find("dve-server", NULL);
    kill(server, SIGSTOP);
    g_usleep(500 * G_TIME_SPAN_MILLISECOND);
    kill(server, SIGCONT);
    json_t *summary = assert_invalid_for(job_wait("small"), "small buffer", "net.core.rmem_max=4194304");
    assert_contains(summary_problems(summary), "host h1");
    assert_int_equal(number_at(summary, "drops.shed"), 0);
    assert_true(json_is_false(json_at(summary, "verdict.overloaded")));
}

static void a_small_mtu_works_and_says_so(void **state)
{
    (void)state;
    scratch_file("pair", "h1 servers\nh2 main bots\n");
    assert_int_equal(shell("ip -netns h1 route add 10.77.0.2 dev eth0 mtu 1100").status, 0);
    /* The kernel refuses only a run of full datagrams, which small moves that come all at once always make.
     */
    const struct outcome outcome =
        shell("dve run " TALKATIVE "--bots-per-socket 100 --move-bytes 48 --pacing burst");
    shell("ip -netns h1 route del 10.77.0.2");
    json_t *summary = sound_summary(outcome);
    assert_int_equal(number_at(summary, "moves.complete"), number_at(summary, "moves.sent"));
    assert_contains(outcome.out, "host h1 fell back to sending datagrams one by one, since its MTU");
}

/* 0 if the run ended before both servers had logged a move. */
static pid_t try_endless(const char *name, unsigned host_timeout)
{
    scratch_file("roles", "h1 main\nh2 servers\nh3 servers\nh4 bots\n");
    const pid_t dve =
        job_start(name, "dve run " ENDLESS "--host-timeout %us --hosts roles --out %s", host_timeout, name);
    await_success("test -e %s.status || { cd %s/parts && test -s main/allocation.log && grep -q update "
                  "bots0/state.log; }",
                  name, name);
    return shell("test -e %s.status", name).status ? dve : 0;
}

static pid_t start_endless(const char *name)
{
    const pid_t dve = try_endless(name, 120);
    if (!dve)
        fail_msg("%s", job_wait(name).err);
    return dve;
}

static void assert_partial_results(const char *name, const char *cause)
{
    const struct outcome outcome = job_wait(name);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, cause);
    assert_contains(summary_problems(parse_json(outcome.out)), cause);
    assert_int_equal(number_at(shell_json("dve eval %s --json", name), "clients"), 40);
    assert_hosts_are_clean();
}

static void a_killed_ssh_loses_its_host(void **state)
{
    (void)state;
    start_endless("killed");
    kill(process_find("dve-server", "parts/s1"), SIGSTOP);
    kill(process_find("ssh", "h3"), SIGKILL);
    assert_partial_results("killed", "lost host h3: ssh was ended by signal 9");
}

/* The timeout doubles for as long as a slow machine makes other hosts miss it too. */
static void a_cut_link_to_the_main_host_keeps_its_part(void **state)
{
    (void)state;
    for (unsigned timeout = 2; timeout <= 64; timeout *= 2) {
        const char *name = text_printf("cut%u", timeout);
        const bool is_cut = try_endless(name, timeout) && !shell("ip link set to-h1 down").status;
        const char *said = job_wait(name).err;
        if (is_cut && strstr(said, "lost host h1") && !g_regex_match_simple("host h[2-4]", said, 0, 0)) {
            assert_partial_results(name, "lost host h1: no answer");
            return;
        }
        assert_int_equal(shell("ip link set to-h1 up").status, 0);
        await_no_processes();
    }
    fail_msg("h1 was never the only host to be lost");
}

static void a_killed_launcher_leaves_parts_here_and_nothing_there(void **state)
{
    (void)state;
    kill(start_endless("orphans"), SIGKILL);
    assert_hosts_are_clean();
    assert_int_equal(number_at(shell_json("dve eval orphans --json"), "clients"), 40);
}

static void slurm_counts_match_loopback(void **state)
{
    (void)state;
    const struct outcome outcome =
        shell("salloc --quiet --nodes 4 dve run " STILL "--launcher slurm --out salloc");
    assert_same_as_loopback(STILL, sound_summary(outcome), "salloc", 0);
    for (int n = 1; n <= 4; n++)
        assert_contains(outcome.out, text_printf("\"h%d\"", n));
}

static void slurm_takes_roles_and_inputs(void **state)
{
    (void)state;
    scratch_file("nodes", "h3 main\nh1 servers\nh2 bots\n");
    assert_int_equal(shell("dve gen --avatars 40 --move-period 100ms --duration 1s --out walk").status, 0);
    const char *scenario = WORLD PATIENT "--trace walk/state.log";
    json_t *summary = sound_summary(
        shell("salloc --quiet --nodes 4 env SLURM_EXACT=1 SLURM_STDOUTMODE=none SLURM_LABELIO=1 "
              "dve run %s --launcher slurm --hosts nodes --out roles",
              scenario));
    assert_same_as_loopback(scenario, summary, "roles", 0.02);
}

static const char *submit(const char *options)
{
    const struct outcome outcome = shell(BATCH "%s | tr -d '\\n'", options);
    assert_true(g_ascii_isdigit(*outcome.out));
    return outcome.out;
}

static const char *await_job_folder(const char *job)
{
    await_success("test -z \"$(squeue --noheader)\"");
    return text_printf("%s/dve-%s", g_getenv("DVE_LAN"), job);
}

static void the_example_batch_script_runs(void **state)
{
    (void)state;
    const char *folder = await_job_folder(submit(STILL));
    assert_same_as_loopback(STILL, shell_json("cat %s/summary.json", folder), folder, 0);
}

static void a_cancelled_job_keeps_what_was_measured(void **state)
{
    (void)state;
    const char *job = submit(ENDLESS);
    await_run_time(text_printf("\"$DVE_LAN\"/dve-%s", job), 1);
    assert_int_equal(shell("scancel %s", job).status, 0);
    const char *folder = await_job_folder(job);
    assert_true(number_at(shell_json("cat %s/summary.json", folder), "moves.sent") > 0);
    assert_true(number_at(shell_json("dve eval %s --json", folder), "updates") > 0);
    assert_hosts_are_clean();
}

static void drivers_and_their_target_run_on_the_hosts(void **state)
{
    (void)state;
    scratch_file("hosts", "h1 servers\nh2 bots\nh3 bots\n");
    json_t *summary = sound_summary(
        shell("dve run " PATIENT
              "--avatars 10 --aoi 2 --move-period 100ms --warmup 500ms --duration 1s --hosts hosts --json "
              "--target 'while sleep 0.1; do :; done' "
              "--driver 'test -n \"$DVE_TARGET_HOST\" && node " DVE_SOURCE_DIR
              "/tests/node/lagging_driver.js 0 0'"));
    assert_string_equal(json_string_value(json_at(summary, "servers.0.host")), "h1");
    assert_true(number_at(summary, "servers.0.rss_bytes") > 0);
    assert_near(number_at(summary, "bots.processes"), 2, 0);
    assert_near(number_at(summary, "moves.sent"), 100, 0);
    /* Each of these drivers is an engine to itself, so an avatar sees only the 4 others of its own. */
    assert_near(number_at(summary, "view.known_share"), 4.0 / 9, 0.1);
    assert_hosts_are_clean();
}

int main(int argc, char **argv)
{
    jobs_tag_processes();
    const bool slurm = argc > 1 && !strcmp(argv[1], "--slurm");
    if (!g_getenv("DVE_LAN")) {
        const char *rig = DVE_SOURCE_DIR "/tests/support/lan.sh";
        if (slurm)
            execl(rig, rig, "--slurm", argv[0], "--slurm", NULL);
        else
            execl(rig, rig, argv[0], NULL);
        perror(rig);
        return 1;
    }
    const struct CMUnitTest through_ssh[] = {
        job_test(counts_match_loopback),
        job_test(inputs_and_odd_paths_are_carried_over_ipv6),
        job_test(plugins_are_carried_to_servers_and_bots),
        job_test(drivers_and_their_target_run_on_the_hosts),
        job_test(a_table_of_sites_is_carried_to_the_main_server),
        job_test(many_daemons_share_one_connection),
        job_test(unusable_hosts_are_named_before_the_start),
        job_test(by_hand_a_server_listens_where_others_reach_it),
        job_test(a_search_goes_on_below_what_the_hosts_refuse),
        job_test(listen_binds_only_what_it_names),
        cmocka_unit_test_teardown(a_full_link_is_named, restore_link),
        cmocka_unit_test_teardown(a_full_link_is_named_over_tcp, restore_link),
        job_test(losses_at_a_small_buffer_name_the_setting),
        job_test(a_small_mtu_works_and_says_so),
        job_test(a_killed_ssh_loses_its_host),
        job_test(a_killed_launcher_leaves_parts_here_and_nothing_there),
        job_test(a_cut_link_to_the_main_host_keeps_its_part),
    };
    const struct CMUnitTest on_slurm[] = {
        job_test(slurm_counts_match_loopback),
        job_test(slurm_takes_roles_and_inputs),
        job_test(the_example_batch_script_runs),
        job_test(a_cancelled_job_keeps_what_was_measured),
    };
    return slurm ? cmocka_run_group_tests(on_slurm, NULL, NULL)
                 : cmocka_run_group_tests(through_ssh, NULL, NULL);
}
