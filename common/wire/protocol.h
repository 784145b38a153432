/* The protocol's numbers. docs/protocol.md describes each record. */
#pragma once

#define PROTOCOL_VERSION 1

enum {
    PACKET_LIMIT = 1200,   /* a client link's datagram or frame, and any frame before the handshake ends */
    FRAME_LIMIT = 1 << 20, /* any other frame */
    TOKEN_SIZE = 16,
    NONCE_SIZE = 16,
};

enum transport {
    TRANSPORT_UDP,
    TRANSPORT_TCP,
};

/* Bytes that IPv4 and the transport add to a packet: for TCP, with timestamps and the frame's length. */
static inline unsigned packet_overhead(enum transport transport)
{
    return transport == TRANSPORT_UDP ? 20 + 8 : 20 + 32 + 4;
}

enum record_type {
    /* The move path. */
    RECORD_LINK = 0,
    RECORD_MOVE = 1,
    RECORD_DELIVER = 2,
    RECORD_ACK = 3,
    RECORD_SYNC = 4,
    RECORD_SNAPSHOT = 5,
    RECORD_RECEIPT = 6,

    /* Client and region server. */
    RECORD_ATTACH = 10,
    RECORD_ATTACHED = 11,
    RECORD_DETACH = 12,
    RECORD_DETACHED = 13,

    /* Between region servers. */
    RECORD_CLAIM = 15,
    RECORD_MARK = 16,
    RECORD_ENTITY = 7,
    RECORD_WATCH = 8,
    RECORD_UNWATCH = 9,
    RECORD_GONE = 14,

    /* To a region server from a peer or the bots, and back. */
    RECORD_PROBE = 17,
    RECORD_ECHO = 18,

    /* The handshake. */
    RECORD_HELLO = 20,
    RECORD_CHALLENGE = 21,
    RECORD_PROOF = 22,

    /* Main server and anybody. */
    RECORD_PING = 30,
    RECORD_PONG = 31,
    RECORD_WELCOME = 32,
    RECORD_RULES = 33,
    RECORD_READY = 34,
    RECORD_START = 35,
    RECORD_END = 36,
    RECORD_STOP = 37,
    RECORD_FAILED = 38,
    RECORD_PATH = 39,

    /* Main server and client. */
    RECORD_JOIN = 40,
    RECORD_ASSIGN = 41,
    RECORD_LEAVE = 42,
    RECORD_REFUSED = 43,
    RECORD_JOINED_ALL = 44,
    RECORD_CROWD = 45,
    RECORD_DONE = 46,
    RECORD_SNAPSHOT_RULES = 47,
    RECORD_READS_SNAPSHOTS = 48,
    RECORD_LONGEST_PERIOD = 49,

    /* Main server and region server. */
    RECORD_REGISTER = 50,
    RECORD_SERVER_UP = 51,
    RECORD_SERVER_DOWN = 52,
    RECORD_ADOPT = 53,
    RECORD_ADOPTED = 54,
    RECORD_SERVING = 55,
    RECORD_DROP = 56,
    RECORD_RELEASED = 57,
    RECORD_DIGESTS = 58,
    RECORD_POSITION = 59,
    RECORD_DIE = 60,
    RECORD_PEAK = 61,
    RECORD_SERVER_EMPTY = 62,
    RECORD_ASSIGNED = 63,
    RECORD_CPU = 64,

    /* Main server and a region server or the bots, about a silent link. */
    RECORD_INQUIRY = 65,
    RECORD_ALIVE = 66,
    RECORD_CUT = 67,

    /* Main server and its planner. */
    RECORD_STRATEGY = 70,
    RECORD_PLACE = 71,
    RECORD_DECIDE = 72,
    RECORD_DECIDED = 73,
    RECORD_SAME_SITE = 74,

    RECORD_TYPES,
};
