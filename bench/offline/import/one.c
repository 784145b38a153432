/* The ONE simulator's external movement: a line of bounds, then "TIME ID X Y" lines. */
#include "bench/offline/import/format.h"
#include "common/text/numbers.h"

enum {
    ROW_WORDS = 4,
};

struct one_reader {
    const struct input *input;
    struct recording *trace;
    bool past_bounds;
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
    return count == 6 || count == 8;
}

static bool recognises(const struct input *input)
{
    g_auto(GStrv) first = input_head_words(input, 0);
    g_auto(GStrv) second = input_head_words(input, 1);
    return are_bounds(first) && second && g_strv_length(second) == ROW_WORDS;
}

static bool take_line(void *context, char *text, struct error *error)
{
    struct one_reader *reader = context;
    if (input_comment(text))
        return true;
    if (!reader->past_bounds) {
        reader->past_bounds = true;
        return true;
    }
    char *words[ROW_WORDS + 1];
    if (line_split(text, BLANKS, words, COUNT_OF(words)) != ROW_WORDS)
        return error_input(error, "expected TIME ID X Y");
    struct sample sample = {.line = reader->input->current.number, .kind = SAMPLE_MOVE, .placed = true};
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
    struct one_reader reader = {.input = input, .trace = trace};
    return input_read(input, 0, take_line, &reader, trace->summary, error);
}

const struct format ONE_FORMAT = {".one", SHAPE_RESIDENTS, recognises, read_one};
