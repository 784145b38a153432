#include "bench/offline/import/input.h"

#include "bench/offline/import/summary.h"
#include "bench/support/progress/progress.h"

enum {
    LINE_LENGTH_LIMIT = 64 * 1024 * 1024, /* BonnMotion has a node's whole path on one line */
    LINE_COUNT_LIMIT = 2000000000,
    HEAD_LINES = 1000,
    HEAD_BYTES = 1024 * 1024,
    PROGRESS_LINES = 4096,
    AMPLE_DECIMALS = 9,
};

static enum read_status next_line(struct input *input, struct input_line *next, struct error *error)
{
    struct line line;
    enum read_status status;
    while ((status = lines_next(input->lines, &line, error)) == READ_OK) {
        const uint64_t number = lines_number(input->lines);
        if (number > LINE_COUNT_LIMIT) {
            lines_error(input->lines, error, "the file is past the limit of %d lines", LINE_COUNT_LIMIT);
            return READ_FAILED;
        }
        *next = (struct input_line){line.text, (uint32_t)number, line.unended};
        if (line.text[strspn(line.text, BLANKS)])
            break;
    }
    return status;
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){.path = path, .lines = lines_open(path, LINE_LENGTH_LIMIT, error)};
    if (!input->lines)
        return false;
    for (size_t bytes = 0; input->head.count < HEAD_LINES && bytes < HEAD_BYTES;) {
        struct input_line line;
        const enum read_status status = next_line(input, &line, error);
        if (status == READ_END)
            break;
        if (status != READ_OK)
            return false;
        bytes += strlen(line.text);
        line.text = g_strdup(line.text);
        ARRAY_PUSH(input->head) = line;
    }
    return input->head.count || error_input(error, "%s: the file is empty", path);
}

void input_close(struct input *input)
{
    for (size_t i = 0; i < input->head.count; i++)
        g_free(input->head.items[i].text);
    free(input->head.items);
    lines_close(input->lines);
}

const char *input_comment(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return *text == '#' ? text + 1 : NULL;
}

char **input_head_words(const struct input *input, size_t index)
{
    for (size_t i = 0; i < input->head.count; i++) {
        if (input_comment(input->head.items[i].text) || index--)
            continue;
        g_autofree char *text = g_strdup(input->head.items[i].text);
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        char *rest;
        for (char *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
            g_strv_builder_add(words, word);
        return g_strv_builder_end(words);
    }
    return NULL;
}

/* A cut would have changed little or nothing. */
static bool looks_whole(const char *text)
{
    const char *point = strrchr(text, '.');
    const size_t decimals = point ? strspn(point + 1, "0123456789") : 0;
    return g_str_has_suffix(text, "\"") || (decimals >= AMPLE_DECIMALS && !point[1 + decimals]);
}

static bool take_current(struct input *input, line_taker *take, void *reader, struct import_summary *summary,
                         struct error *error)
{
    const struct input_line *line = &input->current;
    const bool whole = !line->unended || looks_whole(line->text);
    const bool taken = take(reader, line->text, error);
    if (!line->unended || (taken && whole))
        return taken || error_context(error, "%s:%u", input->path, line->number);
    summary->skipped += !taken;
    if (taken)
        summary_warn(summary,
                     "%s:%u: the last line has no line end; if the file was cut off, so is its last value",
                     input->path, line->number);
    else
        summary_warn(summary, "%s:%u: the last line is cut off, and was skipped (%s)", input->path,
                     line->number, error->message);
    return true;
}

bool input_read(struct input *input, size_t first, line_taker *take, void *reader,
                struct import_summary *summary, struct error *error)
{
    for (size_t i = first; i < input->head.count; i++) {
        input->current = input->head.items[i];
        if (!take_current(input, take, reader, summary, error))
            return false;
    }
    struct progress *progress = progress_new("reading");
    enum read_status status;
    while ((status = next_line(input, &input->current, error)) == READ_OK &&
           take_current(input, take, reader, summary, error))
        if (progress && input->current.number % PROGRESS_LINES == 0)
            progress_update(progress, lines_progress(input->lines), NULL);
    progress_free(progress);
    return status == READ_END;
}
