/* The records of the move path. A packet is a sequence of records, each a MessagePack array:
 *
 *   [LINK, version, key, packet number]      first in every packet of a client link
 *   [MOVE, ticket, BODY...]
 *   [DELIVER, ticket, BODY..., [recipient...]]
 *   [ACK, ticket, recipients or nil, [acker...]]
 *
 * BODY is avatar, sequence, time, x, y, vx, vy, payload. The mover encodes it, and everybody else copies
 * it. A ticket is the sender's name for the move, and comes back in each ACK. */
#pragma once

#include "common/base/limits.h"
#include "common/base/nanos.h"
#include "common/base/point.h"
#include "common/wire/protocol.h"
#include "common/wire/put.h"

enum {
    LINK_FIELDS = 3,
    MOVE_FIELDS = 9,
    DELIVER_FIELDS = 10,
    ACK_FIELDS = 3,

    LINK_HEAD_SIZE = 18,
    RECORD_HEAD_SIZE = 2 + U32_SIZE, /* with the ticket */
    MOVE_BODY_SIZE = 50,             /* without the payload */
    SHORT_LIST = 4,
    SHORT_COPY = 64, /* a copy of this fixed size beats any shorter one */
    ACK_HEAD_LIMIT = RECORD_HEAD_SIZE + U32_SIZE + ARRAY_HEAD_SIZE,
};

#define TIME_LIMIT ((nanos)1 << 61)
#define COUNT_UNKNOWN UINT32_MAX

struct move {
    uint32_t avatar, sequence;
    nanos time; /* planned, on the run clock */
    struct point position, velocity;
    struct bytes payload;
};

/* Avatar ids as they stand on the wire, already checked; read them with cursor_u32(). */
struct id_list {
    struct bytes bytes;
    uint32_t count;
    bool is_short_copy_safe; /* SHORT_COPY bytes can be read there */
};

struct link_head {
    uint64_t key;
    uint32_t number;
};

struct record {
    const uint8_t *start;
    uint32_t type, fields;
};

/* Opens the next record, passing any nil padding. False at the packet's end, and if the cursor fails. */
static inline bool record_next(struct cursor *cursor, struct record *record)
{
    while (cursor_nil(cursor)) {
    }
    if (!cursor_left(cursor))
        return false;
    const uint8_t *at = cursor->at;
    if (cursor_left(cursor) >= 2 && (unsigned)(at[0] - TAG_FIXARRAY - 1) < 15 && at[1] < 0x80) {
        *record = (struct record){at, at[1], at[0] - TAG_FIXARRAY - 1U};
        cursor->at += 2;
        return true;
    }
    const uint32_t count = cursor_any_array(cursor);
    *record = (struct record){at, (uint32_t)cursor_uint(cursor, RECORD_TYPES), count - 1};
    return count && !cursor->failed ? true : cursor_fail(cursor);
}

/* Opens the next record only if it is of that type. */
static inline bool record_next_is(struct cursor *cursor, enum record_type type, struct record *record)
{
    struct cursor ahead = *cursor;
    if (!record_next(&ahead, record) || record->type != type)
        return false;
    *cursor = ahead;
    return true;
}

/* False unless the packet opens with a LINK record of this protocol version. */
bool link_head_read(struct cursor *cursor, struct link_head *head);

static inline uint8_t *link_head_put(uint8_t *at, struct link_head head)
{
    at = put_record(at, RECORD_LINK, LINK_FIELDS);
    *at++ = PROTOCOL_VERSION;
    *at++ = TAG_BIN8;
    *at++ = sizeof head.key;
    at = put_raw(at, (struct bytes){(const uint8_t *)&head.key, sizeof head.key});
    return put_u32(at, head.number);
}

static inline uint8_t *move_body_put(uint8_t *at, const struct move *move)
{
    at = put_u32(put_u32(at, move->avatar), move->sequence);
    at = put_u64(at, (uint64_t)move->time);
    at = put_f64(put_f64(at, move->position.x), move->position.y);
    at = put_f32(put_f32(at, (float)move->velocity.x), (float)move->velocity.y);
    return put_bin(at, move->payload);
}

void move_body_read_any(struct cursor *cursor, struct move *move);

/* True if the body has the widths that move_body_put() gives it, and so fixed offsets. */
static inline bool move_body_is_plain(const uint8_t *at)
{
    return !((at[0] ^ TAG_UINT32) | (at[5] ^ TAG_UINT32) | (at[10] ^ TAG_UINT64) | (at[19] ^ TAG_FLOAT64) |
             (at[28] ^ TAG_FLOAT64) | (at[37] ^ TAG_FLOAT32) | (at[42] ^ TAG_FLOAT32) | (at[47] ^ TAG_BIN16));
}

static inline bool move_is_valid(const struct move *move)
{
    return (uint64_t)move->time <= TIME_LIMIT && point_is_valid(move->position) &&
           point_is_valid(move->velocity) && move->payload.size <= MOVE_PAYLOAD_LIMIT;
}

/* Returns the body's bytes. */
static inline struct bytes move_body_read(struct cursor *cursor, struct move *move)
{
    const uint8_t *at = cursor->at;
    if (cursor_left(cursor) >= MOVE_BODY_SIZE && move_body_is_plain(at)) {
        *move = (struct move){
            .avatar = load_u32(at + 1),
            .sequence = load_u32(at + 6),
            .time = (nanos)load_u64(at + 11),
            .position = {load_f64(at + 20), load_f64(at + 29)},
            .velocity = {load_f32(at + 38), load_f32(at + 43)},
            .payload = {at + MOVE_BODY_SIZE, (size_t)at[48] << 8 | at[49]},
        };
        if (move->payload.size > cursor_left(cursor) - MOVE_BODY_SIZE)
            cursor_fail(cursor);
        else
            cursor->at += MOVE_BODY_SIZE + move->payload.size;
    } else {
        move_body_read_any(cursor, move);
    }
    if (!move_is_valid(move))
        cursor_fail(cursor);
    return (struct bytes){at, (size_t)(cursor->at - at)};
}

/* True if `count` ids there all have the width that put_u32() gives them. */
static inline bool ids_are_plain(const uint8_t *at, size_t count)
{
    /* Most lists are short, and a loop of varying length would be mispredicted for each. */
    unsigned differences = 0;
    for (size_t i = 0; i < SHORT_LIST; i++)
        differences |= at[U32_SIZE * (i < count ? i : 0)] ^ TAG_UINT32;
    for (size_t i = SHORT_LIST; i < count; i++)
        differences |= at[U32_SIZE * i] ^ TAG_UINT32;
    return !differences;
}

static inline struct id_list id_list_read(struct cursor *cursor)
{
    const uint32_t count = cursor_array(cursor);
    const uint8_t *start = cursor->at;
    if (count && (size_t)count * U32_SIZE <= cursor_left(cursor) && ids_are_plain(start, count))
        cursor->at += (size_t)count * U32_SIZE;
    else
        for (uint32_t i = 0; i < count; i++)
            cursor_u32(cursor);
    return (struct id_list){{start, (size_t)(cursor->at - start)}, count, cursor->end - start >= SHORT_COPY};
}

struct ack {
    uint32_t ticket;
    uint32_t recipients; /* or COUNT_UNKNOWN */
    struct id_list ackers;
};

static inline bool ack_read(struct cursor *cursor, struct record record, struct ack *ack)
{
    ack->ticket = cursor_u32(cursor);
    ack->recipients = cursor_nil(cursor) ? COUNT_UNKNOWN : cursor_u32(cursor);
    ack->ackers = id_list_read(cursor);
    /* The limit lets a relay add its count without outgrowing a packet. */
    const bool fits = ack->ackers.bytes.size <= PACKET_LIMIT - LINK_HEAD_SIZE - ACK_HEAD_LIMIT;
    return record.fields == ACK_FIELDS && fits && !cursor->failed ? true : cursor_fail(cursor);
}

static inline size_t ack_size_limit(const struct ack *ack)
{
    return ACK_HEAD_LIMIT + ack->ackers.bytes.size;
}

/* It may scribble on SHORT_COPY bytes past what it writes. */
static inline uint8_t *ack_put(uint8_t *at, const struct ack *ack)
{
    at = put_u32(put_record(at, RECORD_ACK, ACK_FIELDS), ack->ticket);
    if (ack->recipients == COUNT_UNKNOWN)
        *at++ = TAG_NIL;
    else
        at = put_u32(at, ack->recipients);
    at = put_array(at, ack->ackers.count);
    if (!ack->ackers.is_short_copy_safe || ack->ackers.bytes.size > SHORT_COPY)
        return put_raw(at, ack->ackers.bytes);
    memcpy(at, ack->ackers.bytes.data, SHORT_COPY);
    return at + ack->ackers.bytes.size;
}
