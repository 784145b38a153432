/* BonnMotion's .movements: one line a node, "TIME X Y" repeated, or "TIME X Y Z" after a "#3D" line. */
#include "bench/offline/import/format.h"
#include "common/text/numbers.h"

enum {
    PLANE_WORDS = 3,
    SPACE_WORDS = 4,
    LINES_TO_TELL = 8,
    WIDEST_TABLE = 30,
    LONG_PATH_WORDS = 100 * PLANE_WORDS,
};

struct bonnmotion_reader {
    struct recording *trace;
    size_t waypoint_words;
    uint64_t nodes;
    ARRAY(char *) words;
    ARRAY(struct sample) path;
};

static bool is_3d_mark(const char *text)
{
    const char *comment = line_comment(text);
    return comment && !g_ascii_strncasecmp(comment, "3D", 2) && !comment[2 + strspn(comment + 2, BLANKS)];
}

static bool is_path(char **words, unsigned count)
{
    double value, time = -INFINITY;
    for (unsigned i = 0; i < count; i++) {
        if (!number_parse(words[i], &value) || (i % PLANE_WORDS == 0 && value < time))
            return false;
        time = i % PLANE_WORDS ? time : value;
    }
    return count % PLANE_WORDS == 0;
}

/* Short lines of one length could as well be a table. */
static bool recognises(const struct input *input)
{
    if (is_3d_mark(input->head[0]))
        return true;
    unsigned shortest = UINT_MAX, longest = 0;
    for (size_t i = 0; i < LINES_TO_TELL; i++) {
        g_auto(GStrv) words = input_head_words(input, i);
        if (!words)
            break;
        const unsigned count = g_strv_length(words);
        /* The head may end in the middle of a long path. */
        if (!is_path(words, count > LONG_PATH_WORDS ? LONG_PATH_WORDS : count))
            return longest > LONG_PATH_WORDS;
        shortest = MIN(shortest, count);
        longest = MAX(longest, count);
    }
    return shortest < longest || longest > WIDEST_TABLE;
}

static bool parse_path(struct bonnmotion_reader *reader, char *text, struct error *error)
{
    char *rest;
    reader->words.count = reader->path.count = 0;
    for (char *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        ARRAY_PUSH(reader->words) = word;
    if (reader->words.count % reader->waypoint_words)
        return error_input(error, "expected TIME X Y%s repeated, but the line has %zu values",
                           reader->waypoint_words == SPACE_WORDS ? " Z" : "", reader->words.count);
    nanos previous = -NEVER;
    for (size_t i = 0; i < reader->words.count; i += reader->waypoint_words) {
        char **words = &reader->words.items[i];
        struct sample waypoint = {.kind = SAMPLE_MOVE, .placed = true};
        if (!recording_parse_time(words[0], &waypoint.time, error) ||
            !recording_parse_position(words[1], words[2], &waypoint.position, error))
            return false;
        if (waypoint.time < previous)
            return error_input(error, "the time goes back from %s to %s", seconds_text(previous).text,
                               seconds_text(waypoint.time).text);
        previous = waypoint.time;
        ARRAY_PUSH(reader->path) = waypoint;
    }
    return true;
}

static bool take_line(void *context, char *text, struct error *error)
{
    struct bonnmotion_reader *reader = context;
    if (is_3d_mark(text))
        reader->waypoint_words = SPACE_WORDS;
    if (line_comment(text))
        return true;
    if (!parse_path(reader, text, error))
        return false;
    char id[NUMBER_TEXT_SIZE];
    unsigned_write(id, reader->nodes++);
    for (size_t i = 0; i < reader->path.count; i++) {
        const struct sample waypoint = reader->path.items[i];
        if (!recording_add(reader->trace, id, waypoint, error))
            return false;
        summary_add_point(reader->trace->summary, waypoint.time, waypoint.position);
    }
    return true;
}

static bool read_bonnmotion(struct input *input, G_GNUC_UNUSED const struct import_options *options,
                            struct recording *trace, struct error *error)
{
    struct bonnmotion_reader reader = {.trace = trace, .waypoint_words = PLANE_WORDS};
    const bool read = input_read(input, take_line, &reader, error);
    free(reader.words.items);
    free(reader.path.items);
    /* Nodes that never move, as in the Static model, all start together. */
    const struct import_summary *summary = trace->summary;
    if (read && summary->samples == reader.nodes && summary->end > summary->start)
        return error_input(
            error,
            "%s: each line has one time and position, so this is a table and not a node a line; "
            "pass --format table --columns time=1,x=2,y=3",
            input->path);
    return read;
}

const struct format BONNMOTION_FORMAT = {".movements", SHAPE_PATHS, recognises, read_bonnmotion};
