/* What each strategy decides. */
#include "common/base/memory.h"
#include "common/base/rng.h"
#include "tests/support/steering.h"
#include "tests/support/testing.h"

static struct steering *with_servers(struct steering *world, int servers, uint32_t capacity)
{
    for (int server = 0; server < servers; server++)
        steer_server(world, server, capacity);
    return world;
}

static void scatter(struct steering *world, int first, int end, uint64_t seed)
{
    for (int client = first; client < end; client++) {
        struct rng rng = rng_stream(seed, "scatter", client);
        const double x = rng_uniform(&rng);
        steer_client(world, client, x, rng_uniform(&rng));
    }
}

static int remote_links(const struct steering *world, int clients, double radius)
{
    int links = 0;
    for (const struct steered_client *a = world->clients; a < world->clients + clients; a++)
        for (const struct steered_client *b = world->clients; b < a; b++)
            links += a->server != b->server && point_within(a->position, b->position, radius);
    return links;
}

static void random_depends_only_on_the_id(void **state)
{
    (void)state;
    struct steering *all = with_servers(steering_new("random", "", 0.1, 0), 4, 1),
                    *few = steering_new("random", "", 0.1, 0);
    scatter(all, 0, 1000, 1);
    steer_decide(all, SECOND);
    for (int server = 4; server--;) {
        assert_in_range(all->servers[server].load, 200, 300);
        steer_server(few, server, 9);
    }
    for (int client = 999; client > 0; client -= 7) {
        steer_client(few, client, 0, 0);
        steer_decide(few, SECOND);
        assert_int_equal(few->clients[client].server, all->clients[client].server);
    }
    steering_free(all);
    steering_free(few);
}

static void bisect_is_even_for_any_servers_and_points(void **state)
{
    (void)state;
    for (int servers = 1; servers < 20; servers++) {
        struct steering *world = with_servers(steering_new("bisect", "", 0.1, 0), servers, 1);
        scatter(world, 0, servers % 2 ? 100 : 0, servers);
        for (int client = 100; client < 211; client++)
            steer_client(world, client, 0.5, 0.5);
        steer_decide(world, SECOND);
        const int clients = servers % 2 ? 211 : 111;
        for (int server = 0; server < servers; server++)
            assert_in_range(world->servers[server].load, clients / servers,
                            (clients + servers - 1) / servers);
        steering_free(world);
    }
}

static void bisect_and_its_map_place_joiners_by_region(void **state)
{
    (void)state;
    struct steering *world = with_servers(steering_new("bisect", "", 0.1, 0), 7, 1);
    scatter(world, 0, 100, 1);
    steer_decide(world, SECOND);
    g_autofree char *map = allocator_regions(world->allocator);
    struct steering *copy =
        with_servers(steering_new(text_printf("regions:%s", scratch_file("map", map)), "", 0.1, 0), 7, 1);
    for (int client = 0; client < 100; client++) {
        const struct point at = world->clients[client].position;
        steer_client(world, 100 + client, at.x, at.y);
        steer_client(copy, client, at.x, at.y);
        steer_decide(world, SECOND);
        steer_decide(copy, SECOND);
        assert_int_equal(world->clients[100 + client].server, world->clients[client].server);
        assert_int_equal(copy->clients[client].server, world->clients[client].server);
    }
    steering_free(world);
    steering_free(copy);
}

static void bisect_shares_out_a_world_that_fills_slowly(void **state)
{
    (void)state;
    struct steering *world = with_servers(steering_new("bisect", "", 0.1, 0), 8, 1);
    for (int client = 0; client < 1000; client++) {
        scatter(world, client, client + 1, 3);
        steer_decide(world, SECOND);
    }
    assert_int_equal(world->migrations, 0);
    for (int server = 0; server < 8; server++)
        assert_in_range(world->servers[server].load, 90, 160);
    steering_free(world);
}

static void bisect_hands_regions_over_as_servers_come_and_go(void **state)
{
    (void)state;
    struct steering *world = with_servers(steering_new("bisect", "", 0.1, 0), 4, 1);
    scatter(world, 0, 120, 1);
    steer_decide(world, SECOND);
    steer_server_away(world, 2);
    steer_decide(world, SECOND);
    assert_int_equal(world->migrations, 0);
    assert_true(world->servers[0].load == 40 && world->servers[1].load == 40 && world->servers[3].load == 40);
    steer_server(world, 2, 1);
    steer_decide(world, SECOND);
    assert_int_equal(world->servers[2].load, 20);
    steering_free(world);
}

/* The definition, with each mean summed afresh. */
static void place_naively(struct steered_client *clients, int count, struct point *means, int servers,
                          int limit, int client, struct point position)
{
    int loads[STEERED_SERVERS] = {0}, best = clients[client].server;
    for (int other = 0; other < count; other++)
        if (clients[other].present)
            loads[clients[other].server]++;
    if (!clients[client].present)
        best = client < servers ? client : UNASSIGNED;
    for (int server = 0; server < servers && (clients[client].present || client >= servers); server++)
        if (loads[server] < limit &&
            (best == UNASSIGNED ||
             point_distance_squared(position, means[server]) < point_distance_squared(position, means[best])))
            best = server;
    clients[client] = (struct steered_client){true, best, position};
    struct point sums[STEERED_SERVERS] = {0};
    memset(loads, 0, sizeof loads);
    for (const struct steered_client *other = clients; other < clients + count && other->present; other++) {
        sums[other->server].x += other->position.x;
        sums[other->server].y += other->position.y;
        loads[other->server]++;
    }
    for (int server = 0; server < servers; server++)
        if (loads[server])
            means[server] = (struct point){sums[server].x / loads[server], sums[server].y / loads[server]};
}

static void cellular_and_capped_match_their_definition(void **state)
{
    (void)state;
    static const struct {
        const char *strategy;
        int servers, capacity, limit;
    } CASES[] = {{"cellular", 9, 5, INT_MAX},
                 {"cellular", 200, 5, INT_MAX},
                 {"capped", 9, 60, 60},
                 {"capped", 9, 20, 56},
                 {"capped", 200, 3, 3}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct steering *world =
            with_servers(steering_new(CASES[i].strategy, i < 2 ? "" : "hysteresis=0", 0.1, 0),
                         CASES[i].servers, CASES[i].capacity);
        struct steered_client naive[500] = {0};
        struct point means[STEERED_SERVERS];
        for (int round = 0; round < 4; round++) {
            scatter(world, 0, 500, round);
            steer_decide(world, SECOND);
            for (int client = 0; client < 500; client++) {
                place_naively(naive, 500, means, CASES[i].servers, CASES[i].limit, client,
                              world->clients[client].position);
                assert_int_equal(world->clients[client].server, naive[client].server);
            }
        }
        steering_free(world);
    }
}

/* Two groups on a line, at 0 and 10, and a stray of the first far behind it. */
static int server_of_a_client_near_the_first_group(const char *strategy)
{
    struct steering *world = with_servers(steering_new(strategy, "", 1, 0), 2, 100);
    for (int round = 0; round < 2; round++) {
        for (int client = 0; client < 7; client++)
            steer_client(world, client, client == 6 ? -20 : client % 2 * 10, 0);
        steer_decide(world, SECOND);
    }
    steer_client(world, 7, 4, 0);
    steer_decide(world, SECOND);
    const int server = world->clients[7].server;
    steering_free(world);
    return server;
}

static void medoid_is_not_dragged_by_a_stray(void **state)
{
    (void)state;
    assert_int_equal(server_of_a_client_near_the_first_group("cellular"), 1);
    assert_int_equal(server_of_a_client_near_the_first_group("medoid"), 0);
}

static void borders_have_hysteresis(void **state)
{
    (void)state;
    const char *map = scratch_file(
        "halves", "\xef\xbb\xbfRegion, S0, -inf, -inf, 5, inf\r\n\r\nregion\ts1 5 -INF +inf inf # east\r\n");
    const char *strategies[] = {"grid", text_printf("regions:%s", map)};
    const double xs[] = {4.9, 5.1, 4.9, 5.24, 5.26, 4.9, 5.1, 4.76, 4.74};
    const int servers[] = {0, 0, 0, 0, 1, 1, 1, 1, 0};
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        struct steering *world = with_servers(steering_new(strategies[i], "", 1, 0), 2, 10);
        steer_client(world, 1, 0, 0);
        steer_client(world, 2, 10, 1);
        for (size_t step = 0; step < COUNT_OF(xs); step++) {
            steer_client(world, 0, xs[step], 0.5);
            steer_decide(world, SECOND);
            assert_int_equal(world->clients[0].server, servers[step]);
        }
        steering_free(world);
    }
}

/* Crowds at 0 and 10 hold the border near 5, and a client steps to and fro across it before it walks on. */
static void centres_have_hysteresis(void **state)
{
    (void)state;
    static const struct {
        const char *strategy, *params;
        size_t migrations;
    } CASES[] = {{"cellular", "", 9},
                 {"cellular", "hysteresis=auto", 1},
                 {"capped", "", 1},
                 {"capped", "hysteresis=0", 9},
                 {"medoid", "", 1},
                 {"medoid", "hysteresis=0.1", 9},
                 {"medoid", "hysteresis=2", 0}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct steering *world = with_servers(steering_new(CASES[i].strategy, CASES[i].params, 2, 0), 2, 200);
        for (int step = 0; step < 10; step++) {
            for (int client = 0; client < 200; client++)
                steer_client(world, client, client % 2 * 10, 0);
            steer_client(world, 200, step == 9 ? 5.6 : step % 2 ? 5.3 : 4.7, 0);
            steer_decide(world, SECOND);
        }
        assert_int_equal(world->migrations, CASES[i].migrations);
        steering_free(world);
    }
}

static void multi_follows_its_comparator(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {"multi:random+bisect", "comparator=cost", "bisect"},
        {"multi:random+bisect", "comparator=links", "bisect"},
        {"multi:cellular+capped", "comparator=overfull", "capped"},
        {"multi:grid+bisect", "comparator=moves", "bisect"},
        {"multi:grid+bisect", "comparator=recency", "bisect"},
        {"multi:random+bisect", "comparator=clients threshold=201", "random"},
        {"multi:random+bisect", "comparator=clients threshold=200", "bisect"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct steering *worlds[] = {steering_new(CASES[i][0], CASES[i][1], 0.1, 0),
                                     steering_new(CASES[i][2], "", 0.1, 0)};
        const bool about_moves = g_str_has_prefix(CASES[i][0], "multi:grid");
        for (size_t which = 0; which < 2; which++) {
            with_servers(worlds[which], 4, 50);
            for (int round = 0; round <= about_moves; round++) {
                scatter(worlds[which], 0, 200, round);
                steer_decide(worlds[which], SECOND);
            }
        }
        assert_int_equal(worlds[0]->migrations, 0);
        for (int client = 0; client < 200 && !about_moves; client++)
            assert_int_equal(worlds[0]->clients[client].server, worlds[1]->clients[client].server);
        steering_free(worlds[0]);
        steering_free(worlds[1]);
    }
}

/* Four tight groups of 20, whose members are dealt anew after 15 s. */
static void planners_find_the_groups_at_their_interval(void **state)
{
    (void)state;
    const char *strategies[] = {"metis", "refine"};
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        struct steering *world = with_servers(steering_new(strategies[i], "touch-ups=0", 1, 0), 4, 20);
        for (int second = 0; second <= 20; second++) {
            for (int client = 0; client < 80; client++)
                steer_client(world, client, 10 * (second < 15 ? client % 4 : client / 20), client * 0.01);
            steer_decide(world, SECOND);
            assert_int_equal(remote_links(world, 80, 1), second < 15 || second == 20 ? 0 : 600);
            assert_int_equal(world->migrations, second < 20 ? 0 : 60);
            assert_int_equal(world->next, second % 10 ? (second / 10 + 1) * 10 * SECOND : NEVER);
        }
        steering_free(world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_depends_only_on_the_id),
        cmocka_unit_test(bisect_is_even_for_any_servers_and_points),
        cmocka_unit_test(bisect_and_its_map_place_joiners_by_region),
        cmocka_unit_test(bisect_shares_out_a_world_that_fills_slowly),
        cmocka_unit_test(bisect_hands_regions_over_as_servers_come_and_go),
        cmocka_unit_test(cellular_and_capped_match_their_definition),
        cmocka_unit_test(medoid_is_not_dragged_by_a_stray),
        cmocka_unit_test(borders_have_hysteresis),
        cmocka_unit_test(centres_have_hysteresis),
        cmocka_unit_test(multi_follows_its_comparator),
        cmocka_unit_test(planners_find_the_groups_at_their_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
