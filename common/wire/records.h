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
    SHORT_COPY = 64,                 /* a copy of this fixed size beats any shorter one */
    SHORT_LIST = SHORT_COPY / U32_SIZE,
    ACK_HEAD_LIMIT = RECORD_HEAD_SIZE + U32_SIZE + ARRAY_HEAD_SIZE,
};

#define WIRE_TIME_LIMIT ((nanos)1 << 61)
#define COUNT_UNKNOWN UINT32_MAX

struct move {
    uint32_t avatar, sequence;
    nanos time; /* planned, on the run clock */
    struct point position, velocity;
    struct bytes payload;
};

/* Avatar ids as they stand on the wire, already checked; read them with cursor_u32(). */
struct id_list {
    const uint8_t *data;
    uint32_t count;
    uint16_t size;
    bool is_short; /* they lie within SHORT_COPY bytes, all of which can be read */
};

static inline struct cursor id_list_cursor(struct id_list ids)
{
    return cursor_over((struct bytes){ids.data, ids.size});
}

struct link_head {
    uint64_t key;
    uint32_t number;
};

struct record {
    const uint8_t *start;
    uint32_t type, fields;
};

bool record_next_any(struct cursor *cursor, struct record *record);

/* Opens the next record, passing any nil padding. False at the packet's end, and if the cursor fails. */
static inline bool record_next(struct cursor *cursor, struct record *record)
{
    const uint8_t *at = cursor->at;
    if (cursor_left(cursor) < 2 || (unsigned)(at[0] - TAG_FIXARRAY - 1) >= 15 || at[1] >= 0x80)
        return cursor_left(cursor) && record_next_any(cursor, record);
    *record = (struct record){at, at[1], at[0] - TAG_FIXARRAY - 1U};
    cursor->at += 2;
    return true;
}

/* Opens the next record only if it begins as put_record() would begin one of these. It lets a reader take a
 * run of one kind in a loop of its own, and leave any other form to record_next(). */
static inline bool record_next_is(struct cursor *cursor, enum record_type type, unsigned fields)
{
    uint8_t head[2];
    put_record(head, type, fields);
    if (cursor_left(cursor) < sizeof head || memcmp(cursor->at, head, sizeof head) != 0)
        return false;
    cursor->at += sizeof head;
    return true;
}

static inline bool record_is(struct record record, enum record_type type, unsigned fields)
{
    return record.type == type && record.fields == fields;
}

bool link_head_read_any(struct cursor *cursor, struct link_head *head);

/* False unless the packet opens with a LINK record of this protocol version. */
static inline bool link_head_read(struct cursor *cursor, struct link_head *head)
{
    uint8_t usual[] = {0, 0, PROTOCOL_VERSION, TAG_BIN8, sizeof head->key};
    put_record(usual, RECORD_LINK, LINK_FIELDS);
    if (cursor_left(cursor) < sizeof usual + sizeof head->key || memcmp(cursor->at, usual, sizeof usual) != 0)
        return link_head_read_any(cursor, head);
    memcpy(&head->key, cursor->at + sizeof usual, sizeof head->key);
    cursor->at += sizeof usual + sizeof head->key;
    head->number = cursor_u32(cursor);
    return !cursor->failed;
}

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
    return (uint64_t)move->time <= WIRE_TIME_LIMIT && point_is_valid(move->position) &&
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
        struct cursor copy = *cursor;
        struct move read;
        move_body_read_any(&copy, &read);
        *cursor = copy;
        *move = read;
    }
    if (!move_is_valid(move))
        cursor_fail(cursor);
    return (struct bytes){at, (size_t)(cursor->at - at)};
}

/* All ones at the tags of SHORT_LIST ids, and then zeros. */
extern const uint8_t ID_TAG_MASK[SHORT_LIST * U32_SIZE + SHORT_COPY];

/* True if `count` ids there, at most SHORT_LIST, all have the width that put_u32() gives them. It reads
 * SHORT_COPY bytes, since a loop of varying length would be mispredicted for each list. */
static inline bool short_ids_are_plain(const uint8_t *at, size_t count)
{
    typedef uint64_t words __attribute__((vector_size(16)));
    const uint8_t *mask = ID_TAG_MASK + (SHORT_LIST - count) * U32_SIZE;
    words differences = {0};
    for (size_t i = 0; i < SHORT_COPY; i += sizeof(words)) {
        words bytes, tags;
        memcpy(&bytes, at + i, sizeof bytes);
        memcpy(&tags, mask + i, sizeof tags);
        differences |= (bytes ^ TAG_UINT32 * 0x0101010101010101U) & tags;
    }
    return !(differences[0] | differences[1]);
}

/* It fills in each field by itself: a copy of a whole structure that has just been stored would stall. */
static inline void id_list_read(struct cursor *cursor, struct id_list *ids)
{
    const uint32_t count = cursor_array(cursor);
    const uint8_t *start = cursor->at;
    ids->is_short =
        count <= SHORT_LIST && cursor_left(cursor) >= SHORT_COPY && short_ids_are_plain(start, count);
    if (__builtin_expect(ids->is_short, 1)) {
        cursor->at += (size_t)count * U32_SIZE;
    } else {
        for (uint32_t i = 0; i < count; i++)
            cursor_u32(cursor);
        /* The limit lets a relay add its count without outgrowing a packet. */
        if (cursor->at - start > PACKET_LIMIT - LINK_HEAD_SIZE - ACK_HEAD_LIMIT)
            cursor_fail(cursor);
    }
    ids->data = start;
    ids->count = count;
    ids->size = (uint16_t)(cursor->at - start);
}

struct ack {
    uint32_t ticket;
    uint32_t recipients; /* or COUNT_UNKNOWN */
    struct id_list ackers;
};

static inline bool ack_read(struct cursor *cursor, struct ack *ack)
{
    ack->ticket = cursor_u32(cursor);
    ack->recipients = cursor_nil(cursor) ? COUNT_UNKNOWN : cursor_u32(cursor);
    id_list_read(cursor, &ack->ackers);
    return !cursor->failed;
}

static inline size_t ack_size_limit(const struct ack *ack)
{
    return ACK_HEAD_LIMIT + (size_t)ack->ackers.size;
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
    if (!ack->ackers.is_short)
        return put_raw(at, (struct bytes){ack->ackers.data, ack->ackers.size});
    memcpy(at, ack->ackers.data, SHORT_COPY);
    return at + ack->ackers.size;
}
