/* The sync techniques, against models that know nothing of their workings. */
#include "tests/support/tracks.h"

#include "bench/run/sim/census.h"
#include "server/sync/codec.h"
#include "server/sync/pacer.h"

static uint64_t updates_so_far(const struct world *world)
{
    uint64_t updates = 0;
    for (size_t i = 0; i < world->cluster->processes.count; i++)
        updates += world->cluster->processes.items[i]->core->measures.counters.total[COUNT_SYNC_UPDATES];
    return updates;
}

static void t1_is_exact_under_both_pacings(void **state)
{
    (void)state;
    for (int spread = 0; spread <= 1; spread++) {
        g_autoptr(test_world) world = world_new(
            text_printf("sync=t1 avatars=203 servers=4 warmup=3s duration=14s server-delay=7ms pacing=%s",
                        spread ? "spread" : "burst"),
            1, 0);
        uint64_t busiest = 0;
        for (nanos tenth = 4990 * MILLISECOND; tenth < 9990 * MILLISECOND; tenth += 500 * MILLISECOND) {
            world_run_until(world, tenth);
            const uint64_t before = updates_so_far(world);
            world_run_until(world, tenth + 500 * MILLISECOND);
            busiest = MAX(busiest, updates_so_far(world) - before);
        }
        world_run_until(world, NEVER);
        /* The window holds the two whole periods from 5 s. */
        assert_int_equal(world->counts[COUNT_SYNC_UPDATES], 2 * 203 * 3);
        assert_int_equal(world->counts[COUNT_SYNC_REQUESTS], 0);
        assert_true(spread ? busiest <= 203 * 3 * 15 / 100 : busiest == 203UL * 3);
    }
}

enum {
    MODEL_SERVERS = 4,
    MODEL_AVATARS = 90,
};

/* t2 as the paper tells it, with a counter for each replica and a process that raises them all. */
struct model {
    const struct scenario *scenario;
    uint32_t owner[MODEL_AVATARS];
    struct point truth[MODEL_AVATARS], replica[MODEL_SERVERS][MODEL_AVATARS];
    uint32_t counter[MODEL_SERVERS][MODEL_AVATARS];
    uint64_t updates, forwarded;
};

struct model_step {
    nanos time;
    enum {
        TICK,
        TURN,
        MOVE
    } kind;
    uint32_t avatar;
    struct point position;
};

static int by_time_and_kind(const void *first, const void *second)
{
    const struct model_step *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : (int)a->kind - (int)b->kind;
}

static bool model_wants(const struct model *model, uint32_t server, const struct model_step *move)
{
    for (uint32_t i = 0; i < MODEL_AVATARS; i++) {
        const struct point at = model->replica[model->owner[move->avatar]][i];
        if (model->owner[i] == server &&
            hypot(at.x - move->position.x, at.y - move->position.y) <= model->scenario->aoi)
            return true;
    }
    return false;
}

static void model_take(struct model *model, const struct model_step *step)
{
    const uint32_t avatar = step->avatar;
    const bool measured = step->time >= model->scenario->warmup;
    if (step->kind == MOVE)
        model->truth[avatar] = step->position;
    for (uint32_t server = 0; server < MODEL_SERVERS; server++) {
        if (server == model->owner[avatar])
            continue;
        if (step->kind == TICK) {
            model->counter[server][avatar]++;
        } else if (step->kind == TURN && model->counter[server][avatar] > model->scenario->maxtick) {
            model->replica[server][avatar] = model->truth[avatar];
            model->updates += measured;
        } else if (step->kind == MOVE && model_wants(model, server, step)) {
            model->replica[server][avatar] = step->position;
            model->counter[server][avatar] = 0;
            model->forwarded += measured;
        }
    }
}

/* Only the avatar's place in the period is taken from the product. */
static nanos first_turn(const struct scenario *scenario, uint32_t avatar)
{
    struct pacer pacer;
    pacer_init(&pacer, &(struct dve_sync_host){.sync_period = scenario->sync_period},
               scenario->pacing == PACING_BURST ? DVE_PACING_BURST : DVE_PACING_SPREAD);
    pacer_add(&pacer, 0, avatar);
    assert_int_equal(pacer_next(&pacer, scenario->sync_period - 1), 0);
    const nanos time = pacer_time(&pacer);
    pacer_clear(&pacer);
    return time;
}

static void model_run(struct model *model, const struct world *world)
{
    const struct scenario *scenario = model->scenario = world->scenario;
    const nanos end = scenario_window(scenario).end;
    const nanos tick = scenario->tick ? scenario->tick : 750 * MILLISECOND;
    g_auto(tracks) all = tracks_of(world);
    ARRAY(struct model_step) steps = {0};
    for (uint32_t i = 0; i < MODEL_AVATARS; i++) {
        const struct waypoint *waypoints = all.items[i].waypoints.items;
        model->owner[i] = owner_of(world, i);
        for (uint32_t server = 0; server < MODEL_SERVERS; server++)
            model->replica[server][i] = model->truth[i] = waypoints[0].position;
        for (size_t move = 1; move < all.items[i].waypoints.count; move++)
            ARRAY_PUSH(steps) = (struct model_step){waypoints[move].time, MOVE, i, waypoints[move].position};
        for (nanos time = tick; time < end; time += tick)
            ARRAY_PUSH(steps) = (struct model_step){time, TICK, i};
        for (nanos time = first_turn(scenario, i); time < end; time += scenario->sync_period)
            ARRAY_PUSH(steps) = (struct model_step){time, TURN, i};
    }
    qsort(steps.items, steps.count, sizeof *steps.items, by_time_and_kind);
    for (size_t i = 0; i < steps.count; i++)
        model_take(model, &steps.items[i]);
    free(steps.items);
}

static void t2_equals_a_model_with_counters(void **state)
{
    (void)state;
    static const char *const CASES[] = {"", "pacing=burst distribution=skewed", "movement=hpa move-period=4s",
                                        "maxtick=2 tick=1.3s distribution=clustered speed=0.02"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        g_autoptr(test_world) world =
            world_finished(text_printf("sync=t2 avatars=%d servers=%d duration=30s seed=%zu %s",
                                       MODEL_AVATARS, MODEL_SERVERS, i + 1, CASES[i]));
        struct model model = {0};
        model_run(&model, world);
        assert_in_range(model.updates, 100, 6 * MODEL_AVATARS * (MODEL_SERVERS - 1) - 50);
        assert_int_equal(world->counts[COUNT_SYNC_UPDATES], model.updates);
        assert_int_equal(world->counts[COUNT_SYNC_REQUESTS], model.updates);
        assert_int_equal(world->counts[COUNT_FORWARDED_MOVES], model.forwarded);
        assert_int_equal(world->counts[COUNT_MESH_RECORDS], model.forwarded + 2 * model.updates);
    }
}

static void replicas_follow_joins_handoffs_and_servers(void **state)
{
    (void)state;
    for (int technique = 1; technique <= 2; technique++) {
        g_autoptr(test_world) world = world_new(
            text_printf(
                "sync=t%d avatars=60 lifetime=10s movement=hpa speed=0.1 move-period=500ms alloc=cellular "
                "at=4s:add-server at=8s:kill:s1 at=12s:drain:s0",
                technique),
            1, 0);
        world_run_until(world, 24 * SECOND);
        while (network_next(world->cluster->network) <= network_now(world->cluster->network))
            cluster_step(world->cluster);
        for (int id = 2; id <= 4; id++) {
            const int64_t *gauges =
                cluster_find(world->cluster, text_printf("s%d", id))->core->measures.gauges;
            assert_int_equal(gauges[GAUGE_REPLICAS] + gauges[GAUGE_AVATARS], 60);
        }
        world_run_until(world, NEVER);
        assert_true(world->totals[COUNT_MIGRATIONS] > 20);
    }
}

/* Both jump at once, so neither's move reaches the other's server by itself. */
static void avatars_that_jump_together_meet_within_the_bound(void **state)
{
    (void)state;
    static const struct {
        const char *sync;
        nanos bound; /* beyond two move periods */
    } BOUNDS[] = {{"t1", 5 * SECOND}, {"t2", 9500 * MILLISECOND}, {"interest", 0}, {"box", SECOND}};
    const char *trace = scratch_file("meeting.log", "0 c0 create client -50 0\n0 c1 create client 50 0\n"
                                                    "5.1 c0 update -50 0\n5.1 c1 update 50 0\n"
                                                    "5.101 c0 update 0 0\n5.101 c1 update 0 0.5\n"
                                                    "30 c0 update 0 0\n30 c1 update 0 0.5\n");
    for (size_t i = 0; i < COUNT_OF(BOUNDS); i++) {
        const nanos met = 5101 * MILLISECOND + BOUNDS[i].bound + 100 * MILLISECOND;
        g_autoptr(test_world) world = world_finished(
            text_printf("sync=%s trace=%s aoi=1 servers=2 move-period=100ms warmup=%jdns duration=5s",
                        BOUNDS[i].sync, trace, (intmax_t)met));
        assert_int_equal(world->counts[COUNT_CROSS_DELIVERIES], 2 * 50);
    }
}

static void a_starved_sync_misses_what_brute_force_says(void **state)
{
    (void)state;
    static const char *const STARVED[] = {"sync=t1 sync-period=20s", "sync=t2 sync-period=20s lifetime=30s",
                                          "sync=box param=box-period=20s server-delay=10ms"};
    for (size_t i = 0; i < COUNT_OF(STARVED); i++) {
        g_autoptr(test_world) world = world_finished(
            text_printf("avatars=80 movement=hpa speed=0.05 aoi=0.06 move-period=1s hold=0 %s", STARVED[i]));
        const struct awareness_score truth = score_by_brute_force(world);
        struct census census;
        struct error error;
        assert_true(census_take(world->scenario, scratch_path(""), &census, &error));
        assert_true(truth.missed > 50);
        assert_int_equal(census.awareness.missed, truth.missed);
        assert_int_equal(census.awareness.expected, truth.expected);
        assert_int_equal(census.awareness.racing, truth.racing);
    }
}

static void the_example_sends_its_boxes_as_often_as_told(void **state)
{
    (void)state;
    for (int period = 250; period <= 1000; period *= 4) {
        g_autoptr(test_world) world = world_finished(
            text_printf("sync=box movement=still avatars=80 duration=10s param=box-period=%dms", period));
        assert_int_equal(world->counts[COUNT_SYNC_UPDATES], 4 * 3 * 10000 / period);
        assert_int_equal(world->counts[COUNT_DELIVERIES], still_deliveries(world->scenario));
        assert_in_range(world->counts[COUNT_FORWARDED_MOVES], 1, world->counts[COUNT_MOVES_IN]);
    }
}

static void bad_params_are_refused(void **state)
{
    (void)state;
    static const char *const BAD[][2] = {
        {"--sync box --param box-period=often", "box-period"},
        {"--sync box --param box-period=0", "box-period"},
        {"--sync t1 --param box-period=1s", "takes the param 'box-period'"},
        {"--sync interest --param interest-cells=0", "interest-cells"},
        {"--sync interest --param interest-sweep=0", "interest-sweep"},
        {"--sync intrest", "interest"},
    };
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        const struct outcome outcome = shell("dve sim %s", BAD[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, BAD[i][1]);
    }
}

/* A record that was refused would take the moves and marks behind it in its frame with it. */
static void a_record_may_hold_infinities_and_never(void **state)
{
    (void)state;
    struct lease {
        dve_point corner;
        int64_t until;
    } sent = {{-INFINITY, NAN}, DVE_NEVER}, arrived;
    const struct dve_record_kind kind = {{DVE_FIELD(struct lease, corner), DVE_FIELD(struct lease, until)}};
    const struct dve_technique technique = {.kinds = &kind, .kind_count = 1};
    uint8_t bytes[SYNC_RECORD_LIMIT];
    const uint8_t *end = sync_record_put(bytes, &technique, 0, &sent);

    struct cursor cursor = cursor_over((struct bytes){bytes, (size_t)(end - bytes)});
    struct record opened;
    struct sync_record record;
    assert_true(record_next(&cursor, &opened) && sync_record_read(&cursor, opened, &technique, &record));
    memcpy(&arrived, record.members, sizeof arrived);
    assert_true(arrived.corner.x == -INFINITY && isnan(arrived.corner.y) && arrived.until == DVE_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t1_is_exact_under_both_pacings),
        cmocka_unit_test(t2_equals_a_model_with_counters),
        cmocka_unit_test(replicas_follow_joins_handoffs_and_servers),
        cmocka_unit_test(avatars_that_jump_together_meet_within_the_bound),
        cmocka_unit_test(a_starved_sync_misses_what_brute_force_says),
        cmocka_unit_test(the_example_sends_its_boxes_as_often_as_told),
        cmocka_unit_test(bad_params_are_refused),
        cmocka_unit_test(a_record_may_hold_infinities_and_never),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
