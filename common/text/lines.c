#include "common/text/lines.h"

#include <assert.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "common/text/format.h"
#include "common/text/unpacker.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    READ_SIZE = 64 * 1024,
    HEAD_LINES = 1000,
    HEAD_BYTES = 1024 * 1024,
    /* Real traces shrink 3 to 30 times; gzip can reach 1,000, and so hide hours of reading in a small file.
     */
    EXPANSION_LIMIT = 100,
    FREE_EXPANSION = 32 << 20,
};

struct lines {
    struct unpacker *unpacker;
    char *path;
    uint64_t number, bytes_read;
    off_t file_size;
    size_t length_limit;
    ARRAY(char) buffer; /* a terminator follows its `count` bytes */
    size_t start;       /* of the next line */
    char **head;
    bool exhausted, after_cr;
};

struct lines *lines_open(const char *path, size_t length_limit, struct error *error)
{
    struct stat status;
    struct unpacker *unpacker = stat(path, &status) ? NULL : unpacker_open(path);
    if (!unpacker) {
        error_set(error, STATUS_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    struct lines *lines = NEW(struct lines);
    *lines = (struct lines){.unpacker = unpacker,
                            .path = g_strdup(path),
                            .file_size = status.st_size,
                            .length_limit = length_limit};
    ARRAY_RESERVE(lines->buffer, 1);
    return lines;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    unpacker_close(lines->unpacker);
    g_free(lines->path);
    g_strfreev(lines->head);
    free(lines->buffer.items);
    free(lines);
}

static bool check_expansion(const struct lines *lines, struct error *error)
{
    return lines->bytes_read <= FREE_EXPANSION ||
           lines->bytes_read / EXPANSION_LIMIT <= unpacker_offset(lines->unpacker) ||
           error_input(
               error,
               "%s unpacks to more than the limit of %d times its size; if that is right, gunzip it first",
               lines->path, EXPANSION_LIMIT);
}

/* Keeps the unfinished line and reads more after it. */
static bool refill(struct lines *lines, struct error *error)
{
    const size_t kept = lines->buffer.count - lines->start;
    memmove(lines->buffer.items, lines->buffer.items + lines->start, kept);
    /* Reading as much again keeps a long line from being searched over and over. */
    const size_t wanted = CLAMP(kept, READ_SIZE, INT_MAX);
    ARRAY_RESERVE(lines->buffer, kept + wanted + 1);
    size_t count = 0;
    const enum unpacker_state state =
        unpacker_read(lines->unpacker, lines->buffer.items + kept, wanted, &count);
    lines->start = 0;
    lines->bytes_read += count;
    lines->buffer.count = kept + count;
    lines->buffer.items[lines->buffer.count] = '\0';
    lines->exhausted = state != UNPACKER_OPEN;
    if (state == UNPACKER_OPEN || state == UNPACKER_ENDED)
        return check_expansion(lines, error);
    if (state == UNPACKER_UNREADABLE)
        return error_input(error, "cannot read %s: %s", lines->path, strerror(errno));
    lines->number++;
    return lines_error(lines, error, "the gzip data is %s",
                       state == UNPACKER_CUT_OFF   ? "cut off"
                       : state == UNPACKER_DAMAGED ? "damaged"
                                                   : "followed by other data, such as appended text");
}

static bool refuse_zero_byte(const struct lines *lines, struct error *error)
{
    return lines_error(lines, error, "a zero byte: the file is binary or UTF-16; save it as UTF-8 text");
}

static bool accept_line(struct lines *lines, struct line *line, struct error *error)
{
    lines->number++;
    if (line->length > lines->length_limit)
        return lines_error(lines, error, "the line is longer than the limit of %zu bytes",
                           lines->length_limit);
    if (!line->unended && !line->text[line->length])
        return refuse_zero_byte(lines, error);
    lines->after_cr = line->text[line->length] == '\r';
    lines->start += line->length + !line->unended;
    line->text[line->length] = '\0';
    if (lines->number == 1 && g_str_has_prefix(line->text, BYTE_ORDER_MARK)) {
        line->text += 3;
        line->length -= 3;
    }
    return true;
}

enum read_status lines_next(struct lines *lines, struct line *line, struct error *error)
{
    for (;;) {
        if (lines->after_cr && lines->start < lines->buffer.count) {
            lines->start += lines->buffer.items[lines->start] == '\n';
            lines->after_cr = false;
        }
        line->text = lines->buffer.items + lines->start;
        line->length = strcspn(line->text, "\r\n");
        line->unended = lines->start + line->length == lines->buffer.count;
        if (!line->unended || line->length > lines->length_limit || (lines->exhausted && line->length))
            return accept_line(lines, line, error) ? READ_OK : READ_FAILED;
        if (lines->exhausted)
            return READ_END;
        if (!refill(lines, error))
            return READ_FAILED;
    }
}

char *const *lines_head(struct lines *lines, struct error *error)
{
    if (lines->head)
        return lines->head;
    assert(!lines->number);
    while (!lines->exhausted && lines->buffer.count < HEAD_BYTES)
        if (!refill(lines, error))
            return NULL;
    const char *at = lines->buffer.items, *end = at + lines->buffer.count;
    at += g_str_has_prefix(at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autoptr(GPtrArray) head = g_ptr_array_new_with_free_func(g_free);
    while (at < end && head->len < HEAD_LINES) {
        const size_t length = strcspn(at, "\r\n");
        g_ptr_array_add(head, g_strndup(at, length));
        at += length;
        if (at < end && !*at) {
            lines->number = head->len;
            refuse_zero_byte(lines, error);
            return NULL;
        }
        if (at < end)
            at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
    g_ptr_array_add(head, NULL);
    lines->head = (char **)g_ptr_array_steal(head, NULL);
    return lines->head;
}

enum read_status lines_next_bytes(struct lines *lines, struct line *bytes, struct error *error)
{
    if (lines->start == lines->buffer.count && !lines->exhausted && !refill(lines, error))
        return READ_FAILED;
    *bytes = (struct line){lines->buffer.items + lines->start, lines->buffer.count - lines->start};
    lines->start = lines->buffer.count;
    return bytes->length ? READ_OK : READ_END;
}

const char *lines_path(const struct lines *lines)
{
    return lines->path;
}

uint64_t lines_number(const struct lines *lines)
{
    return lines->number;
}

double lines_progress(const struct lines *lines)
{
    return lines->file_size ? fmin(1, (double)unpacker_offset(lines->unpacker) / (double)lines->file_size)
                            : 0;
}

bool lines_error(const struct lines *lines, struct error *error, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, message);
    return error_input(error, "%s:%" PRIu64 ": %s", lines->path, lines->number, message);
}

const char *line_comment(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return *text == '#' ? text + 1 : NULL;
}

size_t line_split(char *text, const char *separators, char **words, size_t most)
{
    size_t count = 0;
    for (char *rest; count < most && (words[count] = strtok_r(count ? NULL : text, separators, &rest));)
        count++;
    return count;
}

bool lines_visit(const char *path, size_t length_limit, line_visitor *visit, void *context,
                 struct error *error)
{
    struct lines *lines = lines_open(path, length_limit, error);
    if (!lines)
        return false;
    struct line line;
    enum read_status status;
    do
        status = lines_next(lines, &line, error);
    while (status == READ_OK && visit(context, line.text, lines->number, error));
    if (status == READ_OK)
        error_prefix(error, "%s:%" PRIu64, path, lines->number);
    lines_close(lines);
    return status == READ_END;
}
