/* Emulated links and sites through the commands, against sums worked out from the options. */
#include "tests/support/jobs.h"

#define TABLE "Source,Oslo,Lima,Pune\nOslo,,20,100\nLima,30,,60\nPune,110,70,\n"
#define PAIR \
    "--avatars 2 --servers 2 --movement still --aoi 2 --sync interest --move-period 100ms --hold 0 " \
    "--warmup 1s " \
    "--duration 2s --sites sites.csv --partition apart.log --server-sites oslo,Lima "
#define CROWD \
    "--avatars 30 --servers 2 --aoi 2 --sync interest --move-period 100ms --move-bytes 200 --warmup 2s " \
    "--duration 6s "

static int write_inputs(void **state)
{
    (void)state;
    scratch_file("sites.csv", TABLE);
    scratch_file("apart.log", "0 c0 assign s0\n0 c1 assign s1\n");
    return 0;
}

static json_t *simulate(const char *options)
{
    json_t *summary = shell_json("rm -rf out && dve sim %s --out out --json", options);
    assert_true(json_is_true(json_at(summary, "valid")));
    return summary;
}

/* c0 is in Pune and c1 in Oslo, so a round trip covers Pune-Oslo, Oslo-Lima and Lima-Oslo, each both ways. */
static void round_trips_are_the_sums_of_the_table(void **state)
{
    (void)state;
    const double sum = (110 + 100) / 2.0 + (20 + 30) / 2.0 + (30 + 20) / 2.0 + 4 * 3 + 2 * 1;
    for (int tcp = 0; tcp < 2; tcp++) {
        json_t *summary = simulate(text_printf(
            PAIR "--site Pune,Oslo --delay 3ms --server-delay 1ms --transport %s", tcp ? "tcp" : "udp"));
        assert_near(number_at(summary, "asr_ms.min"), sum, 0);
        assert_near(number_at(summary, "asr_ms.max"), sum, 0);
        assert_string_equal(json_string_value(json_at(summary, "servers.1.site")), "Lima");
    }
    const double there = 55 + 10 + 15 + 7, back = 10 + 15 + 50 + 7;
    json_t *result = shell_json("dve eval out --neighbours circle:2 --json");
    assert_near(number_at(result, "path_ms.mean"), (there + back) / 2, 0.2);
    assert_near(number_at(result, "path_ms.p95"), there, 0.4);
    assert_near(number_at(result, "cost.path"),
                10 * number_at(result, "deliveries") * number_at(result, "path_ms.mean") / 1000, 1e-6);
    assert_contains(file_text(scratch_path("out/architecture.log")), "# dve-log 2 architecture");
    assert_near(
        number_at(shell_json("rm -rf again && dve sim out/scenario.ini --out again --json"), "asr_ms.max"),
        sum, 0);
}

static void each_class_keeps_its_delay_on_shared_sockets_and_through_handoffs(void **state)
{
    (void)state;
    json_t *summary = simulate("--avatars 60 --servers 3 --speed 0.1 --alloc grid --at 6s:alloc:random --at "
                               "8s:drain:s0 --replication snapshot --snapshot-period 10ms "
                               "--move-period 200ms --duration 5s --bots-per-socket 8 --delay 5ms --class "
                               "'far share=50% delay=80ms'");
    assert_true(number_at(summary, "migrations") > 10);
    assert_true(json_is_null(json_at(summary, "per_client")));
    assert_near(number_at(summary, "classes.0.response_ms.min"), 165, 5);
    assert_near(number_at(summary, "classes.0.response_ms.p90"), 165, 6);
    assert_near(number_at(summary, "classes.1.response_ms.min"), 15, 5);
    assert_near(number_at(summary, "classes.1.response_ms.p90"), 15, 6);
}

static void a_full_link_carries_its_rate_and_is_the_limit(void **state)
{
    (void)state;
    static const char *const MODES[] = {"", "--transport tcp",
                                        "--replication snapshot --state-bytes 200 --state-period 100ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
        json_t *summary =
            simulate(text_printf(CROWD "--class 'slow share=20%% bandwidth=128kbit' %s", MODES[i]));
        assert_near(number_at(summary, "classes.0.per_client.down_bytes_per_s.mean"), 16000, 0.03 * 16000);
        assert_true(number_at(summary, "classes.1.per_client.down_bytes_per_s.mean") > 2 * 16000);
        assert_string_equal(json_string_value(json_at(summary, "verdict.limit")), "bandwidth");
        assert_true(json_is_false(json_at(summary, "verdict.overloaded")));
    }
    const struct outcome judged = shell("dve sim " CROWD "--bandwidth 128kbit --require 'asr_ms.mean<9999'");
    assert_int_equal(judged.status, 3);
    assert_contains(text_printf("%s%s", judged.out, judged.err), "a full emulated link");
}

static void a_full_card_is_neither_a_cut_nor_overload(void **state)
{
    (void)state;
    static const char *const RATES[] = {"2Mbit", "200kbit"}; /* the second is too slow for the mesh alone */
    for (size_t i = 0; i < G_N_ELEMENTS(RATES); i++) {
        json_t *summary = simulate(text_printf(CROWD "--server-bandwidth %s", RATES[i]));
        assert_string_equal(json_string_value(json_at(summary, "verdict.limit")), "server-bandwidth");
        assert_true(30 * 8 * number_at(summary, "per_client.down_bytes_per_s.mean") < 2 * (i ? 2e5 : 2e6));
    }
    const struct outcome search = shell(
        "dve capacity --sim --servers 1 --aoi 2 --same-world --move-period 200ms --duration 2s "
        "--warmup 1s --server-bandwidth 1Mbit --min 4 --max 64 --precision 20%% --max-deliveries 99999");
    assert_contains(search.out, "server-bandwidth");
}

/* c1 leaves 2 s into the window, with another second's snapshots on their way to it. */
static void a_players_rate_is_that_of_its_time_in_the_world(void **state)
{
    (void)state;
    scratch_file("leaver.log",
                 "0 c0 create client 0 0\n0 c1 create client 1 1\n6 c1 destroy\n9 c0 update 0 0\n");
    json_t *summary = simulate("--trace leaver.log --aoi 2 --servers 1 --replication snapshot --delay 1s "
                               "--move-period 50ms --warmup 4s --duration 5s");
    assert_near(number_at(summary, "per_client.down_packets_per_s.max"), 20, 0.5);
}

static void bad_networks_are_refused_before_the_start(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"--sites azure --server-sites 'East UK'", "unknown site 'East UK'"},
        {"--sites azure --class 'a share=5% site=Mars'", "class a: unknown site 'Mars'"},
        {"--class 'a share=5% site=Mars'", "without sites"},
        {"--sites gap.csv", "no round trip from Lima to Pune"},
        {"--bandwidth 1Mbit --bots-per-socket 2", "cannot share a socket"},
        {"--loss 80% --loss-burst 2", "at least 4"},
        {"--server-bandwidth 1kbit", "at least 8kbit"},
    };
    scratch_file("gap.csv", ",Oslo,Lima,Pune\nOslo,,20,100\nLima,30,,\nPune,110,70,\n");
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome = shell("dve sim %s", CASES[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, CASES[i][1]);
    }
    simulate("--sites gap.csv --server-sites Oslo --avatars 9 --duration 1s");
}

/* A busy machine only adds to a round trip, so the fastest one is the one to compare. */
static void live_round_trips_follow_the_table(void **state)
{
    (void)state;
    json_t *summary = sound_summary(shell("dve run " PATIENT PAIR "--site Pune,Oslo --json"));
    assert_near(number_at(summary, "asr_ms.min"), 155 + 10, 10);
    assert_true(number_at(summary, "per_client.up_packets_per_s.mean") >= 10);
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_trips_are_the_sums_of_the_table),
        cmocka_unit_test(each_class_keeps_its_delay_on_shared_sockets_and_through_handoffs),
        cmocka_unit_test(a_full_link_carries_its_rate_and_is_the_limit),
        cmocka_unit_test(a_full_card_is_neither_a_cut_nor_overload),
        cmocka_unit_test(a_players_rate_is_that_of_its_time_in_the_world),
        cmocka_unit_test(bad_networks_are_refused_before_the_start),
        job_test(live_round_trips_follow_the_table),
    };
    return cmocka_run_group_tests(tests, write_inputs, NULL);
}
