/* Writes MessagePack into room that the caller has reserved. Each call returns the end of what it wrote.
 * Widths are fixed, so that neither writer nor reader branches on a value. */
#pragma once

#include "common/wire/cursor.h"

enum {
    U32_SIZE = 5,
    U64_SIZE = 9,
    ARRAY_HEAD_SIZE = 3,
};

static inline uint8_t *put_tagged32(uint8_t *at, uint8_t tag, uint32_t bits)
{
    bits = htobe32(bits);
    *at = tag;
    memcpy(at + 1, &bits, sizeof bits);
    return at + U32_SIZE;
}

static inline uint8_t *put_tagged64(uint8_t *at, uint8_t tag, uint64_t bits)
{
    bits = htobe64(bits);
    *at = tag;
    memcpy(at + 1, &bits, sizeof bits);
    return at + U64_SIZE;
}

static inline uint8_t *put_tagged16(uint8_t *at, uint8_t tag, size_t value)
{
    at[0] = tag;
    at[1] = (uint8_t)(value >> 8);
    at[2] = (uint8_t)value;
    return at + 3;
}

static inline uint8_t *put_u32(uint8_t *at, uint32_t value)
{
    return put_tagged32(at, TAG_UINT32, value);
}

/* The one exception, for records that a player's budget pays for. */
static inline uint8_t *put_short_uint(uint8_t *at, uint32_t value)
{
    if (value > INT8_MAX)
        return value > UINT16_MAX ? put_u32(at, value) : put_tagged16(at, TAG_UINT16, value);
    *at = (uint8_t)value;
    return at + 1;
}

static inline uint8_t *put_u64(uint8_t *at, uint64_t value)
{
    return put_tagged64(at, TAG_UINT64, value);
}

static inline uint8_t *put_f32(uint8_t *at, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_tagged32(at, TAG_FLOAT32, bits);
}

static inline uint8_t *put_f64(uint8_t *at, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_tagged64(at, TAG_FLOAT64, bits);
}

static inline uint8_t *put_array(uint8_t *at, size_t count)
{
    return put_tagged16(at, TAG_ARRAY16, count);
}

static inline uint8_t *put_raw(uint8_t *at, struct bytes bytes)
{
    if (bytes.size)
        memcpy(at, bytes.data, bytes.size);
    return at + bytes.size;
}

static inline uint8_t *put_bin(uint8_t *at, struct bytes bytes)
{
    return put_raw(put_tagged16(at, TAG_BIN16, bytes.size), bytes);
}

/* Opens a record of `fields` values after its type; there are at most 14. */
static inline uint8_t *put_record(uint8_t *at, unsigned type, unsigned fields)
{
    at[0] = (uint8_t)(TAG_FIXARRAY + 1 + fields);
    at[1] = (uint8_t)type;
    return at + 2;
}
