/* What holds for every strategy, and how strategies are found and refused. */
#include "common/base/memory.h"
#include "common/base/rng.h"
#include "tests/support/steering.h"
#include "tests/support/testing.h"

#define EXAMPLE DVE_BUILD_DIR "/examples/follow.so"

enum {
    CLIENTS = 60,
    SERVERS = 7,
};

static void random_event(struct steering *world, struct rng *rng, double scale, bool on_lattice)
{
    const int client = (int)rng_below(rng, CLIENTS), server = (int)rng_below(rng, SERVERS);
    const uint64_t kind = rng_below(rng, 100);
    const double x = on_lattice ? (double)rng_below(rng, 2) : rng_uniform(rng) - 0.5;
    const double y = on_lattice ? (double)rng_below(rng, 2) : rng_uniform(rng) - 0.5;
    if (kind < 3 && world->servers[server].present)
        steer_server_away(world, server);
    else if (kind < 5 && !world->servers[server].present)
        steer_server(world, server, (uint32_t)rng_below(rng, 30));
    else if (kind < 10 && world->clients[client].present && world->servers[server].present)
        steer_assign(world, client, server);
    else if (kind < 25 && world->clients[client].present)
        steer_client_away(world, client);
    else
        steer_client(world, client, x * scale, y * scale);
}

static bool wastes_room(const struct steering *world)
{
    bool room = false, overfull = false;
    for (const struct steered_server *server = world->servers; server < world->servers + SERVERS; server++) {
        room |= server->present && server->load < server->capacity;
        overfull |= server->present && server->load > server->capacity;
    }
    return room && overfull;
}

/* Returns a digest of the allocations. steer_decide() checks each decision. */
static uint64_t run_chaos(const char *strategy, uint64_t seed)
{
    struct rng rng = rng_stream(seed, "chaos", 0);
    const double scale = seed % 5 == 4 ? 1e15 : 1;
    const bool plans = !strcmp(strategy, "metis") || !strcmp(strategy, "refine");
    struct steering *world =
        steering_new(strategy, "effort=0.01 tries=1", seed % 4 == 1 ? 0 : 0.2, seed % 2 ? 3 : 0);
    uint64_t digest = 0;
    world->time = -20 * SECOND;
    for (int instant = 0; instant < 60; instant++) {
        for (uint64_t events = rng_below(&rng, instant % 4 ? 4 : 60); events; events--)
            random_event(world, &rng, scale, seed % 3 == 0);
        steer_decide(world, (nanos)rng_below(&rng, 4 * SECOND));
        if (plans && wastes_room(world))
            fail_msg("%s overfills a server while another has room, with seed %d", strategy, (int)seed);
        for (int client = 0; client < CLIENTS; client++)
            digest = rng_mix(digest + (uint64_t)world->clients[client].server);
    }
    g_free(allocator_regions(world->allocator));
    steering_free(world);
    return digest;
}

static void every_strategy_survives_any_valid_events(void **state)
{
    (void)state;
    const char *map =
        scratch_file("map", "region s0 -inf -inf 0 inf\nregion s1 0 0 1 1\nregion s99 0 -1 1 0\n");
    const char *strategies[] = {"random",
                                "bisect",
                                "grid",
                                text_printf("regions:%s", map),
                                "cellular",
                                "capped",
                                "medoid",
                                "metis",
                                "refine",
                                "kdtree",
                                "hilbert",
                                "voronoi",
                                "balance",
                                "multi:bisect+medoid+grid",
                                "multi:kdtree+balance",
                                "multi:capped+refine",
                                EXAMPLE};
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        for (uint64_t seed = 0; seed < 24; seed++)
            run_chaos(strategies[i], seed);
        assert_int_equal(run_chaos(strategies[i], 2), run_chaos(strategies[i], 2));
    }
}

static const char *refusal(const char *strategy, const char *param)
{
    char *params[] = {(char *)param, NULL};
    struct error error;
    struct decision decision;
    struct allocator *allocator =
        allocator_new(&(struct allocator_settings){.strategy = strategy, .params = params}, &error);
    if (allocator) {
        allocator_tell(allocator, &(struct event){.type = EVENT_SERVER_CREATE});
        allocator_tell(allocator, &(struct event){.type = EVENT_CLIENT_CREATE, .client = 7});
        assert_false(allocator_decide(allocator, 0, &decision, &error));
        allocator_free(allocator);
    }
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    return text_printf("%s", error.message);
}

static void bad_names_and_params_are_explained(void **state)
{
    (void)state;
    assert_contains(refusal("celular", NULL), "'cellular'");
    assert_contains(refusal("regions", NULL), "regions:FILE");
    assert_contains(refusal("grid:3", NULL), "written 'grid'");
    assert_contains(refusal("multi:grid", NULL), "2 to 8 strategies");
    assert_contains(refusal("multi:grid+refin", NULL), "'refine'");
    assert_contains(refusal("multi:grid+random", "comparator=link"), "'links'");
    assert_contains(refusal("refine", "interval=0"), "interval");
    assert_contains(refusal("metis", "interval=10"), "interval");
    assert_contains(refusal("grid", "hysteresis=-1"), "hysteresis");
    assert_contains(refusal(EXAMPLE, "reach=far"), "reach");
}

static void bad_region_files_are_explained(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"# nothing\n", "has no line"},
        {"# dve-regions 2\n", "map:1: this is version 2"},
        {"region s0 0 0 1 1\nregion s1 0 0 1\n", "map:2: expected"},
        {"region c0 0 0 1 1\n", "'c0' is not a server"},
        {"region s0 0 0 nan 1\n", "'nan' is not a coordinate"},
        {"region s0 2 0 1 1\n", "above its maximum"},
        {"region s0 inf 0 inf 1\n", "at infinity"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(refusal(text_printf("regions:%s", scratch_file("map", CASES[i][0])), NULL),
                        CASES[i][1]);
}

static const char *build_plugin(const char *name, const char *version, const char *body)
{
    return steering_build_plugin(
        name, "common/alloc/include",
        text_printf("#include <dve/strategy.h>\n"
                    "static int64_t decide(void *s, const struct dve_world *w, const uint32_t *c, size_t n)\n"
                    "{ %s; return DVE_NEVER; }\n"
                    "const struct dve_strategy dve_plugin = {%s, \"mine\", .decide = decide};\n",
                    body, version));
}

static void faulty_plugins_are_explained(void **state)
{
    (void)state;
    assert_contains(refusal("./absent.so", NULL), "absent.so");
    assert_contains(refusal(build_plugin("later.so", "99", ""), NULL), "version 99");
    assert_contains(refusal(build_plugin("idle.so", "1", ""), NULL), "left c7 unassigned");
    assert_contains(refusal(build_plugin("wild.so", "1", "w->assign(w, c[0], 5)"), NULL), "server slot 5");
}

static void the_example_plugin_follows_its_neighbour(void **state)
{
    (void)state;
    struct steering *world = steering_new(EXAMPLE, "reach=2", 1, 0);
    assert_true(allocator_takes_param(world->allocator, "reach"));
    assert_false(allocator_takes_param(world->allocator, "interval"));
    steer_server(world, 0, 2);
    steer_server(world, 1, 2);
    const double xs[] = {0, 10, 11.5, 10};
    for (int client = 0; client < 4; client++)
        steer_client(world, client, xs[client], 0);
    steer_decide(world, SECOND);
    const int expected[] = {0, 1, 1, 0};
    for (int client = 0; client < 4; client++)
        assert_int_equal(world->clients[client].server, expected[client]);
    steering_free(world);
}

static void a_plugin_built_for_version_1_decides_alike(void **state)
{
    (void)state;
    const char *old = steering_build_plugin("old.so", "tests/data/strategy-1",
                                            "#include \"" DVE_SOURCE_DIR "/deploy/examples/follow.c\"\n");
    for (uint64_t seed = 0; seed < 4; seed++)
        assert_int_equal(run_chaos(old, seed), run_chaos(EXAMPLE, seed));
    struct steering *world = steering_new(old, "", 1, 0);
    assert_false(allocator_reads_work(world->allocator));
    steering_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_survives_any_valid_events),
        cmocka_unit_test(bad_names_and_params_are_explained),
        cmocka_unit_test(bad_region_files_are_explained),
        cmocka_unit_test(faulty_plugins_are_explained),
        cmocka_unit_test(a_plugin_built_for_version_1_decides_alike),
        cmocka_unit_test(the_example_plugin_follows_its_neighbour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
