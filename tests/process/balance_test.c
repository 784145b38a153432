/* Measured work and unequal servers: live, simulated and offline. */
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
        cmocka_unit_test(capacities_that_could_be_one_number_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
