/* Whole simulated runs under loss, overload, stalls, cuts and kills: the verdict against a count by brute
 * force, and thresholds that lost work must not help. */
#include <math.h>

#include "bench/run/sim/sim.h"
#include "bench/run/verdict/figure_kind.h"
#include "bench/run/verdict/verdict.h"
#include "bench/study/require/require.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "client/bots/stalls.h"
#include "common/base/rng.h"
#include "tests/support/world.h"

/* Nobody moves, so still_deliveries() knows every round trip that the window calls for. */
#define STILL "avatars=90 world=0.5 speed=0 sync=interest move-period=200ms warmup=1s duration=4s score=0 "

/* What befalls a run that its scenario does not name. */
struct mishap {
    struct sim_observer observer;
    const char *node, *far_node; /* a stall of the first alone, or a cut between the two */
    nanos start, length;
    struct cluster *cluster;
    bool has_begun, has_ended;
};

static void begin(struct sim_observer *observer, struct cluster *cluster, const char *folder)
{
    (void)folder;
    ((struct mishap *)observer)->cluster = cluster;
}

static void tick(struct sim_observer *observer, nanos run_time)
{
    struct mishap *mishap = (struct mishap *)observer;
    const struct process *one = mishap->node ? cluster_find(mishap->cluster, mishap->node) : NULL;
    const struct process *other = mishap->far_node ? cluster_find(mishap->cluster, mishap->far_node) : NULL;
    if (!one || run_time < mishap->start || mishap->has_ended)
        return;
    if (!mishap->far_node) {
        node_pause(one->node, mishap->length);
        mishap->has_ended = true;
    } else if (other && !mishap->has_begun) {
        node_block(one->node, other->node);
        mishap->has_begun = true;
    } else if (other && run_time >= mishap->start + mishap->length) {
        node_unblock(one->node, other->node);
        mishap->has_ended = true;
    }
}

static json_t *simulate(const char *options, struct mishap mishap)
{
    struct scenario *scenario = scenario_of(options);
    struct run_outcome outcome;
    struct error error;
    mishap.observer = (struct sim_observer){begin, tick};
    if (!sim_run(&(struct sim_request){scenario, scratch_path("run"), &mishap.observer, true}, &outcome,
                 &error))
        fail_msg("%s: %s", options, error.message);
    json_t *summary = json_incref(outcome.summary);
    tree_remove(outcome.folder);
    run_outcome_clear(&outcome);
    scenario_free(scenario);
    return summary;
}

static bool meets(const json_t *summary, const char *path, double limit)
{
    return requirement_judge(&(struct requirement){.path = (char *)path, .below = true, .limit = limit},
                             summary)
        .met;
}

static double over_legs(const json_t *summary, const char *key)
{
    double count = 0;
    const char *name;
    json_t *leg;
    json_object_foreach (field_at(summary, "account"), name, leg)
        count += fmax(field_number(leg, key), 0);
    return count;
}

static struct mishap draw_mishap(struct rng *rng)
{
    static const char *const NODES[][2] = {{"s0"},          {"bots0"},    {"bots0", "s0"},
                                           {"s1", "bots0"}, {"s0", "s1"}, {NULL}};
    static const nanos LENGTHS[] = {60 * MILLISECOND, 400 * MILLISECOND, 900 * MILLISECOND, 20 * SECOND};
    const char *const *nodes = NODES[rng_below(rng, COUNT_OF(NODES))];
    return (struct mishap){.node = nodes[0],
                           .far_node = nodes[1],
                           .start = SECOND + (nanos)rng_below(rng, 3 * SECOND),
                           .length = LENGTHS[rng_below(rng, COUNT_OF(LENGTHS) - !nodes[1])]};
}

#define expect(condition) \
    if (!(condition)) \
    fail_msg("%s: not " #condition " in %s", options, json_dumps(field_at(summary, "account"), 0))

static void a_valid_run_accounts_for_its_work(void **state)
{
    (void)state;
    unsigned valid = 0, invalid = 0, overloaded = 0;
    for (unsigned seed = 1; seed <= 60; seed++) {
        struct rng rng = rng_stream(seed, "verdict", 0);
        const double loss = rng_below(&rng, 2) ? 0 : 0.1 * rng_uniform(&rng);
        const bool is_tcp = !rng_below(&rng, 4), is_slow = !rng_below(&rng, 4), kills = !rng_below(&rng, 4);
        const int delay = (int)rng_below(&rng, 30), sharing = rng_below(&rng, 2) ? 1 : 8;
        const char *options = text_printf(
            STILL "servers=3 seed=%u loss=%.4f delay=%dms bots-per-socket=%d transport=%s work=%s %s", seed,
            loss, delay, sharing, is_tcp ? "tcp" : "udp", is_slow ? "8ms" : "0",
            kills ? "at=2s:kill:s2" : "");
        const struct mishap mishap = rng_below(&rng, 3) ? draw_mishap(&rng) : (struct mishap){0};
        json_auto_t *summary = simulate(options, mishap);
        const struct run_verdict verdict = verdict_read(summary);
        if (!verdict.valid) {
            invalid++;
            expect(mishap.far_node || !g_strcmp0(mishap.node, "bots0"));
            expect(!meets(summary, "asr_ms.mean", 1e9));
            continue;
        }
        valid++;
        overloaded += verdict.overloaded;
        struct scenario *scenario = scenario_of(options);
        const double called_for = (double)still_deliveries(scenario);
        scenario_free(scenario);
        const double came_back = field_number(summary, "acks") / called_for;

        expect(field_number(summary, "account.moves.offered") == 90 * 20);
        expect(field_number(summary, "asr_ms.samples") + field_number(summary, "asr_ms.unanswered") +
                   field_number(summary, "moves.alone") +
                   field_number(summary, "bots.set_aside_ms.samples") ==
               90 * 20);
        expect(mishap.far_node || over_legs(summary, "unexplained") == 0);
        expect(kills || over_legs(summary, "kills") == 0);
        expect(is_slow || mishap.node || over_legs(summary, "overload") == 0);
        if (is_slow || kills) {
            /* No latency counts if much more is missing than four lossy legs would lose. */
            expect(came_back > pow(1 - loss, 4) - 0.08 || !meets(summary, "asr_ms.mean", 1e9));
        } else {
            expect(fabs(came_back - verdict.done_share) < 0.02);
            expect(came_back > (is_tcp || !loss ? 0.97 : pow(1 - loss, 4) - 0.08));
            expect(mishap.node || meets(summary, "asr_ms.mean", 1e9));
        }
    }
    assert_true(valid >= 25 && invalid >= 5 && overloaded >= 3);
}

static void a_kill_during_a_ramp_explains_its_losses(void **state)
{
    (void)state;
    static const char *const CASES[] = {"at=3s:kill:s0", "at=3s:kill:s0 replication=snapshot",
                                        "at=3s:kill:s0 delay=30ms loss=2%",
                                        "at=3s:kill:s0 at=4.5s:add-server"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *options = text_printf(STILL "servers=1 ramp=10s %s", CASES[i]);
        json_auto_t *summary = simulate(options, (struct mishap){0});
        expect(verdict_read(summary).valid && over_legs(summary, "unexplained") == 0);
        expect(over_legs(summary, "kills") > 100 && !meets(summary, "servers.moves_per_s", 1e9));
    }
}

/* Under snapshots nothing answers those moves, so no bot is waiting for them. */
static void a_run_outlasts_the_last_moves_of_distant_npcs(void **state)
{
    (void)state;
    static const char *const LINKS[] = {"", "transport=tcp loss=20%"};
    for (size_t i = 0; i < COUNT_OF(LINKS); i++) {
        const char *options = text_printf(
            STILL "servers=2 replication=snapshot class=npc:share=50%%:sees=off:delay=1s %s", LINKS[i]);
        json_auto_t *summary = simulate(options, (struct mishap){0});
        expect(verdict_read(summary).valid && field_number(summary, "account.moves.arrived") == 90 * 20);
    }
}

static void snapshots_lost_just_before_the_window_are_explained(void **state)
{
    (void)state;
    for (int seed = 1; seed <= 8; seed++) {
        const char *options =
            text_printf(STILL "avatars=8 servers=1 replication=snapshot snapshot-period=500ms "
                              "warmup=2s delay=300ms loss=20%% seed=%d",
                        seed);
        json_auto_t *summary = simulate(options, (struct mishap){0});
        expect(field_number(summary, "account.snapshots.unexplained") == 0);
    }
}

static void no_move_is_sent_to_a_drained_server(void **state)
{
    (void)state;
    static const char *const MODES[] = {"", "replication=snapshot"};
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        const char *options = text_printf(
            STILL "servers=3 duration=10s sync=interest server-delay=500ms at=3s:drain:s1 %s", MODES[i]);
        json_auto_t *summary = simulate(options, (struct mishap){0});
        expect(verdict_read(summary).valid && field_number(summary, "account.forwards.offered") > 0);
        expect(over_legs(summary, "unexplained") == 0);
    }
}

static void lost_work_turns_no_miss_into_a_pass(void **state)
{
    (void)state;
    /* Loss draws a sample of the round trips, whose latencies are those of all only within a few percent. */
    static const struct {
        const char *path;
        double margin;
    } FIGURES[] = {{"asr_ms.mean", 0.96},           {"asr_ms.p99", 0.96},
                   {"last_ack_ms.p50", 0.96},       {"servers.moves_per_s", 1},
                   {"servers.deliveries_per_s", 1}, {"servers.client_bytes_per_s", 1},
                   {"interserver.bytes", 1},        {"interserver.ack_bytes", 1}};
    static const char *const WORK[] = {"0", "1ms", "2500us", "4ms"};
    for (unsigned seed = 1; seed <= 12; seed++) {
        struct rng rng = rng_stream(seed, "thresholds", 0);
        const int delay = 5 + (int)rng_below(&rng, 20), server_delay = (int)rng_below(&rng, 50);
        const char *base =
            text_printf(STILL "servers=2 seed=%u delay=%dms server-delay=%dms", seed, delay, server_delay);
        const char *work = WORK[seed % COUNT_OF(WORK)];
        json_auto_t *whole = simulate(text_printf("%s work=%s", base, work), (struct mishap){0});
        const char *const worse[] = {
            text_printf("%s work=%s loss=%.3f", base, work, 0.01 + 0.2 * rng_uniform(&rng)),
            text_printf("%s work=20ms", base),
            text_printf("%s work=%s at=2s:kill:s0 at=2s:kill:s1", base, work),
        };
        for (size_t i = 0; i < COUNT_OF(worse); i++) {
            json_auto_t *summary = simulate(worse[i], (struct mishap){0});
            for (size_t j = 0; j < COUNT_OF(FIGURES); j++) {
                const char *path = FIGURES[j].path;
                const struct requirement highest = {.path = (char *)path, .below = true};
                const double limit = FIGURES[j].margin * requirement_judge(&highest, whole).worst.value;
                assert_false(meets(whole, path, limit));
                if (meets(summary, path, limit))
                    fail_msg("%s meets %s<%g", worse[i], path, limit);
            }
        }
    }
}

static void loss_leaves_the_mean_round_trip_where_it_was(void **state)
{
    (void)state;
    /* Three neighbours in four are on other servers, and their ACKs share a packet. */
    const char *world = STILL "servers=4 alloc=random delay=10ms server-delay=50ms duration=10s";
    json_auto_t *whole = simulate(world, (struct mishap){0});
    json_auto_t *lossy = simulate(text_printf("%s loss=0.15", world), (struct mishap){0});
    assert_near(field_number(lossy, "asr_ms.mean"), field_number(whole, "asr_ms.mean"), 1);
}

static void a_short_cut_is_unexplained_loss(void **state)
{
    (void)state;
    const struct mishap cut = {
        .node = "bots0", .far_node = "s0", .start = 2 * SECOND, .length = 300 * MILLISECOND};
    json_auto_t *summary = simulate(STILL "servers=1 loss=0.05", cut);
    assert_string_equal(verdict_read(summary).limit, "unexplained loss");
    assert_near(field_number(summary, "account.moves.unexplained"), 90 * 1.5 * 0.95, 25);
}

static void the_bots_own_stall_shapes_no_valid_latency(void **state)
{
    (void)state;
    const char *options = STILL "servers=2 delay=1ms duration=20s";
    json_auto_t *brief =
        simulate(options, (struct mishap){.node = "bots0", .start = 2 * SECOND, .length = 150 * MILLISECOND});
    assert_true(verdict_read(brief).valid);
    assert_near(field_number(brief, "asr_ms.mean"), 4, 0.01);
    assert_true(field_number(brief, "last_ack_ms.max") < 6);
    assert_true(field_number(brief, "bots.set_aside_ms.max") > 140);
    assert_false(meets(brief, "last_ack_ms.max", 100));
    assert_false(meets(brief, "servers.asr_ms.p999", 100));
    assert_false(meets(brief, "asr_ms.mean", 4.2));
    assert_true(meets(brief, "asr_ms.mean", 5));
    assert_true(meets(brief, "asr_ms.p50", 4.1));

    json_auto_t *lasting =
        simulate(options, (struct mishap){.node = "bots0", .start = 2 * SECOND, .length = 900 * MILLISECOND});
    assert_string_equal(verdict_read(lasting).limit, "bots");

    json_auto_t *server =
        simulate(options, (struct mishap){.node = "s0", .start = 2 * SECOND, .length = 150 * MILLISECOND});
    assert_true(field_number(server, "asr_ms.max") > 140);
    assert_true(field_number(server, "bots.set_aside_ms.samples") == 0);
}

static void a_long_round_trip_is_the_servers_though_the_bots_stalled_too(void **state)
{
    (void)state;
    struct stalls stalls = {.due = SECOND};
    assert_false(stalls_shaped(&stalls, (struct window){0, MILLISECOND}));
    stalls_note(&stalls, 1060 * MILLISECOND);
    assert_true(stalls_shaped(&stalls, (struct window){999 * MILLISECOND, 1060 * MILLISECOND}));
    assert_false(stalls_shaped(&stalls, (struct window){910 * MILLISECOND, 1060 * MILLISECOND}));
}

static void no_path_escapes_its_kind(void **state)
{
    (void)state;
    static const struct {
        const char *written;
        enum figure_kind kind;
    } PATHS[] = {
        {"servers[0].asr_ms.p99", FIGURE_LATENCY},
        {"servers.*.longest_hold_ms", FIGURE_LATENCY},
        {"classes.phones.last_ack_ms.mean", FIGURE_LATENCY},
        {"servers[s2].cpu_percent", FIGURE_WORK},
        {"classes.0.deliveries", FIGURE_WORK},
        {"interserver.moves", FIGURE_WORK},
        {"prediction.deliveries.measured", FIGURE_FLATTERED},
        {"sync.replica_age_ms.p99", FIGURE_FLATTERED},
        {"load.imbalance", FIGURE_FLATTERED},
        {"a.figure.to_come", FIGURE_FLATTERED},
        {"servers.s1.last_ack_ms.never", FIGURE_HONEST},
        {"faults[0].recovery_ms", FIGURE_HONEST},
        {"awareness.missed_share", FIGURE_HONEST},
    };
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        g_autofree char *path = path_tidy(PATHS[i].written);
        if (figure_kind(path) != PATHS[i].kind)
            fail_msg("%s is of kind %d", path, figure_kind(path));
    }
}

static void a_lossy_stream_misses_nobody(void **state)
{
    (void)state;
    json_auto_t *summary =
        simulate("servers=1 avatars=200 transport=tcp loss=0.05 speed=0.05 move-period=500ms duration=5s",
                 (struct mishap){0});
    assert_true(field_number(summary, "awareness.expected") > 5000);
    assert_true(field_number(summary, "awareness.missed") == 0);
    assert_true(field_number(summary, "awareness.spurious") == 0);
}

static void a_summary_without_an_account_is_judged_by_its_complete_moves(void **state)
{
    (void)state;
    json_t *lossy = parse_json(
        "{\"valid\": true, \"moves\": {\"planned\": 100, \"complete\": 80}, \"drops\": {\"emulated\": 9}}");
    assert_non_null(verdict_objection(lossy, "asr_ms.p99"));
    assert_null(verdict_objection(lossy, "awareness.missed"));
    assert_false(verdict_logs_are_whole(lossy));
    json_t *late = parse_json("{\"valid\": false, \"problems\": [\"the bots were late\"]}");
    assert_string_equal(verdict_read(late).limit, "bots");
    assert_true(verdict_logs_are_whole(late));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_valid_run_accounts_for_its_work),
        cmocka_unit_test(a_kill_during_a_ramp_explains_its_losses),
        cmocka_unit_test(a_run_outlasts_the_last_moves_of_distant_npcs),
        cmocka_unit_test(snapshots_lost_just_before_the_window_are_explained),
        cmocka_unit_test(no_move_is_sent_to_a_drained_server),
        cmocka_unit_test(lost_work_turns_no_miss_into_a_pass),
        cmocka_unit_test(loss_leaves_the_mean_round_trip_where_it_was),
        cmocka_unit_test(a_short_cut_is_unexplained_loss),
        cmocka_unit_test(the_bots_own_stall_shapes_no_valid_latency),
        cmocka_unit_test(a_long_round_trip_is_the_servers_though_the_bots_stalled_too),
        cmocka_unit_test(no_path_escapes_its_kind),
        cmocka_unit_test(a_lossy_stream_misses_nobody),
        cmocka_unit_test(a_summary_without_an_account_is_judged_by_its_complete_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
