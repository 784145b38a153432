#include "common/alloc/allocator.h"
#include "common/base/memory.h"
#include "common/movement/population.h"
#include "common/movement/resolve.h"
#include "common/movement/station_set.h"
#include "tests/support/testing.h"

static struct error error;

/* The population lasts until the next call. */
static struct population *try_populate(const char *ini)
{
    static struct population *latest;
    g_autoptr(scenario_draft) draft = draft_new();
    struct scenario *scenario = draft_read_file(draft, scratch_file("world.ini", ini), &error)
                                    ? scenario_resolve(draft, &error)
                                    : NULL;
    population_free(latest);
    latest = scenario ? population_new(scenario, &error) : NULL;
    scenario_free(scenario);
    return latest;
}

static struct population *populate(const char *ini)
{
    struct population *population = try_populate(ini);
    if (!population)
        fail_msg("%s", error.message);
    return population;
}

static struct dve_motion motion_at(const struct population *population, size_t visit, nanos time)
{
    struct path path;
    population_start(population, visit, &path);
    return population_locate(population, &path, time);
}

static struct point place_at(const struct population *population, size_t visit, double seconds)
{
    return motion_at(population, visit, llround(seconds * 1e9)).position;
}

static double distance(struct point a, struct point b)
{
    return hypot(a.x - b.x, a.y - b.y);
}

/* Kolmogorov and Smirnov's test at the level of 0.1%, at twenty points. */
static void starts_follow_their_distributions(void **state)
{
    (void)state;
    enum {
        COUNT = 20000,
        STEPS = 20
    };
    for (int is_skewed = 0; is_skewed < 2; is_skewed++) {
        const struct population *population = populate(
            text_printf("avatars=%d\nworld=3\ndistribution=%s", COUNT, is_skewed ? "skewed" : "uniform"));
        double below[STEPS][2] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            const struct point at = place_at(population, i, 0);
            for (int step = 0; step < STEPS; step++) {
                below[step][0] += at.x < 3.0 * step / STEPS;
                below[step][1] += at.y < 3.0 * step / STEPS;
            }
        }
        for (int step = 0; step < STEPS; step++) {
            const double share = (double)step / STEPS;
            const double expected = is_skewed ? erf(share / 0.27 / M_SQRT2) / erf(1 / 0.27 / M_SQRT2) : share;
            assert_near(below[step][0] / COUNT, expected, 1.95 / sqrt(COUNT));
            assert_near(below[step][1] / COUNT, expected, 1.95 / sqrt(COUNT));
        }
    }
}

/* With no latency, t2 updates a replica just where its avatar's last two moves had no neighbour on that
 * server. */
static double t2_updates(const struct population *population, uint32_t avatars, uint32_t servers,
                         double seconds)
{
    struct allocator *bisect = allocator_new(
        &(struct allocator_settings){.strategy = "bisect", .params = (char *[]){NULL}, .radius = 0.11},
        &error);
    for (uint32_t i = 0; i < servers; i++)
        allocator_tell(bisect,
                       &(struct event){.type = EVENT_SERVER_CREATE, .server = i, .capacity = avatars});
    g_autofree struct point *places = g_new(struct point, avatars);
    for (uint32_t i = 0; i < avatars; i++) {
        allocator_tell(bisect, &(struct event){.type = EVENT_CLIENT_CREATE,
                                               .client = i,
                                               .position = place_at(population, i, 0)});
        places[i] = place_at(population, i, seconds);
    }
    struct decision decision;
    assert_true(allocator_decide(bisect, 0, &decision, &error));
    double updates = 0;
    for (uint32_t i = 0; i < avatars; i++) {
        unsigned reached = 0;
        const struct point earlier = place_at(population, i, seconds - 2);
        for (size_t j = 0; j < decision.count; j++)
            if (point_within(places[i], places[decision.assignments[j].client], 0.11) ||
                point_within(earlier, places[decision.assignments[j].client], 0.11))
                reached |= 1u << decision.assignments[j].server;
        updates += servers - __builtin_popcount(reached);
    }
    allocator_free(bisect);
    return updates;
}

/* The count swings with the laps, so each seed is taken at another time of the paper's 200 s. */
static void workloads_match_the_sync_paper(void **state)
{
    (void)state;
    enum {
        SEEDS = 50
    };
    const char *const distributions[] = {"uniform", "skewed", "clustered"};
    const struct {
        uint32_t avatars, servers;
        double published[3];
    } table[] = {{350, 5, {1144, 794, 914}},
                 {600, 5, {2042, 1282, 1428}},
                 {600, 9, {4125, 2740, 3381}},
                 {900, 9, {6142, 4070, 4488}}};
    for (size_t row = 0; row < COUNT_OF(table); row++)
        for (size_t i = 0; i < COUNT_OF(distributions); i++) {
            double sum = 0;
            for (int seed = 1; seed <= SEEDS; seed++)
                sum += t2_updates(populate(text_printf("avatars=%u\ndistribution=%s\nseed=%d",
                                                       table[row].avatars, distributions[i], seed)),
                                  table[row].avatars, table[row].servers, 200.0 * seed / SEEDS);
            assert_near(sum / SEEDS / table[row].published[i], 1, i == 2 ? 0.15 : 0.1);
        }
}

static void check_way(const struct population *population, size_t index, const struct visit *visit)
{
    const struct bounds world = population_bounds(population);
    struct rng rng = rng_stream(1, "steps", index);
    struct path path;
    population_start(population, index, &path);
    struct dve_motion before = population_locate(population, &path, visit->join);
    for (nanos time = visit->join; time < nanos_min(visit->leave, 100 * SECOND);) {
        const nanos step = 1 + (nanos)rng_below(&rng, (8 * SECOND) >> rng_below(&rng, 8));
        const double top_speed = population_top_speed_between(population, &path, time, time + step);
        const struct dve_motion now = population_locate(population, &path, time += step);
        const struct dve_motion direct = motion_at(population, index, time);
        assert_memory_equal(&now, &direct, sizeof now);
        assert_true(now.position.x >= 0 && now.position.x <= world.max.x && now.position.y >= 0 &&
                    now.position.y <= world.max.y);
        assert_true(distance(before.position, now.position) <=
                    fmin(top_speed, population_top_speed(population)) * nanos_to_seconds(step) + 1e-12);
        before = now;
    }
}

static void ways_are_continuous_and_ignore_who_asks(void **state)
{
    (void)state;
    const char *const movements[] = {"ccp", "hpa", "hpn", "stations", "still", "roam", "roam\ngroup=3"};
    const char *const extras[] = {
        "", "speed=0.4\nlifetime=60s\nat=20s:crowd:1,1\nat=20s:crowd:0,1\nat=50s:crowd:0.5,0.5",
        "world=0.01\nspeed=0.0001\ndistribution=clustered", "speed=0",
        ("speed=0.05\nlifetime=50s\nramp=9s\nclass=a share=50% speed=0.1\nat=5s:crowd:1,1:for=20s:share=50%\n"
         "at=10s:crowd:0,1:for=2s\nat=12500ms:crowd:0,0:for=100ms\nat=50s:crowd:0.5,0.5:for=9s:speed=0.2")};
    for (size_t i = 0; i < COUNT_OF(movements) * COUNT_OF(extras); i++) {
        const struct population *population =
            populate(text_printf("avatars=8\nduration=100s\nmovement=%s\n%s", movements[i / COUNT_OF(extras)],
                                 extras[i % COUNT_OF(extras)]));
        size_t count;
        const struct visit *visits = population_visits(population, &count);
        for (size_t visit = 0; visit < count; visit++)
            check_way(population, visit, &visits[visit]);
    }
    const struct point few = place_at(populate("avatars=8\nmovement=hpa"), 7, 9);
    assert_near(distance(few, place_at(populate("avatars=99\nmovement=hpa\naoi=1\nservers=1"), 7, 9)), 0, 0);
    assert_true(distance(few, place_at(populate("avatars=8\nmovement=hpa\nseed=2"), 7, 9)) > 0);
}

static void velocity_is_the_rate_of_change(void **state)
{
    (void)state;
    const char *const movements[] = {"ccp", "hpa", "stations"};
    for (size_t i = 0; i < COUNT_OF(movements); i++) {
        const struct population *population = populate(text_printf("movement=%s", movements[i]));
        for (size_t visit = 0; visit < 400; visit++) {
            const struct dve_motion now = motion_at(population, visit, 21 * SECOND);
            const struct point next = motion_at(population, visit, 21 * SECOND + MICROSECOND).position;
            assert_near((next.x - now.position.x) * 1e6, now.velocity.x, 1e-7);
            assert_near((next.y - now.position.y) * 1e6, now.velocity.y, 1e-7);
        }
    }
}

static void circles_return_to_their_start(void **state)
{
    (void)state;
    const struct population *population = populate("world=1000\naoi=0.11");
    const double lap = 2 * M_PI * 0.03 / 0.005;
    double turns = 0;
    for (size_t i = 0; i < 400; i++) {
        const struct point start = place_at(population, i, 0), far = place_at(population, i, lap / 2);
        assert_near(distance(start, far), 0.06, 1e-9);
        assert_near(distance(start, place_at(population, i, 3 * lap)), 0, 1e-9);
        assert_true(distance(far, place_at(population, i, 1.5 * lap)) > 1e-6);
        const struct point velocity = motion_at(population, i, 0).velocity;
        turns += copysign(1, velocity.x * (far.y - start.y) - velocity.y * (far.x - start.x));
    }
    assert_near(turns, 0, 3.3 * sqrt(400));
}

static void a_world_in_metres_is_the_unit_world_enlarged(void **state)
{
    (void)state;
    static const char *const CASES[] = {"movement=ccp", "movement=hpa", "movement=hpn", "movement=stations",
                                        "distribution=clustered"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct point small[50];
        const struct population *population = populate(text_printf("world=4\n%s", CASES[i]));
        for (size_t visit = 0; visit < COUNT_OF(small); visit++)
            small[visit] = place_at(population, visit, 600);
        population = populate(text_printf("world=4000\naoi=110\n%s", CASES[i]));
        for (size_t visit = 0; visit < COUNT_OF(small); visit++) {
            const struct point enlarged = {1000 * small[visit].x, 1000 * small[visit].y};
            assert_near(distance(place_at(population, visit, 600), enlarged), 0, 1e-3);
        }
    }
}

static void hot_points_gather_avatars(void **state)
{
    (void)state;
    const struct population *population = populate("world=100\naoi=0.11\nspeed=5\nmovement=hpn\navatars=200");
    struct point seen[200];
    size_t groups = 0;
    for (size_t i = 0; i < 200; i++) {
        const struct point at = place_at(population, i, 40);
        size_t group = 0;
        while (group < groups && distance(seen[group], at) > 1)
            group++;
        if (group == groups)
            seen[groups++] = at;
    }
    assert_int_equal(groups, 3);

    population = populate("world=100\naoi=0.11\nspeed=5\nmovement=hpa");
    struct path path;
    population_start(population, 0, &path);
    unsigned visited = 0;
    for (nanos time = 0; time < 1000 * SECOND; time += 100 * MILLISECOND)
        for (size_t group = 0; group < groups; group++)
            visited |=
                (unsigned)(distance(population_locate(population, &path, time).position, seen[group]) < 1)
                << group;
    assert_int_equal(visited, 7);
}

static void crowds_gather_and_visit(void **state)
{
    (void)state;
    const struct point goal = {0.9, 0.3}, before = place_at(populate("movement=still"), 5, 10);
    const struct point planned = place_at(populate("movement=still\nat=10s:crowd:0.9,0.3"), 5, 20);
    struct population *population = populate("movement=still");
    population_add_crowd(population, 10 * SECOND, (struct crowd){goal, .share = 1});
    assert_near(distance(place_at(population, 5, 10), before), 0, 1e-12);
    assert_near(distance(place_at(population, 5, 20), planned), 0, 0);
    for (size_t i = 0; i < 400; i++)
        assert_true(distance(place_at(population, i, 70.0 + (double)i), goal) <= 0.1 + 1e-12);
}

static void churn_keeps_the_count_and_the_mean(void **state)
{
    (void)state;
    size_t count;
    const struct visit *visits =
        population_visits(populate("avatars=500\nlifetime=10s\nduration=195s"), &count);
    assert_near((double)count - 500, 10000, 3.3 * sqrt(10000));
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    int present[3] = {0};
    for (size_t i = 0; i < count; i++) {
        assert_true(g_hash_table_add(ids, GUINT_TO_POINTER(visits[i].avatar)));
        assert_true(visits[i].join < visits[i].leave && (!i || visits[i - 1].join <= visits[i].join));
        for (nanos k = 0; k < 3; k++)
            present[k] += visits[i].join <= k * 100 * SECOND && k * 100 * SECOND < visits[i].leave;
    }
    assert_true(present[0] == 500 && present[1] == 500 && present[2] == 500);
}

static void bots_follow_edges_and_wait(void **state)
{
    (void)state;
    scratch_file("line.stations", "\xef\xbb\xbf"
                                  "EDGE a b\r\n\r\nstation\ta\t0\t0\t5s\t5s\t0 # "
                                  "first\r\nstation,b,10,0,0,0,0\r\nstation c 10 10 1s 2s 1\r\nedge b c");
    const struct population *population =
        populate("world=10\nspeed=1\nstations=line.stations\ndistribution=skewed");
    int checked = 0;
    for (size_t i = 0; i < 400; i++) {
        const struct point start = place_at(population, i, 0);
        if (start.x > 4 || start.y > 4)
            continue;
        const double arrival = hypot(start.x, start.y);
        assert_near(distance(place_at(population, i, arrival + 4.9), (struct point){0, 0}), 0, 1e-6);
        assert_near(distance(place_at(population, i, arrival + 8), (struct point){3, 0}), 0, 1e-6);
        assert_near(distance(place_at(population, i, arrival + 17), (struct point){10, 2}), 0, 1e-6);
        const double wandered = distance(place_at(population, i, 500), (struct point){10, 10});
        assert_true(wandered > 0 && wandered <= 1 + 1e-9);
        checked++;
    }
    assert_true(checked > 100);
}

static void built_in_sets_have_edges_both_ways(void **state)
{
    (void)state;
    const struct {
        const char *name;
        size_t stations, edges;
    } sets[] = {{"city", 9, 22}, {"wells10", 10, 32}, {"wells50", 50, 276}};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct station_set *set = station_set_load(sets[i].name, 2, &error);
        assert_int_equal(set->stations.count, sets[i].stations);
        size_t edges = 0;
        int balance[50][50] = {0};
        for (size_t from = 0; from < set->stations.count; from++)
            for (size_t edge = 0; edge < set->stations.items[from].edges.count; edge++, edges++) {
                balance[from][set->stations.items[from].edges.items[edge]]++;
                balance[set->stations.items[from].edges.items[edge]][from]--;
            }
        assert_int_equal(edges, sets[i].edges);
        assert_memory_equal(balance, (int[50][50]){0}, sizeof balance);
        assert_near(set->stations.items[0].wander, 0.03, 0);
        station_set_free(set);
    }
}

static const char TRACE[] =
    "100 c7 create client -4 0\n101 c7 update 0.1 0.7\n103 c7 update 0.1 0.7\n"
    "103 c2 create client 1e1 5\n104 c7 update 3 3 2\n104 c7 destroy\n"
    "105 c3 create client 1 1\n105 c3 destroy\n"
    "106 c7 create client 9 9\n107 c2 update 2 5\n108 c7 update 9 7\n108 c7 destroy\n";

static void traces_play_exactly(void **state)
{
    (void)state;
    scratch_file("walk.log", TRACE);
    const struct population *population = populate("trace=walk.log\naoi=1");
    const struct visit expected[] = {
        {7, 0, 4 * SECOND}, {2, 3 * SECOND, NEVER}, {3, 5 * SECOND, 5 * SECOND + 1}, {7, 6 * SECOND, NEVER}};
    size_t count;
    const struct visit *visits = population_visits(population, &count);
    assert_int_equal(count, COUNT_OF(expected));
    for (size_t i = 0; i < count; i++)
        assert_true(visits[i].avatar == expected[i].avatar && visits[i].join == expected[i].join &&
                    visits[i].leave == expected[i].leave);
    const struct {
        size_t visit;
        double time;
        struct point place;
    } places[] = {{0, 0, {-4, 0}}, {0, 1, {0.1, 0.7}}, {0, 2.5, {0.1, 0.7}}, {0, 3, {0.1, 0.7}},
                  {0, 4, {3, 3}},  {1, 3, {10, 5}},    {1, 4, {8, 5}},       {1, 9, {2, 5}},
                  {2, 5, {1, 1}},  {3, 6, {9, 9}},     {3, 7, {9, 8}}};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        assert_near(distance(place_at(population, places[i].visit, places[i].time), places[i].place), 0, 0);
    assert_near(motion_at(population, 1, 4 * SECOND).velocity.x, -2, 1e-12);
    assert_memory_equal((struct bounds[]){population_bounds(population)},
                        (&(struct bounds){{-4, 0}, {10, 9}}), sizeof(struct bounds));

    population = populate("trace=walk.log\naoi=1\ntrace-start=103.5s\nduration=1s");
    visits = population_visits(population, &count);
    assert_true(count == 2 && visits[0].avatar == 2 && visits[1].join == 0 && visits[1].leave == SECOND / 2);
    assert_near(place_at(population, 0, 0.5).x, 8, 0);
}

static void bad_inputs_name_their_line(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {"trace", "0 c4294967295 create client 0 0\n", "input.txt:1: c4294967295 is above"},
        {"trace", "0 c1 create client 0 0\n1 c2 update 0 0\n", "input.txt:2: c2 has not been created"},
        {"trace", "0 c1 create client 0 0\n1 c1 create client 0 0\n", "input.txt:2: c1 is created again"},
        {"trace", "0 c1 create client 0 0\n1 c1 destroy\n2 c1 destroy\n",
         "input.txt:3: c1 has been destroyed"},
        {"trace", "0 c1 create client 0 0\n1 c1 update 0.5", "input.txt:2:"},
        {"trace", "0 s1 create server 5\n", "creates no client"},
        {"trace", "0 c1 create client 0 0\n", "give --duration"},
        {"stations", "# none\n", "has no station"},
        {"stations", "staton a 0 0 0 0 0\n", "input.txt:1: unknown keyword 'staton'; did you mean 'station'"},
        {"stations", "station a 0,5 0,5 0 0 0\n", "input.txt:1: expected 'station NAME"},
        {"stations", "station a 0 0 10 30 0\n", "needs a unit"},
        {"stations", "station a 0 0 2s 1s 0\n", "is more than"},
        {"stations", "station a 5 0 0 0 0\n", "outside the world"},
        {"stations", "station a 0 0 0 0 0\nstation a 1 1 0 0 0\n", "input.txt:2: there is already"},
        {"stations", "station inn 0 0 0 0 0\n\nedge inn in\n",
         "input.txt:3: unknown station 'in'; did you mean 'inn'"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        scratch_file("input.txt", CASES[i][1]);
        assert_null(try_populate(text_printf("aoi=1\n%s=input.txt", CASES[i][0])));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, CASES[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_follow_their_distributions),
        cmocka_unit_test(workloads_match_the_sync_paper),
        cmocka_unit_test(ways_are_continuous_and_ignore_who_asks),
        cmocka_unit_test(velocity_is_the_rate_of_change),
        cmocka_unit_test(circles_return_to_their_start),
        cmocka_unit_test(a_world_in_metres_is_the_unit_world_enlarged),
        cmocka_unit_test(hot_points_gather_avatars),
        cmocka_unit_test(crowds_gather_and_visit),
        cmocka_unit_test(churn_keeps_the_count_and_the_mean),
        cmocka_unit_test(bots_follow_edges_and_wait),
        cmocka_unit_test(built_in_sets_have_edges_both_ways),
        cmocka_unit_test(traces_play_exactly),
        cmocka_unit_test(bad_inputs_name_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
