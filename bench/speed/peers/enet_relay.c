#include "bench/speed/peers/enet_relay.h"

#include <errno.h>
#include <netinet/in.h>

#include "bench/support/process/process.h"

/* ENet visits every peer whenever it is serviced, so the relay works in steps and not on each arrival. */
#define STEP MILLISECOND

enum {
    SOCKET_BUFFER = 4 << 20,
    PING_INTERVAL_MS = 3600 * 1000,
    /* More would be fragmented, and fragments are sent reliably. */
    WHOLE_PACKET = ENET_HOST_DEFAULT_MTU - sizeof(ENetProtocolHeader) - sizeof(ENetProtocolSendFragment),
};

struct member {
    ENetPeer *peer;
    byte_buffer moves, acks; /* held until `deadline` */
    nanos deadline;          /* 0 if nothing is held */
};

struct appointment {
    nanos deadline;
    struct member *member;
};

struct gathering {
    uint32_t round, count;
};

struct relay {
    const struct workload *workload;
    nanos tick, now;
    bool plain;
    ARRAY(ENetHost *) hosts;
    struct member *members;
    ARRAY(struct appointment) appointments; /* by deadline */
    struct gathering *gatherings;           /* by move_slot() */
    uint32_t *ackers;                       /* for each open round, laid out like the neighbours */
};

ENetHost *relay_host_new(size_t peers, struct error *error)
{
    ENetHost *host = enet_host_create(&(ENetAddress){htonl(INADDR_LOOPBACK), 0}, peers, CHANNEL_COUNT, 0, 0);
    if (!host) {
        error_set(error, STATUS_FAILED, "cannot open an ENet host: %s", strerror(errno));
        return NULL;
    }
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER);
    enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, SOCKET_BUFFER);
    return host;
}

void relay_tune_peer(ENetPeer *peer)
{
    /* Else, a second later, every host tells every peer at once that bandwidth is still unlimited. */
    peer->host->recalculateBandwidthLimits = 0;
    enet_peer_ping_interval(peer, PING_INTERVAL_MS);
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, ENET_PEER_PACKET_THROTTLE_SCALE,
                                 0);
}

void relay_send(ENetPeer *peer, enum relay_channel channel, const void *bytes, size_t size)
{
    ENetPacket *packet = enet_packet_create(bytes, size, ENET_PACKET_FLAG_UNSEQUENCED);
    if (packet && enet_peer_send(peer, (enet_uint8)channel, packet))
        enet_packet_destroy(packet);
}

static void release(struct member *member, enum relay_channel channel, byte_buffer *held)
{
    if (held->count && member->peer)
        relay_send(member->peer, channel, held->items, held->count);
    held->count = 0;
}

static void release_all(struct member *member)
{
    release(member, CHANNEL_ACKS, &member->acks);
    release(member, CHANNEL_MOVES, &member->moves);
    member->deadline = 0;
}

/* A tick of its own for each client, from the first record held, needs the fewest datagrams and no burst. */
static void appoint(struct relay *relay, struct member *member)
{
    if (member->deadline)
        return;
    member->deadline = relay->now + relay->tick - (relay->plain ? relay->now % relay->tick : 0);
    ARRAY_PUSH(relay->appointments) = (struct appointment){member->deadline, member};
}

static void keep_appointments(struct relay *relay)
{
    struct appointment *appointments = relay->appointments.items;
    size_t kept = 0;
    for (; kept < relay->appointments.count && appointments[kept].deadline <= relay->now; kept++)
        if (appointments[kept].member->deadline == appointments[kept].deadline)
            release_all(appointments[kept].member);
    relay->appointments.count -= kept;
    if (kept)
        memmove(appointments, appointments + kept, relay->appointments.count * sizeof *appointments);
}

static void take_move(struct relay *relay, const uint8_t *bytes)
{
    const struct move_id move = move_id_at(bytes);
    relay->gatherings[move_slot(relay->workload, move)] = (struct gathering){move.round};
    const struct avatar_list recipients = workload_neighbours(relay->workload, move.mover);
    for (uint32_t i = 0; i < recipients.count; i++) {
        struct member *member = &relay->members[recipients.avatars[i]];
        buffer_put(&member->moves, bytes, MOVE_SIZE);
        if (member->moves.count + MOVE_SIZE > WHOLE_PACKET)
            release_all(member);
        else
            appoint(relay, member);
    }
}

static void take_ack(struct relay *relay, uint32_t acker, struct move_id move)
{
    const struct workload *workload = relay->workload;
    struct gathering *gathering = &relay->gatherings[move_slot(workload, move)];
    if (gathering->round != move.round)
        return;
    uint32_t *ackers =
        relay->ackers + move.round % OPEN_ROUNDS * workload->neighbours.count + workload->starts[move.mover];
    ackers[gathering->count++] = acker;
    if (gathering->count < workload_neighbours(workload, move.mover).count)
        return;
    struct member *mover = &relay->members[move.mover];
    buffer_put_acks(&mover->acks, move, (struct avatar_list){ackers, gathering->count});
    if (relay->plain)
        appoint(relay, mover);
    else
        release(mover, CHANNEL_ACKS, &mover->acks);
}

static void take_event(struct relay *relay, const ENetEvent *event)
{
    if (event->type == ENET_EVENT_TYPE_CONNECT && event->data < relay->workload->avatars) {
        event->peer->data = &relay->members[event->data];
        relay->members[event->data].peer = event->peer;
        relay_tune_peer(event->peer);
    }
    if (event->type != ENET_EVENT_TYPE_RECEIVE)
        return;
    const uint32_t sender = (uint32_t)((struct member *)event->peer->data - relay->members);
    const ENetPacket *packet = event->packet;
    if (event->channelID == CHANNEL_MOVES)
        take_move(relay, packet->data);
    else
        for (size_t at = 0; at < packet->dataLength; at += sizeof(struct move_id))
            take_ack(relay, sender, move_id_at(packet->data + at));
    enet_packet_destroy(event->packet);
}

/* Sends what is queued and takes one batch of input. False if there was none. */
static bool service(struct relay *relay, ENetHost *host)
{
    ENetEvent event;
    const int result = enet_host_service(host, &event, 0);
    if (result > 0)
        take_event(relay, &event);
    /* Some releases report a full batch as an error, with its events waiting. */
    while (enet_host_check_events(host, &event) > 0)
        take_event(relay, &event);
    return result;
}

static void serve(void *context)
{
    struct relay *relay = context;
    const struct workload *workload = relay->workload;
    relay->members = g_new0(struct member, workload->avatars);
    relay->gatherings = g_new0(struct gathering, (size_t)OPEN_ROUNDS * workload->avatars);
    relay->ackers = g_new0(uint32_t, OPEN_ROUNDS * workload->neighbours.count);
    for (;;) {
        relay->now = monotonic_now();
        keep_appointments(relay);
        bool busy = false;
        for (size_t i = 0; i < relay->hosts.count; i++)
            busy |= service(relay, relay->hosts.items[i]);
        const nanos wake = relay->now + STEP;
        if (!busy)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){wake / SECOND, wake % SECOND},
                            NULL);
    }
}

static bool open_hosts(struct relay *relay, GArray *addresses, struct error *error)
{
    for (uint32_t seated = 0; seated < relay->workload->avatars; seated += AVATARS_PER_HOST) {
        ENetHost *host = relay_host_new(MIN(relay->workload->avatars - seated, AVATARS_PER_HOST), error);
        if (!host)
            return false;
        ARRAY_PUSH(relay->hosts) = host;
        g_array_append_val(addresses, host->address);
    }
    return true;
}

pid_t relay_start(const struct trial *trial, const struct workload *workload, GArray *addresses,
                  struct error *error)
{
    struct relay relay = {.workload = workload, .tick = trial->tick, .plain = trial->plain};
    const pid_t process = open_hosts(&relay, addresses, error) ? process_fork(serve, &relay, error) : 0;
    for (size_t i = 0; i < relay.hosts.count; i++)
        enet_host_destroy(relay.hosts.items[i]);
    free(relay.hosts.items);
    return process;
}
