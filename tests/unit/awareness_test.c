#include "tests/support/scenarios.h"
#include "tests/support/testing.h"

#include "bench/run/scoring/awareness.h"
#include "common/movement/resolve.h"
#include "common/stats/measures.h"

static struct error error;

/* Every join, move and leave of one avatar id, in order. */
struct step {
    nanos time;
    bool present;
    struct point position;
    int64_t move; /* its number, or -1 */
};

struct history {
    uint32_t avatar;
    ARRAY(struct step) steps;
};

struct world {
    struct scenario *scenario;
    struct population *population;
    ARRAY(struct history) histories;
};

static struct history *history_of(struct world *world, uint32_t avatar)
{
    for (size_t i = 0; i < world->histories.count; i++)
        if (world->histories.items[i].avatar == avatar)
            return &world->histories.items[i];
    ARRAY_PUSH(world->histories) = (struct history){.avatar = avatar};
    return &world->histories.items[world->histories.count - 1];
}

static void replay_everything(struct world *world, nanos end)
{
    size_t count = 0;
    const struct visit *visits = population_visits(world->population, &count);
    for (size_t i = 0; i < count; i++) {
        struct history *history = history_of(world, visits[i].avatar);
        struct path path;
        population_start(world->population, i, &path);
        ARRAY_PUSH(history->steps) = (struct step){
            visits[i].join, true, population_locate(world->population, &path, visits[i].join).position, -1};
        const nanos period = avatar_traits(world->scenario, visits[i].avatar).move_period;
        nanos time = population_phase(world->population, visits[i].avatar);
        for (int64_t move = 0; time < MIN(end, visits[i].leave); move++, time += period)
            if (time >= visits[i].join)
                ARRAY_PUSH(history->steps) = (struct step){
                    time, true, population_locate(world->population, &path, time).position, move};
        ARRAY_PUSH(history->steps) = (struct step){.time = visits[i].leave, .move = -1};
    }
}

enum verdict {
    APART,
    EXPECTED,
    RACING,
};

static enum verdict judge(const struct history *history, const struct step *move, double radius,
                          nanos race_time)
{
    bool inside = false;
    for (size_t i = 0; i < history->steps.count && history->steps.items[i].time <= move->time + race_time;
         i++) {
        const struct step *step = &history->steps.items[i];
        const bool now = step->present && point_within(step->position, move->position, radius);
        if (now != inside && step->time >= move->time - race_time)
            return RACING;
        inside = now;
    }
    return inside ? EXPECTED : APART;
}

/* Stands for faulty servers, and counts by brute force what scoring should make of them. */
static void deliver_badly(const struct world *world, const struct history *mover, const struct step *move,
                          nanos race_time, struct awareness *awareness, struct awareness_score *truth)
{
    struct rng rng = {(uint64_t)move->time};
    for (size_t i = 0; i < world->histories.count; i++) {
        const struct history *other = &world->histories.items[i];
        const enum verdict verdict = other == mover || !avatar_traits(world->scenario, other->avatar).sees
                                         ? APART
                                         : judge(other, move, world->scenario->aoi, race_time);
        const bool delivered = rng_uniform(&rng) < (verdict == APART ? 0.01 : 0.9);
        const int copies = delivered + (delivered && rng_uniform(&rng) < 0.05);
        for (int copy = 0; copy < copies; copy++)
            awareness_add(awareness, (struct delivery){mover->avatar, (uint32_t)move->move, other->avatar});
        truth->expected += verdict == EXPECTED;
        truth->missed += verdict == EXPECTED && !delivered;
        truth->spurious += verdict == APART && delivered;
        truth->racing += verdict == RACING;
        truth->doubled += copies > 1;
    }
    awareness_add(awareness, (struct delivery){mover->avatar, (uint32_t)move->move, 4000000000});
    awareness_add(awareness, (struct delivery){4000000000, (uint32_t)move->move, mover->avatar});
}

static struct awareness_score compare_with_brute_force(const char *settings, nanos race_time)
{
    struct world world = {.scenario = scenario_of(settings)};
    const struct scenario *scenario = world.scenario;
    const struct window window = {scenario->warmup, scenario->warmup + scenario->duration};
    world.population = population_new(scenario, &error);
    replay_everything(&world, window.end + race_time + 1);
    struct awareness *awareness =
        awareness_new(scenario, world.population, window, race_time, scratch_path("."));
    struct awareness_score truth = {0}, unscored = {0}, score;
    for (struct history *mover = world.histories.items; mover < world.histories.items + world.histories.count;
         mover++)
        for (const struct step *step = mover->steps.items; step < mover->steps.items + mover->steps.count;
             step++) {
            if (step->move < 0)
                continue;
            const bool scored =
                window_holds(window, step->time) &&
                move_is_scored(scenario->seed, scenario->score, mover->avatar, (uint32_t)step->move);
            truth.moves += scored;
            if (scored || step->move % 8 == 0)
                deliver_badly(&world, mover, step, race_time, awareness, scored ? &truth : &unscored);
        }
    assert_true(awareness_finish(awareness, &score, &error));
    if (memcmp(&score, &truth, sizeof score) != 0)
        print_error("%s, race time %ld ns\n", settings, (long)race_time);
    assert_memory_equal(&score, &truth, sizeof score);
    for (size_t i = 0; i < world.histories.count; i++)
        free(world.histories.items[i].steps.items);
    free(world.histories.items);
    population_free(world.population);
    scenario_free(world.scenario);
    return score;
}

static nanos draw_race_time(struct rng *rng)
{
    return (nanos)(5e6 * exp2(8 * rng_uniform(rng)));
}

static void generated_worlds_score_as_by_brute_force(void **state)
{
    (void)state;
    uint64_t racing = 0, missed = 0;
    for (unsigned seed = 0; seed < 120; seed++) {
        struct rng rng = {seed};
        const char *movement = PICK(&rng, "ccp", "hpa", "hpn", "stations", "still");
        const char *speed = strcmp(movement, "still") ? PICK(&rng, "auto", "0.001", "0.05", "1") : "auto";
        g_autoptr(GString) settings = g_string_new(NULL);
        g_string_printf(settings, "seed=%u avatars=25 duration=12s movement=%s speed=%s", seed, movement,
                        speed);
        g_string_append(settings, PICK(&rng, " aoi=0.03", " aoi=0.2", " aoi=0.4", " aoi=3"));
        g_string_append(settings, PICK(&rng, " warmup=0", " warmup=2s"));
        g_string_append(settings, PICK(&rng, " move-period=100ms score=0.1", " move-period=700ms",
                                       " move-period=2s score=0.8"));
        g_string_append(settings, PICK(&rng, "", " lifetime=8s", " at=3s:crowd:0.3,0.3"));
        g_string_append(settings, PICK(&rng, "", "", " ramp=3s at=4s:crowd:0.6,0.6:share=40%:speed=2:for=3s",
                                       " class=a:share=30%:movement=roam:speed=0.3:move-period=150ms"
                                       " class=b:share=20%:sees=off:move-period=5s"));
        const struct awareness_score score = compare_with_brute_force(settings->str, draw_race_time(&rng));
        racing += score.racing;
        missed += score.missed;
    }
    assert_true(racing > 1000 && missed > 1000);
}

/* Clients that walk, jump, leave and come back, far from the origin and with sparse ids. */
static const char *write_trace(struct rng *rng, bool jumps)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool present[15] = {0};
    double xs[COUNT_OF(present)] = {0};
    for (int tick = 0; tick < 60; tick++)
        for (size_t i = 0; i < COUNT_OF(present); i++) {
            const double chance = rng_uniform(rng);
            xs[i] = !present[i] || (jumps && chance > 0.97) ? 20 * rng_uniform(rng)
                                                            : xs[i] + 0.1 * (chance - 0.5);
            if (present[i] || chance < 0.5 || !tick)
                g_string_append_printf(text, "%g c%zu %s %.6f -3\n", tick * 0.2, i * 1000,
                                       present[i] ? "update" : "create client", 1e6 + xs[i]);
            if (present[i] && chance < 0.06)
                g_string_append_printf(text, "%g c%zu destroy\n", tick * 0.2, i * 1000);
            present[i] = present[i] ? chance >= 0.06 : chance < 0.5 || !tick;
        }
    return scratch_file("trace.log", text->str);
}

static void traces_score_as_by_brute_force(void **state)
{
    (void)state;
    uint64_t racing = 0;
    for (unsigned seed = 0; seed < 30; seed++) {
        struct rng rng = {seed};
        const char *trace = write_trace(&rng, seed % 2);
        const char *settings =
            text_printf("seed=%u trace=%s aoi=4 move-period=%s", seed, trace, PICK(&rng, "150ms", "1s"));
        racing += compare_with_brute_force(settings, draw_race_time(&rng)).racing;
    }
    assert_true(racing > 1000);
}

static void moves_planned_at_one_instant_are_told_apart(void **state)
{
    (void)state;
    const char *settings = "seed=2 avatars=2000 warmup=1ms duration=1ms move-period=1ms aoi=0.05 score=1";
    struct scenario *scenario = scenario_of(settings);
    struct population *population = population_new(scenario, &error);
    g_autoptr(GHashTable) phases = g_hash_table_new(NULL, NULL);
    for (uint32_t avatar = 0; avatar < scenario->avatars; avatar++)
        g_hash_table_add(phases, GINT_TO_POINTER(population_phase(population, avatar)));
    assert_true(g_hash_table_size(phases) < scenario->avatars);
    population_free(population);
    scenario_free(scenario);
    assert_int_equal(compare_with_brute_force(settings, MILLISECOND / 2).moves, 2000);
}

static void the_race_time_follows_delay_and_hold(void **state)
{
    (void)state;
    struct scenario *scenario = scenario_of("delay=10ms jitter=2ms server-delay=3ms");
    assert_int_equal(awareness_race_time(scenario, 30 * MILLISECOND), 95 * MILLISECOND);
    scenario_free(scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_worlds_score_as_by_brute_force),
        cmocka_unit_test(traces_score_as_by_brute_force),
        cmocka_unit_test(moves_planned_at_one_instant_are_told_apart),
        cmocka_unit_test(the_race_time_follows_delay_and_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
