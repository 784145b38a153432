#include <unistd.h>

#include "bench/support/output/folder.h"
#include "common/base/memory.h"
#include "common/movement/downsample.h"
#include "tests/support/testing.h"

static const char *output_of(const char *command)
{
    const struct outcome outcome = shell("%s", command);
    if (outcome.status)
        fail_msg("%s: status %d: %s%s", command, outcome.status, outcome.out, outcome.err);
    return outcome.out;
}

static void the_allocation_paper_has_sixteen_instants(void **state)
{
    (void)state;
    json_t *counts =
        shell_json("dve gen '%s/deploy/examples/paper-allocation.ini' --out city --json", DVE_SOURCE_DIR);
    assert_near(number_at(counts, "updates"), 500 * 150, 0);
    assert_string_equal(output_of("grep -v '^#' city/state.log | cut -d' ' -f1 | uniq | xargs"),
                        "0 10 20 30 40 50 60 70 80 90 100 110 120 130 140 150\n");
    assert_string_equal(output_of("grep -c 'update .* 9$' city/state.log"), "7500\n");
    assert_string_equal(output_of("grep -c 'create server 32$' city/architecture.log"), "21\n");
    output_of(
        "mkdir elsewhere && cd elsewhere && dve gen ../city/scenario.ini && diff -r ../city runs/*-gen");
}

static void every_example_resolves(void **state)
{
    (void)state;
    output_of("for example in '" DVE_SOURCE_DIR
              "'/deploy/examples/*.ini; do dve gen \"$example\" --duration 2s || exit; done");
}

static void thinning_loses_no_count_and_no_last_position(void **state)
{
    (void)state;
    output_of("for resolution in 0 3500ms; do dve gen --avatars 30 --lifetime 7s --move-period 300ms "
              "--movement hpa "
              "--log-resolution $resolution --out thin$resolution || exit; "
              "grep -v '^#' thin$resolution/state.log | LC_ALL=C sort -c -s -g -k1,1 || exit; "
              "awk '$3 == \"update\" { n[$2] += 1 + $6; last[$2] = $1 \" \" $4 \" \" $5 } "
              "END { for (c in n) print c, n[c], last[c] }' thin$resolution/state.log | sort > "
              "sum$resolution; done; "
              "test -s sum0 && cmp sum0 sum3500ms");
}

static void a_recording_replays_to_the_same_file(void **state)
{
    (void)state;
    output_of("dve gen --avatars 30 --lifetime 7s --move-period 250ms --log-resolution 0 --stations city "
              "--out recorded && "
              "dve gen --trace recorded/state.log --aoi 0.1 --move-period 250ms --log-resolution 0 --out "
              "replayed && "
              "cmp recorded/state.log replayed/state.log");

    const char *trace = "0 c1 create client 0 0\n1 c1 update 1 0\n1 c1 destroy\n1 c1 create client 5 5\n"
                        "1 c4 create client 2 2\n1 c4 destroy\n2 c1 update 5 6\n2 c1 destroy\n";
    scratch_file("rejoin.log", trace);
    scratch_file(
        "windows.log",
        "\xef\xbb\xbf"
        "0\tc1\tcreate\tclient\t0\t0\r\n1e0 c1 update 10e-1 0\r\n1 c1 destroy\r\n1 c1 create client 5 5\r\n"
        "1 c4 create client 2 2\r\n1 c4 destroy\r\n2 c1 update 5 6\r\n2 c1 destroy\r\n");
    assert_string_equal(output_of("dve gen --trace rejoin.log --aoi 1 --move-period 1s --out rejoin >&2 && "
                                  "grep -v '^#' rejoin/state.log"),
                        trace);
    output_of("dve gen --trace windows.log --aoi 1 --move-period 1s --out windows && cmp windows/state.log "
              "rejoin/state.log");
}

static void a_real_trace_plays_sample_for_sample(void **state)
{
    (void)state;
    output_of(text_printf(
        "dve import '%s' --columns time=1,id=2,x=3,y=4 --time-unit 40ms -o ucy.log && "
        "dve gen --trace ucy.log --aoi 2 --move-period 400ms --log-resolution 0 --out ucy && "
        "sed 's/ *#.*//' ucy.log | sort > given && sed 's/ *#.*//' ucy/state.log | sort > played && "
        "test $(wc -l < given) -gt 17953 && cmp given played",
        sample_path("traces/ucy_students003.txt")));
}

static void events_reach_the_architecture_log(void **state)
{
    (void)state;
    assert_string_equal(
        output_of("dve gen --servers 2 --capacity 7 --at 3s:drain:s2 --at 1.5s:add-server --at 4s:kill:s2 "
                  "--at 5s:kill:s0 --out events >&2 && grep ' s[0-9]' events/architecture.log"),
        "0 s0 create server 7\n0 s1 create server 7\n1.5 s2 create server 7\n3 s2 destroy\n5 s0 destroy\n");
}

static void every_client_has_a_site_and_the_scenario_repeats(void **state)
{
    (void)state;
    scratch_file("late.log", "0 c0 create client 0 0\n1 c0 update 1 1\n1 c1 create client 1 1\n");
    scratch_file("sites.csv", ",\"Washington, DC\",Lima\n\"Washington, DC\",0,90\nLima,90,0\n");
    output_of("dve gen --trace late.log --aoi 5 --move-period 1s --sites sites.csv "
              "--class 'dc share=50% site=\"Washington, DC\"' --out late && dve eval late --alloc random && "
              "dve gen late/scenario.ini --out again && cmp late/architecture.log again/architecture.log");
}

static void expect_failure(const char *command, int status, const char *message)
{
    const struct outcome outcome = shell("%s", command);
    assert_int_equal(outcome.status, status);
    assert_contains(outcome.err, message);
    assert_string_equal(outcome.out, "");
}

static void nothing_is_overwritten_or_half_written(void **state)
{
    (void)state;
    expect_failure("mkdir taken && echo mine > taken/.notes && dve gen --out taken", 2, "not empty");
    assert_string_equal(output_of("ls -A taken"), ".notes\n");
    expect_failure("mkdir shared && flock shared dve gen --out shared", 2, "another command is writing");
    expect_failure("dve gen --out taken/.notes", 2, "Not a directory");
    expect_failure("dve gen --avatrs 5 --out never", 2, "'--avatars'");
    expect_failure("dve gen --alloc bisct --out never", 2, "'bisect'");
    expect_failure("trap '' XFSZ; ulimit -f 16; dve gen --out full", 1, "full/state.log");
    output_of("test ! -e never && rmdir full && mkdir empty && dve gen --out empty && dve gen --out a/b/c");
    expect_failure("(ulimit -c 0; ulimit -f 16; dve gen --out killed); dve eval killed --alloc random "
                   "--neighbours circle:1",
                   2, "has no state.log");
    expect_failure("dve eval empty --alloc random >/dev/full", 1, "standard output: No space left on device");
    if (geteuid() != 0)
        expect_failure("mkdir -m 555 locked && dve gen --out locked", 2, "Permission denied");
}

static void cells_never_become_formulas(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"plain", "plain"},    {"", ""},
                                           {"-1.5e3", "-1.5e3"},  {"a,\"b\"", "\"a,\"\"b\"\"\""},
                                           {"=1+1", "\"'=1+1\""}, {"-1+A1", "\"'-1+A1\""},
                                           {" @x", "\"' @x\""},   {"a;=b", "\"a;=b\""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        g_autoptr(GString) row = g_string_new(NULL);
        csv_append_cell(row, CASES[i][0]);
        assert_string_equal(row->str, CASES[i][1]);
    }
}

static struct event last_event;

static void remember(struct journal *journal, const struct event *event)
{
    (void)journal;
    last_event = *event;
}

static void an_overtaken_update_is_only_counted(void **state)
{
    (void)state;
    struct journal journal = {.event = remember};
    static const struct scenario scenario = {.aoi = 1, .log_resolution = 10};
    struct downsampler sampler = downsample_start(0);
    downsample_update(&sampler, &journal, &scenario, 1, 6, (struct point){6, 6});
    downsample_update(&sampler, &journal, &scenario, 1, 3, (struct point){3, 3});
    assert_int_equal(last_event.client, 0);
    downsample_flush(&sampler, &journal, 1);
    assert_true(last_event.time == 6 && last_event.position.x == 6 && last_event.missing == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_allocation_paper_has_sixteen_instants),
        cmocka_unit_test(every_example_resolves),
        cmocka_unit_test(thinning_loses_no_count_and_no_last_position),
        cmocka_unit_test(a_recording_replays_to_the_same_file),
        cmocka_unit_test(a_real_trace_plays_sample_for_sample),
        cmocka_unit_test(events_reach_the_architecture_log),
        cmocka_unit_test(every_client_has_a_site_and_the_scenario_repeats),
        cmocka_unit_test(nothing_is_overwritten_or_half_written),
        cmocka_unit_test(cells_never_become_formulas),
        cmocka_unit_test(an_overtaken_update_is_only_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
