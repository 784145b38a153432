/* The DIS gateway's core on the simulator. */
#include "client/dis/gateway.h"
#include "client/dis/pdu.h"
#include "tests/support/vectors.h"
#include "tests/support/visitors.h"

#define PERIOD (500 * MILLISECOND)
#define FIRST_AVATAR 0x80000000U

struct exercise {
    struct visitor visitor;
    struct dis_network network;
    struct world *world;
    struct plane plane;
    GArray *heard; /* of struct entity_state */
    const char *said;
    bool open;
};

static bool open_network(struct dis_network *network, const struct dis_options *options, struct error *error)
{
    (void)options, (void)error;
    return CONTAINER_OF(network, struct exercise, network)->open = true;
}

static bool hear(struct dis_network *network, struct bytes pdu)
{
    struct entity_state state;
    assert_int_equal(pdu_read(&pdu, &state), PDU_ENTITY_STATE);
    assert_true(entity_id_is_valid(state.id));
    g_array_append_val(CONTAINER_OF(network, struct exercise, network)->heard, state);
    return true;
}

static void say(struct dis_network *network, const char *text)
{
    struct exercise *exercise = CONTAINER_OF(network, struct exercise, network);
    exercise->said = text_printf("%s%s\n", exercise->said, text);
}

#define ADDRESSES "dis-send=127.0.0.1:3001 dis-origin=56.15,8.45 "

static struct exercise *exercise_new(const char *options)
{
    struct world *world = world_for_visitors(
        text_printf("aoi=100 %s servers=2 alloc=random warmup=0 duration=2min move-period=500ms "
                    "log-resolution=0 dis-listen=127.0.0.1:3000 %s",
                    strstr(options, "trace=") ? "" : "world=1000 avatars=0", options),
        0);
    struct exercise *exercise = visitor_new(world, sizeof *exercise);
    exercise->network = (struct dis_network){open_network, hear, say};
    exercise->world = world;
    exercise->plane = plane_at((struct place){56.15, 8.45});
    exercise->heard = g_array_new(FALSE, FALSE, sizeof(struct entity_state));
    exercise->said = "";
    visitor_start(&exercise->visitor,
                  gateway_new(&(struct gateway_settings){"main", NO_SECRET, .network = &exercise->network},
                              node_driver(exercise->visitor.process.node)));
    while (!exercise->open)
        assert_true(cluster_step(world->cluster));
    return exercise;
}

static void exercise_free(struct exercise *exercise)
{
    GArray *heard = exercise->heard; /* the gateway sends to it until the end */
    world_free(exercise->world);
    g_array_unref(heard);
}

static struct entity_state entity_at(const struct exercise *exercise, uint16_t number, double x, double y)
{
    return (struct entity_state){
        6, 1, {1, 1, number}, .location = geocentric_location(&exercise->plane, (struct point){x, y})};
}

static void send_bytes(struct exercise *exercise, const uint8_t pdu[ENTITY_STATE_SIZE])
{
    const struct process *process = &exercise->visitor.process;
    gateway_take(process->core, (struct bytes){pdu, ENTITY_STATE_SIZE}, node_now(process->node));
    node_wake(process->node, 0);
}

static void announce(struct exercise *exercise, struct entity_state state)
{
    uint8_t pdu[ENTITY_STATE_SIZE];
    pdu_write(pdu, &state);
    send_bytes(exercise, pdu);
}

static uint64_t counted(const struct exercise *exercise, enum counter counter)
{
    return exercise->visitor.process.core->measures.counters.total[counter];
}

static void version_7_entities_at_rest_may_report_once_a_minute(void **state)
{
    (void)state;
    struct exercise *exercise = exercise_new(ADDRESSES "duration=5min");
    struct entity_state parked = entity_at(exercise, 1, 20, 30), driving = entity_at(exercise, 2, 500, 500);
    parked.version = driving.version = 7;
    driving.velocity = (struct vector){0, 1, 0};
    announce(exercise, parked);
    announce(exercise, driving);
    world_run_for(exercise->world, 60 * SECOND);
    announce(exercise, parked);
    world_run_for(exercise->world, 150 * SECOND);
    assert_int_equal(counted(exercise, COUNT_DIS_ENTITIES), 2);
    const double stays[] = {60 + 144, 12};
    for (uint32_t i = 0; i < 2; i++) {
        struct event created, destroyed;
        assert_int_equal(world_logged(exercise->world, EVENT_CLIENT_CREATE, FIRST_AVATAR + i, &created), 1);
        assert_int_equal(world_logged(exercise->world, EVENT_CLIENT_DESTROY, FIRST_AVATAR + i, &destroyed),
                         1);
        assert_near(nanos_to_seconds(destroyed.time - created.time), stays[i], 0.01);
    }
    exercise_free(exercise);
}

static void entities_stay_between_heartbeats_and_then_time_out(void **state)
{
    (void)state;
    struct exercise *exercise = exercise_new(ADDRESSES);
    struct world *world = exercise->world;
    for (int i = 0; i < 3; i++) {
        announce(exercise, entity_at(exercise, 1, 20, 30));
        world_run_for(world, DIS_HEARTBEAT);
    }
    world_run_for(world, 10 * SECOND);
    struct event created, last, destroyed;
    assert_int_equal(world_logged(world, EVENT_CLIENT_CREATE, FIRST_AVATAR, &created), 1);
    assert_int_equal(world_logged(world, EVENT_CLIENT_UPDATE, FIRST_AVATAR, &last), 22 * SECOND / PERIOD);
    assert_int_equal(world_logged(world, EVENT_CLIENT_DESTROY, FIRST_AVATAR, &destroyed), 1);
    assert_near(nanos_to_seconds(destroyed.time - created.time), 10 + 12, 0.001);
    assert_true(point_within(last.position, (struct point){20, 30}, 1e-6));

    struct entity_state entity = entity_at(exercise, 1, 0, 0);
    announce(exercise, entity);
    entity.deactivated = true;
    announce(exercise, entity);
    announce(exercise, entity);
    world_run_for(world, MILLISECOND);
    assert_int_equal(world_logged(world, EVENT_CLIENT_DESTROY, FIRST_AVATAR + 1, NULL), 1);
    assert_int_equal(counted(exercise, COUNT_DIS_ENTITIES), 2);
    assert_int_equal(counted(exercise, COUNT_DIS_PDUS_IN), 6);
    assert_log_is_consistent(world);
    exercise_free(exercise);
}

static void entities_are_dead_reckoned_as_they_ask(void **state)
{
    (void)state;
    /* The algorithm, the appearance's second byte, and the speed eastward that they call for. */
    static const uint8_t CASES[][3] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 3}, {4, 0x20, 0}, {6, 0, 3}};
    struct exercise *exercise = exercise_new(ADDRESSES);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct entity_state entity = entity_at(exercise, i + 1, 0, 0);
        entity.orientation = geocentric_orientation(&exercise->plane, (struct point){3, 0});
        entity.velocity = CASES[i][0] == 6 ? (struct vector){3, 0, 0}
                                           : geocentric_velocity(&exercise->plane, (struct point){3, 0});
        uint8_t pdu[ENTITY_STATE_SIZE];
        pdu_write(pdu, &entity);
        pdu[88] = CASES[i][0];
        pdu[85] = CASES[i][1];
        send_bytes(exercise, pdu);
    }
    world_run_for(exercise->world, 4 * SECOND);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct event created, last;
        world_logged(exercise->world, EVENT_CLIENT_CREATE, FIRST_AVATAR + i, &created);
        assert_int_equal(world_logged(exercise->world, EVENT_CLIENT_UPDATE, FIRST_AVATAR + i, &last), 8);
        const struct point expected = {CASES[i][2] * nanos_to_seconds(last.time - created.time), 0};
        assert_true(point_within(last.position, expected, 1e-4));
    }
    assert_int_equal(exercise->heard->len, 0); /* they are each other's only neighbours */
    exercise_free(exercise);
}

/* Compares a PDU with the bot's true path. */
static void check_bot(const struct exercise *exercise, const struct entity_state *pdu)
{
    const uint32_t bot = pdu->id.entity - 1;
    assert_string_equal(pdu->marking, text_printf("c%u", bot));
    struct path path;
    population_start(exercise->world->population, bot, &path);
    const struct dve_motion truth = population_locate(exercise->world->population, &path, pdu->past_hour);
    assert_vector_near(pdu->location, geocentric_location(&exercise->plane, truth.position), 1e-4);
    assert_vector_near(pdu->velocity, geocentric_velocity(&exercise->plane, truth.velocity), 1e-4);
}

static void each_move_goes_out_once_for_each_exercise_and_never_comes_back(void **state)
{
    (void)state;
    struct exercise *exercise = exercise_new(ADDRESSES "avatars=10 aoi=2000 movement=hpa speed=5 servers=3");
    for (uint16_t i = 1; i <= 30; i++) {
        struct entity_state entity = entity_at(exercise, i, 30 * i, 500);
        entity.exercise = 1 + i % 2;
        entity.version = 5 + 2 * (i % 2);
        entity.velocity.y = 1; /* so that both versions time out alike */
        announce(exercise, entity);
    }
    world_run_for(exercise->world, PERIOD);
    g_array_set_size(exercise->heard, 0);
    world_run_for(exercise->world, 10 * PERIOD);
    assert_int_equal(exercise->heard->len, 2 * 10 * 10);
    for (size_t i = 0; i < exercise->heard->len; i++) {
        const struct entity_state pdu = g_array_index(exercise->heard, struct entity_state, i);
        assert_int_equal(pdu.version, 3 + 2 * pdu.exercise);
        check_bot(exercise, &pdu);
        announce(exercise, pdu);
    }
    assert_int_equal(counted(exercise, COUNT_DIS_ENTITIES), 30);
    assert_int_equal(counted(exercise, COUNT_DIS_PDUS_IN) + counted(exercise, COUNT_DIS_SKIPPED), 30);

    world_run_for(exercise->world, DIS_TIMEOUT);
    for (size_t i = 0; i < exercise->heard->len; i++)
        assert_int_equal(g_array_index(exercise->heard, struct entity_state, i).deactivated,
                         i >= exercise->heard->len - 20);
    exercise_free(exercise);
}

static void rare_moves_are_repeated_before_dis_times_out(void **state)
{
    (void)state;
    struct exercise *exercise = exercise_new(ADDRESSES "avatars=1 aoi=2000 move-period=20s");
    for (int i = 0; i < 20; i++) {
        announce(exercise, entity_at(exercise, 1, 0, 0));
        world_run_for(exercise->world, DIS_HEARTBEAT);
    }
    const struct entity_state *heard = (void *)exercise->heard->data;
    assert_true(exercise->heard->len >= 16);
    for (size_t i = 1; i < exercise->heard->len; i++)
        assert_true(!heard[i].deactivated &&
                    heard[i].past_hour - heard[i - 1].past_hour < DIS_HEARTBEAT + MILLISECOND);
    exercise_free(exercise);
}

/* c0 rests and c1 runs straight, so snapshots have nothing to say of either. */
static void under_snapshots_quiet_neighbours_keep_their_heartbeats(void **state)
{
    (void)state;
    const char *trace = scratch_file("quiet.log", "0 c0 create client 10 10\n0 c1 create client 0 20\n"
                                                  "200 c0 update 10 10\n200 c1 update 400 20\n");
    struct exercise *exercise =
        exercise_new(text_printf(ADDRESSES "trace=%s aoi=500 replication=snapshot delay=20ms", trace));
    struct entity_state entities[] = {entity_at(exercise, 1, 0, 0), entity_at(exercise, 2, 5, 5)};
    for (int i = 0; i < 12; i++) {
        entities[0].deactivated = i >= 6; /* the other still sees both */
        announce(exercise, entities[0]);
        announce(exercise, entities[1]);
        world_run_for(exercise->world, DIS_HEARTBEAT);
    }
    nanos last[2] = {0};
    assert_in_range(exercise->heard->len, 2 * 12, 2 * 15);
    for (size_t i = 0; i < exercise->heard->len; i++) {
        const struct entity_state *pdu = &g_array_index(exercise->heard, struct entity_state, i);
        const uint32_t bot = pdu->id.entity - 1;
        const struct point truth = {bot ? 2 * nanos_to_seconds(pdu->past_hour) : 10, bot ? 20 : 10};
        assert_true(point_within(plane_position(&exercise->plane, pdu->location), truth, 0.1));
        assert_false(pdu->deactivated);
        assert_in_range(pdu->past_hour, last[bot], last[bot] + DIS_HEARTBEAT + 2 * PERIOD);
        last[bot] = pdu->past_hour;
    }
    g_array_set_size(exercise->heard, 0);
    entities[1].deactivated = true;
    announce(exercise, entities[1]);
    world_run_for(exercise->world, 3 * DIS_HEARTBEAT);
    const struct entity_state *heard = (void *)exercise->heard->data;
    assert_true(exercise->heard->len == 2 && heard[0].deactivated && heard[1].deactivated);
    exercise_free(exercise);
}

static void what_cannot_be_an_avatar_is_skipped(void **state)
{
    (void)state;
    struct exercise *exercise = exercise_new(ADDRESSES "dis-exercise=1");
    const struct vector here = exercise->plane.origin;
    const struct entity_state bad[] = {
        {6, 1, {0, 1, 1}, 0, here},
        {6, 1, {1, 0xffff, 1}, 0, here},
        {6, 1, {1, 1, 0xfffe}, 0, here},
        {6, 2, {1, 1, 1}, 0, here},
        {8, 1, {1, 1, 1}, 0, here},
        {6, 1, {1, 1, 1}},
        {6, 1, {1, 1, 1}, 0, {NAN}},
        {6, 1, {1, 1, 1}, 0, {1e300}},
        {6, 1, {1, 1, 1}, 0, here, {INFINITY}},
        {6, 1, {1, 1, 1}, 0, {-here.x, -here.y, -here.z}},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        announce(exercise, bad[i]);
    assert_int_equal(counted(exercise, COUNT_DIS_SKIPPED), COUNT_OF(bad));
    assert_contains(exercise->said, "entity 0:1:1: DIS reserves");

    for (uint32_t i = 0; i < 65536 + 5; i++)
        announce(exercise, (struct entity_state){6, 1, {1, 1 + i / 1000, 1 + i % 1000}, 0, here});
    assert_int_equal(counted(exercise, COUNT_DIS_ENTITIES), 65536);
    assert_int_equal(counted(exercise, COUNT_DIS_SKIPPED), COUNT_OF(bad) + 5);
    assert_contains(exercise->said, "limit");
    exercise_free(exercise);
}

static void with_no_origin_the_first_entity_sets_it_and_nothing_is_sent(void **state)
{
    (void)state;
    struct exercise *exercise = exercise_new("avatars=5 aoi=2000");
    announce(exercise, entity_at(exercise, 1, 0, 0));
    announce(exercise, entity_at(exercise, 2, 300, -400));
    world_run_for(exercise->world, 2 * PERIOD);
    struct event created;
    assert_int_equal(world_logged(exercise->world, EVENT_CLIENT_CREATE, FIRST_AVATAR + 1, &created), 1);
    assert_true(point_within(created.position, (struct point){300, -400}, 1e-6));
    assert_contains(exercise->said, "--dis-origin 56.1500000,8.4500000");
    assert_contains(exercise->said, "--dis-send");
    assert_int_equal(exercise->heard->len, 0);
    exercise_free(exercise);
}

static void a_gateway_that_hears_nothing_says_so(void **state)
{
    (void)state;
    for (int sent = 0; sent < 3; sent++) {
        struct exercise *exercise = exercise_new(sent == 1 ? ADDRESSES "dis-exercise=2" : ADDRESSES);
        if (sent)
            announce(exercise, entity_at(exercise, 1, 0, 0));
        world_run_for(exercise->world, 11 * SECOND);
        assert_string_equal(exercise->said, "");
        world_run_for(exercise->world, 2 * SECOND);
        if (sent < 2)
            assert_contains(exercise->said, sent ? "skipped 1 PDUs" : "heard nothing on 127.0.0.1:3000");
        else
            assert_string_equal(exercise->said, "");
        exercise_free(exercise);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entities_stay_between_heartbeats_and_then_time_out),
        cmocka_unit_test(version_7_entities_at_rest_may_report_once_a_minute),
        cmocka_unit_test(entities_are_dead_reckoned_as_they_ask),
        cmocka_unit_test(each_move_goes_out_once_for_each_exercise_and_never_comes_back),
        cmocka_unit_test(rare_moves_are_repeated_before_dis_times_out),
        cmocka_unit_test(a_gateway_that_hears_nothing_says_so),
        cmocka_unit_test(under_snapshots_quiet_neighbours_keep_their_heartbeats),
        cmocka_unit_test(what_cannot_be_an_avatar_is_skipped),
        cmocka_unit_test(with_no_origin_the_first_entity_sets_it_and_nothing_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
