/* The input's lines. The first ones can be studied before reading starts, also when the input is a pipe. */
#pragma once

#include "bench/offline/import/import.h"
#include "common/base/memory.h"
#include "common/text/lines.h"

#define BLANKS " \t"

/* A line that is not blank. */
struct input_line {
    char *text;
    uint32_t number;
    bool unended;
};

struct input {
    const char *path;
    struct lines *lines;
    ARRAY(struct input_line) head;
    struct input_line current;
};

/* Refuses an empty file. Close the input on failure too. */
bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

/* What follows the '#' of a comment line, or NULL for any other line. */
const char *input_comment(const char *text);
/* The head's `index`th line that is no comment, split at blanks, or NULL. Release with g_strfreev(). */
char **input_head_words(const struct input *input, size_t index);

/* Takes all of a line or, on failure, none of it. It may change the text. */
typedef bool line_taker(void *reader, char *text, struct error *error);

/* Passes on the lines from head[first] to the end, and puts file and line before an error. A last line that
 * has no line end and is refused was cut off: it is reported and skipped. */
bool input_read(struct input *input, size_t first, line_taker *take, void *reader,
                struct import_summary *summary, struct error *error);
