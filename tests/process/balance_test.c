/* Measured work, sites and unequal servers: live, simulated and offline. */
#include "tests/support/testing.h"

#define STILL \
    "--movement still --distribution skewed --avatars 60 --servers 3 --capacity 40,20 --move-period 250ms " \
    "--duration 3s "

static void must(struct outcome outcome)
{
    if (outcome.status)
        fail_msg("%s", outcome.err);
}

static const char *probe(void)
{
    return text_printf("--alloc '%s' --param 'report=%s'", DVE_BUILD_DIR "/tests/work_probe.so",
                       scratch_path("probe.json"));
}

/* Each neighbour moves four times a second. The errors are shares: of each client's work, and of their sum.
 */
static json_t *assert_work(double each_error, double sum_error)
{
    json_t *report = shell_json("cat probe.json && rm probe.json");
    double sum = 0, expected_sum = 0;
    for (int i = 0; i < 60; i++) {
        const double expected = 4 * number_at(report, text_printf("clients.%d.0", i));
        const double work = number_at(report, text_printf("clients.%d.1", i));
        assert_near(work, expected, each_error * expected + 1e-9);
        sum += work;
        expected_sum += expected;
    }
    assert_true(expected_sum > 100);
    assert_near(sum, expected_sum, sum_error * expected_sum);
    for (int i = 0; i < 3; i++)
        assert_int_equal(number_at(report, text_printf("servers.%d.0", i)), i ? 20 : 40);
    return report;
}

static void a_plugin_sees_work_offline_whatever_the_window(void **state)
{
    (void)state;
    must(shell("dve gen " STILL "-o logs && dve eval logs --from 2900ms %s", probe()));
    assert_near(number_at(assert_work(0, 0), "servers.0.1"), -1, 0);
}

static void a_plugin_sees_work_and_cpu_in_a_simulation(void **state)
{
    (void)state;
    /* Each server takes in all 240 moves a second, since its avatars are everywhere. */
    must(shell("dve sim " STILL "--warmup 0 --sync t1 --work 1ms %s", probe()));
    assert_near(number_at(assert_work(0.3, 0.02), "servers.0.1"), 0.24, 0.12);
    must(shell("dve sim " STILL "--warmup 0 --sync t1 --work 1ms --hold 0 %s", probe()));
    assert_near(number_at(assert_work(0.3, 0.02), "servers.0.1"), 0.24, 0.03);
    must(shell("dve sim " STILL "--warmup 0 --sync t1 %s", probe()));
    assert_work(1e-3, 1e-3);
    /* With everyone in view, only a sample of the deliveries is metered. */
    must(shell("dve sim " STILL "--warmup 0 --aoi 2 %s", probe()));
    assert_work(0.5, 0.03);
}

static void a_plugin_sees_work_and_cpu_live(void **state)
{
    (void)state;
    /* A busy machine may make the run invalid, which does not matter here. */
    json_t *summary = shell_json("dve run " STILL "--warmup 0 --sync t1 --json %s || test $? = 1", probe());
    const double cpu = number_at(assert_work(1, 0.3), "servers.0.1");
    assert_true(cpu > 0 && cpu <= 1);
    assert_true(number_at(summary, "decision_ms.samples") >= 3 && number_at(summary, "decision_ms.max") > 0);
}

static void balance_fills_unequal_servers_and_a_new_one_alike_each_time(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++)
        must(shell("mkdir %d && cd %d && dve sim --avatars 300 --servers 3 --capacity 200/100/100/50 "
                   "--distribution skewed --sync interest --alloc balance --move-period 500ms --warmup 3s "
                   "--duration 6s --at 5s:add-server -o run",
                   i, i));
    must(shell("diff -r 0/run 1/run"));
    json_t *summary = shell_json("cat 0/run/summary.json");
    assert_true(number_at(summary, "load.imbalance") < 1.12);
    assert_near(number_at(summary, "decision_ms.samples"), 0, 0);
    json_t *evaluated = shell_json("dve eval 0/run --from 3s --json");
    assert_near(number_at(evaluated, "load.imbalance"), number_at(summary, "load.imbalance"), 0.05);
    assert_contains(file_text(scratch_path("0/run/architecture.log")), "s3 create server 50\n");
}

/* An NPC gets no snapshot, so even head counts are not even work. */
static void balance_evens_the_work_of_snapshots(void **state)
{
    (void)state;
    const char *const world =
        "dve sim --replication snapshot --avatars 240 --servers 4 --distribution skewed "
        "--movement roam --speed 0.05 --aoi 0.15 --move-period 100ms --snapshot-period 100ms "
        "--class 'npc share=40% sees=off' --sync interest --warmup 6s --duration 6s --json";
    const double balanced = number_at(shell_json("%s --alloc balance", world), "load.imbalance");
    assert_true(balanced < 1.1);
    assert_true(number_at(shell_json("%s --alloc bisect", world), "load.imbalance") > balanced + 0.1);
}

/* Avatars are dealt over the sites by id, and the servers are in the opposite order. */
#define SITES \
    "--movement still --avatars 30 --servers 3 --sites sites.csv --server-sites C,B,A --move-period 250ms " \
    "--duration 1s "

static void write_sites(void)
{
    must(shell("printf 'site,A,B,C\\nA,2,40,90\\nB,40,2,60\\nC,90,60,2\\n' >sites.csv"));
}

/* How many avatars are last on each server, as "A s2 10" for each site and server. */
static const char *seats(const char *folder)
{
    return shell(
               "awk '$3 == \"assign\" { on[substr($2, 2)] = $4 } END { for (id in on) "
               "count[substr(\"ABC\", id %% 3 + 1, 1) \" \" on[id]]++; for (k in count) print k, count[k] }' "
               "%s/allocation.log | sort | xargs",
               folder)
        .out;
}

static void strategies_see_sites_live_simulated_and_offline(void **state)
{
    (void)state;
    static const char *const RUNS[] = {
        "dve sim " SITES "--warmup 0 --alloc nearest",
        "dve run " SITES "--warmup 0 --alloc nearest",
        "dve gen " SITES "-o sited && dve eval sited --alloc nearest",
        "dve eval sited --alloc multi:nearest+nearest",
        "dve sim " SITES "--warmup 0 --alloc balance --param latency=100 --param tolerance=3",
    };
    write_sites();
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++) {
        must(shell("%s -o seen%zu || test $? = 1", RUNS[i], i));
        assert_string_equal(seats(text_printf("seen%zu", i)), "A s2 10 B s1 10 C s0 10\n");
    }
}

static void nearest_keeps_to_capacity_and_uses_a_new_site(void **state)
{
    (void)state;
    write_sites();
    must(shell("dve sim " SITES "--warmup 0 --alloc nearest --capacity 10/15/5 -o tight"));
    assert_string_equal(seats("tight"), "A s1 5 A s2 5 B s1 10 C s0 10\n");
    must(shell("dve sim " SITES
               "--warmup 0 --alloc nearest --capacity 30 --servers 2 --at 0.3s:add-server -o grown"));
    assert_string_equal(seats("grown"), "A s2 10 B s1 10 C s0 10\n");
}

static void nearest_is_refused_without_sites(void **state)
{
    (void)state;
    static const char *const COMMANDS[] = {
        "dve sim --alloc nearest", "dve run --alloc multi:grid+nearest", "dve sim --at 1s:alloc:nearest",
        "dve gen --avatars 9 --duration 4s -o unsited && dve eval unsited --alloc grid,nearest"};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        const struct outcome outcome = shell("%s", COMMANDS[i]);
        assert_contains(outcome.err, "needs --sites");
        assert_int_equal(outcome.status, 2);
    }
}

static void capacities_that_could_be_one_number_are_refused(void **state)
{
    (void)state;
    assert_contains(shell("dve gen --capacity 1,200").err, "could be one number or a list");
    assert_contains(shell("dve gen --capacity 100,000").err, "could be one number or a list");
    assert_contains(shell("dve gen --capacity 100,,50").err, "not a whole number");
    assert_contains(shell("dve gen --capacity 100/0").err, "0 is not from 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_sees_work_offline_whatever_the_window),
        cmocka_unit_test(a_plugin_sees_work_and_cpu_in_a_simulation),
        cmocka_unit_test(a_plugin_sees_work_and_cpu_live),
        cmocka_unit_test(balance_fills_unequal_servers_and_a_new_one_alike_each_time),
        cmocka_unit_test(balance_evens_the_work_of_snapshots),
        cmocka_unit_test(strategies_see_sites_live_simulated_and_offline),
        cmocka_unit_test(nearest_keeps_to_capacity_and_uses_a_new_site),
        cmocka_unit_test(nearest_is_refused_without_sites),
        cmocka_unit_test(capacities_that_could_be_one_number_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
