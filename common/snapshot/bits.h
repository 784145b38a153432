/* Numbers packed into bits, lowest bit first. Each code is written once, as a function that reads, writes or
 * only counts; `mode` is a constant at every call, so the compiler keeps just the branch that it names. */
#pragma once

#include <assert.h>

#include "common/base/memory.h"
#include "common/wire/cursor.h"

enum bits_mode {
    BITS_COUNT,
    BITS_WRITE,
    BITS_READ,
};

enum {
    BITS_AT_ONCE = 56,
    BITS_SLACK = 8, /* bytes past the end that reading and writing may touch */
};

struct bits {
    uint8_t *bytes;
    size_t at;        /* in bits */
    size_t size;      /* reading: in bits. Once `at` has passed it, what was read is void */
    uint64_t partial; /* writing: the byte that `at` is in */
};

/* With no branch, since 0 comes as often as not. */
static inline unsigned bit_length(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzll(value | 1) - !value;
}

static inline uint64_t low_bits(uint64_t value, unsigned count)
{
    return value & (((uint64_t)1 << count) - 1);
}

/* 0, -1, 1, -2... become 0, 1, 2, 3... */
static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline uint64_t bits_peek(const struct bits *bits)
{
    uint64_t word = 0;
    if (bits->at <= bits->size)
        memcpy(&word, bits->bytes + bits->at / 8, sizeof word);
    return le64toh(word) >> bits->at % 8;
}

/* Each code returns the value that it read, or else the one that it was given. */
static ALWAYS_INLINE uint64_t bits_fixed(struct bits *bits, enum bits_mode mode, uint64_t value,
                                         unsigned count)
{
    if (mode == BITS_READ) {
        value = low_bits(bits_peek(bits), count);
    } else if (mode == BITS_WRITE) {
        const uint64_t word = bits->partial | low_bits(value, count) << bits->at % 8, stored = htole64(word);
        memcpy(bits->bytes + bits->at / 8, &stored, sizeof stored);
        bits->partial = word >> (bits->at % 8 + count) / 8 * 8;
    }
    bits->at += count;
    return value;
}

/* That many zeros, and a one. */
static ALWAYS_INLINE uint64_t bits_unary(struct bits *bits, enum bits_mode mode, uint64_t value)
{
    if (mode == BITS_READ) {
        for (value = 0; !low_bits(bits_peek(bits), BITS_AT_ONCE) && bits->at <= bits->size;
             bits->at += BITS_AT_ONCE)
            value += BITS_AT_ONCE;
        const unsigned zeros = (unsigned)__builtin_ctzll(bits_peek(bits) | (uint64_t)1 << BITS_AT_ONCE);
        bits->at += zeros + 1;
        return value + zeros;
    }
    uint64_t zeros = value;
    for (; zeros >= BITS_AT_ONCE; zeros -= BITS_AT_ONCE)
        bits_fixed(bits, mode, 0, BITS_AT_ONCE);
    bits_fixed(bits, mode, (uint64_t)1 << zeros, (unsigned)zeros + 1);
    return value;
}

/* A number that has `length` bits, without its leading one. */
static ALWAYS_INLINE uint64_t bits_of_length(struct bits *bits, enum bits_mode mode, uint64_t value,
                                             uint64_t length)
{
    if (!length)
        return 0;
    const unsigned rest = (unsigned)(length - 1) % 64, low = rest < 32 ? rest : 32;
    uint64_t coded = (uint64_t)1 << rest | bits_fixed(bits, mode, value, low);
    if (rest > low)
        coded |= bits_fixed(bits, mode, value >> low, rest - low) << low;
    return mode == BITS_READ ? coded : value;
}

/* For a number that is mostly near 0: its length in unary, as in Elias's gamma code. */
static ALWAYS_INLINE uint64_t bits_small(struct bits *bits, enum bits_mode mode, uint64_t value)
{
    return bits_of_length(bits, mode, value, bits_unary(bits, mode, bit_length(value)));
}

/* For any number below 2^63: its length in 6 bits. */
static ALWAYS_INLINE uint64_t bits_large(struct bits *bits, enum bits_mode mode, uint64_t value)
{
    return bits_of_length(bits, mode, value, bits_fixed(bits, mode, bit_length(value), 6));
}

/* Rice's code, for a number of about 2^shift. */
static ALWAYS_INLINE uint64_t bits_rice(struct bits *bits, enum bits_mode mode, uint64_t value,
                                        unsigned shift)
{
    const uint64_t zeros = value >> shift;
    if (mode == BITS_WRITE && zeros + 1 + shift <= BITS_AT_ONCE) {
        bits_fixed(bits, mode, (value << 1 | 1) << zeros, (unsigned)zeros + 1 + shift);
        return value;
    }
    const uint64_t high = bits_unary(bits, mode, zeros);
    return high << shift | low_bits(bits_fixed(bits, mode, value, shift), shift);
}

/* Two signed numbers of a like size, after 4 bits that give the width of both. */
static ALWAYS_INLINE void bits_vector(struct bits *bits, enum bits_mode mode, int32_t vector[2])
{
    const uint64_t x = zigzag(vector[0]), y = zigzag(vector[1]);
    const unsigned needed = bit_length(x | y);
    const unsigned code = (unsigned)bits_fixed(bits, mode, needed <= 13 ? needed : 14 + (needed > 16), 4);
    const unsigned width = code <= 13 ? code : 16U << (code - 14);
    const uint64_t first = bits_fixed(bits, mode, x, width), second = bits_fixed(bits, mode, y, width);
    if (mode == BITS_READ) {
        vector[0] = (int32_t)unzigzag(first);
        vector[1] = (int32_t)unzigzag(second);
    }
}
