/* Gzip files of several members, whole or spoilt, against zlib's own reader of files. */
#define ZLIB_CONST
#include <zlib.h>

#include "common/text/lines.h"
#include "common/text/unpacker.h"
#include "tests/fuzz/targets.h"

enum {
    MOST_PIECES = 6,
    BLOCK_SIZE = 4096,
};

static void append_member(GByteArray *file, const GByteArray *text, int level)
{
    z_stream stream = {.next_in = text->data, .avail_in = text->len};
    assert_int_equal(deflateInit2(&stream, level, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY), Z_OK);
    const guint start = file->len;
    stream.avail_out = 2 * text->len + 64;
    stream.next_out = g_byte_array_set_size(file, start + stream.avail_out)->data + start;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_byte_array_set_size(file, start + (guint)stream.total_out);
    deflateEnd(&stream);
}

static enum unpacker_state unpack_all(const char *path, size_t step, GByteArray *all)
{
    struct unpacker *unpacker = unpacker_open(path);
    char block[BLOCK_SIZE];
    size_t count = 0;
    enum unpacker_state state;
    while ((state = unpacker_read(unpacker, block, step, &count)) == UNPACKER_OPEN)
        g_byte_array_append(all, (const guint8 *)block, (guint)count);
    unpacker_close(unpacker);
    return state;
}

/* gzread() stops at padding, so it may give less. */
static void assert_zlib_agrees(const char *path, const GByteArray *ours)
{
    gzFile file = gzopen(path, "rb");
    g_autofree uint8_t *theirs = g_malloc(ours->len + 1);
    const int count = gzread(file, theirs, ours->len + 1);
    assert_in_range(count, 0, ours->len);
    assert_true(!count || !memcmp(theirs, ours->data, (size_t)count));
    assert_int_equal(gzclose(file), Z_OK);
}

static bool reads_as_lines(const char *path)
{
    struct error error = {0};
    struct lines *lines = lines_open(path, BLOCK_SIZE, &error);
    struct line line;
    enum read_status status = lines_head(lines, &error) ? READ_OK : READ_FAILED;
    while (status == READ_OK)
        status = lines_next(lines, &line, &error);
    lines_close(lines);
    return judged(status == READ_END, &error);
}

bool fuzz_gzip(struct bytes input)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_autoptr(GByteArray) packed = g_byte_array_new();
    const size_t step = BLOCK_SIZE - 16 * input_byte(&input);
    bool is_whole = true;
    for (int piece = 0; input.size && piece < MOST_PIECES; piece++) {
        const uint8_t choice = input_byte(&input), amount = input_byte(&input);
        const unsigned kind = file->len ? choice % 8 : 0;
        is_whole &= kind < 5;
        if (kind < 4) {
            /* The longest are longer than the unpacker's buffer. */
            const struct bytes part = input_take(&input, amount);
            g_autoptr(GByteArray) text = g_byte_array_new();
            for (int copies = choice < 224 ? 1 : 100; copies; copies--)
                g_byte_array_append(text, part.data, (guint)part.size);
            append_member(file, text, choice / 8 % 2);
            g_byte_array_append(packed, text->data, text->len);
        } else if (kind == 4) {
            static const uint8_t PADDING[UINT8_MAX];
            g_byte_array_append(file, PADDING, amount);
        } else if (kind == 5) {
            const struct bytes stray = input_take(&input, amount);
            g_byte_array_append(file, stray.data, (guint)stray.size);
        } else if (kind == 6) {
            file->data[file->len - 1 - amount % file->len] ^= 1U << choice / 32;
        } else {
            g_byte_array_set_size(file, file->len - amount % file->len);
        }
    }
    const char *path = file_of((struct bytes){file->data, file->len});
    g_autoptr(GByteArray) unpacked = g_byte_array_new();
    const bool ended = unpack_all(path, step, unpacked) == UNPACKER_ENDED;
    if (is_whole) {
        assert_true(ended && unpacked->len == packed->len);
        assert_true(!packed->len || !memcmp(unpacked->data, packed->data, packed->len));
    }
    if (ended)
        assert_zlib_agrees(path, unpacked);
    assert_true(!reads_as_lines(path) || ended);
    return ended;
}
