/* `dve sim` and the emulated network: against arithmetic, against itself, and against `dve run`. */
#include "tests/support/jobs.h"

#include <signal.h>

#include "common/base/memory.h"

#define STILL "--avatars 60 --aoi 0.2 --movement still --move-period 100ms --hold 0 "

static json_t *simulate(const char *options)
{
    return shell_json("dve sim --json %s", options);
}

static void one_seed_gives_the_same_bytes(void **state)
{
    (void)state;
    static const char *const SEEDS[] = {"7", "7", "8"};
    for (size_t i = 0; i < COUNT_OF(SEEDS); i++)
        simulate(text_printf(
            "--avatars 80 --sync interest --movement hpa --alloc refine --lifetime 10s --delay 5ms "
            "--jitter 3ms --loss 1%% --server-delay 2ms --duration 10s --at 8s:kill:s1 --seed %s "
            "--out same%zu/run",
            SEEDS[i], i));
    const struct outcome difference = shell("diff -rq same0 same1");
    assert_string_equal(difference.out, "");
    assert_int_equal(difference.status, 0);
    assert_int_equal(shell("cmp -s same0/run/state.log same2/run/state.log").status, 1);
}

static void a_killed_simulation_can_be_evaluated(void **state)
{
    (void)state;
    const pid_t dve = job_start("killed", "dve sim --avatars 20 --duration 1000h --out killed");
    await_success("grep -q update killed/parts/bots0/state.log");
    kill(dve, SIGKILL);
    job_wait("killed");
    json_t *cost = shell_json("dve eval killed --json");
    assert_near(number_at(cost, "assignments"), 20, 0);
    assert_true(number_at(cost, "updates") > 0);
    assert_true(json_is_false(json_at(shell_json("cat killed/summary.json"), "valid")));
}

static void delays_add_up_along_the_way(void **state)
{
    (void)state;
    /* A move and its ACK cross four client links, and between servers the mesh twice. */
    json_t *summary = simulate(STILL "--duration 2s --delay 10ms --server-delay 7ms");
    assert_near(number_at(summary, "asr_ms.min"), 40, 1e-6);
    assert_near(number_at(summary, "last_ack_ms.max"), 54, 1e-6);
    assert_near(number_at(summary, "moves.complete"), number_at(summary, "moves.planned"), 0);
    summary = simulate("--avatars 2 --aoi 2 --servers 2 --delay 10ms --server-delay 7ms");
    assert_near(number_at(summary, "asr_ms.mean"), 54, 1e-6);
}

static void jitter_spreads_each_link_evenly(void **state)
{
    (void)state;
    /* One neighbour each, so a round trip is the sum of four draws from 4 to 16 ms, whose 90th percentile is
     * 40 + 12 x 0.7534 ms. */
    json_t *summary =
        simulate("--avatars 2 --aoi 2 --servers 1 --movement still --move-period 50ms --duration 100s "
                 "--delay 10ms --jitter 6ms");
    assert_near(number_at(summary, "asr_ms.mean"), 40, 0.5);
    assert_near(number_at(summary, "asr_ms.p90"), 49.04, 0.8);
    assert_true(number_at(summary, "asr_ms.min") >= 16 && number_at(summary, "asr_ms.max") <= 64);
    assert_near(number_at(summary, "acks"), 4000, 0);
}

/* A delivery crosses two client links and its ACK two more; the mesh loses nothing. */
static void check_loss(json_t *summary, double kept, double tolerance)
{
    const double due = number_at(summary, "awareness.expected");
    assert_near(number_at(summary, "deliveries") / due, pow(kept, 2), tolerance);
    assert_near(number_at(summary, "acks") / due, pow(kept, 4), tolerance);
}

static void loss_costs_datagrams_but_only_stalls_streams(void **state)
{
    (void)state;
    check_loss(simulate(STILL "--duration 5s --loss 10%"), 0.9, 0.025);
    json_t *stream = simulate(STILL "--duration 2s --loss 2% --transport tcp");
    check_loss(stream, 1, 0);
    assert_true(number_at(stream, "last_ack_ms.p90") >= 199);
}

static void a_live_run_is_impaired_alike(void **state)
{
    (void)state;
    const char *delayed =
        STILL "--warmup 1s --duration 1s --sync t1 --sync-period 500ms --delay 10ms --jitter 4ms "
              "--server-delay 15ms";
    json_t *live = sound_summary(shell("dve run --json %s", delayed)), *simulated = simulate(delayed);
    static const char *const COUNTS[] = {"deliveries", "acks", "sync.updates_per_period",
                                         "interserver.records"};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        assert_near(number_at(live, COUNTS[i]), number_at(simulated, COUNTS[i]), 0);
    assert_true(number_at(live, "asr_ms.min") >= 4 * (10 - 4));
    assert_true(number_at(live, "asr_ms.mean") >= 0.95 * number_at(simulated, "asr_ms.mean"));

    json_t *lossy =
        sound_summary(shell("dve run --json %s", STILL "--warmup 500ms --duration 2s --loss 10%"));
    /* Late bots pack many moves into each datagram, which leaves too few draws. */
    if (json_is_true(json_at(lossy, "valid")))
        check_loss(lossy, 0.9, 0.08);
}

static void sim_and_run_agree(void **state)
{
    (void)state;
    static const char *const TECHNIQUES[] = {"t1", "t2", "interest"};
    static const char *const COUNTS[] = {"deliveries", "sync.updates_per_period", "interserver.records"};
    for (size_t i = 0; i < COUNT_OF(TECHNIQUES); i++) {
        const char *options =
            text_printf("--avatars 150 --move-period 200ms --sync-period 1s --speed 0.02 --warmup 1s "
                        "--duration 1s --hold 0 --sync %s",
                        TECHNIQUES[i]);
        json_t *live = sound_summary(shell("dve run --json %s", options)), *simulated = simulate(options);
        assert_near(number_at(live, "moves.planned"), number_at(simulated, "moves.planned"), 0);
        /* A process that stood still changes what t2's counters see. */
        const bool was_prompt = json_number_value(json_at(live, "last_ack_ms.max")) < 50;
        for (size_t count = 0; was_prompt && count < COUNT_OF(COUNTS); count++)
            assert_near(number_at(live, COUNTS[count]), number_at(simulated, COUNTS[count]),
                        0.02 * number_at(simulated, COUNTS[count]));
    }
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_seed_gives_the_same_bytes),
        job_test(a_killed_simulation_can_be_evaluated),
        cmocka_unit_test(delays_add_up_along_the_way),
        cmocka_unit_test(jitter_spreads_each_link_evenly),
        cmocka_unit_test(loss_costs_datagrams_but_only_stalls_streams),
        job_test(a_live_run_is_impaired_alike),
        job_test(sim_and_run_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
