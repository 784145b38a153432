/* Classes, NPCs and ramps through the commands, against what the logfiles show. */
#include "tests/support/testing.h"

#include <stdbool.h>

#define MIXED \
    "--avatars 60 --servers 2 --aoi 0.2 --movement still --sync interest --move-period 500ms --hold 0 " \
    "--class 'fast share=25% move-period=100ms' --class 'npc share=20% sees=off move-period=250ms' "

enum {
    AVATARS = 60,
    FAST = 0,
    NPC = 1,
    DEFAULT = 2,
};

/* Tells the classes apart by how often `dve gen` moves them in a second, and compares all pairs. */
static void count_received(double seconds, double received[3])
{
    assert_int_equal(
        shell("rm -rf mixed && dve gen %s --duration 1s --log-resolution 0 --out mixed", MIXED).status, 0);
    g_auto(GStrv) lines = g_strsplit(file_text(scratch_path("mixed/state.log")), "\n", -1);
    double x[AVATARS] = {0}, y[AVATARS] = {0};
    int rates[AVATARS] = {0};
    bool is_npc[AVATARS] = {0};
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        if (g_strv_length(words) < 5 || **line == '#')
            continue;
        const uint64_t id = g_ascii_strtoull(words[1] + 1, NULL, 10);
        assert_in_range(id, 0, AVATARS - 1);
        if (strcmp(words[2], "create") != 0) {
            rates[id]++;
            continue;
        }
        x[id] = g_ascii_strtod(words[4], NULL);
        y[id] = g_ascii_strtod(words[5], NULL);
        is_npc[id] = g_str_has_suffix(*line, "# sees=off");
    }
    for (int to = 0; to < AVATARS; to++) {
        assert_int_equal(is_npc[to], rates[to] == 4);
        for (int from = 0; from < AVATARS; from++)
            if (from != to && !is_npc[to] && hypot(x[from] - x[to], y[from] - y[to]) <= 0.2)
                received[rates[to] == 10 ? FAST : DEFAULT] += rates[from] * seconds;
    }
}

static void check_classes(json_t *summary, double seconds)
{
    static const double COUNTS[] = {15, 12, 33}, RATES[] = {10, 4, 2};
    double received[3] = {0};
    count_received(seconds, received);
    for (int i = 0; i < 3; i++) {
        json_t *class = json_at(summary, text_printf("classes.%d", i));
        assert_near(number_at(class, "avatars"), COUNTS[i], 0);
        assert_near(number_at(class, "moves.planned"), COUNTS[i] * RATES[i] * seconds, 0);
        assert_near(number_at(class, "moves.complete"), number_at(class, "moves.planned"), 0);
        assert_near(number_at(class, "deliveries"), received[i], 0);
    }
    const double all = received[FAST] + received[DEFAULT];
    assert_near(number_at(summary, "deliveries"), all, 0);
    assert_near(number_at(summary, "awareness.expected"), all, 0);
    assert_near(number_at(summary, "awareness.missed") + number_at(summary, "awareness.spurious"), 0, 0);
    assert_near(number_at(summary, "prediction.deliveries.predicted"), all, 0);
    assert_near(number_at(summary, "prediction.interserver_deliveries.ratio"), 1, 0);
    assert_near(number_at(summary, "join_ms.samples"), AVATARS - 1, 0);
}

static void simulated_classes_count_as_by_brute_force(void **state)
{
    (void)state;
    json_t *summary = shell_json("dve sim %s --ramp 2s --duration 3s --delay 10ms --log-resolution 0 "
                                 "--at 6s:add-server --alloc random --at 8s:drain:s0 --out sim --json",
                                 MIXED);
    assert_true(json_is_true(json_at(summary, "valid")));
    assert_near(number_at(summary, "classes.0.asr_ms.mean"), 40, 1e-6);
    /* Only the link to the server has the delay. */
    assert_near(number_at(summary, "join_ms.mean"), 20, 1e-6);
    assert_near(number_at(summary, "classes.1.deliveries"), 0, 0);
    check_classes(shell_json("dve sim %s --ramp 2s --duration 3s --log-resolution 0 --json", MIXED), 3);
    assert_true(json_equal(json_at(shell_json("dve sim sim/scenario.ini --json"), "classes"),
                           json_at(summary, "classes")));
}

static void live_classes_count_as_by_brute_force(void **state)
{
    (void)state;
    /* A busy machine may make the run invalid, but changes none of these counts. */
    shell(
        "dve run %s --ramp 300ms --warmup 2s --duration 1s --bots-processes 2 --log-resolution 0 --out live",
        MIXED);
    check_classes(parse_json(file_text(scratch_path("live/summary.json"))), 1);
}

static void classes_reach_thresholds_and_comparisons(void **state)
{
    (void)state;
    const char *flags = MIXED "--duration 2s --delay 10ms";
    const struct outcome met = shell("dve sim %s --require 'classes.fast.asr_ms.p99<41'", flags);
    assert_int_equal(met.status, 0);
    assert_contains(met.out, "\nnpc ");
    assert_int_equal(shell("dve sim %s --require 'classes.moves.planned<200'", flags).status, 3);
    assert_int_equal(shell("dve sim %s --require 'classes.slow.asr_ms.p99<41'", flags).status, 2);
    const struct outcome compared = shell("dve compare --sim %s --vary sync=t1,t2 --repeat 1", flags);
    assert_int_equal(compared.status, 0);
    assert_contains(compared.out, "ASR of fast");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simulated_classes_count_as_by_brute_force),
        cmocka_unit_test(live_classes_count_as_by_brute_force),
        cmocka_unit_test(classes_reach_thresholds_and_comparisons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
