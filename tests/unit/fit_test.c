/* The fit of a server's costs, on observations made from known ones. */
#include "tests/support/testing.h"

#include "bench/study/calibrate/fit.h"
#include "common/base/memory.h"
#include "common/base/rng.h"

enum {
    OBSERVATIONS = 80,
};

static double draw(struct rng *rng, double low, double high)
{
    return low + (high - low) * (double)rng_below(rng, 1000000) / 1e6;
}

/* Each cost is from a third to three times the typical one, on a machine that is four times as slow. */
static struct cpu_costs draw_costs(struct rng *rng)
{
    struct cpu_costs costs = TYPICAL_COSTS;
    for (int term = 0; term < TERM_COUNT; term++)
        costs.terms[term] *= 4 * pow(3, draw(rng, -1, 1));
    return costs;
}

/* A few terms make up each, and their sizes span a factor of a thousand. */
static struct observation draw_observation(struct rng *rng, const struct cpu_costs *costs, double noise)
{
    struct observation observation = {0};
    const double size = pow(10, draw(rng, 6, 9));
    for (int term = 0; term < TERM_COUNT; term++)
        if (TYPICAL_COSTS.terms[term] > 0 && (term == OP_PASS || !rng_below(rng, 4)))
            observation.operations.terms[term] = size * draw(rng, 0.1, 1) / TYPICAL_COSTS.terms[term];
    observation.cpu = costs_total(costs, &observation.operations) * draw(rng, 1 - noise, 1 + noise);
    return observation;
}

static void known_costs_come_back_despite_disturbed_probes(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct rng rng = rng_stream(seed, "fit", 0);
        const struct cpu_costs truth = draw_costs(&rng);
        struct observation observations[OBSERVATIONS];
        for (size_t i = 0; i < OBSERVATIONS; i++)
            observations[i] = draw_observation(&rng, &truth, 0);
        observations[3].cpu *= 2;
        observations[40].cpu *= 1.5;
        const struct cpu_costs fitted = fit_costs(observations, OBSERVATIONS);
        for (int i = 0; i < 20; i++) {
            const struct observation fresh = draw_observation(&rng, &truth, 0);
            assert_near(costs_total(&fitted, &fresh.operations) / fresh.cpu, 1, 0.05);
        }
    }
}

static void no_cost_is_negative(void **state)
{
    (void)state;
    /* Exactly 1,000 for a pass and -100 for a move. */
    struct observation observations[8] = {0};
    for (size_t i = 0; i < COUNT_OF(observations); i++) {
        observations[i].operations.warm[OP_PASS] = 1;
        observations[i].operations.warm[OP_MOVE] = (double)i;
        observations[i].cpu = 1000 - 100 * (double)i;
    }
    const struct cpu_costs fitted = fit_costs(observations, COUNT_OF(observations));
    assert_near(fitted.warm[OP_MOVE], 0, 0);
    assert_in_range(fitted.warm[OP_PASS], 300, 1000);
}

static void a_held_out_error_owes_nothing_to_its_own_observation(void **state)
{
    (void)state;
    struct observation observations[10] = {0};
    for (size_t i = 0; i < 9; i++) {
        observations[i].operations.warm[OP_PASS] = (double)i + 1;
        observations[i].cpu = ((double)i + 1) * TYPICAL_COSTS.warm[OP_PASS];
    }
    /* Only the last has moves, so a fit that saw it would match it. */
    observations[9].operations.warm[OP_MOVE] = 1;
    observations[9].cpu = 2 * TYPICAL_COSTS.warm[OP_MOVE];
    double errors[10];
    fit_held_out_errors(observations, 10, errors);
    assert_near(errors[9], -0.5, 1e-6);
    assert_near(median_magnitude(errors, 10), 0, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_costs_come_back_despite_disturbed_probes),
        cmocka_unit_test(no_cost_is_negative),
        cmocka_unit_test(a_held_out_error_owes_nothing_to_its_own_observation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
