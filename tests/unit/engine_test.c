/* A driver's lines, and the rates that its running totals give. */
#include "tests/support/testing.h"

#include "bench/engine/bots/lines.h"
#include "bench/engine/bots/totals.h"
#include "common/base/rng.h"

static void a_sight_may_lack_time_and_velocity(void **state)
{
    (void)state;
    static const char TEXT[] =
        " {\"y\":-2e0, \"op\":\"see\",\"avatar\":7.0,\"other\":9,\"x\":1,\"time\":null,\"z\":[]}";
    struct engine_line line;
    struct error error;
    assert_true(engine_line_read(TEXT, strlen(TEXT), &line, &error));
    assert_true(line.op == LINE_SEE && line.avatar == 7 && line.other.avatar == 9 &&
                line.other.time == NEVER);
    assert_true(line.other.position.x == 1 && line.other.position.y == -2 && line.other.velocity.x == 0);
}

static void nonsense_is_explained(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"[1]", "not a JSON object"},
        {"{'op':'ready'} {'op':'ready'}", "not a JSON object"},
        {"{'op':'see','avatar':1,'other':2,'x':NaN,'y':0}", "no number is NaN"},
        {"{'op':7}", "\"op\""},
        {"{'op':'joined','avatar':'7'}", "needs a number as \"avatar\""},
        {"{'op':'joined','avatar':7.5}", "not a whole number"},
        {"{'op':'lose','avatar':1,'other':4294967296}", "\"other\" is out of range"},
        {"{'op':'see','avatar':1,'other':2,'x':1e300,'y':0}", "\"x\" is out of range"},
        {"{'op':'see','avatar':1,'other':2,'x':0,'y':0,'vx':1}", "\"vy\""},
        {"{'op':'see','avatar':1,'other':2,'x':0,'y':0,'time':1e18}", "\"time\" is out of range"},
        {"{'op':'bytes','avatar':1,'down':-1,'up':0}", "\"down\" is out of range"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text = g_strdelimit(g_strdup(CASES[i][0]), "'", '"');
        struct engine_line line;
        struct error error;
        assert_false(engine_line_read(text, strlen(text), &line, &error));
        assert_contains(error.message, CASES[i][1]);
    }
}

/* Traffic is steady until the visit or the run ends, and reports go on for a while after that. */
static void steady_traffic_has_its_rate_however_it_is_reported(void **state)
{
    (void)state;
    const struct window window = {2 * SECOND, 7 * SECOND};
    struct rng rng = rng_stream(1, "totals", 0);
    for (int trial = 0; trial < 1000; trial++) {
        const nanos join = (nanos)rng_below(&rng, 6 * SECOND);
        const nanos leave =
            nanos_max(join, window.start) + 100 * MILLISECOND + (nanos)rng_below(&rng, 6 * SECOND);
        const nanos end = nanos_min(leave, window.end);
        const nanos interval = 50 * MILLISECOND + (nanos)rng_below(&rng, 8 * SECOND);
        struct visit_totals visit = totals_begin(join);
        for (nanos time = join + interval; time < end + 2 * interval; time += interval) {
            visit.visit.end = time >= leave ? leave : NEVER;
            const uint64_t total = (uint64_t)((nanos_min(time, end) - join) / MICROSECOND);
            assert_true(totals_take(&visit, window, (struct totals_report){time, {[DOWN_BYTES] = total}}));
        }
        struct traffic down = {0}, up = {0};
        assert_true(totals_add_to(&visit, window, &down, &up));
        const double expected = nanos_to_seconds(end - nanos_max(join, window.start)) * 1e6;
        assert_near((double)down.bytes, expected, expected / 1000);
        assert_false(totals_take(&visit, window, (struct totals_report){20 * SECOND}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_sight_may_lack_time_and_velocity),
                                       cmocka_unit_test(nonsense_is_explained),
                                       cmocka_unit_test(steady_traffic_has_its_rate_however_it_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
