/* The sync technique `interest`, against brute force. */
#include "tests/support/tracks.h"

#include "server/sync/tiles.h"

static void keep_cells(void *context, struct tile_bits cells)
{
    assert_true(g_hash_table_insert(context, GSIZE_TO_POINTER(cells.tile), GSIZE_TO_POINTER(cells.bits)));
}

static void a_circle_covers_the_cells_that_it_touches(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "circles", 0);
    for (int round = 0; round < 200; round++) {
        const double size = pow(10, 4 * rng_uniform(&rng) - 2), radius = size * 12 * rng_uniform(&rng);
        const double range = size * (round % 3 ? 30 : 1e8);
        struct point centre = {range * (rng_uniform(&rng) - 0.5), range * (rng_uniform(&rng) - 0.5)};
        if (round % 5 == 0)
            centre.x = size * floor(centre.x / size);
        g_autoptr(GHashTable) tiles = g_hash_table_new(NULL, NULL);
        tiles_cover(centre, radius, size, keep_cells, tiles);
        for (int i = 0; i < 41 * 41; i++) {
            const div_t offset = div(i, 41);
            const double left = size * (floor(centre.x / size) + offset.rem - 20);
            const double bottom = size * (floor(centre.y / size) + offset.quot - 20);
            const double gap = hypot(fmax(0, fmax(left - centre.x, centre.x - left - size)),
                                     fmax(0, fmax(bottom - centre.y, centre.y - bottom - size)));
            const struct tile_bits cell =
                tiles_locate((struct point){left + size / 2, bottom + size / 2}, size);
            const bool covered =
                GPOINTER_TO_SIZE(g_hash_table_lookup(tiles, GSIZE_TO_POINTER(cell.tile))) & cell.bits;
            assert_true(covered ? gap <= radius + size / 1000 : gap > radius);
        }
    }
}

/* Avatars that go straight from one random point around the origin to the next, in `legs` legs of `seconds`.
 */
static const char *random_trace(const char *name, int avatars, int legs, int seconds, bool jumps)
{
    struct rng rng = rng_stream(1, "trace", 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int leg = 0; leg <= legs; leg++)
        for (int i = 0; i < avatars * (jumps ? 2 : 1); i++) {
            const double x = rng_uniform(&rng) - 0.5, y = rng_uniform(&rng) - 0.5;
            g_string_append_printf(text, "%d.00%d c%d %s %f %f\n", leg * seconds, i / avatars, i % avatars,
                                   leg || i >= avatars ? "update" : "create client", x, y);
        }
    return scratch_file(name, text->str);
}

static void interest_misses_nothing(void **state)
{
    (void)state;
    static const char *const MOVEMENTS[] = {"ccp", "hpa", "hpn", "stations", "still"};
    static const char *const CONDITIONS[] = {
        "",
        "lifetime=15s alloc=cellular param=interest-sweep=200ms",
        "at=7s:crowd:0.2,0.8 at=9s:add-server at=11s:drain:s1 delay=2ms jitter=1ms server-delay=3ms",
        "alloc=random lifetime=15s delay=30ms jitter=20ms server-delay=80ms param=interest-sweep=100ms",
    };
    for (size_t i = 0; i < COUNT_OF(MOVEMENTS) * COUNT_OF(CONDITIONS); i++) {
        const size_t condition = i / COUNT_OF(MOVEMENTS);
        const char *options =
            text_printf("sync=interest avatars=70 servers=5 aoi=0.15 seed=%zu movement=%s %s", i,
                        MOVEMENTS[i % COUNT_OF(MOVEMENTS)], CONDITIONS[condition]);
        g_autoptr(test_world) world = world_finished(options);
        const struct awareness_score score = score_by_brute_force(world);
        const bool is_slow_network = condition == 3;
        if (score.missed || score.expected < 1000 ||
            (!is_slow_network && score.racing * 100 > score.expected))
            fail_msg("%s: %ju missed and %ju racing of %ju", options, (uintmax_t)score.missed,
                     (uintmax_t)score.racing, (uintmax_t)score.expected);
        assert_int_equal(world->counts[COUNT_SYNC_UPDATES], 0);
    }
}

static void interest_follows_jumps(void **state)
{
    (void)state;
    const char *trace = random_trace("jumps.log", 40, 6, 3, true);
    for (int delay = 0; delay <= 20; delay += 20) {
        g_autoptr(test_world) world =
            world_finished(text_printf("sync=interest trace=%s aoi=0.1 move-period=500ms warmup=1s "
                                       "server-delay=%dms param=interest-sweep=300ms",
                                       trace, delay));
        const struct awareness_score score = score_by_brute_force(world);
        assert_true(score.expected > 1000);
        assert_int_equal(score.missed, 0);
    }
}

/* Racing pairs too: the margin is there so that a server gets every move that it would deliver. */
static void the_margin_covers_the_server_delay(void **state)
{
    (void)state;
    g_autoptr(test_world) world = world_finished(text_printf(
        "sync=interest trace=%s aoi=0.1 move-period=200ms warmup=1s duration=7s server-delay=150ms "
        "param=interest-cells=16 param=interest-sweep=100ms",
        random_trace("straight.log", 30, 1, 10, false)));
    const struct scenario *scenario = world->scenario;
    g_auto(tracks) all = tracks_of(world);
    uint64_t due = 0;
    for (const struct track *mover = all.items; mover < all.items + all.count; mover++)
        for (const struct track *other = all.items; other < all.items + all.count; other++) {
            const bool crosses = owner_of(world, mover->visit.avatar) != owner_of(world, other->visit.avatar);
            for (size_t i = 1; crosses && i < mover->waypoints.count; i++) {
                const struct waypoint move = mover->waypoints.items[i];
                due += move.time >= scenario->warmup &&
                       track_is_near(other, move.time + scenario->server_delay, move.position, scenario->aoi);
            }
        }
    assert_true(due > 300);
    assert_int_equal(world->counts[COUNT_CROSS_DELIVERIES], due);
}

static void interest_forgets_where_avatars_were(void **state)
{
    (void)state;
    const char *trace = scratch_file("parting.log", "0 c0 create client 0 0\n0 c1 create client 0.5 0\n"
                                                    "2 c1 update 0.5 0\n3 c1 update 3 0\n"
                                                    "30 c0 update 0 0\n30 c1 update 3 0\n");
    g_autoptr(test_world) world = world_finished(
        text_printf("sync=interest trace=%s aoi=1 servers=2 move-period=100ms warmup=6s", trace));
    assert_true(world->totals[COUNT_FORWARDED_MOVES] > 40);
    assert_int_equal(world->counts[COUNT_MESH_RECORDS], 0);
}

static void avatars_that_outrun_the_radius_do_not_flood_the_mesh(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        world_finished("sync=interest avatars=200 aoi=1e-6 move-period=1s warmup=40s");
    assert_true(world->counts[COUNT_MESH_RECORDS] < world->counts[COUNT_MOVES_PLANNED] / 2);
}

/* Each pair jumps to a new place at every move, millions of radii from the last, and is split between the two
 * servers. Each claim is a tile that the peer must store. */
static void a_trace_that_outruns_the_radius_claims_few_tiles(void **state)
{
    (void)state;
    enum {
        AVATARS = 60,
        JUMPS = 100
    };
    struct rng rng = rng_stream(1, "pairs", 0);
    g_autoptr(GString) trace = g_string_new(NULL), partition = g_string_new(NULL);
    struct point at[AVATARS / 2];
    for (int i = 0; i < AVATARS * JUMPS; i++) {
        const int avatar = i % AVATARS;
        const double time = 0.4 * (i - avatar) / AVATARS;
        struct point *place = &at[avatar / 2];
        if (i < AVATARS)
            g_string_append_printf(partition, "0 c%d assign s%d\n", avatar, avatar % 2);
        else if (avatar % 2 == 0)
            g_string_append_printf(trace, "%g c%d update %f %f\n%g c%d update %f %f\n", time, avatar,
                                   place->x, place->y, time, avatar + 1, place->x, place->y);
        if (avatar % 2 == 0)
            *place = (struct point){1e7 * (rng_uniform(&rng) - 0.5), 1e7 * (rng_uniform(&rng) - 0.5)};
        g_string_append_printf(trace, "%g c%d %s %f %f\n", time, avatar,
                               i < AVATARS ? "create client" : "update", place->x, place->y);
    }
    g_autoptr(test_world) world = world_finished(
        text_printf("sync=interest trace=%s partition=%s aoi=1 servers=2 move-period=400ms score=1",
                    scratch_file("pairs.log", trace->str), scratch_file("split.log", partition->str)));
    const struct awareness_score score = score_by_brute_force(world);
    assert_true(score.expected > AVATARS * JUMPS / 3);
    assert_int_equal(score.missed, 0);
    assert_true(world->counts[COUNT_MESH_RECORDS] - world->counts[COUNT_FORWARDED_MOVES] <
                world->counts[COUNT_MOVES_PLANNED]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_circle_covers_the_cells_that_it_touches),
        cmocka_unit_test(interest_misses_nothing),
        cmocka_unit_test(interest_follows_jumps),
        cmocka_unit_test(the_margin_covers_the_server_delay),
        cmocka_unit_test(interest_forgets_where_avatars_were),
        cmocka_unit_test(avatars_that_outrun_the_radius_do_not_flood_the_mesh),
        cmocka_unit_test(a_trace_that_outruns_the_radius_claims_few_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
