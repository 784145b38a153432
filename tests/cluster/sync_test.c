/* The sync techniques, against models that know nothing of their workings. */
#include "tests/support/world.h"

#include "bench/sim/census.h"
#include "server/sync/pacer.h"
#include "server/sync/tiles.h"

static struct world *run_world(const char *options)
{
    struct world *world = world_new(options, 1, 0);
    world_run_until(world, NEVER);
    return world;
}

/* One stay's planned positions: where it joined, and then each move. */
struct sample {
    nanos time;
    struct point position;
};

struct track {
    struct stay stay;
    ARRAY(struct sample) samples;
};

typedef ARRAY(struct track) tracks;

static void tracks_clear(tracks *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].samples.items);
    free(all->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tracks, tracks_clear)

static tracks tracks_of(const struct world *world)
{
    tracks all = {0};
    size_t count = 0;
    const struct stay *stays = population_stays(world->population, &count);
    for (size_t i = 0; i < count; i++) {
        struct track track = {stays[i]};
        struct path path;
        population_start(world->population, i, &path);
        ARRAY_PUSH(track.samples) = (struct sample){
            stays[i].join, population_locate(world->population, &path, stays[i].join).position};
        for (nanos time = population_phase(world->population, stays[i].avatar);
             time < nanos_min(stays[i].leave, scenario_window(world->scenario).end);
             time += world->scenario->move_period)
            if (time >= stays[i].join)
                ARRAY_PUSH(track.samples) =
                    (struct sample){time, population_locate(world->population, &path, time).position};
        ARRAY_PUSH(all) = track;
    }
    return all;
}

static struct point position_at(const struct track *track, nanos time)
{
    size_t at = 0;
    while (at + 1 < track->samples.count && track->samples.items[at + 1].time <= time)
        at++;
    return track->samples.items[at].position;
}

static bool is_near(const struct track *track, nanos time, struct point centre, double radius)
{
    if (time < track->stay.join || time >= track->stay.leave)
        return false;
    const struct point at = position_at(track, time);
    return hypot(at.x - centre.x, at.y - centre.y) <= radius;
}

static bool races(const struct track *track, struct sample move, double radius, nanos race_time)
{
    for (size_t i = 0; i <= track->samples.count; i++) {
        const nanos time = i < track->samples.count ? track->samples.items[i].time : track->stay.leave;
        if (time >= move.time - race_time && time <= move.time + race_time &&
            is_near(track, time - 1, move.position, radius) != is_near(track, time, move.position, radius))
            return true;
    }
    return false;
}

static void *pair_key(uint32_t mover, nanos sequence, uint32_t recipient)
{
    return GSIZE_TO_POINTER((size_t)sequence << 32 | (size_t)mover << 16 | recipient);
}

static GHashTable *delivered_pairs(const struct world *world)
{
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < world->deliveries->len; i++) {
        const struct delivery *each = &g_array_index(world->deliveries, struct delivery, i);
        g_hash_table_add(pairs, pair_key(each->mover, each->sequence, each->recipient));
    }
    return pairs;
}

static struct awareness_score score_by_brute_force(const struct world *world)
{
    const struct scenario *scenario = world->scenario;
    const nanos race_time =
        2 * (scenario->delay + scenario->jitter + scenario->server_delay) + 5 * MILLISECOND;
    g_auto(tracks) all = tracks_of(world);
    g_autoptr(GHashTable) delivered = delivered_pairs(world);
    struct awareness_score score = {0};
    for (const struct track *mover = all.items; mover < all.items + all.count; mover++)
        for (size_t i = 1; i < mover->samples.count; i++) {
            const struct sample move = mover->samples.items[i];
            for (const struct track *other = all.items; other < all.items + all.count; other++) {
                if (other == mover || move.time < scenario->warmup)
                    continue;
                if (races(other, move, scenario->aoi, race_time)) {
                    score.racing++;
                } else if (is_near(other, move.time, move.position, scenario->aoi)) {
                    score.expected++;
                    score.missed += !g_hash_table_contains(
                        delivered,
                        pair_key(mover->stay.avatar, move.time / scenario->move_period, other->stay.avatar));
                }
            }
        }
    return score;
}

/* For an allocation that never changes. */
static uint32_t owner_of(const struct world *world, uint32_t avatar)
{
    for (size_t i = 0; i < world->events->len; i++) {
        const struct event *event = &g_array_index(world->events, struct event, i);
        if (event->type == EVENT_ASSIGN && event->client == avatar)
            return (uint32_t)event->server;
    }
    fail_msg("c%u was never assigned", avatar);
    return NO_SERVER;
}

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
    pacer_init(&pacer, scenario, PACING_SPREAD);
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
    g_auto(tracks) all = tracks_of(world);
    ARRAY(struct model_step) steps = {0};
    for (uint32_t i = 0; i < MODEL_AVATARS; i++) {
        const struct sample *samples = all.items[i].samples.items;
        model->owner[i] = owner_of(world, i);
        for (uint32_t server = 0; server < MODEL_SERVERS; server++)
            model->replica[server][i] = model->truth[i] = samples[0].position;
        for (size_t move = 1; move < all.items[i].samples.count; move++)
            ARRAY_PUSH(steps) = (struct model_step){samples[move].time, MOVE, i, samples[move].position};
        for (nanos time = scenario->tick; time < end; time += scenario->tick)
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
            run_world(text_printf("sync=t2 avatars=%d servers=%d duration=30s seed=%zu %s", MODEL_AVATARS,
                                  MODEL_SERVERS, i + 1, CASES[i]));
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

static void keep_cells(void *context, struct tile_bits cells)
{
    assert_true(g_hash_table_insert(context, GSIZE_TO_POINTER(cells.tile), GSIZE_TO_POINTER(cells.bits)));
}

static void a_circle_covers_the_cells_that_it_touches(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "circles", 0);
    for (int round = 0; round < 200; round++) {
        const double size = pow(10, 4 * rng_uniform(&rng) - 2), radius = size * 12 * rng_uniform(&rng);
        const double range = size * (round % 3 ? 30 : 1e8);
        struct point centre = {range * (rng_uniform(&rng) - 0.5), range * (rng_uniform(&rng) - 0.5)};
        if (round % 5 == 0)
            centre.x = size * floor(centre.x / size);
        g_autoptr(GHashTable) tiles = g_hash_table_new(NULL, NULL);
        tiles_cover(centre, radius, size, keep_cells, tiles);
        for (int i = 0; i < 41 * 41; i++) {
            const div_t offset = div(i, 41);
            const double left = size * (floor(centre.x / size) + offset.rem - 20);
            const double bottom = size * (floor(centre.y / size) + offset.quot - 20);
            const double gap = hypot(fmax(0, fmax(left - centre.x, centre.x - left - size)),
                                     fmax(0, fmax(bottom - centre.y, centre.y - bottom - size)));
            const struct tile_bits cell =
                tiles_locate((struct point){left + size / 2, bottom + size / 2}, size);
            const bool covered =
                GPOINTER_TO_SIZE(g_hash_table_lookup(tiles, GSIZE_TO_POINTER(cell.tile))) & cell.bits;
            assert_true(covered ? gap <= radius + size / 1000 : gap > radius);
        }
    }
}

/* Avatars that go straight from one random point around the origin to the next, in `legs` legs of `seconds`.
 */
static const char *random_trace(const char *name, int avatars, int legs, int seconds, bool jumps)
{
    struct rng rng = rng_stream(1, "trace", 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int leg = 0; leg <= legs; leg++)
        for (int i = 0; i < avatars * (jumps ? 2 : 1); i++) {
            const double x = rng_uniform(&rng) - 0.5, y = rng_uniform(&rng) - 0.5;
            g_string_append_printf(text, "%d.00%d c%d %s %f %f\n", leg * seconds, i / avatars, i % avatars,
                                   leg || i >= avatars ? "update" : "create client", x, y);
        }
    return scratch_file(name, text->str);
}

static void interest_misses_nothing(void **state)
{
    (void)state;
    static const char *const MOVEMENTS[] = {"ccp", "hpa", "hpn", "stations", "still"};
    static const char *const CONDITIONS[] = {
        "",
        "lifetime=15s alloc=cellular param=interest-sweep=200ms",
        "at=7s:crowd:0.2,0.8 at=9s:add-server at=11s:drain:s1 delay=2ms jitter=1ms server-delay=3ms",
        "alloc=random lifetime=15s delay=30ms jitter=20ms server-delay=80ms param=interest-sweep=100ms",
    };
    for (size_t i = 0; i < COUNT_OF(MOVEMENTS) * COUNT_OF(CONDITIONS); i++) {
        const size_t condition = i / COUNT_OF(MOVEMENTS);
        const char *options =
            text_printf("sync=interest avatars=70 servers=5 aoi=0.15 seed=%zu movement=%s %s", i,
                        MOVEMENTS[i % COUNT_OF(MOVEMENTS)], CONDITIONS[condition]);
        g_autoptr(test_world) world = run_world(options);
        const struct awareness_score score = score_by_brute_force(world);
        const bool is_slow_network = condition == 3;
        if (score.missed || score.expected < 1000 ||
            (!is_slow_network && score.racing * 100 > score.expected))
            fail_msg("%s: %ju missed and %ju racing of %ju", options, (uintmax_t)score.missed,
                     (uintmax_t)score.racing, (uintmax_t)score.expected);
        assert_int_equal(world->counts[COUNT_SYNC_UPDATES], 0);
    }
}

static void interest_follows_jumps(void **state)
{
    (void)state;
    const char *trace = random_trace("jumps.log", 40, 6, 3, true);
    for (int delay = 0; delay <= 20; delay += 20) {
        g_autoptr(test_world) world =
            run_world(text_printf("sync=interest trace=%s aoi=0.1 move-period=500ms warmup=1s "
                                  "server-delay=%dms param=interest-sweep=300ms",
                                  trace, delay));
        const struct awareness_score score = score_by_brute_force(world);
        assert_true(score.expected > 1000);
        assert_int_equal(score.missed, 0);
    }
}

/* Racing pairs too: the margin is there so that a server gets every move that it would deliver. */
static void the_margin_covers_the_server_delay(void **state)
{
    (void)state;
    g_autoptr(test_world) world = run_world(text_printf(
        "sync=interest trace=%s aoi=0.1 move-period=200ms warmup=1s duration=7s server-delay=150ms "
        "param=interest-cells=16 param=interest-sweep=100ms",
        random_trace("straight.log", 30, 1, 10, false)));
    const struct scenario *scenario = world->scenario;
    g_auto(tracks) all = tracks_of(world);
    uint64_t due = 0;
    for (const struct track *mover = all.items; mover < all.items + all.count; mover++)
        for (const struct track *other = all.items; other < all.items + all.count; other++) {
            const bool crosses = owner_of(world, mover->stay.avatar) != owner_of(world, other->stay.avatar);
            for (size_t i = 1; crosses && i < mover->samples.count; i++) {
                const struct sample move = mover->samples.items[i];
                due += move.time >= scenario->warmup &&
                       is_near(other, move.time + scenario->server_delay, move.position, scenario->aoi);
            }
        }
    assert_true(due > 300);
    assert_int_equal(world->counts[COUNT_CROSS_DELIVERIES], due);
}

static void interest_forgets_where_avatars_were(void **state)
{
    (void)state;
    const char *trace = scratch_file("parting.log", "0 c0 create client 0 0\n0 c1 create client 0.5 0\n"
                                                    "2 c1 update 0.5 0\n3 c1 update 3 0\n"
                                                    "30 c0 update 0 0\n30 c1 update 3 0\n");
    g_autoptr(test_world) world =
        run_world(text_printf("sync=interest trace=%s aoi=1 servers=2 move-period=100ms warmup=6s", trace));
    assert_true(world->totals[COUNT_FORWARDED_MOVES] > 40);
    assert_int_equal(world->counts[COUNT_MESH_RECORDS], 0);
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
        g_autoptr(test_world) world = run_world(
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
        g_autoptr(test_world) world = run_world(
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
        g_autoptr(test_world) world = run_world(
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t1_is_exact_under_both_pacings),
        cmocka_unit_test(t2_equals_a_model_with_counters),
        cmocka_unit_test(replicas_follow_joins_handoffs_and_servers),
        cmocka_unit_test(a_circle_covers_the_cells_that_it_touches),
        cmocka_unit_test(interest_misses_nothing),
        cmocka_unit_test(interest_follows_jumps),
        cmocka_unit_test(the_margin_covers_the_server_delay),
        cmocka_unit_test(interest_forgets_where_avatars_were),
        cmocka_unit_test(avatars_that_jump_together_meet_within_the_bound),
        cmocka_unit_test(a_starved_sync_misses_what_brute_force_says),
        cmocka_unit_test(the_example_sends_its_boxes_as_often_as_told),
        cmocka_unit_test(bad_params_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
