/* dve-peers: what its relays deliver against brute force, and how it ends. */
#include "tests/support/jobs.h"

#ifdef DVE_HAS_PEERS

#include <signal.h>

#include "bench/run/launch/machine.h"
#include "bench/speed/peers/redis_server.h"
#include "common/base/memory.h"
#include "common/movement/population.h"
#include "common/text/numbers.h"

enum {
    AVATARS = 101, /* so that the last shared socket is not full */
    ROUNDS = 2,
};

static void need_two_cores(void)
{
    json_t *cores = machine_cores();
    const size_t count = json_array_size(cores);
    json_decref(cores);
    if (count < 2)
        skip();
}

static void need_redis(void)
{
    struct error error;
    char *version = redis_server_version(&error);
    if (!version)
        skip();
    g_free(version);
}

static double count_neighbour_pairs(double world)
{
    struct error error;
    struct scenario *scenario = scenario_from_text(
        text_printf("avatars = %d\nseed = 7\nworld = %s\n", AVATARS, number_text(world).text), &error);
    assert_non_null(scenario);
    struct population *population = population_new(scenario, &error);
    struct point positions[AVATARS];
    for (size_t i = 0; i < AVATARS; i++) {
        struct path path;
        population_start(population, i, &path);
        positions[i] = population_locate(population, &path, 0).position;
    }
    double pairs = 0;
    for (size_t i = 0; i < AVATARS; i++)
        for (size_t j = 0; j < AVATARS; j++)
            pairs += i != j && point_within(positions[i], positions[j], scenario->aoi);
    population_free(population);
    scenario_free(scenario);
    return pairs;
}

static json_t *run_once(const char *system, const char *cell)
{
    need_two_cores();
    json_t *verdict =
        shell_json("dve-peers --json --systems %s --cells %s --avatars %d --duration %dms --seed 7", system,
                   cell, AVATARS, ROUNDS * 100);
    assert_string_equal(processes_left(), "");
    assert_true(json_is_null(json_at(verdict, "cells.0.systems.0.avatars")));
    json_t *trial = json_at(verdict, "cells.0.systems.0.trials.0");
    assert_near(number_at(trial, "moves"), AVATARS * ROUNDS, 0);
    const double wanted = number_at(verdict, "cells.0.neighbours");
    assert_near(count_neighbour_pairs(number_at(trial, "world")) / AVATARS, wanted, wanted * 0.15);
    return trial;
}

static void check_counts(const char *system, const char *cell)
{
    json_t *trial = run_once(system, cell);
    const double expected = ROUNDS * count_neighbour_pairs(number_at(trial, "world"));
    assert_near(number_at(trial, "deliveries"), expected, 0);
    assert_near(number_at(trial, "acks"), expected, 0);
    assert_near(number_at(trial, "complete"), AVATARS * ROUNDS, 0);
}

static void redis_reaches_every_neighbour(void **state)
{
    (void)state;
    need_redis();
    check_counts("redis", "own-10");
    check_counts("redis", "shared-50");
    check_counts("redis-plain", "shared-10");
}

static void enet_reaches_every_neighbour(void **state)
{
    (void)state;
    check_counts("enet", "own-50");
    check_counts("enet-plain", "own-10");
}

/* Its avatars move, so a few pairs differ. */
static void dve_gets_the_same_load(void **state)
{
    (void)state;
    json_t *trial = run_once("dve", "shared-10");
    const double expected = ROUNDS * count_neighbour_pairs(number_at(trial, "world"));
    assert_near(number_at(trial, "deliveries"), expected, expected * 0.1);
}

static void an_interrupt_leaves_nothing(void **state)
{
    (void)state;
    need_two_cores();
    need_redis();
    const char *const cases[][2] = {{"redis", "redis-server"}, {"enet", "dve-peers"}, {"dve", "dve"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(shell("mkdir temporary").status, 0);
        const pid_t job = job_start(
            "peers", "env TMPDIR=temporary dve-peers --systems %s --avatars 64 --duration 1min", cases[i][0]);
        /* The first redis-server only prints its version. */
        if (!strcmp(cases[i][0], "redis"))
            await_success("ls temporary/*/redis.log");
        await_success("grep -qs '^[0-9]* (%s) . %d ' /proc/[0-9]*/stat", cases[i][1], job);
        const int child =
            (int)number_at(shell_json("echo [$(cat /proc/%d/task/%d/children)]", job, job), "0");
        kill(job, SIGINT);
        assert_int_equal(job_wait("peers").status, 130);
        assert_int_equal(kill(child, 0), -1);
        await_no_processes();
        assert_int_equal(shell("rmdir temporary").status, 0);
    }
}

static void bad_usage_is_explained(void **state)
{
    (void)state;
    need_two_cores();
    const char *const cases[][2] = {
        {"dve-peers --systems rediss", "did you mean 'redis'"},
        {"dve-peers --cells ''", "names no cell"},
        {"dve-peers --duration 2", "--duration"},
        {"dve-peers --enet-tick 0", "--enet-tick must be from"},
        {"dve-peers --systems enet --cells shared-10", "nothing to measure"},
        {"PATH=" DVE_BUILD_DIR "/bin dve-peers", "redis-server 7.0.10 or later"},
        {"ulimit -n 256; dve-peers --systems enet --avatars 1000", "ulimit -Hn"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct outcome outcome = shell("%s", cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        job_test(redis_reaches_every_neighbour), job_test(enet_reaches_every_neighbour),
        job_test(dve_gets_the_same_load),        job_test(an_interrupt_leaves_nothing),
        job_test(bad_usage_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

/* Skipped: without libenet there is no such program. */
int main(void)
{
    return 77;
}

#endif
