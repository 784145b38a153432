/* Every fuzz target, on the same few seeded mutations each time. */
#include "common/base/rng.h"
#include "tests/fuzz/targets.h"

static const char *const SPLINTERS[] = {
    "\n",   "\r",    " ",   ",",   "\"",
    "#",    "-",     "=",   "0",   "9",
    "e308", "e-320", "nan", "inf", "18446744073709551616",
    "\xff",
};

static void mutate(GString *text, struct rng *rng)
{
    const size_t at = rng_below(rng, text->len + 1), span = rng_below(rng, MIN(text->len - at, 24) + 1);
    switch (rng_below(rng, 4)) {
    case 0:
        g_string_erase(text, (gssize)at, (gssize)span);
        break;
    case 1:
        g_string_insert_len(text, (gssize)rng_below(rng, text->len + 1), text->str + at, (gssize)span);
        break;
    case 2:
        g_string_insert_c(text, (gssize)at, (char)rng_next(rng));
        break;
    default:
        g_string_insert(text, (gssize)at, SPLINTERS[rng_below(rng, G_N_ELEMENTS(SPLINTERS))]);
    }
}

static GString *input_for(const struct fuzz_target *target, size_t seeds, unsigned round)
{
    struct rng rng = rng_stream(round, target->name, 0);
    GString *text = g_string_new(seeds ? target->seeds[round % seeds] : "");
    for (uint64_t size = seeds ? 0 : rng_below(&rng, 400); size; size--)
        g_string_append_c(text, (char)rng_next(&rng));
    for (unsigned edits = round < seeds ? 0 : 1 + round % 3; edits; edits--)
        mutate(text, &rng);
    return text;
}

static void withstands_mutations(void **state)
{
    const struct fuzz_target *target = *state;
    const size_t seeds = g_strv_length((char **)target->seeds);
    unsigned accepted = 0;
    for (unsigned round = 0; round < target->quick_rounds; round++) {
        g_autoptr(GString) input = input_for(target, seeds, round);
        const bool took_effect = target->run((struct bytes){(uint8_t *)input->str, input->len});
        if (round < seeds && !took_effect)
            fail_msg("seed %u is refused", round);
        accepted += took_effect;
    }
    /* Inputs that all fail at the first check would prove little. */
    assert_true(accepted > target->quick_rounds / 50);
}

int main(void)
{
    int failed = 0;
    for (const struct fuzz_target *target = FUZZ_TARGETS; target->name; target++) {
        const struct CMUnitTest tests[] = {
            {target->name, withstands_mutations, .initial_state = (void *)target}};
        failed += cmocka_run_group_tests_name(target->name, tests, NULL, NULL);
    }
    return failed;
}
