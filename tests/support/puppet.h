/* A client on blocking loopback sockets that does only what the test tells it, right or wrong. What it
 * receives lasts until the next receive. */
#pragma once

#include "common/wire/message.h"
#include "tests/support/testing.h"

/* A connected socket on 127.0.0.1. */
int call_port(unsigned port, enum transport transport);
/* One datagram or frame. */
void packet_send(int socket, struct bytes packet);
/* Its `data` is NULL once the far end has closed. */
struct bytes packet_receive(int socket);
/* Returns its size. */
size_t message_send(int socket, const struct message *message);

struct handshake {
    int socket;
    uint8_t nonces[2][NONCE_SIZE];
};

/* Sends HELLO and takes the CHALLENGE, which must be no larger. */
struct handshake handshake_begin(int socket, uint32_t role);
/* False if the far end closed without a word. */
bool handshake_finish(const struct handshake *handshake, const char *secret);

struct puppet {
    int session, link;
    unsigned server_port;
    nanos zero;
    struct link_head head; /* of its next packet */
    uint32_t avatar;
    uint8_t token[TOKEN_SIZE];
    struct point position;
};

/* Joins with one avatar, and attaches. Its packet numbers are about to wrap. */
struct puppet puppet_join(unsigned main_port, const char *secret, struct point position);
void puppet_close(const struct puppet *puppet);
/* Asks the main server, which also keeps the session alive. */
nanos puppet_run_time(const struct puppet *puppet);

struct draft_packet {
    uint8_t bytes[PACKET_LIMIT];
    size_t size;
};

/* Each takes the next packet number. A move's ticket is its sequence number. */
struct draft_packet puppet_packet(struct puppet *puppet, struct bytes records);
struct draft_packet puppet_attach_packet(struct puppet *puppet);
struct draft_packet puppet_move_packet(struct puppet *puppet, uint32_t sequence, nanos time, size_t payload);
void draft_send(int socket, struct draft_packet packet);

/* Reads the link up to the first packet that opens with a record of that type, and returns its fields. */
struct cursor puppet_await(const struct puppet *puppet, enum record_type type);
