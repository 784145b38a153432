/* The files being imported, one at a time. Each one's first lines can be studied before reading starts. */
#pragma once

#include "bench/offline/import/recording.h"
#include "common/text/lines.h"

struct input {
    struct recording *trace;
    char *const *paths;       /* ends with NULL */
    size_t path_count, index; /* the latter of the open file */
    bool folders_differ;
    const char *path;
    struct lines *lines;
    char *const *head; /* see lines_head() */
    struct progress *progress;
    uint32_t steps; /* lines and rows so far */
};

/* Opens the first file, and refuses an empty one. Close the input on failure too. */
bool input_open(struct input *input, char *const *paths, struct recording *trace, struct error *error);
enum read_status input_next_file(struct input *input, struct error *error);
void input_close(struct input *input);

/* For a file that is one client: its name, or its path if the files lie in different folders. */
const char *input_client_name(const struct input *input);

/* Call for each line or row. It shows progress, and tells the trace where its next samples come from. */
bool input_reach(struct input *input, uint64_t line, struct error *error);

/* The head's `index`th line that is neither blank nor a comment, split at blanks, or NULL. Release with
 * g_strfreev(). */
char **input_head_words(const struct input *input, size_t index);

/* Takes all of a line or, on failure, none of it. It may change the text. */
typedef bool line_taker(void *reader, char *text, struct error *error);

/* Passes on each line that is not blank, and puts file and line before an error. */
bool input_read(struct input *input, line_taker *take, void *reader, struct error *error);

/* Whether a cut would have changed little or nothing at the end of this text. */
bool input_looks_whole(const char *text);
/* Warns of a last line that has no line end. If it was refused, with `error`, it was cut off and is skipped.
 */
void input_warn_unended(const struct input *input, bool taken, const struct error *error);
