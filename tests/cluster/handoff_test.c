#include "server/core/server.h"
#include "tests/support/world.h"

static const char *const TECHNIQUES[] = {"t1", "t2", "interest"};

static void still_worlds_equal_brute_force(void **state)
{
    (void)state;
    const char *const links[] = {"", "transport=tcp", "bots-per-socket=50 move-bytes=1024",
                                 "hold=30ms alloc=random"};
    for (size_t i = 0; i < COUNT_OF(TECHNIQUES) * COUNT_OF(links); i++) {
        g_autoptr(test_world) world = world_new(
            text_printf("movement=still avatars=150 servers=5 warmup=1s duration=6s seed=%zu sync=%s %s", i,
                        TECHNIQUES[i % 3], links[i / 3]),
            1 + i % 2, 0);
        world_run_until(world, NEVER);
        assert_all_arrived(world);
    }
}

static void a_crowd_in_one_spot_has_no_cap(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "movement=still avatars=500 servers=2 aoi=5 warmup=0 duration=2s bots-per-socket=500 score=0", 1, 0);
    world_run_until(world, NEVER);
    assert_int_equal(world->counts[COUNT_DELIVERIES], 500 * 499);
    assert_all_arrived(world);
}

static void handoffs_lose_and_double_nothing(void **state)
{
    (void)state;
    const char *const links[] = {"", "transport=tcp delay=5ms server-delay=20ms",
                                 "delay=20ms jitter=20ms server-delay=3ms hold=10ms bots-per-socket=3"};
    const char *partition = shuffling_partition(40, 4, 12, 160);
    for (size_t i = 0; i < COUNT_OF(TECHNIQUES) * COUNT_OF(links); i++) {
        g_autoptr(test_world) world =
            world_new(text_printf("movement=still avatars=40 aoi=0.25 servers=4 warmup=1s duration=11s "
                                  "move-period=150ms score=1 "
                                  "sync=%s partition=%s %s",
                                  TECHNIQUES[i % 3], partition, links[i / 3]),
                      1, (nanos)(i / 3) * 10 * MILLISECOND);
        world_run_until(world, NEVER);
        assert_true(world->counts[COUNT_MIGRATIONS] > 800);
        assert_int_equal(world->counts[COUNT_HANDOFFS_ABORTED], 0);
        assert_all_arrived(world);
    }
}

/* The run that wrote the file saw the server go sooner, or later, than this one does. */
static void a_partition_that_rehouses_a_lost_server_adds_no_migration(void **state)
{
    (void)state;
    const char *const times[] = {"1", "1.002", "1.09"}, *const losses[] = {"kill", "drain"};
    for (size_t i = 0; i < COUNT_OF(times) * COUNT_OF(losses); i++) {
        const char *partition =
            scratch_file("rehousing.log", text_printf("0 c0 assign s0\n0 c1 assign s0\n0 c2 assign s2\n"
                                                      "%s c1 assign s1\n%s c2 assign s0\n",
                                                      times[i / 2], times[i / 2]));
        g_autoptr(test_world) world =
            world_new(text_printf("avatars=3 servers=3 warmup=0 duration=2s at=1s:%s:s2 partition=%s",
                                  losses[i % 2], partition),
                      1, 5 * MILLISECOND);
        world_run_until(world, NEVER);
        assert_int_equal(world->counts[COUNT_MIGRATIONS], 1 + i % 2);
        assert_int_equal(world->counts[COUNT_HANDOFFS_ABORTED], 0);
        assert_log_is_consistent(world);
    }
}

static void servers_come_and_go_without_loss(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(TECHNIQUES); i++) {
        g_autoptr(test_world) world =
            world_new(text_printf("movement=still avatars=60 aoi=0.2 servers=2 warmup=0 duration=12s "
                                  "move-period=250ms score=1 alloc=grid "
                                  "delay=10ms at=1s:add-server at=3s:drain:s0 at=5s:add-server "
                                  "at=7s:drain:s2 at=9s:alloc:random sync=%s",
                                  TECHNIQUES[i]),
                      1, 0);
        world_run_until(world, NEVER);
        assert_int_equal(world->main.problems.count, 0);
        assert_int_equal(world->main.faults.count, 0);
        assert_true(world->counts[COUNT_MIGRATIONS] > 60);
        assert_all_arrived(world);
    }
}

/* Under interest a server stays subscribed for a while after its last avatar has gone. */
static void a_drained_server_is_sent_no_move_as_it_stops(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "movement=still avatars=40 aoi=0.25 servers=3 warmup=0 duration=3s move-period=100ms score=1 "
        "alloc=random sync=interest server-delay=20ms at=1s:drain:s1",
        1, 0);
    world_run_until(world, NEVER);
    assert_all_arrived(world);
}

static void nor_by_a_server_that_comes_after_the_drain(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "movement=still avatars=40 aoi=0.25 servers=2 warmup=0 duration=3s move-period=100ms score=1 "
        "alloc=random sync=interest server-delay=20ms at=1s:drain:s1 at=1.3s:add-server at=1.4s:alloc:random",
        1, 0);
    world_run_until(world, NEVER);
    assert_all_arrived(world);
}

static void a_stay_shorter_than_the_delay_is_heard(void **state)
{
    (void)state;
    const char *trace = scratch_file("visit.log", "0 c0 create client 0 0\n1 c1 create client 1 1\n"
                                                  "1.2 c1 destroy\n3 c0 update 0 0\n");
    for (int tcp = 0; tcp < 2; tcp++) {
        g_autoptr(test_world) world = world_new(
            text_printf("trace=%s aoi=2 servers=1 move-period=50ms delay=300ms score=1 transport=%s", trace,
                        tcp ? "tcp" : "udp"),
            1, 0);
        world_run_until(world, NEVER);
        int heard = 0;
        for (guint i = 0; i < world->deliveries->len; i++)
            heard += g_array_index(world->deliveries, struct delivery, i).mover == 1;
        assert_int_equal(heard, 4);
        assert_int_equal(world->totals[COUNT_BAD_PACKETS], 0);
        assert_int_equal(world->final_stays, 1);
    }
}

/* c1 returns at once, many times, and on the other server every second time. */
static void an_id_that_rejoins_within_the_delay_misses_nothing(void **state)
{
    (void)state;
    g_autoptr(GString) trace = g_string_new("0 c0 create client 0 0\n0 c1 create client 1 1\n");
    g_autoptr(GString) partition = g_string_new("0 c0 assign s0\n0 c1 assign s0\n");
    static const double RETURNS[] = {1, 1.1, 1.2, 1.3, 4, 7};
    for (size_t i = 0; i < COUNT_OF(RETURNS); i++) {
        g_string_append_printf(trace, "%g c1 destroy\n%g c1 create client 1 1\n", RETURNS[i], RETURNS[i]);
        g_string_append_printf(partition, "%g c1 assign s%zu\n", RETURNS[i], i / 2 % 2);
    }
    g_autoptr(test_world) world = world_new(
        text_printf(
            "trace=%s partition=%s aoi=2 servers=2 duration=10s move-period=50ms delay=300ms jitter=100ms "
            "score=1",
            scratch_file("returns.log", trace->str), scratch_file("returns-to.log", partition->str)),
        1, 0);
    world_run_until(world, NEVER);
    int heard[2] = {0};
    for (guint i = 0; i < world->deliveries->len; i++) {
        const struct delivery delivery = g_array_index(world->deliveries, struct delivery, i);
        /* c0's moves from 4.2 s to 6.4 s race with no join or leave. */
        heard[delivery.recipient] += delivery.mover || (delivery.sequence >= 84 && delivery.sequence < 128);
    }
    assert_int_equal(heard[0], 200);
    assert_int_equal(heard[1], 128 - 84);
    assert_int_equal(world->totals[COUNT_BAD_PACKETS], 0);
    assert_one_owner_each(world);
    assert_log_is_consistent(world);
}

static void count_one(void *count, uint32_t avatar)
{
    (void)avatar;
    ++*(int64_t *)count;
}

static void a_swap_raises_the_owned_peak_and_not_the_assigned(void **state)
{
    (void)state;
    g_autoptr(GString) partition = g_string_new(NULL);
    for (int i = 0; i < 40; i++)
        g_string_append_printf(partition, "%d c%d assign s%d\n", i / 20, i % 20, (i / 10 + i / 20) % 2);
    g_string_append(partition, "2 c0 assign s0\n2.5 c0 assign s1\n");
    g_autoptr(test_world) world =
        world_new(text_printf("avatars=20 servers=2 warmup=0 duration=4s delay=20ms jitter=20ms partition=%s",
                              scratch_file("swap.log", partition->str)),
                  1, 0);
    const struct process *servers[] = {cluster_find(world->cluster, "s0"),
                                       cluster_find(world->cluster, "s1")};
    int64_t most[2] = {0};
    while (cluster_run_time(world->cluster) < 3 * SECOND && cluster_step(world->cluster))
        for (size_t i = 0; i < 2; i++) {
            int64_t owned = 0;
            server_visit_owned(servers[i]->core, node_now(servers[i]->node), count_one, &owned);
            most[i] = MAX(most[i], owned);
        }
    assert_true(most[0] > 11 || most[1] > 10);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(servers[i]->core->measures.gauges[GAUGE_PEAK_OWNED], most[i]);
        assert_int_equal(servers[i]->core->measures.gauges[GAUGE_PEAK_AVATARS], 11 - i);
    }
}

/* Four avatars circle the corner where four regions meet, faster than a handoff can follow. */
static void a_corner_is_crossed_while_replies_are_late(void **state)
{
    (void)state;
    g_autoptr(GString) trace = g_string_new("0 c4 create client -1 -1\n0 c5 create client 1 1\n");
    for (int step = 0; step <= 100; step++)
        for (int avatar = 0; avatar < 4; avatar++)
            g_string_append_printf(trace, "%.1f c%d %s %f %f\n", step / 10.0, avatar,
                                   step ? "update" : "create client", 0.8 * cos(step * 0.4 + avatar * G_PI_2),
                                   0.8 * sin(step * 0.4 + avatar * G_PI_2));
    g_autoptr(test_world) world = world_new(text_printf("trace=%s aoi=3 servers=4 alloc=grid sync=interest "
                                                        "move-period=100ms warmup=2s duration=7s score=1",
                                                        scratch_file("corner.log", trace->str)),
                                            1, 200 * MILLISECOND);
    world_run_until(world, NEVER);
    assert_true(world->counts[COUNT_MIGRATIONS] >= 12);
    assert_int_equal(world->counts[COUNT_ACKS], world->counts[COUNT_MOVES_PLANNED] * 5);
    assert_int_equal(world->totals[COUNT_JOINS], 6);
    assert_no_delivery_doubled(world);
    assert_one_owner_each(world);
}

static void avatars_parked_on_a_border_stay_put(void **state)
{
    (void)state;
    g_autoptr(GString) trace = g_string_new("0 c2 create client -1 -1\n0 c3 create client 1 1\n");
    for (int step = 0; step <= 40; step++)
        for (int avatar = 0; avatar < 2; avatar++)
            g_string_append_printf(trace, "%.2f c%d %s %g %g\n", step / 4.0, avatar,
                                   step ? "update" : "create client", avatar * (step % 2 ? 1e-4 : -1e-4),
                                   avatar * (step % 2 ? 1e-4 : -1e-4));
    g_autoptr(test_world) world =
        world_new(text_printf("trace=%s aoi=0.2 servers=4 alloc=grid move-period=250ms jitter=300ms",
                              scratch_file("border.log", trace->str)),
                  1, 0);
    world_run_until(world, NEVER);
    assert_int_equal(world->totals[COUNT_MIGRATIONS], 0);
}

/* The bots stall with a move for s0 still in their emulated delay, and send it once s0 has let go. */
static void an_old_position_after_a_handoff_revives_nothing(void **state)
{
    (void)state;
    const char *partition = scratch_file("once.log", "0 c0 assign s0\n0 c1 assign s0\n1 c0 assign s1\n");
    uint64_t stale = 0;
    for (nanos stall = SECOND; stall < 1100 * MILLISECOND; stall += 5 * MILLISECOND) {
        g_autoptr(test_world) world = world_new(
            text_printf(
                "avatars=2 aoi=2 servers=2 warmup=0 duration=5s move-period=10ms delay=10ms jitter=10ms "
                "bots-per-socket=2 score=1 log-resolution=0 partition=%s",
                partition),
            1, 0);
        world_run_until(world, stall);
        node_pause(cluster_find(world->cluster, "bots0")->node, 2 * SECOND);
        world_run_until(world, NEVER);
        stale += world->totals[COUNT_MOVES_UNOWNED];
        assert_int_equal(world->totals[COUNT_MIGRATIONS], 1);
        assert_one_owner_each(world);
        assert_no_delivery_doubled(world);
        assert_log_is_consistent(world);
    }
    assert_true(stale > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(still_worlds_equal_brute_force),
        cmocka_unit_test(a_crowd_in_one_spot_has_no_cap),
        cmocka_unit_test(handoffs_lose_and_double_nothing),
        cmocka_unit_test(a_partition_that_rehouses_a_lost_server_adds_no_migration),
        cmocka_unit_test(servers_come_and_go_without_loss),
        cmocka_unit_test(a_drained_server_is_sent_no_move_as_it_stops),
        cmocka_unit_test(nor_by_a_server_that_comes_after_the_drain),
        cmocka_unit_test(a_stay_shorter_than_the_delay_is_heard),
        cmocka_unit_test(an_id_that_rejoins_within_the_delay_misses_nothing),
        cmocka_unit_test(a_swap_raises_the_owned_peak_and_not_the_assigned),
        cmocka_unit_test(a_corner_is_crossed_while_replies_are_late),
        cmocka_unit_test(avatars_parked_on_a_border_stay_put),
        cmocka_unit_test(an_old_position_after_a_handoff_revives_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
