#include "tests/support/puppet.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "common/io/address.h"
#include "common/stats/measures.h"

int call_port(unsigned port, enum transport transport)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const int caller =
        socket(AF_INET, (transport == TRANSPORT_TCP ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
    setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){60}, sizeof(struct timeval));
    setsockopt(caller, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    assert_int_equal(connect(caller, (const struct sockaddr *)&address, sizeof address), 0);
    return caller;
}

static bool is_stream(int socket)
{
    int type = 0;
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM;
}

void packet_send(int socket, struct bytes packet)
{
    uint32_t length = htonl(packet.size);
    struct iovec parts[] = {{&length, is_stream(socket) ? sizeof length : 0},
                            {(void *)packet.data, packet.size}};
    assert_int_equal(sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL),
                     parts[0].iov_len + packet.size);
}

struct bytes packet_receive(int socket)
{
    static uint8_t buffer[FRAME_LIMIT];
    ssize_t size = recv(socket, buffer, is_stream(socket) ? sizeof(uint32_t) : sizeof buffer, MSG_WAITALL);
    if (size > 0 && is_stream(socket))
        size = recv(socket, buffer, MIN(load_u32(buffer), sizeof buffer), MSG_WAITALL);
    if (size < 0 && errno != ECONNRESET)
        fail_msg("nothing came: %s", strerror(errno));
    return size > 0 ? (struct bytes){buffer, (size_t)size} : (struct bytes){0};
}

size_t message_send(int socket, const struct message *message)
{
    uint8_t packet[PACKET_LIMIT];
    const size_t size = (size_t)(message_put(packet, message) - packet);
    packet_send(socket, (struct bytes){packet, size});
    return size;
}

static struct cursor next_packet(int socket)
{
    const struct bytes packet = packet_receive(socket);
    assert_non_null(packet.data);
    return cursor_over(packet);
}

/* Reads on from `cursor`, and then from the socket. */
static struct message message_await(int socket, struct cursor *cursor, enum record_type type)
{
    struct message message = {0};
    while (message.type != type) {
        if (!cursor_left(cursor))
            *cursor = next_packet(socket);
        assert_true(message_next(cursor, &message));
    }
    return message;
}

struct handshake handshake_begin(int socket, uint32_t role)
{
    struct handshake handshake = {socket, {"a puppet's nonce"}};
    const size_t sent =
        message_send(socket, &(struct message){RECORD_HELLO, PROTOCOL_VERSION, role, .server = NO_SERVER,
                                               .bytes = {handshake.nonces[0], NONCE_SIZE}});
    struct cursor cursor = next_packet(socket);
    assert_true(cursor_left(&cursor) <= sent);
    put_raw(handshake.nonces[1], message_await(socket, &cursor, RECORD_CHALLENGE).bytes);
    return handshake;
}

/* With GLib's digests, where the daemons use libsodium's. */
bool handshake_finish(const struct handshake *handshake, const char *secret)
{
    uint8_t key[32], proof[32];
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const uint8_t *)secret, -1);
    g_checksum_get_digest(checksum, key, &(gsize){sizeof key});
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key, sizeof key);
    g_hmac_update(hmac, (const uint8_t *)"C", 1);
    g_hmac_update(hmac, (const uint8_t *)handshake->nonces, sizeof handshake->nonces);
    g_hmac_get_digest(hmac, proof, &(gsize){sizeof proof});
    message_send(handshake->socket, &(struct message){RECORD_PROOF, .bytes = {proof, sizeof proof}});
    return packet_receive(handshake->socket).data;
}

nanos puppet_run_time(const struct puppet *puppet)
{
    message_send(puppet->session, &(struct message){RECORD_PING});
    return message_await(puppet->session, &(struct cursor){0}, RECORD_PONG).clock - puppet->zero;
}

static void take_assignment(struct puppet *puppet)
{
    const struct message assign = message_await(puppet->session, &(struct cursor){0}, RECORD_ASSIGN);
    g_autofree char *address = message_text(&assign);
    struct host_port parts;
    assert_true(address_split(address, &parts, &(struct error){0}));
    puppet->server_port = parts.port;
    put_raw(puppet->token, assign.bytes);
}

struct puppet puppet_join(unsigned main_port, const char *secret, struct point position)
{
    struct puppet puppet = {call_port(main_port, TRANSPORT_TCP), .position = position};
    const struct handshake handshake = handshake_begin(puppet.session, ROLE_CLIENT);
    assert_true(handshake_finish(&handshake, secret));
    struct cursor cursor = {0};
    const enum transport transport = message_await(puppet.session, &cursor, RECORD_RULES).rules.transport;
    const struct message welcome = message_await(puppet.session, &cursor, RECORD_WELCOME);
    puppet.avatar = welcome.id;
    g_autofree char *scenario = message_text(&welcome);
    if (g_regex_match_simple("^replication *= *snapshot", scenario, G_REGEX_MULTILINE, 0))
        message_send(puppet.session, &(struct message){RECORD_READS_SNAPSHOTS});
    puppet.zero = message_await(puppet.session, &cursor, RECORD_START).clock;
    message_send(puppet.session, &(struct message){RECORD_JOIN, .avatar = puppet.avatar,
                                                   .time = puppet_run_time(&puppet), .position = position});
    take_assignment(&puppet);
    puppet.link = call_port(puppet.server_port, transport);
    puppet.head = (struct link_head){puppet.avatar, UINT32_MAX - 2};
    draft_send(puppet.link, puppet_attach_packet(&puppet));
    puppet_await(&puppet, RECORD_ATTACHED);
    return puppet;
}

void puppet_close(const struct puppet *puppet)
{
    close(puppet->link);
    close(puppet->session);
}

struct draft_packet puppet_packet(struct puppet *puppet, struct bytes records)
{
    struct draft_packet packet;
    packet.size = (size_t)(put_raw(link_head_put(packet.bytes, puppet->head), records) - packet.bytes);
    puppet->head.number++;
    return packet;
}

struct draft_packet puppet_attach_packet(struct puppet *puppet)
{
    uint8_t record[PACKET_LIMIT];
    const uint8_t *end = message_put(record, &(struct message){RECORD_ATTACH, .avatar = puppet->avatar,
                                                               .position = puppet->position,
                                                               .bytes = {puppet->token, TOKEN_SIZE}});
    return puppet_packet(puppet, (struct bytes){record, (size_t)(end - record)});
}

struct draft_packet puppet_move_packet(struct puppet *puppet, uint32_t sequence, nanos time, size_t payload)
{
    static const uint8_t ZEROS[MOVE_PAYLOAD_LIMIT];
    uint8_t record[PACKET_LIMIT];
    const struct move move = {puppet->avatar, sequence, time, puppet->position, .payload = {ZEROS, payload}};
    const uint8_t *end =
        move_body_put(put_u32(put_record(record, RECORD_MOVE, MOVE_FIELDS), sequence), &move);
    return puppet_packet(puppet, (struct bytes){record, (size_t)(end - record)});
}

void draft_send(int socket, struct draft_packet packet)
{
    packet_send(socket, (struct bytes){packet.bytes, packet.size});
}

struct cursor puppet_await(const struct puppet *puppet, enum record_type type)
{
    for (;;) {
        struct cursor cursor = next_packet(puppet->link);
        struct record record;
        assert_true(link_head_read(&cursor, &(struct link_head){0}));
        if (record_next(&cursor, &record) && record.type == type)
            return cursor;
    }
}
