/* Predictions from machine files with made-up costs, against arithmetic. */
#include "tests/support/testing.h"

#include "bench/run/costs/machine_file.h"
#include "bench/study/calibrate/model.h"
#include "bench/support/output/fields.h"

#define BRIEF "--warmup 1s --duration 2s --score 0 "
/* 200 moves a second, each for all 19 others. */
#define ROOM BRIEF "--servers 1 --avatars 20 --aoi 2 --movement still --move-period 100ms "

/* Writes NAME.json, and returns the flag that names it. */
static const char *machine(const char *name, struct cpu_costs costs)
{
    const struct extent probed = {{4, 1000, 1000, 1000, 100}};
    json_auto_t *file =
        json_pack("{si ss ss s{ss ss} s{sf sf} s{so so} so}", "format", MACHINE_FORMAT, "kind", "machine",
                  "version", DVE_VERSION, "hardware", "cpu", "Made-up 9000", "network", "LAN", "error",
                  "median", 0.042, "worst", 0.17, "probed", "forward", extent_json(&probed), "snapshot",
                  extent_json(&probed), "costs_us", costs_json(&costs));
    assert_int_equal(json_dump_file(file, scratch_path(text_printf("%s.json", name)), 0), 0);
    return text_printf("--machine %s.json", name);
}

static const char *only(enum operation operation, double microseconds)
{
    struct cpu_costs costs = {0};
    costs.warm[operation] = microseconds * 1000;
    return machine(OPERATION_NAMES[operation], costs);
}

/* How often a server does it in a second, as its CPU shows when nothing else costs anything. */
static double rate_of(enum operation operation, const char *options)
{
    json_t *summary = shell_json("dve sim --json %s %s", only(operation, 10), options);
    return number_at(summary, "servers.0.cpu_percent") / 100 / 10e-6;
}

static void operations_are_charged_as_often_as_they_happen(void **state)
{
    (void)state;
    assert_near(rate_of(OP_MILLISECOND, ROOM), 1000, 10);
    assert_near(rate_of(OP_MOVE, ROOM), 200, 1);
    assert_near(rate_of(OP_DELIVERY, ROOM), 200 * 19, 19);
    /* A move and its ACKs come in. On one shared socket, the ACKs come together. */
    assert_near(rate_of(OP_DATAGRAM_IN, ROOM "--hold 0"), 200 * 20, 40);
    assert_near(rate_of(OP_DATAGRAM_IN, ROOM "--hold 0 --bots-per-socket 20"), 200 * 2, 4);
    assert_near(rate_of(OP_DATAGRAM_OUT, ROOM "--hold 0 --transport tcp"), 0, 0);
    assert_near(rate_of(OP_STREAM_WRITE, ROOM "--hold 0 --transport tcp"), 200 * 20, 100);
    assert_near(rate_of(OP_SNAPSHOT, ROOM "--replication snapshot"), 20 * 20, 4);
    assert_near(rate_of(OP_NEIGHBOUR, ROOM "--replication snapshot"), 20 * 20 * 19, 80);
    assert_near(rate_of(OP_PEER_MOVE, ROOM "--servers 2 --sync interest"), 100, 1);
}

static void an_input_interval_bounds_the_passes(void **state)
{
    (void)state;
    const char *busy = BRIEF "--servers 1 --avatars 1000 --world 100 --aoi 0.1 --move-period 100ms";
    /* Each of 10,000 moves a second has a pass, until the server looks only once a millisecond. */
    assert_true(rate_of(OP_PASS, text_printf("%s --hold 0", busy)) > 8000);
    assert_near(rate_of(OP_PASS, text_printf("%s --hold 64ms", busy)), 950, 50);
}

static void full_datagrams_to_one_place_go_in_runs(void **state)
{
    (void)state;
    const char *bulk =
        BRIEF "--servers 1 --avatars 4000 --world 4 --bots-per-socket 4000 --move-period 100ms --hold 50ms";
    assert_true(rate_of(OP_DATAGRAM_IN_RUN, ROOM) == 0);
    assert_true(rate_of(OP_DATAGRAM_IN_RUN, bulk) > rate_of(OP_DATAGRAM_OUT, bulk));
}

static void costs_rise_with_the_working_set(void **state)
{
    (void)state;
    const char *flag = machine("cold", (struct cpu_costs){.cold[OP_MOVE] = 100000});
    json_t *summary =
        shell_json("dve sim --json %s " BRIEF "--servers 1 --avatars 5000 --world 9 --move-period 1s", flag);
    /* 5,000 moves a second, each at a fifth of 100 microseconds. */
    assert_near(number_at(summary, "servers.0.cpu_percent"), 10, 0.1);
    assert_contains(json_string_value(json_at(summary, "machine.outside.0")), "5,000 avatars on a server");
}

static void load_that_follows_the_speed_of_the_bots_is_not_predicted(void **state)
{
    (void)state;
    const char *world = text_printf(
        "dve sim %s " BRIEF "--avatars 400 --move-period 100ms --bots-per-socket 50", only(OP_MOVE, 1));
    static const char *const REFUSED[] = {"--hold 0", "--hold auto", "--hold 1ms"};
    static const char *const PREDICTED[] = {"--hold 10ms", "--move-period 200ms", "--bots-per-socket 1",
                                            "--replication snapshot"};
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++) {
        const struct outcome outcome = shell("%s %s", world, REFUSED[i]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, "give a --hold of 10ms or more");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(PREDICTED); i++)
        assert_non_null(json_at(shell_json("%s %s --json", world, PREDICTED[i]), "machine"));
}

static void a_saturated_server_holds_and_sheds(void **state)
{
    (void)state;
    json_t *summary = shell_json("dve sim --json %s " ROOM "--warmup 4s", only(OP_MOVE, 10000));
    assert_true(number_at(summary, "servers.0.cpu_percent") > 90);
    assert_true(json_is_true(json_at(summary, "verdict.overloaded")));
    assert_true(json_is_true(json_at(summary, "hold.auto_held")));
    assert_near(number_at(summary, "drops.shed"), 200, 40);
}

static void predictions_repeat_and_are_marked(void **state)
{
    (void)state;
    const char *flag = machine("typical", TYPICAL_COSTS);
    const char *mark = "off by 4.2% at the median and 17.0% at worst";
    const char *world = BRIEF "--avatars 80 --sync interest --delay 5ms --jitter 2ms --at 2s:kill:s1";
    assert_contains(shell("dve sim %s %s -o one/run", flag, world).out, mark);
    assert_int_equal(shell("dve sim %s %s -o two/run && diff -r one two", flag, world).status, 0);
    assert_contains(file_text(scratch_path("one/run/report.html")), mark);
    assert_contains(shell("cat one/run/figures/cpu.*").out, "Predicted CPU");
    assert_contains(shell("dve diff one/run two/run").out, mark);
    json_t *summary = shell_json("cat one/run/summary.json");
    assert_near(number_at(summary, "machine.error.worst"), 0.17, 1e-9);
    assert_int_equal(json_array_size(json_at(summary, "machine.outside")), 0);
    assert_true(json_is_null(json_at(summary, "bots.cpu_percent")));
    assert_true(json_is_null(json_at(summary, "servers.0.rss_bytes")));
    assert_null(field_at(shell_json("dve sim --json " ROOM), "machine"));

    const struct outcome compared =
        shell("dve compare --sim %s " BRIEF "--avatars 40 --vary servers=1,8 --repeat 2", flag);
    assert_contains(compared.out, "Server CPU, mean (%), predicted");
    assert_contains(compared.out, mark);
    assert_contains(compared.out, "outside the probed range: 8 servers (probed: 4)");
}

static void a_cluster_is_sized(void **state)
{
    (void)state;
    /* 4,000 moves a second at 1 ms each: 6 servers would be 67% busy, and 7 are 57%. */
    json_t *summary =
        shell_json("dve capacity --sim --json --find servers %s " BRIEF "--avatars 400 --movement still "
                   "--move-period 100ms --sync interest --alloc bisect --require 'servers.cpu_percent<63'",
                   only(OP_MOVE, 1000));
    assert_near(number_at(summary, "answer"), 7, 0);
    assert_string_equal(field_string(summary, "limit", ""), "server CPU");
    assert_near(number_at(summary, "machine.error.median"), 0.042, 1e-9);
    assert_true(json_is_false(json_at(summary, "more_servers_cannot_help")));
}

static void more_servers_cannot_help_one_dense_crowd(void **state)
{
    (void)state;
    /* Every server takes all 1,000 moves a second, its own or a peer's, at 0.6 ms each. */
    const char *flag = machine("crowd", (struct cpu_costs){.warm = {[OP_MOVE] = 6e5, [OP_PEER_MOVE] = 6e5}});
    const struct outcome outcome =
        shell("dve capacity --sim --find servers %s " ROOM "--avatars 100 --sync interest --hold 0 "
              "--require 'servers.cpu_percent<50'",
              flag);
    assert_int_equal(outcome.status, 3);
    assert_contains(outcome.out, "More servers cannot help");
    assert_contains(outcome.out, "dense crowd");
}

static void more_servers_bring_more_cards_but_no_more_links(void **state)
{
    (void)state;
    /* 4 cards carry a third of this world's traffic, and 16 nearly all. */
    const char *search =
        "dve capacity --sim --find servers --warmup 1s --duration 1s --avatars 400 --world 2 "
        "--sync interest --move-period 200ms --require 'servers.avatars<1000'";
    json_t *summary = shell_json("%s --json --server-bandwidth 1Mbit --precision 25%%", search);
    assert_true(number_at(summary, "answer") > 16);
    assert_string_equal(field_string(summary, "limit", ""), "server-bandwidth");

    const struct outcome outcome = shell("%s --bandwidth 16kbit", search);
    assert_contains(outcome.out, "More servers cannot help");
    assert_contains(outcome.out, "give players more --bandwidth");
}

static void bad_machine_files_are_refused(void **state)
{
    (void)state;
    machine("good", TYPICAL_COSTS);
    static const char *const EDITS[][2] = {
        {"s/\"format\": 1/\"format\": 2/", "only format 1"},
        {"s/\"machine\"/\"capacity\"/", "not a machine file"},
        {"s/\"warm\": /&-/", "costs_us.millisecond.warm must be a number from 0"},
        {"s/\"worst\"/\"wurst\"/", "error.worst"},
        {"s/}$//", "line 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(EDITS); i++) {
        const struct outcome outcome =
            shell("sed '%s' good.json >bad.json; dve sim --machine bad.json -o never", EDITS[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, EDITS[i][1]);
    }
    assert_int_equal(shell("test -e never").status, 1);
}

/* `swing` multiplies every other probe's CPU, and divides that of the rest. */
static json_t *model_of_moves(double swing, struct error *error)
{
    json_auto_t *probes = json_array(), *hardware = json_object();
    for (int i = 0; i < 8; i++) {
        const int avatars = 20 + 5 * i;
        json_array_append_new(probes,
                              json_pack("{ss sf}", "options",
                                        text_printf("avatars=%d world=1000 move-period=100ms", avatars),
                                        "cpu_percent", avatars * 0.02 * (i % 2 ? swing : 1 / swing)));
    }
    return model_build(probes, hardware, (struct trial_progress){0}, error);
}

static void steady_probes_make_a_model_and_noisy_ones_none(void **state)
{
    (void)state;
    struct error error;
    json_auto_t *file = model_of_moves(1, &error);
    assert_non_null(file);
    assert_int_equal(json_dump_file(file, scratch_path("fitted.json"), 0), 0);
    json_t *summary = shell_json("dve sim --json --machine fitted.json " BRIEF
                                 "--servers 1 --avatars 42 --world 1000 --aoi 50 --move-period 100ms");
    assert_near(number_at(summary, "servers.0.cpu_percent"), 42 * 0.02, 0.08);
    assert_null(model_of_moves(1.6, &error));
    assert_contains(error.message, "too noisy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_are_charged_as_often_as_they_happen),
        cmocka_unit_test(an_input_interval_bounds_the_passes),
        cmocka_unit_test(full_datagrams_to_one_place_go_in_runs),
        cmocka_unit_test(costs_rise_with_the_working_set),
        cmocka_unit_test(load_that_follows_the_speed_of_the_bots_is_not_predicted),
        cmocka_unit_test(a_saturated_server_holds_and_sheds),
        cmocka_unit_test(predictions_repeat_and_are_marked),
        cmocka_unit_test(a_cluster_is_sized),
        cmocka_unit_test(more_servers_cannot_help_one_dense_crowd),
        cmocka_unit_test(more_servers_bring_more_cards_but_no_more_links),
        cmocka_unit_test(bad_machine_files_are_refused),
        cmocka_unit_test(steady_probes_make_a_model_and_noisy_ones_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
