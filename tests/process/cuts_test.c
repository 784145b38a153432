/* Silent cuts between the hosts of tests/support/lan.sh, made with nftables. Every host still reaches the
 * main server, so nothing closes and nobody falls silent there. */
#include "tests/support/jobs.h"

#include <unistd.h>

#define WORLD \
    PATIENT "--hosts hosts --servers 2 --avatars 40 --aoi 0.3 --move-period 100ms --log-resolution 0 " \
            "--warmup 0 --json "

/* s0 is on h1, s1 on h2, and the bots on h3. */
static int write_hosts(void **state)
{
    (void)state;
    scratch_file("hosts", "h4 main\nh1 servers\nh2 servers\nh3 bots\n");
    return 0;
}

/* On arrival, since a sender is told when its own host drops a packet. */
static void drop(int from, int to)
{
    assert_int_equal(shell("ip netns exec h%d nft 'add table ip cut; "
                           "add chain ip cut arrivals { type filter hook input priority 0; }; "
                           "add rule ip cut arrivals ip saddr 10.77.0.%d drop'",
                           to, from)
                         .status,
                     0);
}

static int heal(void **state)
{
    (void)state;
    return shell("for n in 1 2 3; do ip netns exec h$n nft flush ruleset; done").status;
}

static json_t *summary_of_cut(struct outcome outcome, const char *one_end, const char *other_end)
{
    assert_int_equal(outcome.status, 1);
    json_t *summary = parse_json(outcome.out);
    size_t i = 0;
    const json_t *problem = NULL;
    json_array_foreach (json_at(summary, "problems"), i, problem) {
        const char *text = json_string_value(problem);
        if (strstr(text, "was cut off") && strstr(text, one_end) && strstr(text, other_end))
            return summary;
    }
    fail_msg("no problem names %s and %s: %s", one_end, other_end, summary_problems(summary));
    return NULL;
}

static void a_lasting_cut_between_servers_leaves_all_avatars_on_one(void **state)
{
    (void)state;
    const pid_t dve =
        job_start("mesh", "dve run " WORLD "--duration 10min --alloc refine --speed 0.2 --out mesh");
    await_run_time("mesh", 0.2);
    drop(1, 2);
    drop(2, 1);
    await_success("grep -q 's1 destroy' mesh/parts/main/architecture.log");
    await_success("awk '$3 == \"assign\" {on[$2] = $4} END {for (c in on) if (on[c] != \"s0\") exit 1}' "
                  "mesh/parts/main/allocation.log");
    summary_of_cut(job_interrupt("mesh", dve), "server s0 at 10.77.0.1", "server s1 at 10.77.0.2");
}

static void a_one_way_cut_between_servers_that_heals_ends_nobody(void **state)
{
    (void)state;
    const pid_t dve = job_start("healed", "dve run " WORLD "--duration 10min --out healed");
    await_run_time("healed", 0.2);
    drop(1, 2);
    g_usleep(1600 * 1000UL);
    heal(NULL);
    json_t *summary = summary_of_cut(job_interrupt("healed", dve), "server s0", "server s1");
    assert_int_equal(json_array_size(json_at(summary, "faults")), 0);
}

static void a_cut_between_the_bots_and_a_server_names_both(void **state)
{
    (void)state;
    const struct {
        const char *transport;
        int from, to;
    } cases[] = {{"udp", 3, 2}, {"udp", 2, 3}, {"tcp", 3, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *name = text_printf("links%zu", i);
        const pid_t dve = job_start(name, "dve run " WORLD "--duration 10min --transport %s --out %s",
                                    cases[i].transport, name);
        await_run_time(name, 0.2);
        drop(cases[i].from, cases[i].to);
        /* The run then waits two seconds for the moves that were lost. */
        g_usleep(G_USEC_PER_SEC);
        json_t *summary =
            summary_of_cut(job_interrupt(name, dve), "bots process 0", "server s1 at 10.77.0.2");
        assert_null(strstr(summary_problems(summary), "server s0"));
        heal(NULL);
    }
}

static int clean_up(void **state)
{
    return jobs_clean_up(state) | heal(state);
}

int main(int argc, char **argv)
{
    (void)argc;
    jobs_tag_processes();
    if (!g_getenv("DVE_LAN")) {
        const char *rig = DVE_SOURCE_DIR "/tests/support/lan.sh";
        execl(rig, rig, argv[0], NULL);
        perror(rig);
        return 1;
    }
    if (shell("ip netns exec h1 nft list ruleset").status) {
        print_message("skipped: nftables is not installed, or this kernel lacks it\n");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_lasting_cut_between_servers_leaves_all_avatars_on_one, clean_up),
        cmocka_unit_test_teardown(a_one_way_cut_between_servers_that_heals_ends_nobody, clean_up),
        cmocka_unit_test_teardown(a_cut_between_the_bots_and_a_server_names_both, clean_up),
    };
    return cmocka_run_group_tests(tests, write_hosts, NULL);
}
