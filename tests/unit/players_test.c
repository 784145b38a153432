#include "client/bots/schedule.h"
#include "common/movement/resolve.h"
#include "common/scenario/network.h"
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

static struct dve_motion motion_at(const struct population *population, size_t visit, nanos time)
{
    struct path path;
    population_start(population, visit, &path);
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
    for (size_t visit = 0; visit < 100; visit++) {
        struct path path;
        population_start(population, visit, &path);
        struct dve_motion before = population_locate(population, &path, 0);
        for (nanos time = step; time < 60 * SECOND; time += step) {
            const struct point next = population_locate(population, &path, time - MICROSECOND).position;
            const struct dve_motion now = population_locate(population, &path, time);
            assert_near((now.position.x - next.x) * 1e6, now.velocity.x, 1e-4);
            assert_near((now.position.y - next.y) * 1e6, now.velocity.y, 1e-4);
            /* Also at an edge, the sharpest change is from full speed one way to the other. */
            assert_true(distance(before.velocity, now.velocity) <= 10 / 0.15 * nanos_to_seconds(step));
            const double speed = hypot(now.velocity.x, now.velocity.y);
            samples++;
            resting += speed < 2.5;
            running += speed > 4.9 && speed < 5.0001;
            before = now;
        }
    }
    assert_near(resting / samples, 0.31, 0.03);
    assert_near(running / samples, 0.55, 0.1);
}

static void roamers_visit_evenly_spread(void **state)
{
    (void)state;
    enum {
        COUNT = 5000
    };
    const struct population *population =
        populate(text_printf("movement=roam world=100 aoi=10 speed=5 avatars=%d", COUNT));
    double strips[2][10] = {0};
    for (size_t visit = 0; visit < COUNT; visit++) {
        const struct point at = motion_at(population, visit, 300 * SECOND).position;
        strips[0][(int)(at.x / 10)]++;
        strips[1][(int)(at.y / 10)]++;
    }
    for (int i = 0; i < 20; i++)
        assert_near(strips[i / 10][i % 10], COUNT / 10.0, 80);
    /* However fast, a second takes a bounded number of legs. */
    assert_true(motion_at(populate("movement=roam speed=1e15"), 0, 10 * SECOND).position.x <= 1);
}

static void groups_visit_together(void **state)
{
    (void)state;
    const struct population *population =
        populate("movement=roam world=2000 aoi=100 speed=5 avatars=200 group=5");
    for (nanos time = 0; time < 1000 * SECOND; time += 99 * SECOND) {
        double apart = 0;
        for (size_t visit = 0; visit < 200; visit++) {
            const struct point at = motion_at(population, visit, time).position;
            const double from_first = distance(at, motion_at(population, visit - visit % 5, time).position);
            assert_true(from_first <= 12.5 && (from_first > 0) == (visit % 5 > 0));
            apart += distance(at, motion_at(population, (visit + 5) % 200, time).position);
        }
        assert_true(apart / 200 > 700);
    }
}

static void groups_come_and_go_together(void **state)
{
    (void)state;
    const struct population *population = populate(
        "movement=roam world=2000 aoi=100 speed=5 avatars=20 group=4 lifetime=20s ramp=2s duration=200s");
    size_t count, pairs = 0;
    const struct visit *visits = population_visits(population, &count);
    for (size_t a = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            if (visits[a].avatar / 4 == visits[b].avatar / 4) {
                const nanos time = visits[b].join;
                assert_true(time - visits[a].join <= 300 * MILLISECOND);
                assert_true(distance(motion_at(population, a, time).position,
                                     motion_at(population, b, time).position) <= 12.5);
                pairs++;
            }
    assert_true(pairs > 200);
}

/* Flags as a shell would split them. NULL if they are refused. The scenario lasts until the next call. */
static const struct scenario *try_flags(const char *flags)
{
    static struct scenario *latest;
    g_auto(GStrv) words = NULL;
    assert_true(g_shell_parse_argv(flags, NULL, &words, NULL));
    g_autoptr(scenario_draft) draft = draft_new();
    bool is_sound = true;
    for (GStrv word = words; is_sound && *word; word++)
        if (**word == '-') {
            is_sound = draft_set(draft, word[0], word[1], &error);
            word++;
        } else {
            is_sound = draft_read_file(draft, *word, &error);
        }
    scenario_free(latest);
    return latest = is_sound ? scenario_resolve(draft, &error) : NULL;
}

static const struct scenario *with_flags(const char *flags)
{
    const struct scenario *scenario = try_flags(flags);
    if (!scenario)
        fail_msg("%s: %s", flags, error.message);
    return scenario;
}

static struct population *populate_with(const char *flags)
{
    static struct population *latest;
    population_free(latest);
    latest = population_new(with_flags(flags), &error);
    assert_non_null(latest);
    return latest;
}

static void shares_are_exact(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "shares", 0);
    for (int round = 0; round < 200; round++) {
        const uint32_t avatars = 1 + (uint32_t)rng_below(&rng, 2000 >> round % 8);
        const uint32_t classes = 1 + (uint32_t)rng_below(&rng, 4);
        const char *flags = text_printf("--seed %d --avatars %u --lifetime 5s", round, avatars);
        uint32_t percents[5], left = 100;
        for (uint32_t i = 0; i < classes; i++) {
            percents[i] = round % 5 || i + 1 < classes ? (uint32_t)rng_below(&rng, left + 1) : left;
            left -= percents[i];
            flags = text_printf("%s --class 'c%u share=%u%%'", flags, i, percents[i]);
        }
        percents[classes] = left;
        const struct scenario *scenario = with_flags(flags);
        double counts[5] = {0};
        uint64_t ranks[5] = {0};
        for (uint32_t avatar = 0; avatar < avatars; avatar++) {
            const struct seat seat = avatar_seat(scenario, avatar);
            counts[seat.class_index]++;
            ranks[seat.class_index] += seat.rank;
            assert_int_equal(avatar_traits(scenario, avatar + 7 * avatars).class_index, seat.class_index);
        }
        for (uint32_t i = 0; i <= classes; i++) {
            assert_near(counts[i], avatars * percents[i] / 100.0, !percents[i] ? 0 : i ? 1.5 : 0.5001);
            assert_near((double)ranks[i], counts[i] * (counts[i] - 1) / 2, 0);
        }
        assert_int_equal(avatar_traits(scenario, FIRST_CLIENT_ID).class_index, classes);
    }
    /* Each of two bots processes gets some of each class. */
    const struct scenario *halves = with_flags("--avatars 6000 --class 'a share=50%'");
    double even = 0;
    for (uint32_t avatar = 0; avatar < 6000; avatar += 2)
        even += avatar_traits(halves, avatar).class_index;
    assert_near(even, 1500, 450);
}

static void avatars_have_their_own_values(void **state)
{
    (void)state;
    const struct scenario *scenario =
        with_flags("--avatars 8000 --delay 20ms..120ms --move-bytes 10..13 --jitter 3ms --movement hpa "
                   "--class 'Far: share = 25%, Delay=200 ms loss=2% move_period=\"100ms\"' "
                   "--class 'npc share=0.25 sees=off movement=stations move-bytes=0'");
    double delays[4] = {0}, sizes[4] = {0};
    for (uint32_t avatar = 0; avatar < 8000; avatar++) {
        const struct traits own = avatar_traits(scenario, avatar);
        const bool is_far = own.class_index == 0, is_npc = own.class_index == 1;
        assert_true(own.sees == !is_npc && own.jitter == 3 * MILLISECOND && own.loss == (is_far ? 0.02 : 0));
        assert_true(own.move_period == (is_far ? 100 * MILLISECOND : 2 * SECOND));
        assert_true(own.speed == (is_npc ? 0.025 : 0.005));
        assert_string_equal(own.movement, is_npc ? "stations" : "hpa");
        assert_in_range(own.delay, (is_far ? 200 : 20) * MILLISECOND, (is_far ? 200 : 120) * MILLISECOND);
        assert_in_range(own.move_bytes, is_npc ? 0 : 10, is_npc ? 0 : 13);
        if (!is_far && !is_npc) {
            delays[(own.delay - 20 * MILLISECOND - 1) / (25 * MILLISECOND)]++;
            sizes[own.move_bytes - 10]++;
        }
    }
    for (int i = 0; i < 4; i++) {
        assert_near(delays[i], 1000, 100);
        assert_near(sizes[i], 1000, 100);
    }
    const struct extremes extremes = scenario_extremes(scenario);
    assert_true(extremes.has_npcs && network_worst_case(scenario).client == 203 * MILLISECOND);
    assert_near(nanos_to_seconds(extremes.mean_period), 1 / (0.25 * 10 + 0.75 * 0.5), 1e-9);

    const char *file = scratch_file("classes.ini", "class = a share=30% delay=5ms speed=2\n");
    const struct traits changed = class_traits(with_flags(text_printf("%s --class 'A delay=9ms'", file)), 0);
    assert_true(changed.delay == 9 * MILLISECOND && changed.speed == 2);
    assert_true(class_traits(with_flags("--class 'a share=1%' --class 'a speed=3'"), 0).speed == 3);
    assert_int_equal(with_flags(text_printf("%s --class none", file))->class_count, 0);
}

static void bad_players_are_refused(void **state)
{
    (void)state;
    const char *many = "--seed 1",
               *trace = scratch_file("two.log", "0 c0 create client 0 0\n9 c0 update 1 1\n");
    for (int i = 0; i <= CLASS_LIMIT; i++)
        many = text_printf("%s --class 'c%d share=1%%'", many, i);
    const char *const cases[][2] = {
        {"--class 'a share=60%' --class 'b share=50%'", "add up to 110%"},
        {"--class 'a share=120%'", "share"},
        {"--class 'a delay=5ms'", "needs a share"},
        {"--class 'share=5%'", "begins with its name"},
        {"--class 'a 30%'", "KEY=VALUE"},
        {"--class '3g share=5%'", "cannot name a class"},
        {"--class 'default share=5%'", "is kept for"},
        {"--class 'a share=5%' --class 'A share=6%'", "given twice"},
        {"--class 'a share=5% loss=1% loss=2%'", "loss is given twice"},
        {"--class 'a share=5% dealy=5ms'", "did you mean 'delay'"},
        {"--class 'a share=5% servers=2'", "unknown key 'servers'"},
        {"--class 'a share=5% delay='", "missing"},
        {"--class 'a share=5% delay=11s'", "a: delay: 11s is not from"},
        {"--class 'a share=5% sees=maybe'", "neither on nor off"},
        {"--class 'a share=5% movement=rome'", "unknown movement"},
        {text_printf("--trace %s --aoi 1 --class 'a share=5%% speed=1'", trace), "no effect with a trace"},
        {text_printf("--trace %s --aoi 1 --ramp 1s", trace), "conflicts"},
        {many, "at most 64 classes"},
        {"--delay 9ms..2ms", "lower end first"},
        {"--delay 2ms..", "LOW..HIGH"},
        {"--delay 2...5ms", "LOW..HIGH"},
        {"--delay 20..150ms", "unit"},
        {"--move-bytes 0..2000", "1024"},
        {"--group 4", "roam"},
        {"--at 1s:crowd:0,0:share=2", "share"},
        {"--at 1s:crowd:0,0:radius=0", "radius"},
        {"--at 1s:crowd:0,0:for=0", "above 0"},
        {"--at 1s:crowd:0,0:for=1s:for=2s", "twice"},
        {"--at 1s:crowd:0,0:size=1", "unknown key"},
        {"--at 1s:crowd:0,0:10%", "KEY=VALUE"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (try_flags(cases[i][0]))
            fail_msg("%s was accepted", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
}

static void a_ramp_is_even_and_comes_before_the_window(void **state)
{
    (void)state;
    size_t count;
    const struct visit *visits = population_visits(populate("avatars=100 ramp=10s"), &count);
    assert_int_equal(count, 100);
    for (size_t i = 0; i < count; i++)
        assert_true(visits[i].avatar == i && visits[i].join == (nanos)i * 100 * MILLISECOND);
    population_visits(populate("avatars=100 ramp=10s warmup=0 duration=3s"), &count);
    assert_int_equal(count, 30);
    assert_true(with_flags("--ramp 10s")->warmup == 15 * SECOND);
}

static void a_crowd_takes_its_share_and_gives_it_back(void **state)
{
    (void)state;
    enum {
        COUNT = 500
    };
    const char *const movements[] = {"roam", "roam --group 5", "still", "stations", "ccp"};
    const struct point centre = {300, 200};
    for (size_t i = 0; i < COUNT_OF(movements); i++) {
        const char *flags = text_printf(
            "--world 500 --aoi 20 --speed 5 --duration 400s --avatars %d --movement %s", COUNT, movements[i]);
        const struct population *population = populate_with(flags);
        struct point during[COUNT], after[COUNT];
        for (size_t visit = 0; visit < COUNT; visit++) {
            during[visit] = motion_at(population, visit, 129 * SECOND).position;
            after[visit] = motion_at(population, visit, 400 * SECOND).position;
        }
        population =
            populate_with(text_printf("%s --at 10s:crowd:300,200:share=10%%:radius=40:for=120s", flags));
        double taken = 0;
        for (size_t visit = 0; visit < COUNT; visit++) {
            const struct point at = motion_at(population, visit, 129 * SECOND).position;
            taken += distance(at, during[visit]) > 0;
            assert_true(distance(at, during[visit]) == 0 || distance(at, centre) <= 40);
            assert_near(distance(motion_at(population, visit, 400 * SECOND).position, after[visit]), 0, 0);
        }
        assert_near(taken, COUNT / 10.0, i == 1 ? 5 : 2);
    }
    /* After a crowd within a crowd, everybody is with the first again. */
    const struct population *population =
        populate("avatars=50 at=1s:crowd:0.2,0.2:speed=1 at=5s:crowd:0.8,0.8:speed=1:for=5s");
    for (size_t visit = 0; visit < 50; visit++) {
        assert_true(distance(motion_at(population, visit, 9 * SECOND).position, (struct point){0.8, 0.8}) <=
                    0.1);
        assert_true(distance(motion_at(population, visit, 13 * SECOND).position, (struct point){0.2, 0.2}) <=
                    0.1);
    }
}

static void the_schedule_has_every_move_in_order(void **state)
{
    (void)state;
    const struct scenario *scenario =
        with_flags("--avatars 300 --lifetime 2s --ramp 1s --warmup 0 --duration 6s --move-period 300ms "
                   "--class 'a share=30% move-period=70ms' --class 'b share=1% move-period=1s'");
    struct schedule schedule;
    assert_true(schedule_init(&schedule, scenario, 1, 2, &error));
    g_autoptr(GHashTable) planned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t count;
    const struct visit *visits = population_visits(schedule.population, &count);
    for (const struct visit *visit = visits; visit < visits + count; visit++) {
        nanos time = population_phase(schedule.population, visit->avatar);
        for (uint32_t move = 0; visit->avatar % 2 && time < nanos_min(visit->leave, 6 * SECOND); move++) {
            if (time >= visit->join)
                g_hash_table_add(planned, g_strdup_printf("%u %u %jd", visit->avatar, move, (intmax_t)time));
            time += avatar_traits(scenario, visit->avatar).move_period;
        }
    }
    assert_true(g_hash_table_size(planned) > 4000);
    struct step step;
    for (nanos last = 0; schedule_next(&schedule, 6 * SECOND - 1, &step); last = step.time) {
        g_autofree char *move = g_strdup_printf("%u %u %jd", schedule.bots.items[step.bot].avatar,
                                                step.sequence, (intmax_t)step.time);
        assert_true(step.time >= last && (step.kind != STEP_MOVE || g_hash_table_remove(planned, move)));
    }
    assert_int_equal(g_hash_table_size(planned), 0);
    schedule_clear(&schedule);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roamers_run_rest_and_ease),
        cmocka_unit_test(roamers_visit_evenly_spread),
        cmocka_unit_test(groups_visit_together),
        cmocka_unit_test(groups_come_and_go_together),
        cmocka_unit_test(shares_are_exact),
        cmocka_unit_test(avatars_have_their_own_values),
        cmocka_unit_test(bad_players_are_refused),
        cmocka_unit_test(a_ramp_is_even_and_comes_before_the_window),
        cmocka_unit_test(a_crowd_takes_its_share_and_gives_it_back),
        cmocka_unit_test(the_schedule_has_every_move_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
