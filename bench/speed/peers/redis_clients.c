/* Avatars on Redis pub/sub. Each has a channel, which its neighbours' sockets subscribe to, and each socket
 * an inbox for ACKs. RESP3 lets one connection both publish and subscribe; with replies off, all that arrives
 * is pushes of two shapes, which are read in place. */
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "bench/speed/peers/load.h"
#include "bench/speed/peers/redis_server.h"
#include "bench/support/process/process.h"
#include "common/text/numbers.h"

#define SUBSCRIBE_TIMEOUT (30 * SECOND)
#define PUT_LITERAL(buffer, text) buffer_put(buffer, text, sizeof(text) - 1)

/* A channel's name is four bytes: an avatar's number, or a socket's with this bit. */
#define INBOX 0x80000000u

static const char GREETING[] = "CLIENT REPLY OFF\r\nHELLO 3\r\n";
static const char MESSAGE[] = ">3\r\n$7\r\nmessage\r\n$4\r\n",
                  SUBSCRIBED[] = ">3\r\n$9\r\nsubscribe\r\n$4\r\n";

enum {
    READ_SIZE = 256 * 1024,
    NAME_SIZE = 6, /* with its line end */
};

struct connection {
    int descriptor;
    byte_buffer output, unread;
};

struct clients {
    struct load load;
    bool plain;
    ARRAY(struct connection) connections;
    uint32_t *local_starts; /* shared sockets: where each socket's part of each avatar's neighbours begins */
    size_t unconfirmed;     /* subscriptions */
    byte_buffer input;
    byte_buffer acks; /* for one message, to this inbox */
    uint32_t acks_inbox;
};

static struct clients *clients_of(struct load *load)
{
    return CONTAINER_OF(load, struct clients, load);
}

static void publish(struct connection *connection, uint32_t channel, const void *payload, size_t size)
{
    byte_buffer *output = &connection->output;
    char digits[NUMBER_TEXT_SIZE];
    PUT_LITERAL(output, "*3\r\n$7\r\nPUBLISH\r\n$4\r\n");
    buffer_put(output, &channel, sizeof channel);
    PUT_LITERAL(output, "\r\n$");
    buffer_put(output, digits, (size_t)(unsigned_write(digits, size) - digits));
    PUT_LITERAL(output, "\r\n");
    buffer_put(output, payload, size);
    PUT_LITERAL(output, "\r\n");
}

static void subscribe(struct clients *clients, uint32_t socket, uint32_t channel)
{
    byte_buffer *output = &clients->connections.items[socket].output;
    PUT_LITERAL(output, "*2\r\n$9\r\nSUBSCRIBE\r\n$4\r\n");
    buffer_put(output, &channel, sizeof channel);
    PUT_LITERAL(output, "\r\n");
    clients->unconfirmed++;
}

static void send_move(struct load *load, uint32_t socket, const uint8_t move[MOVE_SIZE])
{
    publish(&clients_of(load)->connections.items[socket], move_id_at(move).mover, move, MOVE_SIZE);
}

static void flush(struct load *load)
{
    struct clients *clients = clients_of(load);
    for (size_t i = 0; i < clients->connections.count; i++) {
        struct connection *connection = &clients->connections.items[i];
        if (!connection->output.count)
            continue;
        const ssize_t sent =
            send(connection->descriptor, connection->output.items, connection->output.count, MSG_DONTWAIT);
        if (sent >= 0)
            buffer_consume(&connection->output, (size_t)sent);
        else if (errno != EAGAIN)
            load->failure = "Redis closed a connection";
    }
}

static void publish_acks(struct clients *clients, uint32_t socket)
{
    if (clients->acks.count)
        publish(&clients->connections.items[socket], clients->acks_inbox, clients->acks.items,
                clients->acks.count);
    clients->acks.count = 0;
}

static struct avatar_list local_neighbours(const struct clients *clients, uint32_t mover, uint32_t socket)
{
    const struct workload *workload = &clients->load.workload;
    const uint32_t *starts = &clients->local_starts[(size_t)mover * workload->sockets + socket];
    return (struct avatar_list){workload->neighbours.items + starts[0], starts[1] - starts[0]};
}

static void acknowledge(struct clients *clients, uint32_t socket, struct move_id move)
{
    const struct avatar_list recipients = clients->local_starts
                                              ? local_neighbours(clients, move.mover, socket)
                                              : (struct avatar_list){&socket, 1};
    load_take_move(&clients->load, move, recipients.count);
    const uint32_t inbox = INBOX | workload_socket(&clients->load.workload, move.mover);
    if (inbox != clients->acks_inbox)
        publish_acks(clients, socket);
    clients->acks_inbox = inbox;
    if (!clients->plain) {
        buffer_put_acks(&clients->acks, move, recipients);
        return;
    }
    for (uint32_t i = 0; i < recipients.count; i++) {
        buffer_put_acks(&clients->acks, move, (struct avatar_list){&recipients.avatars[i], 1});
        publish_acks(clients, socket);
    }
}

/* Reads a line such as "$57\r\n". Returns what follows it, or NULL if it has not all come. */
static const uint8_t *scan_number_line(const uint8_t *line, const uint8_t *end, size_t *number)
{
    *number = 0;
    for (const uint8_t *at = line + 1; end - at >= 2; at++) {
        if (*at == '\r')
            return at + 2;
        *number = *number * 10 + (size_t)(*at - '0');
    }
    return NULL;
}

/* Returns what follows the push, or NULL if it has not all come. */
static const uint8_t *take_push(struct clients *clients, uint32_t socket, const uint8_t *push,
                                const uint8_t *end)
{
    if ((size_t)(end - push) < sizeof SUBSCRIBED + NAME_SIZE)
        return NULL;
    size_t size;
    if (memcmp(push, MESSAGE, sizeof MESSAGE - 1) != 0) {
        if (memcmp(push, SUBSCRIBED, sizeof SUBSCRIBED - 1) != 0) {
            clients->load.failure = "Redis sent something other than a pub/sub push";
            return NULL;
        }
        const uint8_t *next = scan_number_line(push + sizeof SUBSCRIBED - 1 + NAME_SIZE, end, &size);
        clients->unconfirmed -= next != NULL;
        return next;
    }
    const uint8_t *name = push + sizeof MESSAGE - 1,
                  *payload = scan_number_line(name + NAME_SIZE, end, &size);
    if (!payload || (size_t)(end - payload) < size + 2)
        return NULL;
    uint32_t channel;
    memcpy(&channel, name, sizeof channel);
    if (channel & INBOX)
        load_take_acks(&clients->load, payload, size);
    else
        acknowledge(clients, socket, move_id_at(payload));
    return payload + size + 2;
}

/* All connections read into one buffer, which stays in the cache, and keep only what is left over. */
static void receive(struct load *load, uint32_t socket)
{
    struct clients *clients = clients_of(load);
    struct connection *connection = &clients->connections.items[socket];
    byte_buffer *input = &clients->input, *unread = &connection->unread;
    for (ssize_t got = READ_SIZE; got == READ_SIZE;) {
        ARRAY_RESERVE(*input, unread->count + READ_SIZE);
        got = recv(connection->descriptor, input->items + unread->count, READ_SIZE, MSG_DONTWAIT);
        if (got <= 0) {
            if (!got || errno != EAGAIN)
                load->failure = "Redis closed a connection";
            break;
        }
        if (unread->count)
            memcpy(input->items, unread->items, unread->count);
        const uint8_t *at = input->items, *end = at + unread->count + got;
        for (const uint8_t *next; (next = take_push(clients, socket, at, end));)
            at = next;
        unread->count = 0;
        if (at < end)
            buffer_put(unread, at, (size_t)(end - at));
        publish_acks(clients, socket);
    }
}

static bool connect_all(struct clients *clients, const struct sockaddr_in *address, struct error *error)
{
    for (uint32_t i = 0; i < clients->load.workload.sockets; i++) {
        const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
        ARRAY_PUSH(clients->connections) = (struct connection){descriptor};
        if (descriptor < 0 || setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
            connect(descriptor, (const struct sockaddr *)address, sizeof *address))
            return error_failed(error, "cannot open connection %u to Redis: %s", i + 1, strerror(errno));
        if (!load_watch(&clients->load, i, descriptor, error))
            return false;
        PUT_LITERAL(&clients->connections.items[i].output, GREETING);
        subscribe(clients, i, INBOX | i);
    }
    return true;
}

static void index_local_neighbours(struct clients *clients)
{
    const struct workload *workload = &clients->load.workload;
    const size_t parts = (size_t)workload->avatars * workload->sockets;
    uint32_t *starts = clients->local_starts = g_new0(uint32_t, parts + 1);
    for (uint32_t mover = 0; mover < workload->avatars; mover++) {
        const struct avatar_list list = workload_neighbours(workload, mover);
        for (uint32_t i = 0; i < list.count; i++)
            starts[(size_t)mover * workload->sockets + workload_socket(workload, list.avatars[i]) + 1]++;
    }
    for (size_t i = 0; i < parts; i++)
        starts[i + 1] += starts[i];
}

static bool subscribe_all(struct clients *clients, struct error *error)
{
    struct load *load = &clients->load;
    for (uint32_t mover = 0; mover < load->workload.avatars; mover++) {
        const struct avatar_list list = workload_neighbours(&load->workload, mover);
        for (uint32_t i = 0, previous = UINT32_MAX; i < list.count; i++) {
            const uint32_t socket = workload_socket(&load->workload, list.avatars[i]);
            if (socket != previous)
                subscribe(clients, socket, mover);
            previous = socket;
        }
    }
    const nanos deadline = monotonic_now() + SUBSCRIBE_TIMEOUT;
    while (clients->unconfirmed && process_may_go_on(error)) {
        if (load->failure || monotonic_now() > deadline)
            return error_failed(error, "cannot subscribe: %s", load->failure ? load->failure : "timed out");
        load_receive(load, 10);
    }
    return !clients->unconfirmed;
}

static bool drive(struct clients *clients, const struct trial *trial, struct trial_result *reading,
                  struct error *error)
{
    if (clients->load.workload.avatars_per_socket > 1)
        index_local_neighbours(clients);
    struct sockaddr_in address;
    process_pin(trial->relay_cpu, trial->relay_cpu);
    const pid_t server = redis_server_start(trial, &address, error);
    if (!server)
        return false;
    process_pin(trial->load_cpu, trial->load_cpu);
    const bool done = connect_all(clients, &address, error) && subscribe_all(clients, error) &&
                      load_run(&clients->load, trial->tick, server, reading, error);
    process_kill(server);
    return done;
}

bool redis_trial(const struct trial *trial, struct trial_result *reading, struct error *error)
{
    static const struct load_calls CALLS = {send_move, receive, flush, LONGEST_PASS};
    struct clients clients = {.plain = trial->plain};
    const bool done =
        load_init(&clients.load, trial, &CALLS, error) && drive(&clients, trial, reading, error);
    for (size_t i = 0; i < clients.connections.count; i++) {
        close(clients.connections.items[i].descriptor);
        free(clients.connections.items[i].output.items);
        free(clients.connections.items[i].unread.items);
    }
    free(clients.connections.items);
    free(clients.input.items);
    free(clients.acks.items);
    g_free(clients.local_starts);
    load_clear(&clients.load);
    return done;
}
