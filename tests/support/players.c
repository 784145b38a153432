#include "tests/support/players.h"

struct sights seen;

#define STAGE "avatars=0 warmup=0 duration=10min move-period=500ms aoi=0.1 log-resolution=0 "

struct player {
    struct visitor visitor;
    struct dve_connection library;
};

void on_enter(void *context, uint32_t avatar, const struct dve_move *move)
{
    (void)context;
    struct sight *sight = &seen.of[avatar][move->avatar];
    assert_int_equal(sight->enters++, sight->leaves);
}

static void on_move(void *context, uint32_t avatar, const struct dve_move *move)
{
    (void)context;
    struct sight *sight = &seen.of[avatar][move->avatar];
    assert_int_equal(sight->enters, sight->leaves + 1);
    assert_int_equal(move->overtaken, sight->moves++ && move->sequence < sight->last_sequence);
    sight->last_sequence = MAX(sight->last_sequence, (uint16_t)move->sequence);
    seen.overtaken += move->overtaken;
    seen.last_move = *move;
    if (move->payload_size)
        memcpy(seen.payload, move->payload, seen.payload_size = move->payload_size);
}

static void on_leave(void *context, uint32_t avatar, uint32_t neighbour)
{
    (void)context;
    struct sight *sight = &seen.of[avatar][neighbour];
    assert_int_equal(++sight->leaves, sight->enters);
}

static void on_round_trip(void *context, const struct dve_round_trip *trip)
{
    (void)context;
    ++*(trip->complete ? &seen.complete : &seen.incomplete);
    seen.last_trip = *trip;
}

static void on_removed(void *context, uint32_t avatar, const char *reason)
{
    assert_false(dve_leave(context, avatar, NULL));
    assert_contains(reason, " id");
    seen.removed++;
}

static void on_end(void *context, const char *failure)
{
    assert_int_equal(dve_join(context, 1, 0, 0, NULL), DVE_NO_AVATAR);
    seen.ends += !failure;
}

struct node *node_of(const struct dve_connection *library)
{
    return CONTAINER_OF(library, struct player, library)->visitor.process.node;
}

static nanos host_now(const struct dve_connection *library)
{
    return node_now(node_of(library));
}

static void host_changed(struct dve_connection *library)
{
    node_wake(node_of(library), 0);
}

static void take_turn(struct visitor *visitor)
{
    struct dve_connection *library = &((struct player *)visitor)->library;
    callbacks_run(library);
    if (callbacks_deadline(library) != NEVER)
        node_wake(visitor->process.node, callbacks_deadline(library));
}

static void destroy(struct core *core)
{
    connection_clear((struct dve_connection *)core);
}

struct dve_connection *connect_to(struct world *world)
{
    struct player *player = visitor_new(world, sizeof *player);
    struct dve_connection *library = &player->library;
    player->visitor.turn = take_turn;
    connection_init(library, (struct connection_host){host_now, host_changed},
                    node_driver(player->visitor.process.node), "main", &NO_SECRET);
    library->callbacks =
        (struct dve_callbacks){library, on_enter, on_move, on_leave, on_round_trip, on_removed, on_end};
    library->outside.client.core.calls.destroy = destroy;
    visitor_start(&player->visitor, &library->outside.client.core);
    while (!outside_is_welcome(&library->outside))
        assert_true(cluster_step(world->cluster));
    return library;
}

struct world *stage(const char *options)
{
    memset(&seen, 0, sizeof seen);
    return world_for_visitors(text_printf(STAGE "%s", options), MILLISECOND);
}

void join(struct dve_connection *library, uint32_t avatar, double x, double y)
{
    assert_int_equal(dve_join(library, avatar, x, y, NULL), avatar);
}

struct dve_connection *join_alone(struct world *world, uint32_t avatar, double x, double y)
{
    struct dve_connection *library = connect_to(world);
    join(library, avatar, x, y);
    return library;
}

void move_to(struct dve_connection *library, uint32_t avatar, double x, double y)
{
    assert_true(dve_send_move(library, &(struct dve_move){avatar, x, y}, NULL));
}

bool sees(uint32_t avatar, uint32_t neighbour)
{
    return seen.of[avatar][neighbour].enters > seen.of[avatar][neighbour].leaves;
}

const char *pinned(const char *servers)
{
    const char *lines = "";
    for (size_t i = 0; servers[i]; i++)
        lines = text_printf("%s0 c%zu assign s%c\n", lines, i, servers[i]);
    return text_printf("partition=%s", scratch_file("allocation.log", lines));
}
