/* The parts of metis and refine, against brute force. */
#include <signal.h>

#include "common/alloc/graph/anneal.h"
#include "common/alloc/graph/forecast.h"
#include "common/alloc/sequence.h"
#include "common/base/memory.h"
#include "tests/support/steering.h"
#include "tests/support/testing.h"

static struct point *random_points(uint32_t count, uint64_t seed)
{
    struct rng rng = rng_stream(seed, "points", 0);
    struct point *points = g_new(struct point, count);
    for (uint32_t i = 0; i < count; i++) {
        points[i].x = rng_uniform(&rng);
        points[i].y = rng_uniform(&rng);
    }
    return points;
}

static bool hears(const struct dve_world *world, const struct point *points, uint32_t count, uint32_t from,
                  uint32_t to)
{
    const double distance = point_distance_squared(points[from], points[to]);
    uint32_t nearer = 0;
    for (uint32_t i = 0; i < count; i++)
        nearer += i != from && point_distance_squared(points[from], points[i]) < distance;
    return !isnan(distance) && (!world->radius || distance <= world->radius * world->radius) &&
           (!world->nearest || nearer < world->nearest);
}

static void the_graph_sums_both_directions_over_the_scenes(void **state)
{
    (void)state;
    const struct dve_world worlds[] = {{.radius = 0.25}, {.nearest = 4}, {.radius = 0.15, .nearest = 3}};
    g_autofree struct point *now = random_points(50, 1), *later = random_points(50, 2);
    later[7] = (struct point){NAN, NAN};
    const struct scene scenes[] = {{now, 10, 0}, {later, 3, 0}};
    for (const struct dve_world *world = worlds; world < worlds + COUNT_OF(worlds); world++) {
        struct graph graph;
        graph_build(&graph, world, scenes, 2, 50, SIZE_MAX);
        for (uint32_t a = 0; a < 50; a++)
            for (uint32_t b = 0; b < a; b++)
                assert_near(graph_weight(&graph, b, a),
                            10 * (hears(world, now, 50, a, b) + hears(world, now, 50, b, a)) +
                                3 * (hears(world, later, 50, a, b) + hears(world, later, 50, b, a)),
                            0);
        graph_clear(&graph);
    }
}

static void a_crowd_is_grouped_within_the_budget(void **state)
{
    (void)state;
    g_autofree struct point *points = random_points(1000, 3);
    struct graph graph;
    graph_build(&graph, &(struct dve_world){.radius = 0.5}, &(struct scene){points, 0.5, 0}, 1, 1000, 50000);
    assert_in_range(graph.starts[graph.group_count], 5000, 60000);
    double wrong = 0;
    for (uint32_t a = 0; a < 1000; a += 5)
        for (uint32_t b = a + 1; b < 1000; b += 5)
            wrong += graph_weight(&graph, a, b) != (float)point_within(points[a], points[b], 0.5);
    assert_true(wrong < 0.1 * 200 * 200 / 2);
    graph_clear(&graph);
}

enum {
    FEW = 9,
};

/* INFINITY if a server has more than four. */
static double allocation_cost(const struct anneal_problem *problem, const uint32_t *server_of)
{
    double cost = 0;
    int loads[3] = {0};
    for (uint32_t a = 0; a < FEW; a++) {
        cost += ++loads[server_of[a]] > 4           ? INFINITY
                : server_of[a] != problem->homes[a] ? problem->prices.fixed
                                                    : 0;
        for (uint32_t b = 0; b < a; b++)
            cost += server_of[a] != server_of[b] ? graph_weight(problem->graph, a, b) : 0;
    }
    for (uint32_t server = 0; problem->work && server < 3; server++) {
        const struct work_range *range = &problem->work_ranges[server];
        double work = 0;
        for (uint32_t a = 0; a < FEW; a++)
            work += server_of[a] == server ? problem->work[a] : 0;
        for (uint32_t a = 0; a < FEW; a++) {
            double pull = 0;
            for (uint32_t b = 0; b < FEW; b++)
                pull += b != a && server_of[b] == server ? graph_weight(problem->graph, a, b) : 0;
            cost += problem->copy_price * fmin(pull, problem->copy_weight);
        }
        cost += range->stiffness * pow(work - CLAMP(work, range->least, range->most), 2);
    }
    return cost;
}

static void annealing_finds_the_best_of_all_allocations(void **state)
{
    (void)state;
    const uint32_t homes[FEW] = {0, 1, 2, 0, 1, 2, 0, 1, 2};
    const struct load_range ranges[] = {{0, 4}, {0, 4}, {0, 4}};
    const double work[FEW] = {1, 5, 2, 1, 3, 1, 1, 4, 2};
    const struct work_range work_ranges[] = {{2, 4, 1}, {5, 7, 0.5}, {9, 10, 0.25}};
    int optimal = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        g_autofree struct point *points = random_points(FEW, seed);
        struct graph graph;
        graph_build(&graph, &(struct dve_world){.radius = 0.4}, &(struct scene){points, 1, 0}, 1, FEW,
                    SIZE_MAX);
        const struct anneal_problem problem = {&graph,
                                               3,
                                               ranges,
                                               homes,
                                               {.fixed = 1.5},
                                               seed % 2 ? work : NULL,
                                               work_ranges,
                                               seed % 2 ? 0.5F : 0,
                                               3};
        uint32_t server_of[FEW];
        double least = INFINITY;
        for (uint32_t code = 0; code < 19683; code++) {
            for (uint32_t i = 0, digits = code; i < FEW; i++, digits /= 3)
                server_of[i] = digits % 3;
            least = fmin(least, allocation_cost(&problem, server_of));
        }
        memcpy(server_of, homes, sizeof server_of);
        const struct annealed annealed = anneal(&problem, server_of, 20000, &(struct rng){seed});
        assert_near(annealed.cost + annealed.gain, allocation_cost(&problem, homes), 1e-3);
        if (!problem.work)
            assert_near(annealed.cut_before, allocation_cost(&problem, homes), 1e-3);
        assert_near(annealed.cost, allocation_cost(&problem, server_of), 1e-3);
        optimal += allocation_cost(&problem, server_of) < least + 1e-6;
        graph_clear(&graph);
    }
    assert_in_range(optimal, 9, 10);
}

static void a_chain_of_moves_starts_at_its_free_end(void **state)
{
    (void)state;
    struct move moves[] = {{0, DVE_NONE, 2}, {1, 2, 0}, {2, 0, 3}, {3, 3, 1}, {4, 0, 3}};
    sequence_moves(moves, COUNT_OF(moves), 4);
    const uint32_t expected[] = {3, 2, 4, 1, 0};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        assert_int_equal(moves[i].client, expected[i]);
}

/* One client after another walks east at 1 a second from (0, 0), turns north at x = 12, and leaves at 30 s.
 */
static void the_forecast_learns_a_corner_and_an_exit(void **state)
{
    (void)state;
    struct dve_client clients[30] = {0};
    struct dve_world world = {.clients = clients, .client_slots = 30};
    struct forecast *forecast = forecast_new(10 * SECOND);
    for (uint32_t second = 0; second <= 300; second++) {
        world.time = second * SECOND;
        for (uint32_t slot = 0; slot < 30 && slot <= second; slot++) {
            const double age = (second - slot) % 30;
            clients[slot] = (struct dve_client){
                .x = fmin(age, 12), .y = fmax(0, age - 12), .seen = world.time, .present = true};
            forecast_notify(forecast, &world, age ? DVE_CLIENT_MOVED : DVE_CLIENT_JOINED, slot);
        }
        forecast_observe(forecast, &world);
    }
    const uint32_t aged_7_and_25[] = {23, 5};
    const struct outlook outlook = forecast_outlook(forecast, &world, aged_7_and_25, 2,
                                                    &(struct scene_weights){.moments[QUARTERS] = 1}, 4);
    assert_int_equal(outlook.count, PRESENT_SCENES + 4);
    for (size_t i = PRESENT_SCENES; i < outlook.count; i++) {
        assert_near(outlook.scenes[i].positions[0].x, 12, 1e-9);
        assert_near(outlook.scenes[i].positions[0].y, 5, 1e-9);
        assert_true(isnan(outlook.scenes[i].positions[1].x));
    }
    free(outlook.positions);
    forecast_free(forecast);
}

/* Two groups of 20; at 3 s two clients change places. Returns the second at which they are migrated. */
static int second_of_migration(const char *params)
{
    struct steering *world = steering_new("refine", params, 1, 0);
    steer_server(world, 0, 20);
    steer_server(world, 1, 20);
    int second = -1;
    while (!world->migrations && ++second < 25) {
        for (int client = 0; client < 40; client++)
            steer_client(world, client, 10 * ((client + (client < 2 && second >= 3)) % 2), 0);
        steer_decide(world, SECOND);
    }
    steering_free(world);
    return second;
}

static void refine_moves_when_it_may_and_when_it_pays(void **state)
{
    (void)state;
    assert_in_range(second_of_migration(""), 3, 6);
    assert_int_equal(second_of_migration("touch-ups=0"), 10);
    assert_int_equal(second_of_migration("touch-ups=0 interval=7s"), 7);
    assert_int_equal(second_of_migration("toll=1000"), 25);
}

static void overload_bounds_a_server_when_capacity_is_short(void **state)
{
    (void)state;
    const char *params[] = {"overload=1", ""};
    const uint32_t most[] = {40, 50};
    for (size_t i = 0; i < COUNT_OF(params); i++) {
        struct steering *world = steering_new("refine", params[i], 1, 0);
        for (int server = 0; server < 4; server++)
            steer_server(world, server, 20);
        for (int client = 0; client < 160; client++)
            steer_client(world, client, 0, 0);
        steer_decide(world, SECOND);
        for (int server = 0; server < 4; server++)
            assert_in_range(world->servers[server].load, 20, most[i]);
        steering_free(world);
    }
}

/* 250 groups of four, each of which fills a server. */
static void refine_plans_many_servers_in_batches(void **state)
{
    (void)state;
    struct steering *world = steering_new("refine", "", 1, 0);
    for (int server = 0; server < 250; server++)
        steer_server(world, server, 4);
    for (int client = 0; client < 1000; client++)
        steer_client(world, client, client % 25 * 10, floor(client % 250 / 25.0) * 10);
    steer_decide(world, SECOND);
    for (int client = 250; client < 1000; client++)
        assert_int_equal(world->clients[client].server, world->clients[client % 250].server);
    steering_free(world);
}

/* Three groups, each of which just fills one server. */
static struct steering *uneven_world(void)
{
    static const uint32_t CAPACITIES[] = {10, 60, 30};
    struct steering *world = steering_new("metis", "", 1, 0);
    for (int server = 0, client = 0; server < 3; server++) {
        steer_server(world, server, CAPACITIES[server]);
        for (uint32_t i = 0; i < CAPACITIES[server]; i++)
            steer_client(world, client++, 10 * server, 0);
    }
    return world;
}

static void metis_gives_each_part_to_a_server_of_its_size(void **state)
{
    (void)state;
    struct steering *world = uneven_world();
    steer_decide(world, SECOND);
    for (int client = 0; client < 100; client++)
        assert_int_equal(10 * world->clients[client].server, world->clients[client].position.x);
    steering_free(world);
}

static volatile sig_atomic_t terminations;

static void count_termination(int number)
{
    terminations += number == SIGTERM;
}

static void metis_leaves_signal_handlers_as_they_were(void **state)
{
    (void)state;
    struct sigaction before;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = count_termination}, &before);
    struct steering *world = uneven_world();
    steer_decide(world, SECOND);
    steering_free(world);
    raise(SIGTERM);
    raise(SIGTERM);
    sigaction(SIGTERM, &before, NULL);
    assert_int_equal(terminations, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graph_sums_both_directions_over_the_scenes),
        cmocka_unit_test(a_crowd_is_grouped_within_the_budget),
        cmocka_unit_test(annealing_finds_the_best_of_all_allocations),
        cmocka_unit_test(a_chain_of_moves_starts_at_its_free_end),
        cmocka_unit_test(the_forecast_learns_a_corner_and_an_exit),
        cmocka_unit_test(refine_moves_when_it_may_and_when_it_pays),
        cmocka_unit_test(overload_bounds_a_server_when_capacity_is_short),
        cmocka_unit_test(refine_plans_many_servers_in_batches),
        cmocka_unit_test(metis_gives_each_part_to_a_server_of_its_size),
        cmocka_unit_test(metis_leaves_signal_handlers_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
