/* Sweeps of dve compare as curves, through the command line. */
#include "tests/support/testing.h"

#define BRIEF "dve compare --sim --world 0.6 --duration 2s --warmup 0 --sync-period 1s "
#define SIZES BRIEF "--metric interserver.records --vary avatars=80,40,160 --vary sync=t1,interest "

static const char *text_at(json_t *document, const char *path)
{
    return json_string_value(json_at(document, path)) ?: "null";
}

static void series_are_compared_at_each_point(void **state)
{
    (void)state;
    json_t *sweep = shell_json(SIZES "--out sizes --json");
    assert_string_equal(text_at(sweep, "axis.key"), "avatars");
    assert_string_equal(text_at(sweep, "axis.winner"), "sync=interest");
    assert_string_equal(text_at(sweep, "winner"), "null");
    for (int i = 0; i < 3; i++) {
        json_t *point = json_at(sweep, text_printf("axis.points.%d", i));
        assert_near(number_at(point, "x"), 40 << i, 0);
        json_t *alone = shell_json(
            BRIEF "--metric interserver.records --vary sync=t1,interest --avatars %d --json", 40 << i);
        json_t *first = json_at(sweep, text_printf("variants.%.0f", number_at(point, "variants.0")));
        json_t *second = json_at(sweep, text_printf("variants.%.0f", number_at(point, "variants.1")));
        assert_true(json_is_null(json_at(first, "metrics.0.difference")));
        assert_string_equal(text_at(second, "baseline"), text_printf("avatars=%d sync=t1", 40 << i));
        json_t *difference = json_at(second, "metrics.0.difference"),
               *expected = json_at(alone, "variants.1.metrics.0.difference");
        assert_near(number_at(difference, "mean"), number_at(expected, "mean"), 1e-9);
        /* Three tests share the 5%: Student's t with 4 degrees of freedom is 3.961 in place of 2.776. */
        assert_near((number_at(difference, "high") - number_at(difference, "low")) /
                        (number_at(expected, "high") - number_at(expected, "low")),
                    3.961 / 2.776, 1e-3);
    }
    assert_contains(shell(SIZES "--out sizes").out, "sync=interest wins at every point");
    assert_contains(file_text(scratch_path("sizes/compare.csv")),
                    ",lower,avatars=160 sync=t1,sync=interest,160\n");
    assert_contains(file_text(scratch_path("sizes/figures/1-interserver-records.csv")),
                    "\nsync=interest,40,");

    json_t *flat = shell_json(SIZES "--out sizes --axis none --json");
    assert_true(json_is_null(json_at(flat, "axis")));
    assert_near(number_at(flat, "variants.5.metrics.0.difference.mean"),
                number_at(flat, "variants.5.metrics.0.mean") - number_at(flat, "variants.0.metrics.0.mean"),
                1e-9);
}

static void quantities_make_an_axis_and_names_do_not(void **state)
{
    (void)state;
    static const struct {
        const char *flags, *key, *unit;
        double second; /* in rising order */
    } CASES[] = {
        {"--vary delay=0,1s,20ms", "delay", "ms", 20},
        {"--vary move-period=1s,1min", "move-period", "s", 60},
        {"--vary loss=0,0.02,5%", "loss", "%", 2},
        {"--vary move-bytes=0,0.5kB", "move-bytes", "bytes", 500},
        {"--replication snapshot --vary budget=none,1Mbit,64kbit", "budget", "kbit/s", 1000},
        {"--alloc refine --vary param=interval=1s,interval=3s", "param", "s", 3},
        {"--vary servers=1,2 --vary aoi=0.1,0.2,0.3", "aoi", "", 0.2},
        {"--vary servers=1,2 --vary aoi=0.1,0.2,0.3 --axis servers", "servers", "", 2},
        {"--vary seed=1,2"},
        {"--vary servers=2,2"},
        {"--vary sync=t1,t2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        json_t *axis = json_at(shell_json(BRIEF "--avatars 10 --repeat 1 %s --json", CASES[i].flags), "axis");
        assert_int_equal(json_is_null(axis), !CASES[i].key);
        if (!CASES[i].key)
            continue;
        assert_string_equal(text_at(axis, "key"), CASES[i].key);
        assert_string_equal(text_at(axis, "unit"), CASES[i].unit);
        assert_near(number_at(axis, "points.1.x"), CASES[i].second, 1e-9);
    }
}

static void mistakes_are_refused_before_anything_runs(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"--axis sync", "different numbers"},
        {"--plot acks", "two metrics"},
        {"--plot acks,deliveris", "did you mean 'deliveries'"},
        {"--vary alloc=grid,replication=backward", "backward"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome = shell(SIZES "%s --out refused", CASES[i][0]);
        assert_contains(outcome.err, CASES[i][1]);
        assert_int_equal(outcome.status, 2);
        assert_false(g_file_test(scratch_path("refused"), G_FILE_TEST_EXISTS));
    }
}

static void error_is_drawn_against_bytes_beside_forwarding(void **state)
{
    (void)state;
    json_t *sweep =
        shell_json(BRIEF "--avatars 30 --repeat 2 --replication snapshot --vary budget=24kbit,64kbit "
                         "--vary priority=error,replication=forward --out priorities --json");
    assert_string_equal(text_at(sweep, "axis.series.1"), "replication=forward");
    json_t *run = parse_json(file_text(
        scratch_path(text_printf("priorities/%s/summary.json", text_at(sweep, "variants.1.runs.0.folder")))));
    assert_string_equal(text_at(run, "replication"), "forward");
    assert_string_equal(text_at(sweep, "metrics.5.path"), "per_client.down_bytes_per_s.mean");
    assert_near(number_at(sweep, "variants.1.metrics.5.values.0"),
                number_at(run, "per_client.down_bytes_per_s.mean"), 0);
    assert_contains(file_text(scratch_path("priorities/figures/plot-1.csv")),
                    "series,Bytes to clients a second,\"Position error, mean\",low,high,left,right\n");
    if (shell("command -v gnuplot").status)
        skip();
    const struct outcome drawn =
        shell("gnuplot priorities/figures/*.gp && test -s priorities/figures/plot-1.pdf");
    assert_string_equal(drawn.err, "");
    assert_int_equal(drawn.status, 0);
}

/* Ghosts are at the edge of a view, so a limit that cuts the edge off leaves fewer. */
static void knowing_fewer_neighbours_wins_no_comparison(void **state)
{
    (void)state;
    json_t *compared = shell_json(
        BRIEF
        "--warmup 1s --servers 1 --avatars 100 --aoi 0.3 --movement roam --speed 0.05 --move-period 200ms "
        "--replication snapshot --vary view-limit=none,62 --metric view.ghost_share,view.known_share --json");
    const double known = number_at(compared, "variants.1.metrics.1.mean");
    assert_true(known > 0.9 && known < number_at(compared, "variants.0.metrics.1.mean") - 0.01);
    assert_true(json_is_null(json_at(compared, "variants.1.metrics.0.objection")));
    assert_string_equal(text_at(compared, "variants.1.metrics.0.difference.verdict"), "lower");
    assert_string_equal(text_at(compared, "variants.1.metrics.0.difference.objection"),
                        "its pictures knew fewer neighbours");
    assert_string_equal(text_at(compared, "winner"), "null");

    json_t *thrifty = shell_json(BRIEF "--servers 1 --avatars 60 --aoi 0.5 --replication snapshot --vary "
                                       "view-limit=none,5 --metric servers.client_bytes_per_s --json");
    assert_string_equal(text_at(thrifty, "variants.1.metrics.0.difference.verdict"), "lower");
    assert_string_equal(text_at(thrifty, "winner"), "null");
}

static void a_metric_may_suit_only_some_variants(void **state)
{
    (void)state;
    json_t *compared =
        shell_json(BRIEF "--avatars 10 --replication snapshot --vary bots-per-socket=1,5 --repeat 1 --json");
    assert_contains(text_at(compared, "metrics.3.path"), "per_client");
    assert_true(number_at(compared, "variants.0.metrics.3.mean") > 0);
    assert_true(json_is_null(json_at(compared, "variants.1.metrics.3.mean")));
}

static void a_win_shows_its_difference_from_every_rival(void **state)
{
    (void)state;
    const char *command =
        BRIEF "--avatars 60 --metric interserver.records --vary sync=t2,t1,interest --out three";
    json_t *three = shell_json("%s --json", command);
    json_t *two =
        shell_json(BRIEF "--avatars 60 --metric interserver.records --vary sync=t1,interest --json");
    assert_int_equal(json_array_size(json_at(three, "wins")), 2);
    assert_string_equal(text_at(three, "wins.1.winner"), "sync=interest");
    assert_string_equal(text_at(three, "wins.1.rival"), "sync=t1");
    assert_near(number_at(three, "wins.1.difference.mean"),
                number_at(two, "variants.1.metrics.0.difference.mean"), 0);
    assert_true(number_at(three, "wins.1.difference.high") < 0);
    assert_contains(shell("%s", command).out, "sync=interest  sync=t1  Inter-server records");
    assert_contains(file_text(scratch_path("three/compare.md")), "decide the win");
    assert_contains(file_text(scratch_path("three/report.html")), "What decides the win");
}

static void a_comparison_of_0_2_0_still_gives_a_report(void **state)
{
    (void)state;
    assert_int_equal(
        shell("cp -r %s/tests/data/compare-format-1 kept && dve report kept", DVE_SOURCE_DIR).status, 0);
    assert_contains(file_text(scratch_path("kept/figures/1-interserver-bytes.csv")),
                    "\nmean,avatars=40 sync=interest,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series_are_compared_at_each_point),
        cmocka_unit_test(quantities_make_an_axis_and_names_do_not),
        cmocka_unit_test(mistakes_are_refused_before_anything_runs),
        cmocka_unit_test(error_is_drawn_against_bytes_beside_forwarding),
        cmocka_unit_test(knowing_fewer_neighbours_wins_no_comparison),
        cmocka_unit_test(a_metric_may_suit_only_some_variants),
        cmocka_unit_test(a_win_shows_its_difference_from_every_rival),
        cmocka_unit_test(a_comparison_of_0_2_0_still_gives_a_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
