#include "common/base/memory.h"
#include "common/movement/population.h"
#include "tests/support/world.h"

static struct error error;

/* The population lasts until the next call. */
static struct population *populate(const char *options)
{
    static struct population *latest;
    struct scenario *scenario = scenario_of(options);
    population_free(latest);
    latest = population_new(scenario, &error);
    scenario_free(scenario);
    assert_non_null(latest);
    return latest;
}

static struct motion motion_at(const struct population *population, size_t stay, nanos time)
{
    struct path path;
    population_start(population, stay, &path);
    return population_locate(population, &path, time);
}

static double distance(struct point a, struct point b)
{
    return hypot(a.x - b.x, a.y - b.y);
}

static void roamers_run_rest_and_ease(void **state)
{
    (void)state;
    const struct population *population = populate("movement=roam world=100 aoi=10 speed=5 avatars=100");
    const nanos step = 10 * MILLISECOND;
    double samples = 0, resting = 0, running = 0;
    for (size_t stay = 0; stay < 100; stay++) {
        struct path path;
        population_start(population, stay, &path);
        struct motion before = population_locate(population, &path, 0);
        for (nanos time = step; time < 60 * SECOND; time += step, samples++) {
            const struct point next = population_locate(population, &path, time - MICROSECOND).position;
            const struct motion now = population_locate(population, &path, time);
            assert_near((now.position.x - next.x) * 1e6, now.velocity.x, 1e-4);
            assert_near((now.position.y - next.y) * 1e6, now.velocity.y, 1e-4);
            /* Also at an edge, the sharpest change is from full speed one way to the other. */
            assert_true(distance(before.velocity, now.velocity) <= 10 / 0.15 * nanos_to_seconds(step));
            const double speed = hypot(now.velocity.x, now.velocity.y);
            resting += speed < 2.5;
            running += speed > 4.9 && speed < 5.0001;
            before = now;
        }
    }
    assert_near(resting / samples, 0.31, 0.03);
    assert_near(running / samples, 0.55, 0.1);
}

static void roamers_stay_evenly_spread(void **state)
{
    (void)state;
    enum {
        COUNT = 5000
    };
    const struct population *population =
        populate(text_printf("movement=roam world=100 aoi=10 speed=5 avatars=%d", COUNT));
    double strips[2][10] = {0};
    for (size_t stay = 0; stay < COUNT; stay++) {
        const struct point at = motion_at(population, stay, 300 * SECOND).position;
        strips[0][(int)(at.x / 10)]++;
        strips[1][(int)(at.y / 10)]++;
    }
    for (int i = 0; i < 20; i++)
        assert_near(strips[i / 10][i % 10], COUNT / 10.0, 80);
    /* However fast, a second takes a bounded number of legs. */
    assert_true(motion_at(populate("movement=roam speed=1e15"), 0, 10 * SECOND).position.x <= 1);
}

static void groups_stay_together(void **state)
{
    (void)state;
    const struct population *population =
        populate("movement=roam world=2000 aoi=100 speed=5 avatars=200 group=5");
    for (nanos time = 0; time < 1000 * SECOND; time += 99 * SECOND) {
        double apart = 0;
        for (size_t stay = 0; stay < 200; stay++) {
            const struct point at = motion_at(population, stay, time).position;
            const double from_first = distance(at, motion_at(population, stay - stay % 5, time).position);
            assert_true(from_first <= 12.5 && (from_first > 0) == (stay % 5 > 0));
            apart += distance(at, motion_at(population, (stay + 5) % 200, time).position);
        }
        assert_true(apart / 200 > 700);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roamers_run_rest_and_ease),
        cmocka_unit_test(roamers_stay_evenly_spread),
        cmocka_unit_test(groups_stay_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
