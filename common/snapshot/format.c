#include "common/snapshot/format.h"

enum {
    FLAG_BITS = 5,
};

static ALWAYS_INLINE void code_head(struct bits *bits, enum bits_mode mode, struct snapshot_head *head)
{
    head->epoch = (uint16_t)bits_fixed(bits, mode, head->epoch, 16);
    head->number = (uint16_t)bits_fixed(bits, mode, head->number, 16);
    head->lead = (uint32_t)bits_small(bits, mode, head->lead);
    head->complete = bits_fixed(bits, mode, head->complete, 1);
    head->time = (nanos)bits_large(bits, mode, (uint64_t)head->time);
    head->count = (uint32_t)bits_small(bits, mode, head->count);
    head->has_origin = bits_fixed(bits, mode, head->has_origin, 1);
    for (int axis = 0; head->has_origin && axis < 2; axis++)
        head->origin[axis] = unzigzag(bits_large(bits, mode, zigzag(head->origin[axis])));
}

static ALWAYS_INLINE void code_entry(struct bits *bits, enum bits_mode mode, struct entry *entry)
{
    if (bits_fixed(bits, mode, entry->flags != 0, 1))
        entry->flags = (uint32_t)bits_fixed(bits, mode, entry->flags, FLAG_BITS);
    if (entry->flags & ENTRY_LEAVES)
        return;
    if (entry->flags & ENTRY_WHOLE) {
        entry->avatar = (uint32_t)bits_large(bits, mode, entry->avatar);
        entry->period = (nanos)bits_large(bits, mode, (uint64_t)entry->period);
    }
    if (entry->flags & ENTRY_TIMED) {
        entry->sequence = (uint32_t)bits_large(bits, mode, entry->sequence);
        entry->time = unzigzag(bits_large(bits, mode, zigzag(entry->time)));
    } else {
        entry->time = unzigzag(bits_small(bits, mode, zigzag(entry->time)));
    }
    bits_vector(bits, mode, entry->position);
    bits_vector(bits, mode, entry->velocity);
    if (entry->flags & ENTRY_HAS_STATE)
        entry->state.size = bits_large(bits, mode, entry->state.size);
}

static struct pose origin_of(const struct snapshot_head *head)
{
    return (struct pose){{(uint32_t)head->origin[0], (uint32_t)head->origin[1]}};
}

void entry_from_pose(struct entry *entry, const struct pose *pose, const struct pose *baseline, nanos period,
                     const struct snapshot_head *head, const struct pose_units *units)
{
    const struct pose from = baseline ? *baseline : origin_of(head);
    const int32_t moves = (int32_t)(pose->sequence - from.sequence);
    if (baseline && (__int128)moves * period == pose->time - from.time) {
        entry->time = moves - periods_to_head(baseline->time, period, head);
    } else {
        entry->flags |= baseline ? ENTRY_TIMED : ENTRY_TIMED | ENTRY_WHOLE;
        entry->period = period == units->move_period ? 0 : period;
        entry->sequence = pose->sequence;
        entry->time = pose->time - head->time;
    }
    for (int axis = 0; axis < 2; axis++) {
        entry->position[axis] =
            (int32_t)(pose->position[axis] - pose_predict(&from, axis, pose->time, units));
        entry->velocity[axis] = (int32_t)((uint32_t)pose->velocity[axis] - (uint32_t)from.velocity[axis]);
    }
}

struct difference difference_pack(const struct pose *pose, const struct pose *baseline, nanos period,
                                  const struct pose_units *units)
{
    struct entry entry = {0};
    entry_from_pose(&entry, pose, baseline, period, &(struct snapshot_head){.time = baseline->time}, units);
    uint8_t bytes[2 * (1 + sizeof entry.position) + BITS_SLACK];
    struct bits bits = {bytes};
    bits_vector(&bits, BITS_WRITE, entry.position);
    bits_vector(&bits, BITS_WRITE, entry.velocity);
    if (entry.flags || bits.at > BITS_AT_ONCE)
        return (struct difference){.size = UINT8_MAX};
    const uint8_t size = (uint8_t)bits.at;
    bits.at = 0;
    return (struct difference){bits_peek(&bits) & (((uint64_t)1 << BITS_AT_ONCE) - 1), size,
                               (int32_t)entry.time};
}

bool entry_to_pose(const struct entry *entry, const struct pose *baseline, nanos period,
                   const struct snapshot_head *head, const struct pose_units *units, struct pose *pose)
{
    const struct pose from = baseline ? *baseline : origin_of(head);
    __int128 time = (__int128)head->time + entry->time;
    pose->sequence = entry->sequence;
    if (!(entry->flags & ENTRY_TIMED)) {
        const __int128 moves = (__int128)entry->time + periods_to_head(from.time, period, head);
        time = from.time + moves * period;
        pose->sequence = from.sequence + (uint32_t)moves;
    }
    if (time < 0 || time > WIRE_TIME_LIMIT)
        return false;
    pose->time = (nanos)time;
    for (int axis = 0; axis < 2; axis++) {
        pose->position[axis] = pose_predict(&from, axis, pose->time, units) + (uint32_t)entry->position[axis];
        pose->velocity[axis] = (int32_t)((uint32_t)from.velocity[axis] + (uint32_t)entry->velocity[axis]);
    }
    return true;
}

struct coded_entry entry_code(const struct entry *entry)
{
    struct bits bits = {0};
    struct entry copy = *entry;
    code_entry(&bits, BITS_COUNT, &copy);
    return (struct coded_entry){entry->index, (uint32_t)(bits.at + 8 * entry->state.size), .entry = entry};
}

size_t snapshot_head_bits(const struct snapshot_head *head)
{
    struct bits bits = {0};
    struct snapshot_head copy = *head;
    code_head(&bits, BITS_COUNT, &copy);
    return bits.at;
}

uint8_t *snapshot_put(uint8_t *at, uint32_t avatar, const struct snapshot_head *head,
                      const struct coded_entry *const *entries)
{
    uint8_t *bin = put_short_uint(put_record(at, RECORD_SNAPSHOT, SNAPSHOT_FIELDS), avatar);
    struct bits bits = {bin + ARRAY_HEAD_SIZE};
    struct snapshot_head copy = *head;
    code_head(&bits, BITS_WRITE, &copy);
    const unsigned shift = head->count ? index_shift(head->count, entries[head->count - 1]->index) : 0;
    if (head->count)
        bits_fixed(&bits, BITS_WRITE, shift, SHIFT_BITS);
    uint32_t flags = 0;
    for (uint32_t i = 0, next = 0; i < head->count; next = entries[i++]->index + 1) {
        bits_rice(&bits, BITS_WRITE, entries[i]->index - next, shift);
        if (!entries[i]->entry) {
            bits_fixed(&bits, BITS_WRITE, entries[i]->bits, entries[i]->size);
            continue;
        }
        struct entry entry = *entries[i]->entry;
        code_entry(&bits, BITS_WRITE, &entry);
        flags |= entry.flags;
    }
    at = bits.bytes + (bits.at + 7) / 8;
    for (uint32_t i = 0; flags & ENTRY_HAS_STATE && i < head->count; i++)
        if (entries[i]->entry && entries[i]->entry->flags & ENTRY_HAS_STATE)
            at = put_raw(at, entries[i]->entry->state);
    put_tagged16(bin, TAG_BIN16, (size_t)(at - bits.bytes));
    return at;
}

static bool entry_is_valid(const struct entry *entry, const struct snapshot_head *head)
{
    const bool can_stand_alone = entry->flags & ENTRY_TIMED && head->has_origin;
    return entry->avatar < AVATAR_ID_LIMIT && entry->period <= WIRE_TIME_LIMIT &&
           entry->state.size <= MOVE_PAYLOAD_LIMIT && (can_stand_alone || !(entry->flags & ENTRY_WHOLE));
}

bool snapshot_read(struct bytes bin, struct snapshot_head *head, struct entry *entries)
{
    enum {
        LONGEST_HEAD = 48
    };
    if (!bin.size || bin.size > PACKET_LIMIT)
        return false;
    /* The copy gives the reader its slack. */
    uint8_t padded[PACKET_LIMIT + BITS_SLACK];
    const size_t size = entries || bin.size < LONGEST_HEAD ? bin.size : LONGEST_HEAD;
    memset(put_raw(padded, (struct bytes){bin.data, size}), 0, BITS_SLACK);
    struct bits bits = {padded, .size = size * 8};
    *head = (struct snapshot_head){0};
    code_head(&bits, BITS_READ, head);
    if (bits.at > bits.size || !head->lead || head->lead > SNAPSHOT_WINDOW || head->time > WIRE_TIME_LIMIT ||
        head->count > MOST_ENTRIES)
        return false;
    if (!entries)
        return true;

    const unsigned shift = head->count ? (unsigned)bits_fixed(&bits, BITS_READ, 0, SHIFT_BITS) : 0;
    uint64_t next = 0;
    for (uint32_t i = 0; i < head->count; i++) {
        next += bits_rice(&bits, BITS_READ, 0, shift);
        entries[i] = (struct entry){(uint32_t)next++};
        code_entry(&bits, BITS_READ, &entries[i]);
        if (bits.at > bits.size || next > AVATAR_LIMIT || !entry_is_valid(&entries[i], head))
            return false;
    }
    size_t offset = (bits.at + 7) / 8;
    for (uint32_t i = 0; i < head->count && offset <= bin.size; offset += entries[i++].state.size)
        entries[i].state.data = bin.data + offset;
    return offset == bin.size;
}

uint8_t *receipt_put(uint8_t *at, const struct receipt *receipt)
{
    assert(receipt->missing.size <= SNAPSHOT_WINDOW / 8);
    at = put_short_uint(put_record(at, RECORD_RECEIPT, RECEIPT_FIELDS), receipt->avatar);
    at = put_short_uint(put_short_uint(at, receipt->epoch), receipt->through);
    return put_bin(put_short_uint(at, receipt->inherits), receipt->missing);
}

bool receipt_read(struct cursor *cursor, struct receipt *receipt)
{
    receipt->avatar = cursor_u32(cursor);
    receipt->epoch = cursor_u32(cursor);
    receipt->through = (uint16_t)cursor_uint(cursor, UINT16_MAX);
    receipt->inherits = cursor_uint(cursor, 1);
    receipt->missing = cursor_bin(cursor);
    return !cursor->failed;
}
