/* The public library on the simulator, seen only through its callbacks. */
#include "common/scenario/network.h"
#include "tests/support/players.h"

static const char *const TECHNIQUES[] = {"t1", "t2", "interest"};

static void handoff_and_failover_do_not_show(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage(
        "servers=4 alloc=grid param=hysteresis=0 aoi=2 avatars=20 movement=still delay=5ms duration=30s");
    struct dve_connection *library = join_alone(world, 100, 0.1, 0.1);
    unsigned servers = 0;
    for (int i = 0; i < 40; i++) {
        world_run_for(world, PERIOD);
        servers |= 1U << dve_avatar_server(library, 100);
        move_to(library, 100, 0.5 + 0.3 * cos(i * 0.3), 0.5 + 0.3 * sin(i * 0.3));
    }
    assert_int_equal(servers, 0xf);
    for (uint32_t bot = 0; bot < 20; bot++) /* all its moves but perhaps the first */
        assert_in_range(seen.of[100][bot].last_sequence + 1 - seen.of[100][bot].moves, 0, 1);
    world_run_for(world, PERIOD / 2);
    assert_int_equal(seen.complete, 41);

    const int doomed = dve_avatar_server(library, 100);
    assert_true(world_act(world, text_printf("kill:s%d", doomed)));
    world_run_for(world, 3 * PERIOD);
    assert_int_not_equal(dve_avatar_server(library, 100), doomed);
    assert_int_equal(seen.last_trip.acks, 20);
    world_run_until(world, NEVER);
    for (uint32_t bot = 0; bot < 20; bot++)
        assert_true(seen.of[100][bot].enters == 1 && sees(100, bot));
    assert_int_equal(seen.ends, 1);
}

static void moves_carry_their_payload_and_heartbeats_do_not(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=1 delay=10ms");
    join_alone(world, 0, 0.5, 0.5);
    struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
    world_run_for(world, PERIOD / 4);
    uint8_t payload[DVE_PAYLOAD_LIMIT];
    for (size_t i = 0; i < sizeof payload; i++)
        payload[i] = (uint8_t)(i * 7);
    struct dve_move move = {1, 0.51, 0.52, 0.25, -4, payload, sizeof payload};
    assert_true(dve_send_move(library, &move, NULL));
    world_run_for(world, PERIOD / 4);
    assert_int_equal(seen.payload_size, sizeof payload);
    assert_memory_equal(seen.payload, payload, sizeof payload);
    assert_true(seen.last_move.time == move.time && seen.last_move.x == 0.51 && seen.last_move.vy == -4);
    assert_true(seen.last_trip.time == move.time && seen.last_trip.complete && seen.last_trip.acks == 1);
    assert_near((double)seen.last_trip.last, 40e6, 1e5);

    world_run_for(world, 10 * PERIOD);
    assert_int_equal(seen.of[0][1].moves, 2 + 10);
    assert_true(seen.last_move.avatar == 1 && seen.last_move.y == 0.52 && seen.last_move.vy == 0);
    assert_int_equal(seen.last_move.payload_size, 0);

    assert_true(dve_leave(library, 1, NULL));
    const nanos last_heard = seen.last_move.time + 20 * MILLISECOND;
    while (sees(0, 1))
        assert_true(cluster_step(world->cluster));
    assert_near((double)(cluster_run_time(world->cluster) - last_heard), 2.4 * PERIOD, 2e6);
}

static void a_slow_class_stays_in_view(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        stage("servers=1 aoi=2 avatars=4 duration=20s class=npc:share=50%:sees=off:move-period=3s");
    join_alone(world, 100, 0.5, 0.5);
    world_run_until(world, 15 * SECOND);
    for (uint32_t bot = 0; bot < 4; bot++)
        assert_true(seen.of[100][bot].enters == 1 && sees(100, bot));
}

static void a_crowd_given_by_hand_keeps_its_keys(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=1 avatars=40 movement=still duration=10s");
    world_run_until(world, SECOND);
    assert_true(world_act(world, "crowd:0.5,0.5:share=25%:radius=0.001:speed=1"));
    world_run_until(world, NEVER);
    bool has_come[40] = {0};
    double come = 0;
    for (size_t i = 0; i < world->events->len; i++) {
        const struct event *event = &g_array_index(world->events, struct event, i);
        if (event->type != EVENT_CLIENT_UPDATE ||
            !point_within(event->position, (struct point){0.5, 0.5}, 0.001))
            continue;
        come += !has_come[event->client];
        has_come[event->client] = true;
    }
    assert_near(come, 10, 2);
}

static void overtaken_moves_are_marked(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=1 delay=20ms jitter=15ms");
    join_alone(world, 0, 0.5, 0.5);
    struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
    world_run_for(world, PERIOD / 2);
    for (int i = 0; i < 50; i++) {
        move_to(library, 1, 0.5, 0.5);
        world_run_for(world, MILLISECOND);
    }
    world_run_for(world, PERIOD / 2);
    assert_true(seen.overtaken > 0);
}

static void start_over(void *library, uint32_t avatar, const struct dve_move *move)
{
    on_enter(library, avatar, move);
    if (seen.of[avatar][move->avatar].enters > 3)
        return;
    seen.of[avatar][move->avatar].leaves++;
    assert_true(dve_leave(library, avatar, NULL));
    join(library, avatar, 0.5, 0.5);
    move_to(library, avatar, 0.5, 0.5);
}

static void callbacks_may_leave_join_and_move(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=2 alloc=random duration=10s");
    join_alone(world, 0, 0.5, 0.5)->callbacks = (struct dve_callbacks){0};
    struct dve_connection *library = connect_to(world);
    library->callbacks.enter = start_over;
    join(library, 1, 0.5, 0.5);
    world_run_until(world, NEVER);
    assert_true(seen.of[1][0].enters == 4 && sees(1, 0));
    assert_int_equal(world_logged(world, EVENT_CLIENT_CREATE, 1, NULL), 4);
    assert_log_is_consistent(world);
}

static void keep_payload(void *context, uint32_t avatar, const struct dve_move *move)
{
    (void)context;
    (void)avatar;
    if (move->payload_size)
        memcpy(seen.payload, move->payload, move->payload_size);
    seen.payload_size += move->payload_size;
}

/* The mover has no server yet when it leaves, and in half of the runs it joins again at once. */
static void a_move_right_before_leaving_arrives(void **state)
{
    (void)state;
    static const char *const NETWORKS[] = {"", "delay=40ms jitter=30ms", "delay=40ms transport=tcp"};
    for (int run = 0; run < 3 * 3 * 2; run++) {
        const bool rejoins = run / 9;
        g_autoptr(test_world) world = stage(text_printf(
            "servers=2 duration=5s sync=%s %s %s", TECHNIQUES[run % 3], NETWORKS[run / 3 % 3], pinned("01")));
        join_alone(world, 0, 0.5, 0.5)->callbacks = (struct dve_callbacks){.move = keep_payload};
        world_run_for(world, 2 * PERIOD);
        struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
        library->callbacks = (struct dve_callbacks){0};
        assert_true(dve_send_move(
            library, &(struct dve_move){1, 0.51, 0.5, .payload = "bye", .payload_size = 4}, NULL));
        assert_true(dve_leave(library, 1, NULL));
        assert_false(dve_leave(library, 1, NULL));
        if (rejoins)
            join(library, 1, 0.9, 0.9);
        else
            connection_abandon(library);
        world_run_for(world, 2 * PERIOD);
        assert_string_equal((const char *)seen.payload, "bye");
        assert_int_equal(seen.payload_size, 4);
        assert_int_equal(connection_is_sending(library), rejoins);
        world_run_until(world, NEVER);
        assert_int_equal(world_logged(world, EVENT_CLIENT_CREATE, 1, NULL), 1 + rejoins);
        assert_true(world_logged(world, EVENT_CLIENT_DESTROY, 1, NULL) >= 1);
        assert_log_is_consistent(world);
    }
}

static void leaving_waits_for_a_server_only_so_long(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=1 avatars=1");
    struct dve_connection *library = connect_to(world);
    assert_true(world_act(world, "kill:s0"));
    world_run_for(world, PERIOD);
    for (uint32_t avatar = 0; avatar < 2; avatar++) { /* the first is a bot's id */
        join(library, avatar, 0.5, 0.5);
        move_to(library, avatar, 0.5, 0.5);
        assert_true(dve_leave(library, avatar, NULL));
    }
    world_run_for(world, PERIOD);
    assert_true(connection_is_sending(library));
    world_run_for(world, scenario_patience(world->scenario));
    assert_false(connection_is_sending(library));
    assert_int_equal(world_logged(world, EVENT_CLIENT_DESTROY, 1, NULL), 1);
    assert_int_equal(seen.removed + seen.complete + seen.incomplete, 0);
}

static void bad_requests_are_refused_with_the_cause(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=1 avatars=3");
    struct dve_connection *library = join_alone(world, 7, 0.5, 0.5);
    struct dve_error error;
    assert_int_equal(dve_join(library, 7, 0, 0, &error), DVE_NO_AVATAR);
    assert_contains(error.message, "already");
    assert_int_equal(dve_join(library, 8, NAN, 0, &error), DVE_NO_AVATAR);
    assert_contains(error.message, "position");
    struct {
        struct dve_move move;
        const char *cause;
    } cases[] = {{{8}, "not an avatar"},
                 {{7, 2e15}, "position"},
                 {{7, .vy = INFINITY}, "velocity"},
                 {{7, .payload = "", .payload_size = 1025}, "1024"},
                 {{7, .payload_size = 1}, "NULL"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(dve_send_move(library, &cases[i].move, &error));
        assert_contains(error.message, cases[i].cause);
    }
    join(library, 2, 0, 0); /* a bot's id */
    world_run_for(world, PERIOD);
    join_alone(world, 7, 0, 0);
    world_run_for(world, PERIOD);
    assert_int_equal(seen.removed, 2);
    assert_int_equal(world_logged(world, EVENT_CLIENT_DESTROY, 2, NULL), 0);
}

static void ids_of_bots_yet_to_come_are_refused(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage("servers=1 avatars=3 lifetime=1min");
    join_alone(world, 5, 0.5, 0.5);
    world_run_for(world, PERIOD);
    assert_int_equal(seen.removed, 1);
}

static void a_wild_client_leaves_the_bots_and_logs_sound(void **state)
{
    (void)state;
    static const char *const STRATEGIES[] = {"bisect", "grid",  "cellular", "capped",
                                             "medoid", "metis", "refine"};
    for (size_t run = 0; run < 3 * COUNT_OF(STRATEGIES); run++) {
        g_autoptr(test_world) world =
            stage(text_printf("servers=4 avatars=60 movement=still duration=25s sync=%s alloc=%s",
                              TECHNIQUES[run % 3], STRATEGIES[run / 3]));
        struct dve_connection *library = connect_to(world);
        library->callbacks = (struct dve_callbacks){0};
        join(library, 100, 1e15, -1e15);
        struct rng rng = {run};
        for (int i = 0; i < 100; i++) {
            const double far = i % 2 ? pow(10, 15 * rng_uniform(&rng)) : -1e15;
            assert_true(dve_send_move(library, &(struct dve_move){100, far, -far, far, 1e15}, NULL));
            world_run_for(world, 200 * MILLISECOND);
        }
        world_run_until(world, NEVER);
        assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], 60 * 50);
        assert_int_equal(world->counts[COUNT_DELIVERIES], still_deliveries(world->scenario));
        assert_int_equal(world->totals[COUNT_BAD_PACKETS], 0);
        assert_log_is_consistent(world);
    }
}

static void clients_that_poll_once_a_frame_start_no_hold(void **state)
{
    (void)state;
    g_autoptr(test_world) world =
        stage("servers=1 avatars=100 movement=still move-period=100ms work=500us hold=auto aoi=0.3");
    struct dve_connection *players[8];
    for (uint32_t i = 0; i < COUNT_OF(players); i++)
        players[i] = join_alone(world, 100 + i, 0.25 + 0.5 * (i % 2), 0.25 + 0.5 * (i / 2 % 2));
    for (size_t frame = 0; frame < 400; frame++) {
        node_pause(node_of(players[frame % COUNT_OF(players)]), 39 * MILLISECOND);
        world_run_for(world, 5 * MILLISECOND);
    }
    const struct measures *server = &world->cluster->processes.items[1]->core->measures;
    assert_int_equal(server->role, ROLE_SERVER);
    assert_int_equal(server->gauges[GAUGE_LONGEST_HOLD], 0);
}

#define SNAPSHOTS "replication=snapshot snapshot-period=100ms "

static void under_snapshots_neighbours_at_rest_outlast_handoffs_and_a_failover(void **state)
{
    (void)state;
    for (int run = 0; run < 3 * 2; run++) {
        g_autoptr(test_world) world = stage(
            text_printf(SNAPSHOTS "servers=4 alloc=grid param=hysteresis=0 aoi=2 avatars=20 movement=still "
                                  "delay=5ms sync=%s %s",
                        TECHNIQUES[run % 3], run / 3 ? "transport=tcp" : "loss=5% jitter=20ms"));
        struct dve_connection *library = join_alone(world, 100, 0.1, 0.1);
        library->callbacks.move = NULL;
        unsigned servers = 0;
        for (int i = 0; i < 40; i++) {
            world_run_for(world, PERIOD);
            servers |= 1U << dve_avatar_server(library, 100);
            move_to(library, 100, 0.5 + 0.3 * cos(i * 0.3), 0.5 + 0.3 * sin(i * 0.3));
        }
        assert_int_equal(servers, 0xf);
        world_run_for(world, 4 * PERIOD);
        assert_true(world_act(world, text_printf("kill:s%d", dve_avatar_server(library, 100))));
        world_run_for(world, 20 * SECOND);
        for (uint32_t bot = 0; bot < 20; bot++)
            assert_true(seen.of[100][bot].enters == 1 && sees(100, bot));
        assert_true(seen.last_trip.complete && seen.complete >= 80);
    }
}

static void under_snapshots_a_round_trip_is_the_response_and_a_leave_needs_no_timeout(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage(SNAPSHOTS "servers=2 alloc=random delay=10ms");
    join_alone(world, 0, 0.5, 0.5)->callbacks.round_trip = NULL;
    struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
    world_run_for(world, 3 * PERIOD);
    struct dve_move move = {1, 0.51, 0.52, .payload = "red", .payload_size = 3};
    assert_true(dve_send_move(library, &move, NULL));
    world_run_for(world, PERIOD / 2);
    assert_true(seen.last_trip.time == move.time && seen.last_trip.complete && seen.last_trip.acks == 1);
    assert_in_range(seen.last_trip.last, 20 * MILLISECOND, 122 * MILLISECOND);
    assert_true(seen.last_move.time == move.time && seen.last_move.sequence == move.sequence);
    assert_near(seen.last_move.y, 0.52, 1e-5);
    assert_string_equal((const char *)seen.payload, "red");

    const unsigned moves = seen.of[0][1].moves;
    world_run_for(world, 20 * PERIOD);
    assert_true(sees(0, 1) && seen.of[0][1].moves == moves);
    assert_true(dve_leave(library, 1, NULL));
    world_run_for(world, PERIOD / 2);
    assert_false(sees(0, 1));
}

static void keep_state(void *state, uint32_t avatar, const struct dve_move *move)
{
    (void)avatar;
    if (move->avatar == 1 && move->payload_size)
        *(uint8_t *)state = *(const uint8_t *)move->payload;
}

static void send_state(struct dve_connection *library, uint8_t value)
{
    assert_true(dve_send_move(library, &(struct dve_move){1, 0.5, 0.5, 0, 0, &value, 1}, NULL));
}

/* The second watcher comes after the only server that was ever sent the state has died. */
static void game_state_outlasts_lost_moves_and_a_failover(void **state)
{
    (void)state;
    for (int seed = 1; seed <= 20; seed++) {
        g_autoptr(test_world) world =
            stage(text_printf(SNAPSHOTS "servers=2 loss=25%% delay=10ms seed=%d %s", seed, pinned("001")));
        uint8_t heard[2] = {0};
        join_alone(world, 0, 0.5, 0.5)->callbacks = (struct dve_callbacks){&heard[0], .move = keep_state};
        struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
        library->callbacks = (struct dve_callbacks){0};
        for (uint8_t value = 1; value <= 3; value++) {
            send_state(library, value);
            world_run_for(world, 10 * SECOND);
            assert_int_equal(heard[0], value);
        }
        assert_true(world_act(world, "kill:s0"));
        join_alone(world, 2, 0.5, 0.5)->callbacks = (struct dve_callbacks){&heard[1], .move = keep_state};
        world_run_for(world, 15 * SECOND);
        assert_int_equal(heard[1], 3);
    }
}

/* The second A changes nothing if it overtakes B, but B must then not take its place. */
static void the_latest_game_state_wins_in_any_order(void **state)
{
    (void)state;
    for (int seed = 1; seed <= 20; seed++) {
        g_autoptr(test_world) world =
            stage(text_printf(SNAPSHOTS "servers=2 delay=30ms jitter=30ms seed=%d %s", seed, pinned("01")));
        uint8_t heard = 0;
        join_alone(world, 0, 0.5, 0.5)->callbacks = (struct dve_callbacks){&heard, .move = keep_state};
        struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
        library->callbacks = (struct dve_callbacks){0};
        send_state(library, 'A');
        world_run_for(world, 4 * PERIOD);
        send_state(library, 'B');
        world_run_for(world, MILLISECOND);
        send_state(library, 'A');
        world_run_for(world, 4 * PERIOD);
        assert_int_equal(heard, 'A');
    }
}

static void forget_state(void *state, uint32_t avatar, uint32_t neighbour)
{
    (void)avatar;
    if (neighbour == 1)
        *(uint8_t *)state = 0;
}

static void an_id_that_joins_again_starts_without_game_state(void **state)
{
    (void)state;
    for (int seed = 1; seed <= 40; seed++) {
        g_autoptr(test_world) world = stage(
            text_printf(SNAPSHOTS "servers=3 alloc=random sync=interest seed=%d %s %s", seed,
                        seed % 2 ? "server-delay=40ms" : "", seed % 4 < 2 ? "delay=10ms loss=20%" : ""));
        uint8_t heard[2] = {0};
        join_alone(world, 0, 0.5, 0.5)->callbacks =
            (struct dve_callbacks){&heard[0], .move = keep_state, .leave = forget_state};
        struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
        library->callbacks = (struct dve_callbacks){0};
        send_state(library, 'A');
        world_run_for(world, 10 * SECOND);
        assert_int_equal(heard[0], 'A');

        /* It leaves and comes back, or another client takes its id. */
        if (seed % 8 < 4) {
            assert_true(dve_leave(library, 1, NULL));
            join(library, 1, 0.5, 0.5);
        } else {
            library = join_alone(world, 1, 0.5, 0.5);
            library->callbacks = (struct dve_callbacks){0};
        }
        join_alone(world, 2, 0.5, 0.5)->callbacks =
            (struct dve_callbacks){&heard[1], .move = keep_state, .leave = forget_state};
        world_run_for(world, 10 * SECOND);
        if (heard[0] || heard[1])
            fail_msg("seed %d: the watchers have %d and %d", seed, heard[0], heard[1]);
        send_state(library, 'B');
        world_run_for(world, 10 * SECOND);
        assert_true(heard[0] == 'B' && heard[1] == 'B');
    }
}

/* Half of 30 ms and half of 50 ms, for the move and again for its ACK. The last mile is crossed four times.
 */
static void an_outside_client_has_the_path_of_its_site(void **state)
{
    (void)state;
    g_autoptr(test_world) world = stage(text_printf("servers=1 delay=5ms sites=%s server-sites=a site=b",
                                                    scratch_file("trips.csv", ",a,b\na,,30\nb,50,\n")));
    join_alone(world, 0, 0.5, 0.5)->callbacks.round_trip = NULL;
    struct dve_connection *library = join_alone(world, 1, 0.5, 0.5);
    world_run_for(world, 2 * PERIOD);
    move_to(library, 1, 0.5, 0.5);
    world_run_for(world, PERIOD / 2);
    assert_true(seen.last_trip.complete && seen.last_trip.acks == 1);
    assert_near((double)seen.last_trip.last, 100e6, 1e5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handoff_and_failover_do_not_show),
        cmocka_unit_test(moves_carry_their_payload_and_heartbeats_do_not),
        cmocka_unit_test(a_slow_class_stays_in_view),
        cmocka_unit_test(a_crowd_given_by_hand_keeps_its_keys),
        cmocka_unit_test(overtaken_moves_are_marked),
        cmocka_unit_test(callbacks_may_leave_join_and_move),
        cmocka_unit_test(a_move_right_before_leaving_arrives),
        cmocka_unit_test(leaving_waits_for_a_server_only_so_long),
        cmocka_unit_test(bad_requests_are_refused_with_the_cause),
        cmocka_unit_test(a_wild_client_leaves_the_bots_and_logs_sound),
        cmocka_unit_test(clients_that_poll_once_a_frame_start_no_hold),
        cmocka_unit_test(ids_of_bots_yet_to_come_are_refused),
        cmocka_unit_test(under_snapshots_neighbours_at_rest_outlast_handoffs_and_a_failover),
        cmocka_unit_test(under_snapshots_a_round_trip_is_the_response_and_a_leave_needs_no_timeout),
        cmocka_unit_test(game_state_outlasts_lost_moves_and_a_failover),
        cmocka_unit_test(the_latest_game_state_wins_in_any_order),
        cmocka_unit_test(an_id_that_joins_again_starts_without_game_state),
        cmocka_unit_test(an_outside_client_has_the_path_of_its_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
