/* The records of replication by snapshots. docs/protocol.md gives every bit.
 *
 *   [SNAPSHOT, avatar, bin]                          server to client: a head, entries, their game states
 *   [RECEIPT, avatar, epoch, through, inherits, bin] client to server: which snapshots came
 *
 * A server numbers the SNAPSHOT records of each avatar, and gives each neighbour a small index. An entry is a
 * difference from that index's baseline: its newest entry among the records that the server knows the client
 * to have. So a lost record is never sent again; a later entry makes up for it. */
#pragma once

#include <sys/param.h>

#include "common/snapshot/bits.h"
#include "common/snapshot/pose.h"
#include "common/wire/records.h"

enum {
    SNAPSHOT_FIELDS = 2,
    RECEIPT_FIELDS = 5,
    SNAPSHOT_WINDOW = 512, /* a record's number is at most this far past its baseline */
    ENTRY_LEAST_BITS = 7,  /* a leave */
    RECEIPT_SIZE_LIMIT = 24 + SNAPSHOT_WINDOW / 8,
    SHIFT_BITS = 4,
    LONGEST_SHIFT = (1 << SHIFT_BITS) - 1,
    MOST_ENTRIES = PACKET_LIMIT * 8 / ENTRY_LEAST_BITS,
};

struct snapshot_head {
    uint16_t epoch, number; /* their low bits */
    uint32_t lead;          /* the baseline is the records up to number - lead */
    bool complete;          /* a neighbour inherited from another server, and still not listed, has left */
    nanos time;             /* of the avatar's own latest move, which this confirms */
    uint32_t count;         /* of entries */
    bool has_origin;
    int64_t origin[2]; /* in steps; whole entries give their positions from here */
};

enum entry_flags {
    ENTRY_LEAVES = 1 << 0,
    ENTRY_WHOLE = 1 << 1,     /* it needs no baseline */
    ENTRY_TIMED = 1 << 2,     /* it is not a whole number of move periods after its baseline */
    ENTRY_TENTATIVE = 1 << 3, /* in the margin: keep it if it is in the picture, but do not add it */
    ENTRY_HAS_STATE = 1 << 4,
};

struct entry {
    uint32_t index, flags;
    uint32_t avatar;   /* whole */
    nanos period;      /* whole: the neighbour's move period, or 0 for the usual one */
    uint32_t sequence; /* timed */
    int64_t time;      /* from the head's: in nanoseconds if timed, else in move periods */
    int32_t position[2], velocity[2];
    struct bytes state;
};

/* Fills in all but `index`, `avatar` and `state`, and adds to `flags`. With no baseline it is whole. */
void entry_from_pose(struct entry *entry, const struct pose *pose, const struct pose *baseline, nanos period,
                     const struct snapshot_head *head, const struct pose_units *units);
/* False for a time that no move can have. */
bool entry_to_pose(const struct entry *entry, const struct pose *baseline, nanos period,
                   const struct snapshot_head *head, const struct pose_units *units, struct pose *pose);

/* The part of a plain entry that is the same for every client with that baseline. If the entry cannot be
 * plain, or is long, the size is one that entry_code_plain() refuses. */
struct difference {
    uint64_t bits : BITS_AT_ONCE;
    uint64_t size : 8;
    int32_t moves; /* since the baseline */
} __attribute__((packed, aligned(4)));

struct difference difference_pack(const struct pose *pose, const struct pose *baseline, nanos period,
                                  const struct pose_units *units);

/* An entry that is ready to be written. */
struct coded_entry {
    uint32_t index;
    uint32_t size; /* in bits: without its index, and with its game state */
    uint64_t bits;
    const struct entry *entry; /* NULL if `bits` are all of it */
};

/* The result points to `entry`. */
struct coded_entry entry_code(const struct entry *entry);

/* A plain entry's time, in move periods from the head's. The division rounds toward zero. */
static inline int64_t periods_to_head(nanos baseline_time, nanos period, const struct snapshot_head *head)
{
    return (head->time - baseline_time) / period;
}

/* The quick way to a plain entry. False if it takes entry_from_pose(). */
static inline bool entry_code_plain(struct coded_entry *coded, uint32_t index, struct difference difference,
                                    const struct pose *pose, nanos period, const struct snapshot_head *head)
{
    /* Mostly the two moves are within a period of each other, and that needs no division. */
    const nanos ahead = pose->time - head->time;
    const bool is_near = -period < ahead && ahead <= period && difference.moves > 0;
    const uint64_t time = zigzag(
        is_near ? ahead > 0
                : difference.moves - periods_to_head(pose->time - difference.moves * period, period, head));
    /* A zero for no flags, and then bits_small() of the time: zeros, a one, and the bits after its first. */
    const unsigned length = bit_length(time), rest = length - (length > 0);
    const unsigned size = 2 + length + rest + (unsigned)difference.size;
    if (size > BITS_AT_ONCE)
        return false;
    const uint64_t bits = ((uint64_t)difference.bits << rest | low_bits(time, rest)) << 1 | 1;
    *coded = (struct coded_entry){index, size, bits << (length + 1)};
    return true;
}

size_t snapshot_head_bits(const struct snapshot_head *head);

/* Indexes go as the gaps between them, so the best shift is about the length of the mean gap. */
static inline unsigned index_shift(uint32_t count, uint32_t last)
{
    const int shift = (int)bit_length(last + 1 - count) - (int)bit_length(count);
    return (unsigned)MIN(MAX(shift, 0), LONGEST_SHIFT);
}

/* At most what the indexes of `count` entries take, if the highest is `last`. */
static inline size_t index_bits(uint32_t count, uint32_t last)
{
    const unsigned shift = index_shift(count, last);
    return SHIFT_BITS + (size_t)count * (shift + 1) + ((last + 1 - count) >> shift);
}

/* The bytes of a record around its bin. */
static inline size_t snapshot_framing(uint32_t avatar)
{
    uint8_t scratch[U32_SIZE];
    return 2 + (size_t)(put_short_uint(scratch, avatar) - scratch) + ARRAY_HEAD_SIZE;
}

/* `entries` go by index. It may scribble on BITS_SLACK bytes past what it writes. */
uint8_t *snapshot_put(uint8_t *at, uint32_t avatar, const struct snapshot_head *head,
                      const struct coded_entry *const *entries);
/* Reads a record's bin. `entries` has room for MOST_ENTRIES, or is NULL to read just the head. Their game
 * states point into `bin`. */
bool snapshot_read(struct bytes bin, struct snapshot_head *head, struct entry *entries);

struct receipt {
    uint32_t avatar, epoch;
    uint16_t through;     /* the client takes no further record up to this number */
    bool inherits;        /* its picture has neighbours from another server */
    struct bytes missing; /* bit n is set if record `through - n` never came */
};

uint8_t *receipt_put(uint8_t *at, const struct receipt *receipt);
/* Reads the record that record_next() opened. */
bool receipt_read(struct cursor *cursor, struct receipt *receipt);
