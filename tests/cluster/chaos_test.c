/* Random worlds with loss, delay, reordering, churn, handoffs, pauses, cuts, kills and added servers.
 * DVE_SEEDS=FIRST:COUNT chooses the seeds. */
#include "common/base/rng.h"
#include "tests/support/world.h"

enum {
    AVATARS = 12,
};

#define PICK(rng, ...) \
    ((const char *[]){__VA_ARGS__})[rng_below(rng, COUNT_OF(((const char *[]){__VA_ARGS__})))]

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

static char *random_options(uint64_t seed, struct rng *rng)
{
    GString *options = g_string_new(NULL);
    g_string_printf(options,
                    "seed=%ju avatars=%d servers=3 warmup=0 duration=14s move-period=500ms aoi=0.3 score=1 "
                    "sync-period=2s movement=stations speed=0.3",
                    (uintmax_t)seed, AVATARS);
    const char *choices[8];
    choices[0] = PICK(rng, "sync=t1", "sync=t2", "sync=interest");
    choices[1] = PICK(rng, "transport=udp", "transport=udp", "transport=tcp");
    choices[2] = PICK(rng, "", "loss=2%", "loss=15%");
    choices[3] = PICK(rng, "", "delay=10ms", "delay=30ms jitter=30ms", "jitter=60ms");
    choices[4] = PICK(rng, "", "server-delay=1ms", "server-delay=40ms");
    choices[5] = PICK(rng, "", "bots-per-socket=4");
    choices[6] = PICK(rng, "", "hold=20ms");
    choices[7] = PICK(rng, "", "lifetime=3s");
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        g_string_append_printf(options, " %s", choices[i]);
    g_autofree char *partition = random_partition(rng);
    g_string_append_printf(options, " %s", PICK(rng, partition, partition, "alloc=cellular", "alloc=grid"));
    return g_string_free(options, FALSE);
}

static struct process *random_server(const struct world *world, struct rng *rng)
{
    g_autofree char *name = g_strdup_printf("s%d", (int)rng_below(rng, 5));
    return cluster_find(world->cluster, name);
}

static void misbehave(struct world *world, struct rng *rng)
{
    struct process *server = random_server(world, rng), *other = random_server(world, rng);
    const uint64_t choice = rng_below(rng, 7);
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
    *migrations += world->counts[COUNT_MIGRATIONS];
    *faults += world->main.faults.count;
}

static void every_avatar_keeps_one_owner(void **state)
{
    (void)state;
    g_auto(GStrv) range = g_strsplit(g_getenv("DVE_SEEDS") ? g_getenv("DVE_SEEDS") : "1:500", ":", 2);
    assert_int_equal(g_strv_length(range), 2);
    const uint64_t first = g_ascii_strtoull(range[0], NULL, 10), count = g_ascii_strtoull(range[1], NULL, 10);
    uint64_t migrations = 0, faults = 0;
    for (uint64_t seed = first; seed < first + count; seed++)
        try_seed(seed, &migrations, &faults);
    print_message("%ju seeds, %ju handoffs, %ju dead servers\n", (uintmax_t)count, (uintmax_t)migrations,
                  (uintmax_t)faults);
    assert_true(count < 100 || (migrations > 20 * count && faults > count / 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_avatar_keeps_one_owner)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
