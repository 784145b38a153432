#include "client/core/snapshots.h"

/* An entry, with what it took from its baseline filled in. */
struct decoded {
    uint32_t record, index;
    uint32_t avatar;
    nanos period; /* 0 for a leave */
    struct pose pose;
};

/* What the client knows of one of the server's indexes. Records overtake each other, so each part of it
 * notes the record that it came from. */
struct listing {
    struct decoded baseline;
    uint32_t record, state_record;
    uint32_t avatar;
    bool is_listed;
};

struct decoder {
    ARRAY(struct listing) listings; /* by index */
    ARRAY(struct decoded) recent;   /* the entries of the records after the baseline */
    int64_t origin[2];              /* a position near by, in steps that do not wrap */
};

static bool is_after(uint32_t record, uint32_t other)
{
    return (int32_t)(record - other) > 0;
}

static bool has_seen(const struct snapshot_stream *stream, uint32_t record)
{
    return stream->seen[record % SNAPSHOT_WINDOW / 64] >> record % 64 & 1;
}

static void set_seen(struct snapshot_stream *stream, uint32_t record, bool seen)
{
    uint64_t *word = &stream->seen[record % SNAPSHOT_WINDOW / 64];
    *word = (*word & ~((uint64_t)1 << record % 64)) | (uint64_t)seen << record % 64;
}

void snapshot_stream_clear(struct snapshot_stream *stream)
{
    if (stream->decoder) {
        free(stream->decoder->listings.items);
        free(stream->decoder->recent.items);
        free(stream->decoder);
    }
    *stream = (struct snapshot_stream){0};
}

void snapshot_stream_follow(struct snapshot_stream *stream, uint32_t epoch, struct picture *picture)
{
    assert(epoch > stream->epoch);
    const bool inherits = stream->epoch;
    snapshot_stream_clear(stream);
    *stream = (struct snapshot_stream){
        .epoch = epoch, .inherits = inherits, .decoder = picture ? NEW(struct decoder) : NULL};
    for (size_t i = 0; picture && i < picture->neighbours.count; i++)
        picture->neighbours.items[i].is_inherited = true;
}

static void advance_baseline(struct snapshot_stream *stream, uint32_t baseline)
{
    while (stream->baseline != baseline)
        set_seen(stream, ++stream->baseline, false);
    struct decoder *decoder = stream->decoder;
    if (!decoder)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < decoder->recent.count; i++) {
        const struct decoded *entry = &decoder->recent.items[i];
        struct decoded *known = &decoder->listings.items[entry->index].baseline;
        if (is_after(entry->record, baseline))
            decoder->recent.items[kept++] = *entry;
        else if (is_after(entry->record, known->record))
            *known = *entry;
    }
    decoder->recent.count = kept;
}

static bool decode(struct decoder *decoder, const struct entry *entry, const struct snapshot_head *head,
                   const struct pose_units *units, struct decoded *decoded)
{
    if (entry->flags & ENTRY_LEAVES)
        return true;
    if (entry->flags & ENTRY_WHOLE) {
        decoded->avatar = entry->avatar;
        decoded->period = entry->period ? entry->period : units->move_period;
        return entry_to_pose(entry, NULL, decoded->period, head, units, &decoded->pose);
    }
    const struct decoded *baseline = &decoder->listings.items[entry->index].baseline;
    decoded->avatar = baseline->avatar;
    decoded->period = baseline->period;
    return baseline->period &&
           entry_to_pose(entry, &baseline->pose, baseline->period, head, units, &decoded->pose);
}

static struct move move_of(struct decoder *decoder, const struct decoded *decoded,
                           const struct pose_units *units)
{
    const struct pose *pose = &decoded->pose;
    int64_t *steps = decoder->origin;
    for (int axis = 0; axis < 2; axis++)
        steps[axis] += (int32_t)(pose->position[axis] - (uint32_t)steps[axis]);
    const double per_second = units->precision / nanos_to_seconds(units->velocity_time);
    return (struct move){decoded->avatar,
                         pose->sequence,
                         pose->time,
                         {(double)steps[0] * units->precision, (double)steps[1] * units->precision},
                         {pose->velocity[0] * per_second, pose->velocity[1] * per_second}};
}

static void show(struct decoder *decoder, const struct entry *entry, const struct decoded *decoded,
                 const struct pose_units *units, struct picture *picture, struct picture_listener *listener)
{
    struct listing *listing = &decoder->listings.items[entry->index];
    const bool is_latest = is_after(decoded->record, listing->record);
    const bool brings_state =
        entry->flags & ENTRY_HAS_STATE && is_after(decoded->record, listing->state_record);
    if (entry->flags & ENTRY_LEAVES) {
        if (is_latest && listing->is_listed && picture_remove(picture, listing->avatar))
            listener->lost(listener, listing->avatar);
    } else {
        const struct pictured *known = picture_find(picture, decoded->avatar);
        if (is_latest ? known || !(entry->flags & ENTRY_TENTATIVE) : known && brings_state) {
            struct move move = is_latest ? move_of(decoder, decoded, units) : known->move;
            move.payload = brings_state ? entry->state : (struct bytes){0};
            /* Only a new avatar with the same id has no state where there was one. */
            if (known && known->has_state && brings_state && !entry->state.size) {
                picture_remove(picture, move.avatar);
                listener->lost(listener, move.avatar);
            }
            const bool entered = picture_put(picture, &move);
            if (move.payload.size)
                picture_find(picture, move.avatar)->has_state = true;
            listener->saw(listener, &move, entered);
        }
    }
    if (brings_state)
        listing->state_record = decoded->record;
    if (is_latest) {
        listing->record = decoded->record;
        listing->avatar = decoded->avatar;
        listing->is_listed = decoded->period;
    }
}

/* All or nothing, so that a receipt never vouches for part of a record. */
static bool take_entries(struct decoder *decoder, uint32_t record, struct bytes bin,
                         const struct pose_units *units, struct picture *picture,
                         struct picture_listener *listener)
{
    struct snapshot_head head;
    struct entry entries[MOST_ENTRIES];
    if (!snapshot_read(bin, &head, entries))
        return false;
    ARRAY_COVER(decoder->listings, entries[head.count - 1].index);
    ARRAY_RESERVE(decoder->recent, decoder->recent.count + head.count);
    struct decoded *decoded = decoder->recent.items + decoder->recent.count;
    for (uint32_t i = 0; i < head.count; i++) {
        decoded[i] = (struct decoded){record, entries[i].index};
        if (!decode(decoder, &entries[i], &head, units, &decoded[i]))
            return false;
    }
    decoder->recent.count += head.count;
    if (head.has_origin)
        memcpy(decoder->origin, head.origin, sizeof head.origin);
    for (uint32_t i = 0; i < head.count; i++)
        show(decoder, &entries[i], &decoded[i], units, picture, listener);
    return true;
}

static void drop_inherited(struct picture *picture, struct picture_listener *listener)
{
    for (size_t i = picture->neighbours.count; i--;) {
        const uint32_t avatar = picture->neighbours.items[i].move.avatar;
        if (picture->neighbours.items[i].is_inherited && picture_remove(picture, avatar))
            listener->lost(listener, avatar);
    }
}

bool snapshot_stream_take(struct snapshot_stream *stream, const struct snapshot_head *head, struct bytes bin,
                          const struct pose_units *units, struct picture *picture,
                          struct picture_listener *listener)
{
    const int32_t ahead = (int16_t)(head->number - stream->baseline);
    const uint32_t record = stream->baseline + (uint32_t)ahead;
    const uint32_t baseline = record - head->lead;
    if (is_after(baseline, stream->reported))
        return false;
    /* A record that comes after its loss was reported, or after its baseline was given up, counts as lost. */
    if (!is_after(record, stream->reported) || is_after(stream->baseline, baseline))
        return true;
    if (baseline != stream->baseline)
        advance_baseline(stream, baseline);
    if (has_seen(stream, record))
        return true;
    if (picture && head->count && !take_entries(stream->decoder, record, bin, units, picture, listener))
        return false;
    set_seen(stream, record, true);
    if (is_after(record, stream->newest))
        stream->newest = record;
    if (picture && stream->inherits && head->complete)
        drop_inherited(picture, listener);
    stream->inherits &= !head->complete;
    return true;
}

uint8_t *snapshot_stream_put_receipt(struct snapshot_stream *stream, uint32_t avatar, uint8_t *at)
{
    /* A record that is missing may only have been overtaken, so it has until the next receipt to come. */
    uint32_t through = stream->newest_at_receipt;
    while (through != stream->newest && has_seen(stream, through + 1))
        through++;
    stream->reported = through;
    stream->newest_at_receipt = stream->newest;

    uint8_t missing[SNAPSHOT_WINDOW / 8] = {0};
    size_t size = 0;
    for (uint32_t back = 0; back < through - stream->baseline; back++)
        if (!has_seen(stream, through - back)) {
            missing[back / 8] |= (uint8_t)(1U << back % 8);
            size = back / 8 + 1;
        }
    return receipt_put(
        at, &(struct receipt){avatar, stream->epoch, (uint16_t)through, stream->inherits, {missing, size}});
}
