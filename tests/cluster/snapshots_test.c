/* Replication by snapshots across servers, against the positions that a trace gives.
 * DVE_SEEDS=FIRST:COUNT chooses the seeds. */
#include "client/core/client.h"
#include "common/base/rng.h"
#include "tests/support/world.h"

#define AOI 30.0
#define REACH 33.0
#define PRECISION (AOI / 10000)

enum {
    AVATARS = 12,
    MOVING_SECONDS = 5,
};

static uint64_t first_seed = 1, seed_count = 100;

struct cast {
    struct point rest[AVATARS]; /* where each is from MOVING_SECONDS on */
    bool is_present[AVATARS];
    const char *trace;
};

/* They wander, and with `churn` some leave and come back. Then all rest. */
static struct cast draw_cast(struct rng *rng, bool churn)
{
    struct cast cast = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int step = 0; step <= 2 * MOVING_SECONDS; step++)
        for (int i = 0; i < AVATARS; i++) {
            struct point *at = &cast.rest[i];
            const double stride = step ? 16 : 80;
            *at = (struct point){round(at->x + stride * (rng_uniform(rng) - 0.5)) + 0.0137 * i,
                                 round(at->y + stride * (rng_uniform(rng) - 0.5))};
            const bool flips = !step || (churn && i && !rng_below(rng, cast.is_present[i] ? 12 : 2));
            if (cast.is_present[i] && flips)
                g_string_append_printf(text, "%g c%d destroy\n", step / 2.0, i);
            else if (cast.is_present[i] || flips)
                g_string_append_printf(text, "%g c%d %s %.17g %.17g\n", step / 2.0, i,
                                       flips ? "create client" : "update", at->x, at->y);
            cast.is_present[i] ^= flips;
        }
    g_string_append_printf(text, "100 c0 update %.17g %.17g\n", cast.rest[0].x, cast.rest[0].y);
    cast.trace = scratch_file("cast.log", text->str);
    return cast;
}

static struct world *draw_world(uint64_t seed, struct rng *rng, const struct cast *cast, int handoff_seconds)
{
    const char *choices[8];
    choices[0] = PICK(rng, "sync=t1 sync-period=1s", "sync=t2 sync-period=1s", "sync=interest");
    choices[1] = PICK(rng, "", "", "transport=tcp");
    choices[2] = PICK(rng, "", "loss=2%", "loss=15%");
    choices[3] = PICK(rng, "", "delay=10ms", "delay=30ms jitter=30ms", "jitter=80ms");
    choices[4] = PICK(rng, "", "server-delay=1ms", "server-delay=40ms");
    choices[5] = PICK(rng, "", "bots-per-socket=4");
    choices[6] = PICK(rng, "", "priority=distance", "priority=round-robin budget=24kbit", "budget=24kbit",
                      "extrapolate=off", "state-bytes=40 state-period=2s");
    choices[7] = PICK(rng, "move-period=100ms", "move-period=400ms");
    g_autoptr(GString) options = g_string_new(NULL);
    g_string_printf(options,
                    "seed=%ju trace=%s partition=%s replication=snapshot servers=3 warmup=0 duration=24s "
                    "aoi=%g score=1 snapshot-period=100ms",
                    (uintmax_t)seed, cast->trace, shuffling_partition(AVATARS, 3, handoff_seconds, 6), AOI);
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        g_string_append_printf(options, " %s", choices[i]);
    return world_new(options->str, 1, (nanos)rng_below(rng, 3) * 20 * MILLISECOND);
}

static const struct client *bots_of(const struct world *world)
{
    return (const struct client *)cluster_find(world->cluster, "bots0")->core;
}

static uint64_t changes_so_far(const struct world *world)
{
    const uint64_t *total = bots_of(world)->core.measures.counters.total;
    return total[COUNT_VIEW_ENTERS] + total[COUNT_VIEW_LEAVES];
}

/* Returns the number of pairs in range. */
static uint64_t assert_pictures_are_exact(const struct world *world, const struct cast *cast)
{
    const struct client *bots = bots_of(world);
    uint64_t pairs = 0;
    for (uint32_t viewer = 0; viewer < AVATARS; viewer++)
        for (uint32_t other = 0; cast->is_present[viewer] && other < AVATARS; other++) {
            const struct pictured *seen =
                picture_find(client_picture(bots, client_slot(bots, viewer)), other);
            const bool is_there = other != viewer && cast->is_present[other];
            const double distance = sqrt(point_distance_squared(cast->rest[viewer], cast->rest[other]));
            const char *fault = NULL;
            if (!seen && is_there && distance <= AOI)
                fault = "does not see";
            else if (seen && (!is_there || distance > REACH))
                fault = "has a ghost of";
            else if (seen &&
                     !point_within(move_reckon(&seen->move, 1000 * SECOND), cast->rest[other], PRECISION))
                fault = "misplaces";
            if (fault)
                fail_msg("seed %ju: c%u %s c%u", (uintmax_t)world->scenario->seed, viewer, fault, other);
            pairs += is_there && distance <= AOI;
        }
    assert_int_equal(bots->core.measures.counters.total[COUNT_BAD_PACKETS], 0);
    return pairs;
}

static void misbehave(struct world *world, struct rng *rng)
{
    g_autofree char *name = g_strdup_printf("s%d", (int)rng_below(rng, 4));
    struct process *server = cluster_find(world->cluster, name);
    const uint64_t choice = rng_below(rng, 5);
    if (!server || choice == 0) {
        world_act(world, "add-server");
    } else if (choice == 1) {
        cluster_kill(world->cluster, server);
    } else if (choice <= 3) {
        g_autofree char *action = g_strdup_printf("%s:%s", choice == 2 ? "kill" : "drain", name);
        world_act(world, action);
    } else {
        node_pause(server->node, (nanos)rng_below(rng, 2 * SECOND));
    }
}

static void once_all_rest_every_picture_is_exact(void **state)
{
    (void)state;
    uint64_t pairs = 0, faults = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        struct rng rng = rng_stream(seed, "rest", 0);
        const struct cast cast = draw_cast(&rng, true);
        g_autoptr(test_world) world = draw_world(seed, &rng, &cast, 7);
        for (nanos time = 0; (time += (nanos)rng_below(&rng, 4 * SECOND)) < 7 * SECOND;) {
            world_run_until(world, time);
            misbehave(world, &rng);
        }
        world_run_until(world, 7 * SECOND);
        world_act(world, "add-server");
        world_run_until(world, 23 * SECOND);
        pairs += assert_pictures_are_exact(world, &cast);
        world_run_until(world, NEVER);
        assert_int_equal(world->totals[COUNT_BAD_PACKETS], 0);
        faults += world->main.faults.count;
    }
    print_message("%ju seeds, %ju pairs, %ju dead servers\n", (uintmax_t)seed_count, (uintmax_t)pairs,
                  (uintmax_t)faults);
    assert_true(seed_count < 50 || (pairs > 10 * seed_count && faults > seed_count / 2));
}

/* The wandering leaves some neighbours in the margin and others, just as near, out of the picture. */
static void handoffs_and_a_failover_change_no_picture(void **state)
{
    (void)state;
    uint64_t migrations = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        struct rng rng = rng_stream(seed, "handoffs", 0);
        const struct cast cast = draw_cast(&rng, false);
        g_autoptr(test_world) world = draw_world(seed, &rng, &cast, 20);
        world_run_until(world, 13 * SECOND);
        const uint64_t changes = changes_so_far(world);
        world_run_until(world, 14 * SECOND + (nanos)rng_below(&rng, SECOND));
        world_act(world, PICK(&rng, "kill:s1", "drain:s2", "add-server"));
        world_run_until(world, 23 * SECOND);
        assert_pictures_are_exact(world, &cast);
        if (changes_so_far(world) != changes)
            fail_msg("seed %ju: %ju enters and leaves", (uintmax_t)seed,
                     (uintmax_t)(changes_so_far(world) - changes));
        world_run_until(world, NEVER);
        migrations += world->counts[COUNT_MIGRATIONS];
    }
    print_message("%ju seeds, %ju handoffs\n", (uintmax_t)seed_count, (uintmax_t)migrations);
    assert_true(migrations > 20 * seed_count);
}

int main(void)
{
    seeds_choose(&first_seed, &seed_count);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(once_all_rest_every_picture_is_exact),
        cmocka_unit_test(handoffs_and_a_failover_change_no_picture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
