/* What a player sees, in whole simulated runs: against closed forms, and against a brute-force scorer. */
#include "bench/run/sim/sim.h"
#include "bench/study/require/require.h"
#include "bench/support/output/folder.h"
#include "client/outside/outside.h"
#include "common/base/rng.h"
#include "common/movement/sampling.h"
#include "tests/support/naive_view.h"
#include "tests/support/scenarios.h"
#include "tests/support/visitors.h"

#define ROAM "movement=roam world=300 speed=20 aoi=100 sync=interest warmup=1s "

static const char *const MODES[] = {"replication=forward", "replication=snapshot"};

/* The parts go once they have been collected. */
static void keep_sightings(struct sim_observer *observer)
{
    (void)observer;
    shell("rm -f sightings.bin; cat run/parts/bots*/sightings.bin >sightings.bin");
}

static json_t *simulate_observed(const struct scenario *scenario, struct sim_observer *observer)
{
    struct run_outcome outcome;
    struct error error;
    if (!sim_run(&(struct sim_request){scenario, scratch_path("run"), observer, true}, &outcome, &error))
        fail_msg("%s", error.message);
    json_t *summary = json_incref(outcome.summary);
    tree_remove(outcome.folder);
    run_outcome_clear(&outcome);
    return summary;
}

static json_t *simulate(const struct scenario *scenario)
{
    return simulate_observed(scenario, &(struct sim_observer){.end = keep_sightings});
}

__attribute__((format(printf, 1, 2))) static json_t *summary_of(const char *format, ...)
{
    FORMAT_ARGUMENTS(format, options);
    struct scenario *scenario = scenario_of(options);
    json_t *summary = simulate(scenario);
    scenario_free(scenario);
    return summary;
}

/* Forty avatars, 1 apart, run side by side at 5 a second for 30 s. */
static const char *convoy(void)
{
    g_autoptr(GString) text = g_string_new("# dve-log 1 state\n");
    for (int id = 0; id < 40; id++)
        g_string_append_printf(text, "0 c%d create client 0 %d\n", id, id);
    for (int id = 0; id < 40; id++)
        g_string_append_printf(text, "30 c%d update 150 %d\n", id, id);
    return text_printf("trace=%s aoi=100 servers=1 warmup=1s duration=10s delay=40ms move-period=50ms",
                       scratch_file("convoy.log", text->str));
}

static void a_held_position_lags_by_half_a_period_and_the_delay(void **state)
{
    (void)state;
    json_auto_t *summary = summary_of("%s extrapolate=off", convoy());
    const double mean = 5 * (0.025 + 0.08);
    assert_near(number_at(summary, "view.position_error.mean"), mean, 0.002 * mean);
    assert_near(number_at(summary, "view.position_error.max"), 5 * (0.05 + 0.08), 1e-3);
    assert_near(number_at(summary, "view.position_error.p90"), 5 * (0.045 + 0.08), 5e-3);
    double weight = 0;
    for (int apart = 1; apart < 40; apart++)
        weight += 2.0 * (40 - apart) / (40 * 39) / fmax(apart, 10);
    assert_near(number_at(summary, "view.weighted_error"), mean * weight, 0.005 * mean * weight);
    assert_near(number_at(summary, "view.delay_ms.mean"), 80, 1e-6);
    assert_near(number_at(summary, "view.known_share"), 1, 0);
    assert_near(number_at(summary, "view.mean_neighbours"), 39, 0);
    assert_near(number_at(summary, "view.ghost_share"), 0, 0);
    assert_near(number_at(summary, "view.enters") + number_at(summary, "view.leaves"), 0, 0);
}

/* A move waits for a snapshot, for half of their period on average. */
static void snapshots_add_their_wait(void **state)
{
    (void)state;
    json_auto_t *summary =
        summary_of("%s extrapolate=off replication=snapshot snapshot-period=20ms", convoy());
    assert_near(number_at(summary, "view.delay_ms.mean"), 80 + 10, 0.5);
    assert_near(number_at(summary, "view.position_error.mean"), 5 * (0.025 + 0.08 + 0.01), 0.01);
}

static void a_straight_run_is_extrapolated_exactly(void **state)
{
    (void)state;
    json_auto_t *forwarded = summary_of("%s", convoy());
    assert_near(number_at(forwarded, "view.position_error.max"), 0, 1e-6);
    json_auto_t *snapshots = summary_of("%s replication=snapshot", convoy());
    assert_near(number_at(snapshots, "view.position_error.max"), 0, 0.05);
}

/* A neighbour is missing when the last two moves were lost, and then for 0.6 of the period unless the third
 * came, since a picture keeps it for 2.4 periods. A move has two links to cross. */
static void loss_leaves_gaps_after_the_lifetime(void **state)
{
    (void)state;
    json_auto_t *summary = summary_of("%s loss=20%%", convoy());
    const double lost = 1 - 0.8 * 0.8;
    assert_near(number_at(summary, "view.known_share"), 1 - lost * lost * (0.6 + 0.4 * lost), 0.006);
}

static void a_slow_class_keeps_its_place_in_the_picture(void **state)
{
    (void)state;
    const char *file = scratch_file("slow.ini", "class = slow share=50% move-period=1s\n");
    json_t *summary = shell_json("dve sim %s --avatars 20 --world 0.01 --speed 0 --move-period 50ms "
                                 "--warmup 2s --duration 5s --json -o slow",
                                 file);
    assert_near(number_at(summary, "view.known_share"), 1, 0);
    assert_near(number_at(summary, "view.leaves"), 0, 0);
}

/* c1 joins beside c0 at 3 s and leaves at 6 s. c2 darts through their range between two of its moves. */
static void a_visit_is_discovered_and_lingers(void **state)
{
    (void)state;
    const char *trace = scratch_file("visit.log", "# dve-log 1 state\n0 c0 create client 0 0\n"
                                                  "0 c2 create client 0 410\n3 c1 create client 1 0\n"
                                                  "6 c1 destroy\n8 c2 update 0 410\n8.06 c2 update 0 390\n"
                                                  "8.12 c2 update 0 410\n30 c0 update 0 0\n");
    struct scenario *scenario =
        scenario_of(text_printf("trace=%s aoi=400 servers=1 warmup=1s duration=20s move-period=1s", trace));
    struct error error;
    struct population *population = population_new(scenario, &error);
    const double phases[] = {nanos_to_ms(population_phase(population, 0)),
                             nanos_to_ms(population_phase(population, 1))};
    assert_true(fmin(population_phase(population, 0), population_phase(population, 2)) > 90 * MILLISECOND);
    json_auto_t *summary = simulate(scenario);
    assert_near(number_at(summary, "view.discovery_ms.samples"), 2, 0);
    assert_near(number_at(summary, "view.discovery_ms.mean"), (phases[0] + phases[1]) / 2, 1e-3);
    assert_near(number_at(summary, "view.discovery_ms.never"), 2, 0);
    assert_near(number_at(summary, "view.enters"), 2, 0);
    assert_near(number_at(summary, "view.leaves"), 1, 0);
    const double ghostly = 1400 + phases[1], shown = 3000 - phases[0] + 3000 - phases[1] + ghostly;
    assert_near(number_at(summary, "view.ghost_share"), ghostly / shown, 0.02);
    population_free(population);
    scenario_free(scenario);
}

static void scores_equal_brute_force(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct rng rng = rng_stream(seed, "view", 0);
        const char *options = text_printf(
            ROAM "avatars=30 duration=4s seed=%ju %s %s %s %s %s", (uintmax_t)seed, MODES[seed % 2],
            PICK(&rng, "move-period=50ms", "move-period=400ms"), PICK(&rng, "", "lifetime=5s"),
            PICK(&rng, "", "delay=60ms jitter=30ms loss=10%"),
            PICK(&rng, "", "extrapolate=off", "at=2s:kill:s1", "at=2s:crowd:100,100:share=50%:speed=200"));
        print_message("%s\n", options);
        struct scenario *scenario = scenario_of(options);
        json_auto_t *summary = simulate(scenario);
        naive_view_check(scenario, scratch_path("sightings.bin"), summary);
        scenario_free(scenario);
    }
}

static void rushes_between_calm_times_are_scored_as_by_brute_force(void **state)
{
    (void)state;
    const char *const rushes[] = {
        "at=100ms:crowd:100,100:share=50%:speed=900",
        "at=4900ms:crowd:20,20:share=50%:speed=900:for=3s",
        "at=100ms:crowd:20,180:speed=900 lifetime=40s",
    };
    for (size_t i = 0; i < COUNT_OF(rushes); i++) {
        struct scenario *scenario =
            scenario_of(text_printf(ROAM "avatars=30 duration=10s move-period=50ms %s", rushes[i]));
        json_auto_t *summary = simulate(scenario);
        naive_view_check(scenario, scratch_path("sightings.bin"), summary);
        scenario_free(scenario);
    }
}

static void each_class_is_scored_as_by_brute_force(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < G_N_ELEMENTS(MODES); mode++) {
        struct scenario *scenario =
            scenario_of(text_printf(ROAM "avatars=50 duration=4s move-period=100ms lifetime=10s ramp=2s %s "
                                         "class=far:share=30%%:delay=150ms:loss=5%%:move-period=300ms "
                                         "class=npc:share=20%%:sees=off",
                                    MODES[mode]));
        json_auto_t *summary = simulate(scenario);
        assert_int_equal(json_array_size(json_at(summary, "classes")), 3);
        naive_view_check(scenario, scratch_path("sightings.bin"), summary);
        assert_true(number_at(summary, "classes.0.view.delay_ms.mean") >
                    number_at(summary, "classes.2.view.delay_ms.mean") + 100);
        scenario_free(scenario);
    }
}

/* An outside client whose avatar stands beside the convoy from 2 s until the run's last ticks. */
struct bystander {
    struct outside_client outside;
    struct sim_observer observer;
    struct node *node;
    struct cluster *cluster;
    nanos goes_at; /* while there is still a network to close its links on */
    bool has_joined, has_gone;
};

static void ignore_message(struct client *client, const struct message *message, nanos now)
{
    (void)client, (void)message, (void)now;
}

static void note_cluster(struct sim_observer *observer, struct cluster *cluster, const char *folder)
{
    (void)folder;
    CONTAINER_OF(observer, struct bystander, observer)->cluster = cluster;
}

static void stand_by(struct sim_observer *observer, nanos run_time)
{
    struct bystander *bystander = CONTAINER_OF(observer, struct bystander, observer);
    if (!bystander->node && run_time >= 0) {
        bystander->node = node_new(bystander->cluster->network, "bystander", NULL);
        outside_init(&bystander->outside, (struct client_handlers){ignore_message},
                     node_driver(bystander->node), "main", &NO_SECRET);
        node_start(bystander->node, &bystander->outside.client.core);
    } else if (!bystander->has_joined && run_time >= 2 * SECOND) {
        bystander->has_joined = true;
        outside_join(&bystander->outside, outside_free_id(&bystander->outside), (struct point){30, 20},
                     node_now(bystander->node));
        node_wake(bystander->node, 0);
    } else if (!bystander->has_gone && run_time >= bystander->goes_at) {
        bystander->has_gone = true;
        outside_clear(&bystander->outside);
        node_end(bystander->node);
    }
}

static void an_outside_client_in_the_picture_changes_no_score(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < G_N_ELEMENTS(MODES); mode++) {
        struct scenario *scenario = scenario_of(text_printf("%s %s", convoy(), MODES[mode]));
        struct bystander bystander = {.observer = {note_cluster, stand_by, .end = keep_sightings},
                                      .goes_at = scenario_window(scenario).end - 200 * MILLISECOND};
        json_auto_t *alone = simulate(scenario), *summary = simulate_observed(scenario, &bystander.observer);
        assert_true(bystander.has_gone);
        assert_true(number_at(summary, "deliveries") > number_at(alone, "deliveries") ||
                    number_at(summary, "snapshots.mean_neighbours") > 39.5);
        static const char *const PATHS[] = {"view.known_share", "view.ghost_share", "view.mean_neighbours",
                                            "view.enters", "view.discovery_ms.samples"};
        for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++)
            assert_near(number_at(summary, PATHS[i]), number_at(alone, PATHS[i]), 0);
        assert_near(number_at(summary, "view.position_error.max"), 0, 0.05);
        scenario_free(scenario);
    }
}

static void jumps_and_returns_in_a_trace_are_scored(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "jumps", 0);
    g_autoptr(GString) text = g_string_new("# dve-log 1 state\n");
    for (int tenth = 0; tenth <= 60; tenth += 3)
        for (int id = 0; id < 20; id++) {
            const double time = tenth / 10.0, x = 300 * rng_uniform(&rng), y = 300 * rng_uniform(&rng);
            const uint64_t kind = tenth ? rng_below(&rng, 8) : 0;
            if (tenth && !kind)
                g_string_append_printf(text, "%g c%d destroy\n", time + 0.01 * id, id);
            if (kind <= 2)
                g_string_append_printf(text, "%g c%d %s %g %g\n", time + 0.01 * id + (kind ? 0 : 0.005), id,
                                       kind ? "update" : "create client", x, y);
            if (kind == 1)
                g_string_append_printf(text, "%g c%d update %g %g\n", time + 0.01 * id, id, y, x);
        }
    for (size_t mode = 0; mode < G_N_ELEMENTS(MODES); mode++) {
        struct scenario *scenario = scenario_of(
            text_printf("trace=%s aoi=100 servers=1 warmup=1s duration=4s move-period=100ms delay=10ms %s",
                        scratch_file("jumps.log", text->str), MODES[mode]));
        json_auto_t *summary = simulate(scenario);
        naive_view_check(scenario, scratch_path("sightings.bin"), summary);
        scenario_free(scenario);
    }
}

static void a_sample_of_observers_stands_for_all(void **state)
{
    (void)state;
    const char *options = ROAM "avatars=160 duration=4s move-period=100ms delay=20ms";
    json_auto_t *all = summary_of("%s score=1", options), *some = summary_of("%s score=0.001", options);
    assert_near(number_at(all, "view.observers"), 160, 0);
    assert_near(number_at(some, "view.observers"), 32, 2);
    assert_near(number_at(some, "view.position_error.mean") / number_at(all, "view.position_error.mean"), 1,
                0.1);
    assert_near(number_at(some, "view.known_share"), number_at(all, "view.known_share"), 0.005);
    json_auto_t *none = summary_of("%s score=0", options);
    assert_true(json_is_null(json_at(none, "view")));
}

static bool meets(const json_t *summary, const char *path, double limit)
{
    return requirement_judge(&(struct requirement){.path = (char *)path, .below = true, .limit = limit},
                             summary)
        .met;
}

/* A crowd of 100 gives its members most of the world's neighbours, so a sample must hold its share of them.
 */
static void a_crowd_has_its_share_of_the_observers(void **state)
{
    (void)state;
    const char *options = "avatars=500 world=2000 aoi=50 movement=still move-period=1s warmup=1s duration=1s "
                          "at=0s:crowd:900,900:share=20%:radius=20:speed=10000";
    for (int seed = 1; seed <= 3; seed++) {
        json_auto_t *sample = summary_of("%s seed=%d score=0.3", options, seed);
        assert_near(number_at(sample, "view.mean_neighbours"), 0.2 * 99 + 1, 4);
    }
}

static void knowing_few_neighbours_meets_no_limit_on_error(void **state)
{
    (void)state;
    const char *options = ROAM "avatars=60 duration=2s move-period=50ms replication=snapshot";
    json_auto_t *whole = summary_of("%s", options), *narrow = summary_of("%s view-limit=3", options);
    static const char *const PATHS[] = {"view.position_error.mean", "view.weighted_error", "view.ghost_share",
                                        "view.delay_ms.p99", "view.discovery_ms.mean"};
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        assert_true(meets(whole, PATHS[i], 1e6));
        assert_false(meets(narrow, PATHS[i], 1e6));
    }
}

static void each_mode_has_only_its_own_figures(void **state)
{
    (void)state;
    json_auto_t *snapshots = summary_of("%s replication=snapshot", convoy()),
                *forwarded = summary_of("%s", convoy());
    assert_near(number_at(snapshots, "snapshots.sent"), 40 * 10 * 20, 0);
    assert_near(number_at(snapshots, "servers.0.snapshots.period_ms"), 50, 0);
    assert_near(number_at(snapshots, "snapshots.mean_neighbours"), 39, 0);
    static const char *const PATHS[] = {
        "acks", "moves.alone", "hold.auto", "interserver.deliveries", "asr_ms.samples", "servers.0.hold_ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        assert_true(json_is_null(json_at(snapshots, PATHS[i])));
        assert_false(json_is_null(json_at(forwarded, PATHS[i])));
    }
    assert_true(json_is_null(json_at(forwarded, "snapshots.sent")));
    assert_true(json_is_null(json_at(forwarded, "response_ms.samples")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_held_position_lags_by_half_a_period_and_the_delay),
        cmocka_unit_test(snapshots_add_their_wait),
        cmocka_unit_test(a_straight_run_is_extrapolated_exactly),
        cmocka_unit_test(loss_leaves_gaps_after_the_lifetime),
        cmocka_unit_test(a_slow_class_keeps_its_place_in_the_picture),
        cmocka_unit_test(a_visit_is_discovered_and_lingers),
        cmocka_unit_test(scores_equal_brute_force),
        cmocka_unit_test(rushes_between_calm_times_are_scored_as_by_brute_force),
        cmocka_unit_test(each_class_is_scored_as_by_brute_force),
        cmocka_unit_test(an_outside_client_in_the_picture_changes_no_score),
        cmocka_unit_test(jumps_and_returns_in_a_trace_are_scored),
        cmocka_unit_test(a_sample_of_observers_stands_for_all),
        cmocka_unit_test(a_crowd_has_its_share_of_the_observers),
        cmocka_unit_test(knowing_few_neighbours_meets_no_limit_on_error),
        cmocka_unit_test(each_mode_has_only_its_own_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
