#include "bench/offline/import/input.h"

#include <inttypes.h>

#include "bench/support/progress/progress.h"

enum {
    LINE_LENGTH_LIMIT = 64 * 1024 * 1024, /* BonnMotion has a node's whole path on one line */
    LINE_COUNT_LIMIT = 2000000000,
    PROGRESS_STEPS = 4096,
    AMPLE_DECIMALS = 9,
};

static bool is_blank(const char *text)
{
    return !text[strspn(text, BLANKS)];
}

static bool open_file(struct input *input, struct error *error)
{
    input->path = input->paths[input->index];
    input->lines = lines_open(input->path, LINE_LENGTH_LIMIT, error);
    input->head = input->lines ? lines_head(input->lines, error) : NULL;
    if (!input->head)
        return false;
    ARRAY_PUSH(input->trace->files) = (struct source_file){input->path, input->trace->line};
    for (char *const *line = input->head; *line; line++)
        if (!is_blank(*line))
            return true;
    return error_input(error, "%s: the file is empty", input->path);
}

bool input_open(struct input *input, char *const *paths, struct recording *trace, struct error *error)
{
    *input = (struct input){.trace = trace, .paths = paths, .progress = progress_new("reading")};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *const *path = paths; *path; path++)
        if (!g_hash_table_add(seen, *path))
            return error_input(error, "%s is named twice", *path);
    input->path_count = g_hash_table_size(seen);

    g_autofree char *first_folder = g_path_get_dirname(*paths);
    for (char *const *path = paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        input->folders_differ |= strcmp(folder, first_folder) != 0;
    }
    return open_file(input, error);
}

enum read_status input_next_file(struct input *input, struct error *error)
{
    if (++input->index == input->path_count)
        return READ_END;
    lines_close(input->lines);
    return open_file(input, error) ? READ_OK : READ_FAILED;
}

void input_close(struct input *input)
{
    lines_close(input->lines);
    progress_free(input->progress);
}

const char *input_client_name(const struct input *input)
{
    const char *slash = strrchr(input->path, '/');
    return slash && !input->folders_differ ? slash + 1 : input->path;
}

bool input_reach(struct input *input, uint64_t line, struct error *error)
{
    struct recording *trace = input->trace;
    const uint64_t overall = trace->files.items[input->index].lines_before + line;
    if (overall > LINE_COUNT_LIMIT)
        return error_input(error, "the input is past the limit of %d lines", LINE_COUNT_LIMIT);
    trace->line = (uint32_t)overall;
    if (input->progress && ++input->steps % PROGRESS_STEPS == 0)
        progress_update(input->progress,
                        ((double)input->index + lines_progress(input->lines)) / (double)input->path_count,
                        NULL);
    return true;
}

char **input_head_words(const struct input *input, size_t index)
{
    for (char *const *line = input->head; *line; line++) {
        if (is_blank(*line) || line_comment(*line) || index--)
            continue;
        g_autofree char *text = g_strdup(*line);
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        char *rest;
        for (char *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
            g_strv_builder_add(words, word);
        return g_strv_builder_end(words);
    }
    return NULL;
}

bool input_looks_whole(const char *text)
{
    const char *point = strrchr(text, '.');
    const size_t decimals = point ? strspn(point + 1, "0123456789") : 0;
    return g_str_has_suffix(text, "\"") || (decimals >= AMPLE_DECIMALS && !point[1 + decimals]);
}

void input_warn_unended(const struct input *input, bool taken, const struct error *error)
{
    struct import_summary *summary = input->trace->summary;
    const uint64_t line = lines_number(input->lines);
    summary->skipped += !taken;
    if (taken)
        summary_warn(summary,
                     "%s:%" PRIu64
                     ": the last line has no line end; if the file was cut off, so is its last value",
                     input->path, line);
    else
        summary_warn(summary, "%s:%" PRIu64 ": the last line is cut off, and was skipped (%s)", input->path,
                     line, error->message);
}

bool input_read(struct input *input, line_taker *take, void *reader, struct error *error)
{
    struct line line;
    enum read_status status;
    while ((status = lines_next(input->lines, &line, error)) == READ_OK) {
        if (is_blank(line.text))
            continue;
        const uint64_t number = lines_number(input->lines);
        const bool whole = !line.unended || input_looks_whole(line.text);
        const bool taken = input_reach(input, number, error) && take(reader, line.text, error);
        if (!taken && !line.unended)
            return error_context(error, "%s:%" PRIu64, input->path, number);
        if (!taken || !whole)
            input_warn_unended(input, taken, error);
    }
    return status == READ_END;
}
