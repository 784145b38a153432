/* Servers, clients and strategies that die, hang or cannot be reached. */
#include "tests/support/world.h"

/* Returns false once the handoff is over within that many steps. */
static bool break_handoff_at(int steps, const char *victim, const char *transport)
{
    const char *partition = scratch_file("one.log", "0 c0 assign s0\n0 c1 assign s2\n1 c0 assign s1\n");
    g_autoptr(test_world) world =
        world_new(text_printf("movement=still avatars=2 aoi=2 servers=3 warmup=0 duration=3s move-period=1s "
                              "delay=2ms server-delay=1ms "
                              "score=1 transport=%s partition=%s",
                              transport, partition),
                  2, 0);
    world_run_until(world, SECOND);
    for (int i = 0; i < steps; i++)
        cluster_step(world->cluster);
    const bool was_over = cluster_find(world->cluster, "main")->core->measures.timings[TIMING_HANDOFF].count;
    cluster_kill(world->cluster, cluster_find(world->cluster, victim));
    world_run_until(world, NEVER);
    assert_no_delivery_doubled(world);
    assert_log_is_consistent(world);
    if (*victim == 's') {
        assert_one_owner_each(world);
        assert_int_equal(world->main.faults.count, 1);
        assert_true(world->main.faults.items[0].recovered < 1100 * MILLISECOND);
    } else {
        assert_int_equal(world->final_stays, 1);
        assert_contains(world->main.problems.items[0].text, "bots process 0 was lost");
    }
    return !was_over;
}

static void either_server_or_the_client_dies_at_each_step(void **state)
{
    (void)state;
    const char *const victims[] = {"s0", "s1", "s2", "bots0"};
    for (size_t i = 0; i < 2 * COUNT_OF(victims); i++) {
        int steps = 0;
        while (break_handoff_at(steps, victims[i / 2], i % 2 ? "tcp" : "udp"))
            steps++;
        assert_true(steps > 10);
    }
}

static void a_hung_server_loses_its_avatars_and_stays_out(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_new("avatars=30 servers=3 warmup=0 duration=12s move-period=200ms score=1", 1, 0);
    world_run_until(world, SECOND);
    node_pause(cluster_find(world->cluster, "s1")->node, 8 * SECOND);
    world_run_until(world, 10 * SECOND);
    assert_null(cluster_find(world->cluster, "s1"));
    world_run_until(world, NEVER);
    assert_int_equal(world->main.faults.count, 1);
    const struct fault fault = world->main.faults.items[0];
    assert_false(fault.planned);
    assert_int_equal(fault.avatars, 10);
    assert_in_range(fault.recovered - fault.began, 5 * SECOND, 5200 * MILLISECOND);
    assert_one_owner_each(world);
}

/* s2 is well, but calls to its address go to a node that never reads them, as behind a firewall. */
static void a_call_that_nobody_answers_is_given_up(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "movement=still avatars=20 aoi=0.3 servers=2 warmup=0 duration=16s score=1 at=1s:add-server "
        "at=2s:add-server alloc=random",
        1, 0);
    struct core deaf = {0};
    struct node *firewall = node_new(world->cluster->network, "s2", NULL);
    node_pause(firewall, 3600 * SECOND);
    node_start(firewall, &deaf);
    world_run_until(world, 12 * SECOND);
    assert_non_null(cluster_find(world->cluster, "s3"));
    world_run_until(world, 14 * SECOND);
    assert_null(cluster_find(world->cluster, "s3"));
    world_run_until(world, NEVER);
    node_end(firewall);
    assert_string_equal(world->main.problems.items[0].text, "server s3 at s3 has no connection to s2 at s2");
    assert_all_arrived(world);
}

static void a_main_server_that_lets_leases_lapse_says_so(void **state)
{
    (void)state;
    for (nanos stall = 3 * SECOND; stall <= 5 * SECOND; stall += 2 * SECOND) {
        g_autoptr(test_world) world = world_new("avatars=20 move-period=200ms warmup=0 duration=8s", 1, 0);
        world_run_until(world, SECOND);
        node_pause(cluster_find(world->cluster, "main")->node, stall);
        world_run_until(world, NEVER);
        const bool lapsed = stall > 4 * SECOND;
        assert_int_equal(world->counts[COUNT_MOVES_COMPLETE] < world->counts[COUNT_MOVES_PLANNED], lapsed);
        assert_int_equal(world->main.problems.count, lapsed);
        assert_one_owner_each(world);
    }
}

static void a_slow_strategy_holds_up_no_join_and_no_recovery(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new("avatars=30 servers=3 lifetime=4s warmup=0 duration=8s "
                                            "move-period=200ms alloc=cellular at=3s:kill:s0",
                                            1, 0);
    world_run_until(world, SECOND);
    node_pause(world->cluster->planner.node, 60 * SECOND);
    world_run_until(world, NEVER);
    assert_true(world->counts[COUNT_JOINS] > 60);
    assert_true(world->counts[COUNT_MOVES_SENT] > world->counts[COUNT_MOVES_PLANNED] * 99 / 100);
    assert_true(world->main.faults.items[0].recovered <= 3100 * MILLISECOND);
    assert_one_owner_each(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_server_or_the_client_dies_at_each_step),
        cmocka_unit_test(a_hung_server_loses_its_avatars_and_stays_out),
        cmocka_unit_test(a_call_that_nobody_answers_is_given_up),
        cmocka_unit_test(a_main_server_that_lets_leases_lapse_says_so),
        cmocka_unit_test(a_slow_strategy_holds_up_no_join_and_no_recovery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
