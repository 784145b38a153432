/* Random worlds with loss, delay, reordering, churn, handoffs, pauses, cuts, kills and added servers.
 * DVE_SEEDS=FIRST:COUNT chooses the seeds. */
#include "bench/run/sim/census.h"
#include "common/base/rng.h"
#include "tests/support/world.h"

enum {
    AVATARS = 12,
};

/* Several handoffs a second for each avatar, to servers that may be dead or still to come. */
static char *random_partition(struct rng *rng)
{
    GString *text = g_string_new(NULL);
    for (int avatar = 0; avatar < AVATARS; avatar++)
        g_string_append_printf(text, "0 c%d assign s%d\n", avatar, avatar % 3);
    for (int step = 1; step < 280; step++) {
        const int avatar = (int)rng_below(rng, AVATARS);
        g_string_append_printf(text, "%.2f c%d assign s%d\n", step / 20.0, avatar, (int)rng_below(rng, 5));
    }
    g_autofree char *contents = g_string_free(text, FALSE);
    return g_strconcat("partition=", scratch_file("partition.log", contents), NULL);
}

/* Avatars leave and return, mostly within the network's delay and some at the same instant. */
static char *churning_trace(struct rng *rng)
{
    const bool keep_ids = rng_below(rng, 4);
    const uint64_t stay = 2 + rng_below(rng, 40), absence = 1 + rng_below(rng, 10),
                   leg = 2 + rng_below(rng, 30);
    g_autoptr(GString) text = g_string_new("0 c0 create client 0.5 0.5\n");
    int ids[AVATARS] = {0}; /* 0 while away */
    for (int step = 0; step < 280; step++)
        for (int i = 1; i < AVATARS; i++) {
            const double time = step / 20.0, x = rng_uniform(rng), y = rng_uniform(rng);
            if (ids[i] && !rng_below(rng, stay)) {
                g_string_append_printf(text, "%g c%d destroy\n", time, ids[i]);
                ids[i] = 0;
            } else if (ids[i] && !rng_below(rng, leg)) {
                g_string_append_printf(text, "%g c%d update %f %f\n", time, ids[i], x, y);
            }
            if (!ids[i] && !rng_below(rng, absence)) {
                ids[i] = keep_ids ? i : step * AVATARS + i;
                g_string_append_printf(text, "%g c%d create client %f %f\n", time, ids[i], x, y);
            }
        }
    return g_strconcat("trace=", scratch_file("churn.log", text->str), NULL);
}

static char *joined(const char *first, const char *const *choices, size_t count)
{
    GString *options = g_string_new(first);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(options, " %s", choices[i]);
    return g_string_free(options, FALSE);
}

static char *random_options(uint64_t seed, struct rng *rng)
{
    const char *choices[10];
    choices[0] = PICK(rng, "sync=t1", "sync=t2", "sync=interest");
    choices[1] = PICK(rng, "transport=udp", "transport=udp", "transport=tcp");
    choices[2] = PICK(rng, "", "loss=2%", "loss=15%");
    choices[3] = PICK(rng, "", "delay=10ms", "delay=30ms jitter=30ms", "jitter=60ms");
    choices[4] = PICK(rng, "", "server-delay=1ms", "server-delay=40ms");
    choices[5] = PICK(rng, "", "bots-per-socket=4");
    choices[6] = PICK(rng, "", "hold=20ms");
    g_autofree char *trace = churning_trace(rng), *partition = random_partition(rng);
    choices[7] = PICK(rng, "", "lifetime=3s", trace);
    choices[8] = choices[7] == trace ? "" : "avatars=12 movement=stations speed=0.3";
    choices[9] = PICK(rng, partition, partition, "alloc=cellular", "alloc=grid");
    g_autofree char *fixed = g_strdup_printf(
        "seed=%ju servers=3 warmup=0 duration=14s move-period=500ms aoi=0.3 score=1 sync-period=2s",
        (uintmax_t)seed);
    return joined(fixed, choices, COUNT_OF(choices));
}

static struct process *random_server(const struct world *world, struct rng *rng)
{
    g_autofree char *name = g_strdup_printf("s%d", (int)rng_below(rng, 5));
    return cluster_find(world->cluster, name);
}

static void misbehave(struct world *world, struct rng *rng)
{
    struct process *server = random_server(world, rng), *other = random_server(world, rng);
    const uint64_t choice = rng_below(rng, 8);
    if (!server || choice == 0) {
        world_act(world, "add-server");
    } else if (choice == 1) {
        cluster_kill(world->cluster, server);
    } else if (choice <= 3) {
        g_autofree char *action = g_strdup_printf("%s:%s", choice == 2 ? "kill" : "drain", server->name);
        world_act(world, action);
    } else if (choice == 4) {
        node_pause(server->node, (nanos)rng_below(rng, 7 * SECOND));
    } else if (choice == 5 && other && other != server) {
        node_cut(server->node, other->node);
    } else if (choice == 6) {
        node_cut(server->node, cluster_find(world->cluster, "bots0")->node);
    } else if (choice == 7 && other && other != server) {
        node_block(server->node, other->node);
    }
}

static void try_seed(uint64_t seed, uint64_t *migrations, uint64_t *faults)
{
    struct rng rng = rng_stream(seed, "chaos", 0);
    g_autofree char *options = random_options(seed, &rng);
    const nanos lag = (nanos)rng_below(&rng, 3) * 20 * MILLISECOND;
    g_autoptr(test_world) world = world_new(options, 1 + seed % 2, lag);
    for (nanos time = 0; (time += (nanos)rng_below(&rng, 2 * SECOND)) < 4 * SECOND;) {
        world_run_until(world, time);
        for (uint64_t steps = rng_below(&rng, 100); steps; steps--)
            cluster_step(world->cluster);
        misbehave(world, &rng);
    }
    /* However many died, the avatars have somewhere to go. */
    world_run_until(world, 11 * SECOND);
    world_act(world, "add-server");
    world_run_until(world, NEVER);
    assert_one_owner_each(world);
    assert_no_delivery_doubled(world);
    assert_log_is_consistent(world);
    if (world->totals[COUNT_BAD_PACKETS])
        fail_msg("%s: %ju bad packets", options, (uintmax_t)world->totals[COUNT_BAD_PACKETS]);
    *migrations += world->counts[COUNT_MIGRATIONS];
    *faults += world->main.faults.count;
}

static uint64_t first_seed = 1, seed_count = 500;

static void every_avatar_keeps_one_owner(void **state)
{
    (void)state;
    uint64_t migrations = 0, faults = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++)
        try_seed(seed, &migrations, &faults);
    print_message("%ju seeds, %ju handoffs, %ju dead servers\n", (uintmax_t)seed_count, (uintmax_t)migrations,
                  (uintmax_t)faults);
    assert_true(seed_count < 100 || (migrations > 20 * seed_count && faults > seed_count / 2));
}

static char *faultless_options(uint64_t seed)
{
    struct rng rng = rng_stream(seed, "churn", 0);
    g_autofree char *trace = churning_trace(&rng), *partition = random_partition(&rng);
    const char *choices[9];
    choices[0] = PICK(&rng, "servers=1", "servers=3", "servers=2 at=2s:add-server at=4s:drain:s0");
    choices[1] = PICK(&rng, "transport=udp", "transport=udp", "transport=tcp");
    choices[2] = PICK(&rng, "move-period=100ms", "move-period=330ms", "move-period=1s");
    choices[3] = PICK(&rng, "", "delay=100ms", "jitter=200ms", "delay=60ms jitter=30ms",
                      "delay=300ms jitter=20ms", "delay=300ms jitter=300ms");
    choices[4] = PICK(&rng, "", "server-delay=5ms", "server-delay=150ms");
    choices[5] = PICK(&rng, "", "bots-per-socket=4");
    choices[6] = PICK(&rng, "hold=0", "hold=20ms");
    choices[7] =
        PICK(&rng, "alloc=bisect", "alloc=random", "alloc=cellular", "alloc=grid", "alloc=refine", partition);
    choices[8] = PICK(&rng, "sync=interest aoi=0.4", "sync=interest aoi=0.15 param=interest-sweep=100ms",
                      "sync=t1 aoi=2", "sync=t2 aoi=2");
    g_autofree char *fixed = g_strdup_printf("seed=%ju %s duration=8s score=1", (uintmax_t)seed, trace);
    return joined(fixed, choices, COUNT_OF(choices));
}

static void churn_alone_loses_nothing(void **state)
{
    (void)state;
    uint64_t expected = 0;
    for (uint64_t seed = first_seed; seed < first_seed + (seed_count + 3) / 4; seed++) {
        g_autofree char *options = faultless_options(seed);
        struct scenario *scenario = scenario_of(options);
        struct census census;
        struct error error;
        if (!census_take(scenario, scratch_path(""), &census, &error))
            fail_msg("%s: %s", options, error.message);
        scenario_free(scenario);
        const struct awareness_score score = census.awareness;
        const uint64_t lost = census.counts[COUNT_MOVES_PLANNED] - census.counts[COUNT_MOVES_COMPLETE];
        if (score.missed || score.spurious || score.doubled || lost || census.counts[COUNT_BAD_PACKETS])
            fail_msg("%s: %ju missed, %ju spurious, %ju doubled, %ju incomplete, %ju bad packets", options,
                     (uintmax_t)score.missed, (uintmax_t)score.spurious, (uintmax_t)score.doubled,
                     (uintmax_t)lost, (uintmax_t)census.counts[COUNT_BAD_PACKETS]);
        expected += score.expected;
    }
    assert_true(seed_count < 100 || expected > 25 * seed_count);
}

int main(void)
{
    seeds_choose(&first_seed, &seed_count);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_avatar_keeps_one_owner),
        cmocka_unit_test(churn_alone_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
