/* A client's stream of snapshots, fed with records that are well formed, spoilt, or just the input's bytes.
 */
#include "client/core/snapshots.h"
#include "tests/fuzz/targets.h"

#define PERIOD (50 * MILLISECOND)

enum {
    FEW_ENTRIES = 8,
};

struct receiver {
    struct picture_listener listener;
    struct snapshot_stream stream;
    struct picture picture;
    size_t enters, leaves;
};

static void saw(struct picture_listener *listener, const struct move *move, bool entered)
{
    struct receiver *receiver = (struct receiver *)listener;
    receiver->enters += entered;
    assert_non_null(picture_find(&receiver->picture, move->avatar));
    assert_in_range(move->time, 0, WIRE_TIME_LIMIT);
    assert_true(isfinite(move->position.x + move->position.y + move->velocity.x + move->velocity.y));
    uint8_t copy[MOVE_PAYLOAD_LIMIT];
    assert_true(move->payload.size <= sizeof copy);
    put_raw(copy, move->payload);
}

static void lost(struct picture_listener *listener, uint32_t neighbour)
{
    struct receiver *receiver = (struct receiver *)listener;
    receiver->leaves++;
    assert_null(picture_find(&receiver->picture, neighbour));
}

/* Mostly small, and of any size up to 2^62. */
static int64_t input_number(struct bytes *input)
{
    const uint8_t byte = input_byte(input);
    return byte < 224 ? byte % 16 - 8 : (int8_t)input_byte(input) * ((int64_t)1 << input_byte(input) % 55);
}

static struct entry input_entry(struct bytes *input, uint32_t index)
{
    const uint8_t choice = input_byte(input);
    struct entry entry = {index, choice % 32, .avatar = input_byte(input) % 16, .period = choice / 128};
    entry.flags |= entry.flags & ENTRY_WHOLE ? ENTRY_TIMED : 0;
    entry.time = input_number(input);
    entry.position[choice / 32 % 2] = (int32_t)input_number(input);
    entry.velocity[choice / 64 % 2] = (int32_t)input_number(input);
    if (entry.flags & ENTRY_HAS_STATE && !(entry.flags & ENTRY_LEAVES))
        entry.state = input_take(input, input_byte(input) % 8);
    return entry;
}

/* Returns the bin of a record that is near to what the stream expects. */
static struct bytes put_plausible(uint8_t *packet, const struct snapshot_stream *stream, struct bytes *input)
{
    const uint8_t choice = input_byte(input);
    const uint32_t number = stream->newest + 1 + (uint32_t)(input_number(input) / 3);
    const struct snapshot_head head = {
        .number = (uint16_t)number,
        .lead = number - (choice & 4 ? stream->reported : stream->baseline),
        .complete = choice > 240,
        .time = llabs(SECOND + input_number(input)),
        .count = choice / 8 % FEW_ENTRIES,
        .has_origin = true,
        .origin = {input_number(input)},
    };
    struct entry entries[FEW_ENTRIES];
    struct coded_entry coded[FEW_ENTRIES];
    const struct coded_entry *by_index[FEW_ENTRIES];
    for (uint32_t i = 0; i < head.count; i++) {
        entries[i] = input_entry(input, i + choice / 64);
        coded[i] = entry_code(&entries[i]);
        by_index[i] = &coded[i];
    }
    struct cursor cursor =
        cursor_over((struct bytes){packet, (size_t)(snapshot_put(packet, 0, &head, by_index) - packet)});
    assert_true(record_next(&cursor, &(struct record){0}));
    cursor_u32(&cursor);
    return cursor_bin(&cursor);
}

static void take(struct receiver *receiver, uint8_t choice, struct bytes *input)
{
    static const struct pose_units UNITS = {0.01, 10 * PERIOD, PERIOD};
    uint8_t packet[PACKET_LIMIT + BITS_SLACK];
    struct bytes bin =
        choice < 16 ? input_take(input, input_byte(input)) : put_plausible(packet, &receiver->stream, input);
    /* An exact fit, so that a sanitizer sees any read past its end. */
    g_autofree uint8_t *exact = g_memdup2(bin.data, bin.size);
    bin.data = exact;
    if (choice >= 192 && bin.size)
        exact[input_byte(input) % bin.size] ^= 1U << choice % 8;
    struct snapshot_head head;
    if (snapshot_read(bin, &head, NULL))
        snapshot_stream_take(&receiver->stream, &head, bin, &UNITS, &receiver->picture, &receiver->listener);
}

static void check_receipt(struct snapshot_stream *stream)
{
    uint8_t packet[RECEIPT_SIZE_LIMIT];
    const uint32_t before = stream->reported;
    const uint8_t *end = snapshot_stream_put_receipt(stream, AVATAR_ID_LIMIT - 1, packet);
    struct cursor cursor = cursor_over((struct bytes){packet, (size_t)(end - packet)});
    struct receipt receipt;
    assert_true(record_next(&cursor, &(struct record){0}) && receipt_read(&cursor, &receipt));
    assert_true(stream->reported >= before && stream->reported - stream->baseline <= SNAPSHOT_WINDOW);
}

bool fuzz_snapshots(struct bytes input)
{
    struct receiver receiver = {{saw, lost}};
    snapshot_stream_follow(&receiver.stream, 1, &receiver.picture);
    while (input.size) {
        const uint8_t choice = input_byte(&input);
        if (choice == 16)
            snapshot_stream_follow(&receiver.stream, receiver.stream.epoch + 1, &receiver.picture);
        else if (choice % 4 == 1)
            check_receipt(&receiver.stream);
        else
            take(&receiver, choice, &input);
        assert_int_equal(receiver.picture.neighbours.count, receiver.enters - receiver.leaves);
    }
    snapshot_stream_clear(&receiver.stream);
    picture_clear(&receiver.picture);
    return receiver.enters;
}
