/* Plug-ins as a user meets them: built against an installed dve, outside the checkout. */
#include "tests/support/jobs.h"

#define WORLD "--servers 2 --avatars 40 --aoi 0.3 --move-period 100ms --warmup 0 --duration 1s "
#define SNAPSHOTS "--replication snapshot --budget 32kbit "
#define PROBE DVE_BUILD_DIR "/tests/probe.so "
#define CC "cc -shared -fPIC -O2 -Wall -Werror -I prefix/include "
#define PROBE_SOURCE "'" DVE_SOURCE_DIR "/tests/support/plugins/probe.c' "
#define EXAMPLES \
    WORLD SNAPSHOTS \
        "--alloc follow.so --sync box.so --priority nearest.so --movement orbit.so --logic tag.so "

static const char *const NAMES[] = {"follow", "box", "nearest", "orbit", "tag"};
static const char *const OPTIONS[] = {"sync", "priority", "movement", "logic"};

static int install_and_build(void **state)
{
    (void)state;
    int status = shell("cmake --install '" DVE_BUILD_DIR "' --prefix \"$PWD/prefix\"").status;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        status |= shell(CC "prefix/share/doc/dve/examples/%s.c -o %s.so -lm", NAMES[i], NAMES[i]).status;
    return status;
}

static void assert_ends(int status, const char *part, struct outcome outcome)
{
    assert_contains(outcome.err, part);
    assert_int_equal(outcome.status, status);
}

static void examples_are_short_and_headers_stand_alone(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        assert_in_range(strtol(shell("wc -l <prefix/share/doc/dve/examples/%s.c", NAMES[i]).out, NULL, 10),
                        10, 59);
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        assert_int_equal(shell("cc -std=c11 -pedantic -Werror -fsyntax-only -x c - <prefix/include/dve/%s.h "
                               "&& ! grep 'include <dve' prefix/include/dve/%s.h",
                               OPTIONS[i], OPTIONS[i])
                             .status,
                         0);
}

static void examples_run_simulated_and_repeat(void **state)
{
    (void)state;
    json_t *summary = shell_json("prefix/bin/dve sim " EXAMPLES "--json --out first");
    assert_true(number_at(summary, "view.known_share") > 0.5);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        assert_contains(file_text(scratch_path("first/summary.json")),
                        shell("sha256sum %s.so | head -c 64", NAMES[i]).out);
    json_t *again = shell_json("dve sim first/scenario.ini --json");
    assert_true(json_equal(json_at(summary, "view"), json_at(again, "view")));
    json_t *other = shell_json("dve sim first/scenario.ini --param close=1 --json");
    assert_false(json_equal(json_at(summary, "view"), json_at(other, "view")));
}

static void examples_run_live(void **state)
{
    (void)state;
    json_t *live = sound_summary(shell("prefix/bin/dve run " EXAMPLES PATIENT "--json"));
    assert_near(number_at(live, "moves.planned"), 400, 0);
    assert_true(number_at(live, "view.known_share") > 0.5);
}

static void a_plugin_gives_the_figures_of_the_same_code_built_in(void **state)
{
    (void)state;
    const char *const PAIRS[][3] = {
        {"--sync box", "--sync box.so", "interserver"},
        {SNAPSHOTS "--priority round-robin", SNAPSHOTS "--priority " PROBE, "view"},
        {"--movement still", "--movement " PROBE "--speed 0", "deliveries"}};
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++)
        assert_true(json_equal(json_at(shell_json("dve sim --json " WORLD "%s", PAIRS[i][0]), PAIRS[i][2]),
                               json_at(shell_json("dve sim --json " WORLD "%s", PAIRS[i][1]), PAIRS[i][2])));
}

static void paths_start_from_the_file_and_classes_and_gen_take_a_movement(void **state)
{
    (void)state;
    assert_int_equal(
        shell("mkdir 'My Game' && cp box.so nearest.so tag.so 'My Game' && cp orbit.so 'My Game/Round.so'")
            .status,
        0);
    scratch_file("My Game/world.ini",
                 "sync = box.so\npriority = ./nearest.so\nlogic = tag.so\nmovement = still\nclass = moons "
                 "share=50% movement=Round.so\nparam = clockwise=1\n");
    assert_int_equal(
        shell("dve sim 'My Game/world.ini' " WORLD SNAPSHOTS "--out mine && dve sim mine/scenario.ini")
            .status,
        0);
    assert_contains(file_text(scratch_path("mine/scenario.ini")),
                    text_printf("movement=%s", scratch_path("My Game/Round.so")));
    assert_ends(2, "has changed since", shell("echo >>'My Game/Round.so'; dve sim mine/scenario.ini"));

    const struct outcome made =
        shell("dve gen --avatars 5 --movement orbit.so --param clockwise=1 --out one && dve gen --avatars 5 "
              "--movement orbit.so --param clockwise=0 --out other && ! cmp one/state.log other/state.log");
    assert_int_equal(made.status, 0);
    assert_string_equal(made.err, "");
}

static void unfit_plugins_are_refused_before_the_run(void **state)
{
    (void)state;
    assert_int_equal(shell(CC "-DVERSION=2 " PROBE_SOURCE "-o later.so && echo text >text.so").status, 0);
    const char *const BAD[][2] = {{"absent.so", "cannot read the plug-in file"},
                                  {"text.so", "cannot load the plug-in"},
                                  {"follow.so", "but a strategy; give it to --alloc"},
                                  {"later.so", "was built for version 2"},
                                  {PROBE "--param fault=refuse", "probe: not in this world"},
                                  {PROBE "--param cost=dear", "param cost"},
                                  {PROBE "--param colour=red", "takes the param 'colour'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        for (size_t bad = 0; bad < G_N_ELEMENTS(BAD); bad++)
            assert_ends(2, BAD[bad][1],
                        shell("dve run " WORLD "--%s %s --out never", OPTIONS[i], BAD[bad][0]));
    assert_ends(2, "give it to --logic", shell("dve run --alloc tag.so --out never"));
    assert_false(g_file_test(scratch_path("never"), G_FILE_TEST_EXISTS));
}

static void a_movement_that_scoring_cannot_follow_is_refused(void **state)
{
    (void)state;
    const char *const FAULTS[][2] = {{"global", "does not repeat"}, {"history", "does not repeat"},
                                     {"nan", "no finite motion"},   {"outside", "outside the world"},
                                     {"jump", "raise --speed"},     {"fast", "raise --speed"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++) {
        assert_ends(2, FAULTS[i][1],
                    shell("dve sim " WORLD "--movement " PROBE "--param fault=%s", FAULTS[i][0]));
        assert_ends(
            2, FAULTS[i][1],
            shell("dve gen --class 'odd share=1%% movement=" PROBE "' --param fault=%s", FAULTS[i][0]));
    }
    assert_ends(1, "at 0.5 s",
                shell("dve gen --move-period 500ms --movement " PROBE "--param fault=rare-nan"));
}

static void a_plugin_that_goes_wrong_ends_a_simulation_by_name(void **state)
{
    (void)state;
    const char *const FAULTS[][3] = {{"sync", "crash", "crashed: segmentation fault"},
                                     {"priority", "crash", "crashed"},
                                     {"logic", "crash", "crashed"},
                                     {"logic", "give-up", "failed: gave up at 7"},
                                     {"sync", "stranger", "s99, which is not one of its peers"},
                                     {"sync", "kind", "does not declare"},
                                     {"sync", "stuck", "after host->now"},
                                     {"logic", "huge", "1025 bytes"},
                                     {"logic", "theft", "not its own"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++) {
        const struct outcome outcome =
            shell("dve sim " EXAMPLES "--%s " PROBE "--param fault=%s", FAULTS[i][0], FAULTS[i][1]);
        assert_ends(1, FAULTS[i][2], outcome);
        assert_contains(outcome.err, "the plug-in probe (");
    }
}

static void a_crash_makes_a_live_run_invalid_by_name(void **state)
{
    (void)state;
    assert_ends(1, "probe.so) crashed",
                shell("dve run " WORLD "--sync box.so --logic " PROBE "--param fault=crash --out crashed"));
    const char *summary = file_text(scratch_path("crashed/summary.json"));
    assert_true(json_is_false(json_at(parse_json(summary), "valid")));
    assert_contains(summary, "probe.so) crashed");
    assert_null(strstr(summary, "the plug-in box"));
    await_no_processes();
}

/* 400 moves a second at 250 us each are 10% of a core. */
static void logic_costs_its_real_time_live_and_its_charge_simulated(void **state)
{
    (void)state;
    const char *logic = WORLD "--servers 1 --json --logic " PROBE;
    assert_near(number_at(shell_json("dve sim %s --param cost=250us", logic), "servers.0.busy_percent"), 10,
                0.1);
    json_t *live = sound_summary(shell("dve run %s " PATIENT "--param spin=250us --param cost=1s", logic));
    assert_true(number_at(live, "servers.0.cpu_percent") > 9);
    assert_near(number_at(live, "moves.complete"), 400, 0);

    assert_int_equal(shell(CC "-DCHARGES=false " PROBE_SOURCE "-o free.so && echo {} >machine.json").status,
                     0);
    assert_contains(shell("dve sim " WORLD "--logic free.so").out, "no effect on time");
    assert_ends(2, "would leave out the CPU time", shell("dve sim --logic free.so --machine machine.json"));
    assert_ends(2, "cannot predict the CPU time", shell("dve sim --sync box.so --machine machine.json"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_are_short_and_headers_stand_alone),
        cmocka_unit_test(examples_run_simulated_and_repeat),
        cmocka_unit_test(examples_run_live),
        cmocka_unit_test(a_plugin_gives_the_figures_of_the_same_code_built_in),
        cmocka_unit_test(paths_start_from_the_file_and_classes_and_gen_take_a_movement),
        cmocka_unit_test(unfit_plugins_are_refused_before_the_run),
        cmocka_unit_test(a_movement_that_scoring_cannot_follow_is_refused),
        cmocka_unit_test(a_plugin_that_goes_wrong_ends_a_simulation_by_name),
        cmocka_unit_test(a_crash_makes_a_live_run_invalid_by_name),
        cmocka_unit_test(logic_costs_its_real_time_live_and_its_charge_simulated),
    };
    return cmocka_run_group_tests(tests, install_and_build, NULL);
}
