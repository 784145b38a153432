/* Holding, shedding and bounded memory, in virtual time, where `work` is a server's only cost. */
#include <malloc.h>

#include "tests/support/world.h"

static const struct core *first_server(const struct world *world)
{
    return cluster_find(world->cluster, "s0")->core;
}

static void a_server_with_time_to_spare_neither_holds_nor_sheds(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "servers=1 avatars=100 move-period=100ms work=500us warmup=0 duration=3s delay=80ms score=0", 1, 0);
    world_run_until(world, 3 * SECOND);
    assert_int_equal(first_server(world)->measures.gauges[GAUGE_LONGEST_HOLD], 0);
    world_run_until(world, NEVER);
    assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], 3000);
}

/* 200 avatars offer twice what the server can do, until all but 50 leave at 4 s. */
static const char *surge_trace(void)
{
    g_autoptr(GString) trace = g_string_new(NULL);
    for (int avatar = 0; avatar < 200; avatar++)
        g_string_append_printf(trace, "0 c%d create client %d %d\n", avatar, avatar % 10, avatar / 10);
    for (int avatar = 50; avatar < 200; avatar++)
        g_string_append_printf(trace, "4 c%d destroy\n", avatar);
    g_string_append(trace, "10 c0 update 0 0\n");
    return scratch_file("surge.log", trace->str);
}

static void twice_the_capacity_keeps_the_rate_and_then_recovers(void **state)
{
    (void)state;
    const char *const links[] = {"", "transport=tcp", "bots-per-socket=50"};
    for (size_t i = 0; i < 4 * COUNT_OF(links); i++) {
        g_autoptr(test_world) world = world_new(
            text_printf(
                "trace=%s aoi=1.5 servers=1 move-period=100ms work=1ms warmup=6s duration=4s score=0 %s",
                surge_trace(), links[i % COUNT_OF(links)]),
            1 + i / COUNT_OF(links), 0);
        world_run_until(world, 2 * SECOND);
        const struct measures *measures = &first_server(world)->measures;
        const uint64_t before = measures->counters.total[COUNT_MOVES_IN];
        world_run_until(world, 4 * SECOND);
        assert_in_range(measures->counters.total[COUNT_MOVES_IN] - before, 1950, 2001);
        assert_int_equal(measures->gauges[GAUGE_HOLD], 30 * MILLISECOND);
        world_run_until(world, 6 * SECOND);
        assert_int_equal(measures->gauges[GAUGE_HOLD], 0);
        world_run_until(world, NEVER);

        assert_int_equal(world->totals[COUNT_KERNEL_DROPS], 0);
        assert_true(world->totals[COUNT_MOVES_SHED] > 3000);
        assert_int_equal(world->totals[COUNT_MOVES_SHED] + world->totals[COUNT_MOVES_UNOWNED] +
                             world->totals[COUNT_MOVES_COMPLETE],
                         world->totals[COUNT_MOVES_PLANNED]);
        assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], 2000);
        assert_true(measures_round_trips(&world->bots, 0)->last_ack.max < 50 * MILLISECOND);
    }
}

static void a_move_shed_by_another_server_is_never_complete(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "servers=3 avatars=60 aoi=2 move-period=100ms work=3ms warmup=1s duration=2s score=0", 1, 0);
    world_run_until(world, NEVER);
    assert_true(world->counts[COUNT_MOVES_SHED] > 500);
    assert_true(world->counts[COUNT_MOVES_COMPLETE] < world->counts[COUNT_MOVES_IN]);
    assert_true(world->counts[COUNT_ACKS] >= world->counts[COUNT_MOVES_COMPLETE] * 59);
    assert_int_equal(world->counts[COUNT_ACKS], world->counts[COUNT_DELIVERIES]);
}

static void a_fixed_hold_bounds_the_round_trip_and_saves_datagrams(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "servers=2 avatars=200 aoi=0.2 move-period=100ms hold=30ms warmup=1s duration=1s score=0", 1, 0);
    world_run_until(world, NEVER);
    assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], 2000);
    assert_in_range(measures_round_trips(&world->bots, 0)->last_ack.max, 29 * MILLISECOND, 30 * MILLISECOND);
    /* Down and up together, where each delivery and its ACK would otherwise be three. */
    assert_true(world->counts[COUNT_CLIENT_PACKETS] < 10 * 2000);
    assert_true(world->counts[COUNT_DELIVERIES] > 15 * 2000);
}

static void a_peer_that_stops_reading_is_sent_no_more(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_new("servers=2 avatars=100 alloc=random movement=still move-period=5ms "
                  "move-bytes=1024 bots-per-socket=100 warmup=4s duration=100ms score=0",
                  1, 0);
    world_run_until(world, 100 * MILLISECOND);
    node_pause(cluster_find(world->cluster, "s1")->node, 3 * SECOND);
    world_run_until(world, 3 * SECOND);
    const uint64_t *totals = first_server(world)->measures.counters.total;
    /* The simulator's backlog includes what others have sent to s1. */
    assert_in_range(totals[COUNT_MESH_BYTES], 8 << 20, 17 << 20);
    assert_true(totals[COUNT_SEND_DROPS] > 1000);
    world_run_until(world, NEVER);
    assert_int_equal(world->main.faults.count, 0);
    assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], 2000);
}

static size_t heap_in_use(void)
{
#ifdef __SANITIZE_ADDRESS__
    size_t __sanitizer_get_current_allocated_bytes(void); /* GCC has no header for it */
    return __sanitizer_get_current_allocated_bytes();
#else
    return mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
}

static void forget_event(struct journal *journal, const struct event *event)
{
    (void)journal, (void)event;
}

/* Not under refine, whose forecast takes longer than this to fill its memory of precedents. */
static void ten_times_as_long_takes_no_more_memory(void **state)
{
    (void)state;
    const char *const settings[] = {"sync=t1 alloc=grid transport=tcp", "sync=t2 alloc=cellular loss=5%",
                                    "sync=interest alloc=bisect bots-per-socket=4"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        g_autoptr(test_world) world = world_new(
            text_printf(
                "avatars=20 servers=3 aoi=0.2 movement=stations speed=0.1 lifetime=10s move-period=1s "
                "duration=20min score=0 %s",
                settings[i]),
            1, 0);
        world->journal.event = forget_event;
        world_run_until(world, 120 * SECOND);
        const size_t early = heap_in_use();
        world_run_until(world, 1200 * SECOND);
        assert_in_range(heap_in_use(), 1, early + 64 * 1024);
    }
}

/* A link of 20,000 datagrams a second, each delayed by up to 200 ms. */
static void jitter_on_a_busy_link_loses_nothing(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_new("servers=1 avatars=400 aoi=0.06 movement=still move-period=20ms bots-per-socket=400 "
                  "delay=100ms jitter=100ms warmup=1s duration=200ms score=0",
                  1, 0);
    world_run_until(world, NEVER);
    assert_int_equal(world->counts[COUNT_ACKS], still_deliveries(world->scenario));
    assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], world->counts[COUNT_MOVES_PLANNED]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_with_time_to_spare_neither_holds_nor_sheds),
        cmocka_unit_test(twice_the_capacity_keeps_the_rate_and_then_recovers),
        cmocka_unit_test(a_move_shed_by_another_server_is_never_complete),
        cmocka_unit_test(a_fixed_hold_bounds_the_round_trip_and_saves_datagrams),
        cmocka_unit_test(a_peer_that_stops_reading_is_sent_no_more),
        cmocka_unit_test(ten_times_as_long_takes_no_more_memory),
        cmocka_unit_test(jitter_on_a_busy_link_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
