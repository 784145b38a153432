/* What a player sees, with real processes: two bots processes' sightings against the brute-force scorer. */
#include "tests/support/naive_view.h"
#include "tests/support/scenarios.h"

#define WORLD \
    "movement=roam world=300 speed=20 aoi=100 sync=interest servers=2 avatars=30 move-period=100ms " \
    "delay=30ms warmup=500ms duration=2s replication="

static void live_scores_equal_brute_force(const char *mode)
{
    const char *options = text_printf(WORLD "%s", mode);
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    g_autofree char *flags = g_strjoinv(" --", words);
    /* The parts go once they have been collected, but a second name keeps a file. */
    const struct outcome outcome = shell(
        "dve run --%s --bots-processes 2 --out %s --json & run=$!; for bots in bots0 bots1; do "
        "while kill -0 $run && ! ln %s/parts/$bots/sightings.bin %s.$bots 2>/dev/null; do sleep 0.05; done; "
        "done; wait $run",
        flags, mode, mode, mode);
    json_t *summary = parse_json(outcome.out);
    struct scenario *scenario = scenario_of(options);
    naive_view_check(scenario, scratch_path(text_printf("%s.bots*", mode)), summary);
    assert_near(number_at(summary, "view.observers"), 30, 0);
    assert_true(number_at(summary, "view.delay_ms.min") > 60 - 2 * number_at(summary, "clock_error_ms") - 1);
    scenario_free(scenario);
}

static void under_forwarding(void **state)
{
    (void)state;
    live_scores_equal_brute_force("forward");
}

static void under_snapshots(void **state)
{
    (void)state;
    live_scores_equal_brute_force("snapshot");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(under_forwarding), cmocka_unit_test(under_snapshots)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
