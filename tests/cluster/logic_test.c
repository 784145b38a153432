/* Game logic on the simulator. The probe counts each avatar's moves in its game state. */
#include <stdio.h>

#include "common/movement/population.h"
#include "tests/support/players.h"

enum {
    AVATARS = 40,
};

struct notes {
    unsigned moves, ticks, handoffs;
    unsigned count, miscounts; /* its state, and how often that was not one more than before */
    unsigned server, neighbours, input_size;
};

static struct world *stage_probe(const char *options)
{
    return stage(text_printf("logic=" DVE_BUILD_DIR "/tests/probe.so param=notes=%s %s",
                             scratch_file("notes", ""), options));
}

static void read_notes(struct notes *all)
{
    g_auto(GStrv) lines = g_strsplit(file_text(scratch_path("notes")), "\n", -1);
    for (GStrv line = lines; *line && **line; line++) {
        char *at = *line + strlen("move");
        unsigned values[5];
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
            values[i] = (unsigned)strtoul(at, &at, 10);
        if (values[1] >= AVATARS)
            continue;
        struct notes *notes = &all[values[1]];
        if (g_str_has_prefix(*line, "tick")) {
            notes->ticks++;
            continue;
        }
        notes->handoffs += notes->moves++ && values[0] != notes->server;
        notes->miscounts += values[2] != notes->count + 1;
        notes->server = values[0];
        notes->count = values[2];
        notes->neighbours = values[3];
        notes->input_size = values[4];
    }
}

static void each_move_meets_the_latest_state_once_through_handoffs(void **state)
{
    (void)state;
    const char *const LINKS[] = {"", "delay=60ms", "server-delay=70ms sync=t1",
                                 "delay=30ms jitter=20ms server-delay=20ms sync=interest"};
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++) {
        g_autoptr(test_world) world = stage_probe(text_printf(
            "replication=snapshot servers=4 avatars=40 aoi=0.2 alloc=grid param=hysteresis=0 movement=roam "
            "speed=0.3 move-period=50ms move-bytes=9 warmup=0 duration=10s seed=%zu %s",
            i + 1, LINKS[i]));
        world_run_until(world, NEVER);
        struct notes all[AVATARS] = {0};
        read_notes(all);
        unsigned handoffs = 0;
        for (const struct notes *notes = all; notes < all + AVATARS; notes++) {
            assert_int_equal(notes->miscounts, 0);
            assert_int_equal(notes->count, 200);
            assert_int_equal(notes->input_size, 9);
            handoffs += notes->handoffs;
        }
        assert_true(handoffs > AVATARS);
    }
}

static void under_forwarding_each_move_is_seen_once_through_handoffs(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        stage_probe("servers=4 avatars=40 aoi=0.2 alloc=grid param=hysteresis=0 movement=roam speed=0.3 "
                    "move-period=50ms warmup=0 duration=10s delay=30ms server-delay=20ms");
    world_run_until(world, NEVER);
    struct notes all[AVATARS] = {0};
    read_notes(all);
    for (const struct notes *notes = all; notes < all + AVATARS; notes++)
        assert_int_equal(notes->moves, 200);
}

static void logic_knows_its_neighbours_on_any_server_and_ticks(void **state)
{
    (void)state;
    for (int snapshot = 0; snapshot < 2; snapshot++) {
        g_autoptr(test_world) world = stage_probe(text_printf(
            "replication=%s servers=3 avatars=40 aoi=0.3 alloc=random movement=still warmup=0 duration=5s",
            snapshot ? "snapshot" : "forward"));
        world_run_until(world, NEVER);
        struct notes all[AVATARS] = {0};
        read_notes(all);
        struct error error;
        struct population *population = population_new(world->scenario, &error);
        struct point at[AVATARS];
        for (size_t i = 0; i < AVATARS; i++) {
            struct path path;
            population_start(population, i, &path);
            at[i] = population_locate(population, &path, 0).position;
        }
        population_free(population);
        for (size_t i = 0; i < AVATARS; i++) {
            unsigned near = 0;
            for (size_t other = 0; other < AVATARS; other++)
                near += other != i && point_within(at[i], at[other], 0.3);
            assert_int_equal(all[i].neighbours, near);
            assert_int_equal(all[i].ticks, 20);
        }
    }
}

static void keep_count(void *counts, uint32_t avatar, const struct dve_move *move)
{
    (void)avatar;
    if (!move->payload_size)
        return;
    uint32_t count, *latest = (uint32_t *)counts + move->avatar;
    assert_int_equal(move->payload_size, sizeof count);
    memcpy(&count, move->payload, sizeof count);
    assert_true(count >= *latest);
    *latest = count;
}

static void state_reaches_a_client_through_handoffs(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        stage_probe("replication=snapshot servers=4 avatars=40 aoi=2 alloc=grid param=hysteresis=0 "
                    "movement=roam speed=0.3 warmup=0 duration=20s delay=10ms server-delay=10ms");
    uint32_t heard[AVATARS] = {0};
    join_alone(world, 100, 0.5, 0.5)->callbacks = (struct dve_callbacks){heard, .move = keep_count};
    world_run_until(world, 15 * SECOND);
    struct notes all[AVATARS] = {0};
    read_notes(all);
    for (size_t i = 0; i < AVATARS; i++) {
        assert_true(all[i].count >= 29);
        assert_in_range(heard[i], all[i].count - 1, all[i].count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_move_meets_the_latest_state_once_through_handoffs),
        cmocka_unit_test(under_forwarding_each_move_is_seen_once_through_handoffs),
        cmocka_unit_test(logic_knows_its_neighbours_on_any_server_and_ticks),
        cmocka_unit_test(state_reaches_a_client_through_handoffs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
