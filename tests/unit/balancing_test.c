/* The strategies that balance work, against deliveries counted by brute force. */
#include "common/base/memory.h"
#include "common/base/rng.h"
#include "tests/support/steering.h"
#include "tests/support/testing.h"

#define RADIUS 0.08

enum {
    CLIENTS = 400,
};

static const char *const STRATEGIES[] = {"kdtree", "hilbert", "voronoi", "balance"};

/* Dense toward one corner. */
static struct point skewed(int client, uint64_t seed)
{
    struct rng rng = rng_stream(seed, "skewed", client);
    const double x = rng_uniform(&rng), y = rng_uniform(&rng);
    return (struct point){pow(x, 1.5), pow(y, 1.5)};
}

/* With `remote`, only those on other servers. */
static double neighbours(const struct steering *world, int client, bool remote)
{
    const struct steered_client *own = &world->clients[client];
    double count = 0;
    for (const struct steered_client *other = world->clients; other < world->clients + CLIENTS; other++)
        count += other != own && point_within(own->position, other->position, RADIUS) &&
                 (!remote || other->server != own->server);
    return count;
}

static struct steering *start(const char *strategy, const char *params, const uint32_t *capacities,
                              int servers)
{
    struct steering *world = steering_new(strategy, params, RADIUS, 0);
    for (int server = 0; server < servers; server++)
        steer_server(world, server, capacities ? capacities[server] : 100);
    return world;
}

/* Everybody reports, for long enough that each strategy plans again. */
static void report(struct steering *world, uint64_t seed)
{
    for (int client = 0; client < CLIENTS; client++)
        steer_client(world, client, skewed(client, seed).x, skewed(client, seed).y);
    steer_decide(world, 2 * SECOND);
}

/* `work` is by client; NULL for its neighbours. */
static double imbalance(const struct steering *world, const double *work)
{
    double sums[STEERED_SERVERS] = {0}, total = 0, sizes = 0, most = 0;
    for (int client = 0; client < CLIENTS; client++)
        sums[world->clients[client].server] += work ? work[client] : neighbours(world, client, false);
    for (int server = 0; server < STEERED_SERVERS; server++)
        if (world->servers[server].present) {
            total += sums[server];
            sizes += world->servers[server].capacity;
            most = fmax(most, sums[server] / world->servers[server].capacity);
        }
    return most * sizes / total;
}

static void assert_even(const char *strategy, const struct steering *world, const double *work)
{
    /* Beyond the tolerance, since a client's work is a little more than its deliveries. Moving centres cannot
     * always reach it. */
    if (imbalance(world, work) > (!strcmp(strategy, "voronoi") ? 1.2 : 1.12))
        fail_msg("%s leaves an imbalance of %g", strategy, imbalance(world, work));
}

static void work_follows_size_as_servers_come_and_go(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(STRATEGIES); i++)
        for (uint64_t seed = 0; seed < 3; seed++) {
            struct steering *world = start(STRATEGIES[i], "", (uint32_t[]){100, 300, 100, 200, 100}, 5);
            report(world, seed);
            assert_even(STRATEGIES[i], world, NULL);
            steer_server(world, 5, 200);
            steer_decide(world, MILLISECOND);
            assert_even(STRATEGIES[i], world, NULL);
            steer_server_away(world, 1);
            steer_decide(world, MILLISECOND);
            assert_even(STRATEGIES[i], world, NULL);
            steering_free(world);
        }
}

static void balance_uses_one_more_server_among_many(void **state)
{
    (void)state;
    struct steering *world = start("balance", "tolerance=1.5", NULL, 20);
    report(world, 1);
    steer_server(world, 20, 100);
    steer_decide(world, MILLISECOND);
    double work = 0, total = 0;
    for (int client = 0; client < CLIENTS; client++) {
        total += neighbours(world, client, false);
        work += world->clients[client].server == 20 ? neighbours(world, client, false) : 0;
    }
    assert_true(work > 0.4 * total / 21);
    steering_free(world);
}

static void measured_work_counts_and_then_nobody_moves(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(STRATEGIES); i++) {
        struct steering *world = start(STRATEGIES[i], "", NULL, 4);
        report(world, 7);
        double work[CLIENTS];
        for (int client = 0; client < CLIENTS; client++) {
            work[client] = world->clients[client].position.x > 0.5 ? 50 : 10;
            allocator_tell_work(world->allocator, client, work[client]);
        }
        assert_true(imbalance(world, work) > 1.5);
        for (int round = 0; round < 6; round++)
            report(world, 7);
        assert_even(STRATEGIES[i], world, work);
        world->migrations = 0;
        for (int round = 0; round < 4; round++)
            report(world, 7);
        assert_in_range(world->migrations, 0, CLIENTS / 50);
        steering_free(world);
    }
}

static double remote_neighbours(const struct steering *world)
{
    double sum = 0;
    for (int client = 0; client < CLIENTS; client++)
        sum += neighbours(world, client, true);
    return sum;
}

static void balance_sorts_out_mixed_clients_better_than_kdtree(void **state)
{
    (void)state;
    struct steering *balance = start("balance", "", NULL, 5), *kdtree = start("kdtree", "", NULL, 5);
    report(kdtree, 2);
    report(balance, 1);
    report(balance, 2);
    for (int round = 0; round < 5; round++)
        report(balance, 2);
    assert_even("balance", balance, NULL);
    assert_true(remote_neighbours(balance) < 0.9 * remote_neighbours(kdtree));
    steering_free(balance);
    steering_free(kdtree);
}

static void kdtree_recuts_only_the_subtree_that_has_room(void **state)
{
    (void)state;
    struct steering *world = start("kdtree", "", NULL, 4);
    report(world, 1);
    /* The first cut is across x, so the two servers that reach x = 0 are siblings. Work shifts between them.
     */
    struct bounds boxes[4] = {EMPTY_BOUNDS, EMPTY_BOUNDS, EMPTY_BOUNDS, EMPTY_BOUNDS};
    int before[CLIENTS];
    for (int client = 0; client < CLIENTS; client++) {
        before[client] = world->clients[client].server;
        bounds_include(&boxes[before[client]], world->clients[client].position);
    }
    for (int client = 0; client < CLIENTS; client++) {
        const struct bounds *box = &boxes[before[client]];
        const double factor = box->min.x > 0.05 ? 1 : box->min.y < 0.05 ? 1.5 : 0.5;
        allocator_tell_work(world->allocator, client,
                            factor * 1000 / world->servers[before[client]].load *
                                (box->min.x > 0.05 && box->min.y < 0.05 ? 1.05 : 1));
    }
    report(world, 1);
    assert_true(world->migrations > 10);
    for (int client = 0; client < CLIENTS; client++)
        if (boxes[before[client]].min.x > 0.05)
            assert_int_equal(world->clients[client].server, before[client]);
    steering_free(world);
}

/* With a server for each point of a lattice, the servers' order is the curve. */
static void hilbert_steps_from_each_cell_to_the_next(void **state)
{
    (void)state;
    struct steering *world = steering_new("hilbert", "", 0.1, 0);
    for (int i = 0; i < 64; i++) {
        steer_server(world, i, 1);
        steer_client(world, i, i & 7, i >> 3);
    }
    steer_decide(world, SECOND);
    struct point curve[64];
    for (int i = 0; i < 64; i++) {
        assert_int_equal(world->servers[i].load, 1);
        curve[world->clients[i].server] = world->clients[i].position;
    }
    for (int i = 1; i < 64; i++) {
        assert_near(point_distance_squared(curve[i - 1], curve[i]), 1, 0);
        assert_true(point_distance_squared(curve[i / 4 * 4], curve[i]) <= 2);
    }
    steering_free(world);
}

static void maps_hand_off_past_the_margin(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        struct steering *world = start(STRATEGIES[i], "hysteresis=0.5 interval=1000s", NULL, 2);
        for (int client = 0; client < 8; client++)
            steer_client(world, client, client % 2 * 10, client * 0.01);
        steer_decide(world, SECOND);
        double out = 0, back = 10;
        const int home = world->clients[0].server;
        for (int step = 0; step <= 200; step++) {
            const double x = (step <= 100 ? step : 200 - step) * 0.1;
            steer_client(world, 0, x, 0);
            steer_decide(world, SECOND);
            if (step <= 100 && world->clients[0].server == home)
                out = x;
            if (step > 100 && world->clients[0].server != home)
                back = x;
        }
        assert_int_equal(world->migrations, 2);
        assert_near(out - back, 0.9, 0.11);
        steering_free(world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_follows_size_as_servers_come_and_go),
        cmocka_unit_test(balance_uses_one_more_server_among_many),
        cmocka_unit_test(measured_work_counts_and_then_nobody_moves),
        cmocka_unit_test(balance_sorts_out_mixed_clients_better_than_kdtree),
        cmocka_unit_test(kdtree_recuts_only_the_subtree_that_has_room),
        cmocka_unit_test(hilbert_steps_from_each_cell_to_the_next),
        cmocka_unit_test(maps_hand_off_past_the_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
