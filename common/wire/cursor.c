#include "common/wire/cursor.h"

#include <math.h>

static const uint8_t *take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

static uint64_t take_big_endian(struct cursor *cursor, unsigned size)
{
    const uint8_t *at = take(cursor, size);
    uint64_t value = 0;
    for (unsigned i = 0; at && i < size; i++)
        value = value << 8 | at[i];
    return value;
}

/* 0xc1 is the one tag that MessagePack never uses. */
static uint8_t take_tag(struct cursor *cursor)
{
    const uint8_t *at = take(cursor, 1);
    return at ? *at : 0xc1;
}

static bool is_unsigned(uint8_t tag)
{
    return tag < 0x80 || (tag >= 0xcc && tag <= TAG_UINT64);
}

static uint64_t take_unsigned(struct cursor *cursor, uint8_t tag)
{
    return tag < 0x80 ? tag : take_big_endian(cursor, 1U << (tag - 0xcc));
}

static bool is_signed(uint8_t tag)
{
    return tag >= 0xe0 || (tag >= 0xd0 && tag <= 0xd3);
}

static int64_t take_signed(struct cursor *cursor, uint8_t tag)
{
    if (tag >= 0xe0)
        return tag - 0x100;
    const unsigned size = 1U << (tag - 0xd0), spare_bits = 64 - 8 * size;
    return (int64_t)(take_big_endian(cursor, size) << spare_bits) >> spare_bits;
}

/* NaN if it is no float. */
static double take_float(struct cursor *cursor, uint8_t tag)
{
    if (tag != TAG_FLOAT32 && tag != TAG_FLOAT64)
        return NAN;
    const uint8_t *at = take(cursor, tag == TAG_FLOAT32 ? 4 : 8);
    return !at ? NAN : tag == TAG_FLOAT32 ? load_f32(at) : load_f64(at);
}

uint64_t cursor_uint(struct cursor *cursor, uint64_t max)
{
    const uint8_t tag = take_tag(cursor);
    uint64_t value = 0;
    if (is_unsigned(tag)) {
        value = take_unsigned(cursor, tag);
    } else if (is_signed(tag)) {
        value = (uint64_t)take_signed(cursor, tag);
        if (value > INT64_MAX)
            return cursor_fail(cursor);
    } else {
        /* Some encoders, JavaScript's among them, write large whole numbers as floats. */
        const double real = take_float(cursor, tag);
        if (!(real >= 0 && real < 0x1p64 && real == floor(real)))
            return cursor_fail(cursor);
        value = (uint64_t)real;
    }
    return value <= max ? value : cursor_fail(cursor);
}

double cursor_real(struct cursor *cursor)
{
    const uint8_t tag = take_tag(cursor);
    if (is_unsigned(tag))
        return (double)take_unsigned(cursor, tag);
    if (is_signed(tag))
        return (double)take_signed(cursor, tag);
    const double value = take_float(cursor, tag);
    return isfinite(value) ? value : cursor_fail(cursor);
}

struct bytes cursor_bin(struct cursor *cursor)
{
    const uint8_t tag = take_tag(cursor);
    if (tag < TAG_BIN8 || tag > 0xc6)
        cursor_fail(cursor);
    const uint64_t size = cursor->failed ? 0 : take_big_endian(cursor, 1U << (tag - TAG_BIN8));
    const uint8_t *data = take(cursor, size);
    return data ? (struct bytes){data, size} : (struct bytes){cursor->end, 0};
}

uint32_t cursor_any_array(struct cursor *cursor)
{
    const uint8_t tag = take_tag(cursor);
    uint64_t count = UINT64_MAX;
    if ((tag & 0xf0) == TAG_FIXARRAY)
        count = tag & 0x0f;
    else if (tag == TAG_ARRAY16 || tag == 0xdd)
        count = take_big_endian(cursor, tag == TAG_ARRAY16 ? 2 : 4);
    return count <= cursor_left(cursor) ? (uint32_t)count : cursor_fail(cursor);
}

void cursor_skip_scalar(struct cursor *cursor)
{
    const uint8_t tag = cursor_left(cursor) ? *cursor->at : 0xc1;
    if (tag == TAG_NIL || tag == 0xc2 || tag == 0xc3) {
        cursor->at++;
    } else if ((tag & 0xe0) == 0xa0) {
        take(cursor, 1U + (tag & 0x1f));
    } else if (tag >= 0xd9 && tag <= 0xdb) {
        cursor->at++;
        take(cursor, take_big_endian(cursor, 1U << (tag - 0xd9)));
    } else if (tag >= TAG_BIN8 && tag <= 0xc6) {
        cursor_bin(cursor);
    } else {
        cursor_real(cursor);
    }
}
