/* Input that needs no secret, in a simulated world: packets at a daemon's port, and DIS datagrams. */
#include "client/dis/gateway.h"
#include "client/dis/pdu.h"
#include "tests/fuzz/targets.h"
#include "tests/support/visitors.h"

#define WORLD "servers=2 movement=still move-period=200ms warmup=0 "

struct stranger {
    struct visitor visitor;
    struct core core;
    size_t sent, received;
};

static void count_reply(struct core *core, const struct packet *packet, nanos now)
{
    (void)now;
    struct stranger *stranger = CONTAINER_OF(core, struct stranger, core);
    stranger->received += packet->bytes.size;
    assert_true(stranger->received <= stranger->sent);
}

static nanos stay_idle(struct core *core, nanos now, struct load load)
{
    (void)core, (void)now, (void)load;
    return NEVER;
}

static void finish(struct core *core, nanos now)
{
    (void)core, (void)now;
}

static void destroy(struct core *core)
{
    (void)core;
}

/* Well-formed openings, for the input to continue or spoil. */
static uint8_t *put_opening(uint8_t *at, unsigned kind, uint8_t number)
{
    static const uint8_t ZEROS[32];
    const struct message messages[] = {
        {RECORD_ATTACH, .avatar = number, .bytes = {ZEROS, TOKEN_SIZE}},
        {RECORD_HELLO, PROTOCOL_VERSION, .role = number, .server = number, .bytes = {ZEROS, NONCE_SIZE}},
        {RECORD_PROOF, .bytes = {ZEROS, sizeof ZEROS}},
    };
    if (kind == 0 || kind == 3)
        at = link_head_put(at, (struct link_head){number, number});
    return kind < COUNT_OF(messages) ? message_put(at, &messages[kind]) : at;
}

/* Lays some of the input over a packet or after it, and returns the new size. It adds at most 255 bytes. */
static size_t overlay(uint8_t *packet, size_t size, struct bytes *input)
{
    const size_t at = size - input_byte(input) % (size + 1), length = input_byte(input);
    const struct bytes bytes = input_take(input, length % 2 ? length : length / 32);
    put_raw(packet + at, bytes);
    return MAX(size, at + bytes.size);
}

bool fuzz_stranger(struct bytes input)
{
    g_autoptr(test_world) world = world_for_visitors(WORLD "avatars=6 aoi=0.6 duration=600ms", 0);
    struct stranger *stranger = visitor_new(world, sizeof *stranger);
    core_init(&stranger->core, ROLE_CLIENT,
              (struct core_calls){count_reply, NULL, stay_idle, finish, destroy});
    visitor_start(&stranger->visitor, &stranger->core);
    struct driver *driver = node_driver(stranger->visitor.process.node);
    const channel_id channels[] = {driver->connect(driver, "s0", TRANSPORT_UDP, NULL),
                                   driver->connect(driver, "s0", TRANSPORT_TCP, NULL),
                                   driver->connect(driver, "s1", TRANSPORT_TCP, NULL),
                                   driver->connect(driver, "main", TRANSPORT_TCP, NULL)};
    for (int packets = 0; input.size && packets < 50; packets++) {
        uint8_t packet[PACKET_LIMIT];
        const uint8_t choice = input_byte(&input);
        const size_t opening = (size_t)(put_opening(packet, choice / 4 % 5, choice / 32) - packet);
        const size_t size = overlay(packet, opening, &input);
        stranger->sent += size;
        driver->send(driver, channels[choice % 4], NULL, (struct bytes){packet, size});
        world_run_for(world, 10 * MILLISECOND);
    }
    while (cluster_find(world->cluster, "main"))
        cluster_step(world->cluster);
    assert_int_equal(world->counts[COUNT_ACKS], still_deliveries(world->scenario));
    assert_int_equal(world->totals[COUNT_JOINS], world->scenario->avatars);
    assert_int_equal(world->main.problems.count + world->main.faults.count, 0);
    assert_one_owner_each(world);
    return world->totals[COUNT_BAD_PACKETS];
}

static bool open_network(struct dis_network *network, const struct dis_options *options, struct error *error)
{
    (void)network, (void)options, (void)error;
    return true;
}

static bool read_back(struct dis_network *network, struct bytes pdu)
{
    (void)network;
    struct entity_state state;
    assert_int_equal(pdu_read(&pdu, &state), PDU_ENTITY_STATE);
    return true;
}

static void ignore(struct dis_network *network, const char *text)
{
    (void)network, (void)text;
}

static size_t put_entities(uint8_t *datagram, uint8_t choice)
{
    const struct plane plane = plane_at((struct place){56, 8});
    const size_t count = 1 + choice / 128;
    for (size_t i = 0; i < count; i++)
        pdu_write(datagram + i * ENTITY_STATE_SIZE,
                  &(struct entity_state){6,
                                         1 + choice / 64 % 2,
                                         {1, 1, 1 + (choice + i) % 4},
                                         .location = geocentric_location(&plane, (struct point){choice, 0}),
                                         .reckoned = true});
    return count * ENTITY_STATE_SIZE;
}

bool fuzz_dis(struct bytes input)
{
    static struct dis_network network = {open_network, read_back, ignore};
    g_autoptr(test_world) world =
        world_for_visitors(WORLD "avatars=2 world=200 aoi=100 duration=1min dis-listen=127.0.0.1:3000 "
                                 "dis-send=127.0.0.1:3001",
                           0);
    struct visitor *gateway = visitor_new(world, sizeof *gateway);
    const struct gateway_settings settings = {
        "main", NO_SECRET, {.origin = input_byte(&input) % 4 ? "56,8" : NULL}, &network};
    struct node *node = gateway->process.node;
    visitor_start(gateway, gateway_new(&settings, node_driver(node)));
    world_run_for(world, 10 * MILLISECOND);
    for (int datagrams = 0; input.size && datagrams < 30; datagrams++) {
        uint8_t datagram[PACKET_LIMIT];
        const uint8_t choice = input_byte(&input);
        const size_t size = overlay(datagram, put_entities(datagram, choice), &input) - (choice % 16 == 15);
        g_autofree uint8_t *exact = g_memdup2(datagram, size);
        gateway_take(gateway->process.core, (struct bytes){exact, size}, node_now(node));
        node_wake(node, 0);
        world_run_for(world, choice * MILLISECOND);
        assert_non_null(gateway->process.core);
    }
    for (size_t i = 0; i < world->cluster->processes.count; i++)
        assert_int_equal(world->cluster->processes.items[i]->core->measures.counters.total[COUNT_BAD_PACKETS],
                         0);
    assert_log_is_consistent(world);
    return gateway->process.core->measures.counters.total[COUNT_DIS_PDUS_IN];
}
