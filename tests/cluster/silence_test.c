/* Cut links are noticed and named, and nothing else is taken for one: no loss, stall or overload.
 * DVE_SEEDS=FIRST:COUNT chooses the seeds. */
#include "common/base/rng.h"
#include "tests/support/world.h"

static uint64_t first_seed = 1, seed_count = 60;

static struct node *node_named(const struct world *world, const char *name)
{
    return cluster_find(world->cluster, name)->node;
}

static const struct measures *main_measures(const struct world *world)
{
    return &cluster_find(world->cluster, "main")->core->measures;
}

static void assert_one_problem(const struct measures *main, enum problem_cause cause, const char *one_part,
                               const char *other_part)
{
    assert_int_equal(main->problems.count, 1);
    assert_int_equal(main->problems.items[0].cause, cause);
    assert_contains(main->problems.items[0].text, one_part);
    assert_contains(main->problems.items[0].text, other_part);
}

enum direction {
    FORTH = 1,
    BACK = 2,
    BOTH = FORTH | BACK,
};

static void change_link(const struct world *world, const char *one, const char *other,
                        enum direction direction, void (*change)(struct node *from, struct node *to))
{
    if (direction & FORTH)
        change(node_named(world, one), node_named(world, other));
    if (direction & BACK)
        change(node_named(world, other), node_named(world, one));
}

static void a_lasting_cut_between_servers_ends_one_of_them_and_every_handoff(void **state)
{
    (void)state;
    const char *partition = shuffling_partition(40, 4, 12, 20);
    for (enum direction direction = FORTH; direction <= BOTH; direction++) {
        g_autoptr(test_world) world = world_new(
            text_printf("avatars=40 movement=still aoi=0.3 servers=4 warmup=0 duration=14s move-period=200ms "
                        "score=1 partition=%s at=3s:drain:s0",
                        partition),
            1, 0);
        world_run_until(world, 2 * SECOND);
        change_link(world, "s1", "s2", direction, node_block);
        world_run_until(world, 3500 * MILLISECOND);
        assert_one_problem(main_measures(world), PROBLEM_CUT_LINK, "server s1", "server s2");
        world_run_until(world, 9 * SECOND);
        assert_null(cluster_find(world->cluster, "s2"));
        assert_null(cluster_find(world->cluster, "s0"));
        world_run_until(world, NEVER);
        assert_int_equal(world->main.faults.count, 1);
        assert_true(world->main.timings[TIMING_HANDOFF].max < 6 * SECOND);
        assert_one_owner_each(world);
        assert_no_delivery_doubled(world);
        assert_log_is_consistent(world);
    }
}

static void a_cut_between_servers_that_heals_is_named_and_ends_nobody(void **state)
{
    (void)state;
    /* In the second, the two have nothing to say to each other. */
    const char *const worlds[] = {"aoi=0.3", "aoi=0.001 sync=t1 sync-period=1min",
                                  "aoi=0.3 server-delay=100ms"};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        g_autoptr(test_world) world = world_new(
            text_printf("avatars=40 movement=still servers=3 warmup=0 duration=10s move-period=200ms %s",
                        worlds[i]),
            1, 0);
        world_run_until(world, 2 * SECOND);
        change_link(world, "s0", "s2", BOTH, node_block);
        world_run_until(world, 4 * SECOND);
        change_link(world, "s0", "s2", BOTH, node_unblock);
        world_run_until(world, NEVER);
        assert_one_problem(&world->main, PROBLEM_CUT_LINK, "server s0", "server s2");
        assert_int_equal(world->main.faults.count, 0);
        assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], 2000);
    }
}

static void a_cut_between_the_bots_and_a_server_names_both(void **state)
{
    (void)state;
    const char *const links[] = {"", "transport=tcp", "loss=30% delay=50ms",
                                 "bots-per-socket=10 transport=tcp", "move-period=5s"};
    for (size_t i = 0; i < 2 * COUNT_OF(links); i++)
        for (enum direction direction = FORTH; direction <= BOTH; direction++) {
            g_autoptr(test_world) world =
                world_new(text_printf("avatars=40 aoi=0.3 servers=3 alloc=random warmup=0 duration=8s "
                                      "move-period=200ms %s",
                                      links[i / 2]),
                          2, 0);
            world_run_until(world, 2 * SECOND);
            change_link(world, "bots1", "s2", direction, node_block);
            world_run_until(world, 3500 * MILLISECOND);
            assert_one_problem(main_measures(world), PROBLEM_CUT_LINK, "bots process 1", "server s2");
            if (i % 2)
                change_link(world, "bots1", "s2", direction, node_unblock);
            world_run_until(world, NEVER);
            assert_int_equal(world->main.problems.count, 1);
            assert_int_equal(world->main.faults.count, 0);
        }
}

static void a_drain_toward_a_server_that_the_bots_cannot_reach_ends(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_new("avatars=20 servers=1 warmup=0 duration=12s at=1s:add-server at=2s:drain:s0", 1, 0);
    world_run_until(world, 1500 * MILLISECOND);
    const int64_t to_drain = cluster_find(world->cluster, "s0")->core->measures.gauges[GAUGE_AVATARS];
    assert_true(to_drain >= 10);
    change_link(world, "bots0", "s1", BOTH, node_block);
    world_run_until(world, 10 * SECOND);
    assert_one_problem(main_measures(world), PROBLEM_CUT_LINK, "bots process 0", "server s1");
    assert_null(cluster_find(world->cluster, "s0"));
    assert_int_equal(main_measures(world)->counters.total[COUNT_HANDOFFS_ABORTED], to_drain);
}

static void an_overloaded_server_can_be_cut_off_too(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_new("avatars=60 aoi=2 servers=2 work=5ms move-period=100ms warmup=0 duration=8s score=0", 1, 0);
    world_run_until(world, 2 * SECOND);
    change_link(world, "bots0", "s1", BACK, node_block);
    world_run_until(world, NEVER);
    assert_true(world->counts[COUNT_MOVES_SHED] > 1000);
    assert_one_problem(&world->main, PROBLEM_CUT_LINK, "bots process 0", "server s1");
}

static void a_cut_from_the_main_server_is_named_if_the_lease_lapses(void **state)
{
    (void)state;
    for (nanos length = 3 * SECOND; length < 5 * SECOND; length += 1500 * MILLISECOND) {
        g_autoptr(test_world) world = world_new("avatars=20 move-period=200ms warmup=0 duration=8s", 1, 0);
        world_run_until(world, SECOND);
        change_link(world, "main", "s1", BOTH, node_block);
        world_run_until(world, SECOND + length);
        change_link(world, "main", "s1", BOTH, node_unblock);
        world_run_until(world, 7 * SECOND);
        const size_t problems = cluster_find(world->cluster, "s1")->core->measures.problems.count;
        world_run_until(world, NEVER);
        assert_int_equal(problems, length > 4 * SECOND);
        assert_int_equal(problems, world->counts[COUNT_MOVES_COMPLETE] < world->counts[COUNT_MOVES_PLANNED]);
    }
}

static void loss_stalls_and_overload_are_neither_cuts_nor_deaths(void **state)
{
    (void)state;
    uint64_t shed = 0, sync_shed = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        struct rng rng = rng_stream(seed, "silence", 0);
        const char *choices[9] = {0};
        choices[0] = PICK(&rng, "sync=t1", "sync=t2", "sync=interest");
        choices[1] = PICK(&rng, "transport=udp", "transport=tcp");
        choices[2] = PICK(&rng, "", "loss=20%", "loss=90%");
        choices[3] = PICK(&rng, "", "delay=300ms jitter=300ms", "server-delay=700ms", "hold=200ms");
        choices[4] = PICK(&rng, "", "bots-per-socket=30", "receive-buffer=8KiB");
        choices[5] = PICK(&rng, "move-period=100ms", "move-period=3s");
        choices[6] = PICK(&rng, "alloc=random", "alloc=cellular lifetime=5s", "at=3s:drain:s0");
        choices[7] = PICK(&rng, "", "work=10ms", "work=100ms", "work=1s");
        g_autofree char *chosen = g_strjoinv(" ", (char **)choices);
        g_autoptr(test_world) world = world_new(
            text_printf("seed=%ju avatars=60 servers=4 aoi=0.2 movement=stations speed=0.1 warmup=0 "
                        "duration=15s sync-period=1s score=0 %s",
                        (uintmax_t)seed, chosen),
            1, (nanos)rng_below(&rng, 2) * 20 * MILLISECOND);
        world_run_until(world, SECOND);
        /* On top of overload, a stall could rightly cost a server its lease. */
        if (!*choices[7])
            node_pause(node_named(world, PICK(&rng, "s1", "bots0", "main")), 3 * SECOND);
        world_run_until(world, 15 * SECOND);
        for (size_t i = 0; i < world->cluster->processes.count; i++) {
            const struct core *core = world->cluster->processes.items[i]->core;
            if (core && core->measures.problems.count)
                fail_msg("seed %ju, %s: %s", (uintmax_t)seed, chosen, core->measures.problems.items[0].text);
        }
        world_run_until(world, NEVER);
        if (world->main.problems.count || world->main.faults.count)
            fail_msg("seed %ju, %s: a problem or a lost server", (uintmax_t)seed, chosen);
        shed += world->counts[COUNT_MOVES_SHED];
        sync_shed += world->counts[COUNT_SYNC_SHED];
    }
    assert_true(seed_count < 50 || (shed && sync_shed));
}

/* Each server is sent 2.4 s of updates a second. */
static void sync_updates_beyond_capacity_are_shed_and_nobody_dies(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_new(
        "sync=t1 sync-period=1s work=10ms avatars=320 servers=4 warmup=0 duration=30s score=0", 1, 0);
    world_run_until(world, NEVER);
    assert_int_equal(world->main.problems.count + world->main.faults.count, 0);
    assert_int_equal(world->counts[COUNT_SYNC_UPDATES], 30 * 320 * 3);
    /* The rest is what four servers can do in the run, and in the seconds that they were behind at its end.
     */
    const uint64_t done = world->counts[COUNT_SYNC_UPDATES] - world->totals[COUNT_SYNC_SHED];
    assert_in_range(done, 4 * 15 * 100, 4 * 33 * 100);
    assert_one_owner_each(world);
}

static void a_stopped_planner_is_named_and_a_slow_moment_is_not(void **state)
{
    (void)state;
    const struct {
        nanos at, pause;
        bool is_named;
    } cases[] = {{2 * SECOND, 60 * SECOND, true},
                 {2 * SECOND, 4 * SECOND, true},
                 {9 * SECOND, 60 * SECOND, true},
                 {2 * SECOND, SECOND, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        g_autoptr(test_world) world =
            world_new("avatars=30 alloc=refine move-period=200ms warmup=0 duration=10s", 1, 0);
        world_run_until(world, cases[i].at);
        node_pause(world->cluster->planner.node, cases[i].pause);
        world_run_until(world, NEVER);
        if (cases[i].is_named)
            assert_one_problem(&world->main, PROBLEM_STRATEGY, "the strategy", "had made none");
        else
            assert_int_equal(world->main.problems.count, 0);
    }
}

static void stand_ins_are_counted_and_many_wrong_ones_make_the_run_invalid(void **state)
{
    (void)state;
    const struct {
        const char *alloc;
        int pauses;
        bool is_invalid;
    } cases[] = {{"random", 0, false}, {"random", 1, false}, {"random", 18, true}, {"grid", 18, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        g_autoptr(test_world) world =
            world_new(text_printf("avatars=400 aoi=0.05 lifetime=10s alloc=%s warmup=0 duration=20s score=0",
                                  cases[i].alloc),
                      1, 0);
        for (int second = 1; second <= cases[i].pauses; second++) {
            world_run_until(world, second * SECOND);
            node_pause(world->cluster->planner.node, 700 * MILLISECOND);
        }
        world_run_until(world, NEVER);

        /* A joiner waits 100 ms, so those of each pause's first 600 ms get a stand-in. */
        uint64_t expected = 0;
        size_t count = 0;
        const struct visit *visits = population_visits(world->population, &count);
        for (size_t j = 0; j < count; j++)
            expected += visits[j].join >= SECOND && visits[j].join / SECOND <= cases[i].pauses &&
                        visits[j].join % SECOND < 600 * MILLISECOND &&
                        visits[j].leave - visits[j].join > 100 * MILLISECOND;
        assert_int_equal(world->counts[COUNT_STAND_INS], expected);
        assert_true(expected || !cases[i].pauses);
        if (cases[i].is_invalid)
            assert_one_problem(&world->main, PROBLEM_STRATEGY, "the strategy", "stand-in");
        else
            assert_int_equal(world->main.problems.count, 0);
    }
}

static void heavy_loss_is_no_unreachable_server_but_a_cut_is(void **state)
{
    (void)state;
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        g_autoptr(test_world) world = world_new("avatars=4 servers=4 loss=99.5% warmup=0 duration=1s", 1, 0);
        if (is_cut)
            change_link(world, "bots0", "s3", FORTH, node_block);
        world_run_until(world, NEVER);
        assert_int_equal(world->main.started, !is_cut);
        if (is_cut)
            assert_one_problem(&world->main, PROBLEM_CUT_LINK, "no avatar could reach", "s3");
    }
}

static void the_servers_avatars_add_up_throughout_slow_handoffs(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_new("avatars=100 servers=4 server-delay=1s warmup=0 duration=5s at=1s:alloc:random", 1, 0);
    for (nanos time = 50 * MILLISECOND; time < 5 * SECOND; time += 200 * MILLISECOND) {
        world_run_until(world, time);
        int64_t sum = 0;
        for (int id = 0; id < 4; id++)
            sum += cluster_find(world->cluster, text_printf("s%d", id))->core->measures.gauges[GAUGE_AVATARS];
        assert_int_equal(sum, 100);
    }
    assert_true(main_measures(world)->counters.total[COUNT_MIGRATIONS] > 50);
}

int main(void)
{
    seeds_choose(&first_seed, &seed_count);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lasting_cut_between_servers_ends_one_of_them_and_every_handoff),
        cmocka_unit_test(a_cut_between_servers_that_heals_is_named_and_ends_nobody),
        cmocka_unit_test(a_cut_between_the_bots_and_a_server_names_both),
        cmocka_unit_test(a_drain_toward_a_server_that_the_bots_cannot_reach_ends),
        cmocka_unit_test(an_overloaded_server_can_be_cut_off_too),
        cmocka_unit_test(a_cut_from_the_main_server_is_named_if_the_lease_lapses),
        cmocka_unit_test(loss_stalls_and_overload_are_neither_cuts_nor_deaths),
        cmocka_unit_test(sync_updates_beyond_capacity_are_shed_and_nobody_dies),
        cmocka_unit_test(a_stopped_planner_is_named_and_a_slow_moment_is_not),
        cmocka_unit_test(stand_ins_are_counted_and_many_wrong_ones_make_the_run_invalid),
        cmocka_unit_test(heavy_loss_is_no_unreachable_server_but_a_cut_is),
        cmocka_unit_test(the_servers_avatars_add_up_throughout_slow_handoffs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
