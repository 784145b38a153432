/* Avatars on the ENet relay, each with a host of its own. One packet acknowledges a whole packet of moves. */
#include "bench/speed/peers/enet_relay.h"
#include "bench/speed/peers/load.h"
#include "bench/support/process/process.h"

#define CONNECT_TIMEOUT (30 * SECOND)
#define MOVE_TICK (500 * MICROSECOND)

enum {
    HANDSHAKES_AT_ONCE = 128,
    SOCKETS_PER_PASS = 128, /* few, so that moves leave on time */
};

struct clients {
    struct load load;
    ARRAY(ENetHost *) hosts;
    size_t connected;
    byte_buffer acks;
};

static struct clients *clients_of(struct load *load)
{
    return CONTAINER_OF(load, struct clients, load);
}

static void send_move(struct load *load, uint32_t socket, const uint8_t move[MOVE_SIZE])
{
    ENetHost *host = clients_of(load)->hosts.items[socket];
    relay_send(host->peers, CHANNEL_MOVES, move, MOVE_SIZE);
    enet_host_flush(host);
}

static void take_packet(struct clients *clients, const ENetPacket *packet, enum relay_channel channel)
{
    if (channel == CHANNEL_ACKS) {
        load_take_acks(&clients->load, packet->data, packet->dataLength);
        return;
    }
    for (size_t at = 0; at < packet->dataLength; at += MOVE_SIZE) {
        load_take_move(&clients->load, move_id_at(packet->data + at), 1);
        buffer_put(&clients->acks, packet->data + at, sizeof(struct move_id));
    }
}

static void receive(struct load *load, uint32_t socket)
{
    struct clients *clients = clients_of(load);
    ENetHost *host = clients->hosts.items[socket];
    ENetEvent event;
    for (int more = enet_host_service(host, &event, 0); more > 0;
         more = enet_host_check_events(host, &event)) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            take_packet(clients, event.packet, event.channelID);
            enet_packet_destroy(event.packet);
        } else if (event.type == ENET_EVENT_TYPE_CONNECT) {
            relay_tune_peer(event.peer);
            clients->connected++;
        } else {
            load->failure = "an ENet client lost its connection";
        }
    }
    if (clients->acks.count)
        relay_send(host->peers, CHANNEL_ACKS, clients->acks.items, clients->acks.count);
    clients->acks.count = 0;
    enet_host_flush(host);
}

static bool connect_next(struct clients *clients, const GArray *addresses, struct error *error)
{
    const uint32_t avatar = (uint32_t)clients->hosts.count;
    ENetHost *host = relay_host_new(1, error);
    if (!host)
        return false;
    ARRAY_PUSH(clients->hosts) = host;
    enet_host_connect(host, &g_array_index(addresses, ENetAddress, avatar / AVATARS_PER_HOST), CHANNEL_COUNT,
                      avatar);
    enet_host_flush(host);
    return load_watch(&clients->load, avatar, host->socket, error);
}

static bool connect_all(struct clients *clients, const GArray *addresses, struct error *error)
{
    struct load *load = &clients->load;
    const nanos deadline = monotonic_now() + CONNECT_TIMEOUT;
    while (clients->connected < load->workload.avatars) {
        if (!process_may_go_on(error))
            return false;
        if (load->failure || monotonic_now() > deadline)
            return error_failed(error, "only %zu ENet clients could connect", clients->connected);
        while (clients->hosts.count < MIN(load->workload.avatars, clients->connected + HANDSHAKES_AT_ONCE))
            if (!connect_next(clients, addresses, error))
                return false;
        load_receive(load, 10);
    }
    return true;
}

static bool drive(struct clients *clients, const struct trial *trial, struct trial_result *reading,
                  struct error *error)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(ENetAddress));
    process_pin(trial->relay_cpu, trial->relay_cpu);
    const pid_t relay = relay_start(trial, &clients->load.workload, addresses, error);
    if (!relay)
        return false;
    process_pin(trial->load_cpu, trial->load_cpu);
    const bool done =
        connect_all(clients, addresses, error) && load_run(&clients->load, MOVE_TICK, relay, reading, error);
    process_kill(relay);
    return done;
}

bool enet_trial(const struct trial *trial, struct trial_result *reading, struct error *error)
{
    static const struct load_calls CALLS = {send_move, receive, NULL, SOCKETS_PER_PASS, .naps = true};
    if (enet_initialize())
        return error_failed(error, "cannot start ENet");
    struct clients clients = {0};
    const bool done =
        load_init(&clients.load, trial, &CALLS, error) && drive(&clients, trial, reading, error);
    for (size_t i = 0; i < clients.hosts.count; i++)
        enet_host_destroy(clients.hosts.items[i]);
    free(clients.hosts.items);
    free(clients.acks.items);
    load_clear(&clients.load);
    enet_deinitialize();
    return done;
}
