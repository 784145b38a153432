/* Reads MessagePack in place, for the move path, where building msgpack-c's objects would cost more than
 * all the rest. A read that fails returns zero and leaves the cursor failed and at its end. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    TAG_FIXARRAY = 0x90,
    TAG_NIL = 0xc0,
    TAG_BIN8 = 0xc4,
    TAG_BIN16 = 0xc5,
    TAG_FLOAT32 = 0xca,
    TAG_FLOAT64 = 0xcb,
    TAG_UINT16 = 0xcd,
    TAG_UINT32 = 0xce,
    TAG_UINT64 = 0xcf,
    TAG_ARRAY16 = 0xdc,
};

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    /* Empty bytes may be NULL, to which C forbids adding even 0. */
    return (struct cursor){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline bool cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
    return false;
}

static inline uint32_t load_u32(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return be32toh(value);
}

static inline uint64_t load_u64(const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return be64toh(value);
}

static inline double load_f32(const uint8_t *at)
{
    const uint32_t bits = load_u32(at);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double load_f64(const uint8_t *at)
{
    const uint64_t bits = load_u64(at);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A whole number from 0 to `max`, in any integer or float form. */
uint64_t cursor_uint(struct cursor *cursor, uint64_t max);
/* A finite number, in any integer or float form. */
double cursor_real(struct cursor *cursor);
struct bytes cursor_bin(struct cursor *cursor);
/* An array's length, which is never more than the bytes left. */
uint32_t cursor_any_array(struct cursor *cursor);
/* Passes one number, nil, boolean, string or binary value. */
void cursor_skip_scalar(struct cursor *cursor);

/* These lend the general readers a copy, so that the caller's cursor can stay in registers. */
static inline uint32_t cursor_u32(struct cursor *cursor)
{
    if (__builtin_expect(cursor_left(cursor) >= 5 && *cursor->at == TAG_UINT32, 1)) {
        cursor->at += 5;
        return load_u32(cursor->at - 4);
    }
    struct cursor copy = *cursor;
    const uint64_t value = cursor_uint(&copy, UINT32_MAX);
    *cursor = copy;
    return (uint32_t)value;
}

static inline uint32_t cursor_array(struct cursor *cursor)
{
    const uint8_t *at = cursor->at;
    if (__builtin_expect(cursor_left(cursor) >= 3 && at[0] == TAG_ARRAY16 && !at[1] &&
                             at[2] <= cursor_left(cursor) - 3,
                         1)) {
        cursor->at += 3;
        return at[2];
    }
    struct cursor copy = *cursor;
    const uint32_t count = cursor_any_array(&copy);
    *cursor = copy;
    return count;
}

/* Passes a nil if one is next. */
static inline bool cursor_nil(struct cursor *cursor)
{
    if (cursor->at == cursor->end || *cursor->at != TAG_NIL)
        return false;
    cursor->at++;
    return true;
}
