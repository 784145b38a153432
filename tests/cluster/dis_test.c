/* The DIS gateway: its PDUs and geodesy alone, and its core on the simulator. */
#include "client/dis/gateway.h"
#include "client/dis/pdu.h"
#include "tests/support/visitors.h"

#define PERIOD (500 * MILLISECOND)
#define FIRST_AVATAR 0x80000000U

static struct bytes sample(const char *name)
{
    const char *path = sample_path(text_printf("dis/%s", name));
    static uint8_t bytes[512];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return (struct bytes){bytes, size};
}

static void assert_vector_near(struct vector actual, struct vector expected, double tolerance)
{
    assert_near(actual.x, expected.x, tolerance);
    assert_near(actual.y, expected.y, tolerance);
    assert_near(actual.z, expected.z, tolerance);
}

static struct vector vector_at(json_t *object, const char *key)
{
    json_t *list = json_at(object, key);
    return (struct vector){number_at(list, "0"), number_at(list, "1"), number_at(list, "2")};
}

static void check_sample(const char *name, json_t *expected)
{
    struct bytes datagram = sample(name);
    struct entity_state pdu;
    assert_int_equal(datagram.size, number_at(expected, "length"));
    assert_int_equal(pdu_read(&datagram, &pdu), PDU_ENTITY_STATE);
    assert_int_equal(datagram.size, 0);
    assert_int_equal(pdu.version, number_at(expected, "version"));
    assert_int_equal(pdu.exercise, number_at(expected, "exercise"));
    assert_vector_near((struct vector){pdu.id.site, pdu.id.application, pdu.id.entity},
                       vector_at(expected, "id"), 0);
    assert_near(nanos_to_seconds(pdu.past_hour), number_at(expected, "seconds_past_hour"), 2e-6);
    assert_vector_near(pdu.location, vector_at(expected, "location"), 0);
    assert_vector_near(pdu.velocity, vector_at(expected, "velocity"), 0);
    assert_int_equal(pdu.deactivated, number_at(expected, "deactivated"));
    assert_string_equal(pdu.marking, json_string_value(json_at(expected, "marking")));

    const struct vector geodetic = vector_at(expected, "lat_lon_h");
    const struct place place = location_place(pdu.location);
    assert_near(place.latitude, geodetic.x, 1e-8);
    assert_near(place.longitude, geodetic.y, 1e-8);
    const struct plane plane = plane_at((struct place){geodetic.x, geodetic.y});
    const struct vector ground = plane.origin, up = plane.up;
    assert_vector_near(pdu.location,
                       (struct vector){ground.x + geodetic.z * up.x, ground.y + geodetic.z * up.y,
                                       ground.z + geodetic.z * up.z},
                       0.002);
}

static void real_pdus_decode_to_their_expected_values(void **state)
{
    (void)state;
    json_t *all = parse_json(file_text(sample_path("dis/expected.json"))), *expected = NULL;
    const char *name = NULL;
    assert_int_equal(json_object_size(all), 6);
    json_object_foreach (all, name, expected)
        check_sample(name, expected);
    static const char *const OTHERS[] = {"dis6_TransmitterPdu.raw", "dis7_FirePdu_MunitionDescriptor.raw"};
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        struct bytes datagram = sample(OTHERS[i]);
        assert_int_equal(pdu_read(&datagram, &(struct entity_state){0}), PDU_OTHER);
        assert_int_equal(datagram.size, 0);
    }
}

/* A letter for each PDU: Entity State, Other or Broken. It reads a copy, whose end the sanitizer watches. */
static const char *kinds_in(const uint8_t *bytes, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(bytes, size);
    struct bytes datagram = {copy, size};
    const char *kinds = "";
    do
        kinds = text_printf("%s%c", kinds, "EOB"[pdu_read(&datagram, &(struct entity_state){0})]);
    while (datagram.size);
    return kinds;
}

static void bundles_are_walked_and_cuts_are_noticed(void **state)
{
    (void)state;
    /* Version 5 with one parameter; another type of 20 bytes, padded to 24; version 7 with no length. */
    uint8_t bundle[160 + 24 + 144] = {5, 1,  1, 1,          [9] = 160, [19] = 1, [160] = 7,
                                      1, 26, 4, [169] = 20, [184] = 7, 1,        1};
    assert_string_equal(kinds_in(bundle, sizeof bundle), "EOE");
    for (size_t size = 1; size < sizeof bundle; size++) {
        const char *expected = size < 160    ? "B"
                               : size == 160 ? "E"
                               : size < 180  ? "EB"
                               : size <= 184 ? "EO"
                                             : "EOB";
        assert_string_equal(kinds_in(bundle, size), expected);
    }
    bundle[0] = 4;
    bundle[169] = 0;
    assert_string_equal(kinds_in(bundle, sizeof bundle), "OB");
    bundle[0] = 6;
    bundle[19] = 2;
    assert_string_equal(kinds_in(bundle, sizeof bundle), "B");
}

static void the_plane_keeps_positions_at_any_distance_and_height(void **state)
{
    (void)state;
    /* At 0, 0 the axes are plain: up is x, east is y and north is z. */
    struct plane plane = plane_at((struct place){0, 0});
    assert_vector_near(geocentric_location(&plane, (struct point){3, 4}), (struct vector){6378137, 3, 4},
                       1e-9);
    assert_near(plane_at((struct place){90, 0}).origin.z, 6356752.314245, 1e-6);
    struct rng rng = {1};
    for (int i = 0; i < 1000; i++) {
        plane = plane_at((struct place){i < 4 ? 90 - 90 * (i % 3) : 180 * rng_uniform(&rng) - 90,
                                        360 * rng_uniform(&rng) - 180});
        const struct point position = {1e6 * rng_normal(&rng), 1e6 * rng_normal(&rng)};
        const struct vector flat = geocentric_location(&plane, position), up = plane.up;
        const double height = 4e4 * rng_uniform(&rng);
        const struct point back = plane_position(
            &plane, (struct vector){flat.x + height * up.x, flat.y + height * up.y, flat.z + height * up.z});
        assert_true(point_within(back, position, 1e-6));

        const struct point heading = i < 8 ? (struct point){0, 1} : (struct point){cos(i), sin(i)};
        const struct euler_angles angles =
            geocentric_orientation(&plane, i < 8 ? (struct point){0} : heading);
        assert_vector_near(vector_from_body(angles, (struct vector){1, 0, 0}),
                           geocentric_velocity(&plane, heading), 1e-9);
        assert_vector_near(vector_from_body(angles, (struct vector){0, 0, -1}), up, 1e-9);
    }
}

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
        text_printf(
            "world=1000 aoi=100 avatars=0 servers=2 alloc=random warmup=0 duration=2min move-period=500ms "
            "log-resolution=0 dis-listen=127.0.0.1:3000 %s",
            options),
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
    const struct motion truth = population_locate(exercise->world->population, &path, pdu->past_hour);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_pdus_decode_to_their_expected_values),
        cmocka_unit_test(bundles_are_walked_and_cuts_are_noticed),
        cmocka_unit_test(the_plane_keeps_positions_at_any_distance_and_height),
        cmocka_unit_test(entities_stay_between_heartbeats_and_then_time_out),
        cmocka_unit_test(entities_are_dead_reckoned_as_they_ask),
        cmocka_unit_test(each_move_goes_out_once_for_each_exercise_and_never_comes_back),
        cmocka_unit_test(rare_moves_are_repeated_before_dis_times_out),
        cmocka_unit_test(what_cannot_be_an_avatar_is_skipped),
        cmocka_unit_test(with_no_origin_the_first_entity_sets_it_and_nothing_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
