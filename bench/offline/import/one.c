/* The ONE simulator's external movement: a line of bounds, then "TIME ID X Y" lines. BonnMotion adds a Z. */
#include "bench/offline/import/format.h"
#include "common/text/numbers.h"

enum {
    ROW_WORDS = 4,
    PLANE_BOUNDS = 6,
    SPACE_BOUNDS = 8,
};

struct one_reader {
    struct recording *trace;
    bool past_bounds, may_have_z;
};

/* Least and greatest time, x, y and perhaps z. */
static bool are_bounds(char **words)
{
    const unsigned count = words ? g_strv_length(words) : 0;
    for (unsigned i = 0; i + 1 < count; i += 2) {
        double min, max;
        if (!number_parse(words[i], &min) || !number_parse(words[i + 1], &max) || min > max)
            return false;
    }
    return count == PLANE_BOUNDS || count == SPACE_BOUNDS;
}

static bool recognises(const struct input *input)
{
    g_auto(GStrv) first = input_head_words(input, 0);
    g_auto(GStrv) second = input_head_words(input, 1);
    if (!are_bounds(first) || !second)
        return false;
    const unsigned count = g_strv_length(second);
    return count == ROW_WORDS || (count == ROW_WORDS + 1 && g_strv_length(first) == SPACE_BOUNDS);
}

static bool take_line(void *context, char *text, struct error *error)
{
    struct one_reader *reader = context;
    if (line_comment(text))
        return true;
    if (!reader->past_bounds) {
        reader->past_bounds = true;
        return true;
    }
    char *words[ROW_WORDS + 2];
    const size_t count = line_split(text, BLANKS, words, COUNT_OF(words));
    if (count != ROW_WORDS && !(count == ROW_WORDS + 1 && reader->may_have_z))
        return error_input(error, "expected TIME ID X Y%s", reader->may_have_z ? ", and perhaps Z" : "");
    struct sample sample = {.kind = SAMPLE_MOVE, .placed = true};
    return recording_parse_time(words[0], &sample.time, error) &&
           recording_parse_position(words[2], words[3], &sample.position, error) &&
           recording_add(reader->trace, words[1], sample, error);
}

static bool read_one(struct input *input, G_GNUC_UNUSED const struct import_options *options,
                     struct recording *trace, struct error *error)
{
    g_auto(GStrv) first = input_head_words(input, 0);
    if (!are_bounds(first))
        return error_input(error,
                           "%s: the ONE's format begins with MIN_TIME MAX_TIME MIN_X MAX_X MIN_Y MAX_Y; "
                           "if this is a plain table, pass --format table",
                           input->path);
    struct one_reader reader = {.trace = trace, .may_have_z = g_strv_length(first) == SPACE_BOUNDS};
    return input_read(input, take_line, &reader, error);
}

const struct format ONE_FORMAT = {".one", SHAPE_STAYING, recognises, read_one};
