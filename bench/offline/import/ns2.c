/* ns-2 movement scripts:
 *
 *     $node_(N) set X_ 12.5                        where a node starts
 *     $ns_ at T "$node_(N) setdest X Y SPEED"      it sets off at T, giving up any unfinished leg
 *     $ns_ at T "$node_(N) set X_ 40"              it jumps
 *
 * BonnMotion writes "setdest X Y Z SPEED" for nodes that have a "set Z_", and "setdest X Y SPEED STATUS" for
 * its DisasterArea model, which has none. SUMO writes where a vehicle is at T, from its departure to its
 * arrival.
 */
#include "bench/offline/import/format.h"
#include "bench/offline/import/waypoints.h"
#include "common/base/order.h"
#include "common/text/numbers.h"

#define SEPARATORS BLANKS "\"\\{}"
#define BEFORE_START (-NEVER)

enum {
    MOST_WORDS = 10, /* one more than the longest command */
};

enum verb {
    SET_X,
    SET_Y,
    SET_Z,
    SET_DESTINATION,
};

struct command {
    uint64_t node;
    nanos time;
    uint32_t line;
    enum verb verb;
    struct point target; /* a "set" has its value in both */
    double rest[2];      /* the numbers after a destination's X and Y; NaN for one that is absent */
};

struct ns2_reader {
    struct input *input;
    ARRAY(struct command) commands;
};

/* A node on its way from `from`, which is in the trace already, to `to`. */
struct leg {
    char id[NUMBER_TEXT_SIZE];
    struct sample from, to;
    double from_z, to_z; /* NaN if the node has no height. Climbing takes time too. */
};

static bool recognises(const struct input *input)
{
    for (char *const *line = input->head; *line; line++) {
        const char *text = *line + strspn(*line, BLANKS);
        if (g_str_has_prefix(text, "$node_(") || g_str_has_prefix(text, "$ns_ at "))
            return true;
    }
    return false;
}

static bool parse_node(const char *word, uint64_t *node, struct error *error)
{
    const char *open = strchr(word, '('), *close = open ? unsigned_scan(open + 1, node) : NULL;
    return (close && !strcmp(close, ")")) || error_input(error, "expected $node_(NUMBER), not '%.60s'", word);
}

/* `words` starts at the node. */
static bool parse_command(char **words, size_t count, struct command *command, struct error *error)
{
    if (!parse_node(words[0], &command->node, error))
        return false;
    if (command->verb != SET_DESTINATION)
        return count == 4 ? recording_parse_position(words[3], words[3], &command->target, error)
                          : error_input(error, "expected one number after 'set %s'", words[2]);
    if (count != 5 && count != 6)
        return error_input(error, "expected X Y SPEED after 'setdest'");
    command->rest[1] = NAN;
    for (size_t i = 4; i < count; i++)
        if (!number_parse(words[i], &command->rest[i - 4]) || fabs(command->rest[i - 4]) > COORDINATE_LIMIT)
            return error_input(error, "'%.60s' is not a number within %g of 0", words[i], COORDINATE_LIMIT);
    command->time = command->time == BEFORE_START ? 0 : command->time;
    return recording_parse_position(words[2], words[3], &command->target, error);
}

static bool find_verb(char **words, size_t count, enum verb *verb)
{
    if (count >= 2 && !strcmp(words[1], "setdest"))
        *verb = SET_DESTINATION;
    else if (count >= 3 && !strcmp(words[1], "set") && strchr("XYZ", words[2][0]) &&
             !strcmp(words[2] + 1, "_"))
        *verb = words[2][0] == 'X' ? SET_X : words[2][0] == 'Y' ? SET_Y : SET_Z;
    else
        return false;
    return true;
}

static bool take_line(void *context, char *text, struct error *error)
{
    struct ns2_reader *reader = context;
    if (line_comment(text))
        return true;
    text[strcspn(text, ";")] = '\0'; /* Tcl's ";# comment" */
    const char *quote = strchr(text, '"');
    if (quote && quote == strrchr(text, '"') && strstr(text, "$ns"))
        return error_input(error, "the quote is not closed");
    const bool moves = strstr(text, "setdest ") && strstr(text, "$node");

    char *words[MOST_WORDS];
    const size_t count = line_split(text, SEPARATORS, words, COUNT_OF(words));
    const size_t first = count > 3 && !strcmp(words[1], "at") ? 3 : 0;
    struct command command = {.time = BEFORE_START, .line = (uint32_t)lines_number(reader->input->lines)};
    if (!find_verb(words + first, count - first, &command.verb))
        return !moves || error_input(error, "expected $ns_ at TIME \"$node_(N) setdest X Y SPEED\"");
    if (first && !recording_parse_time(words[2], &command.time, error))
        return false;
    if (first && command.time < 0)
        return error_input(error, "the time is negative");
    if (!parse_command(words + first, count - first, &command, error))
        return false;
    if (reader->commands.count == SAMPLE_LIMIT)
        return error_input(error, "the script is past the limit of %d commands", SAMPLE_LIMIT);
    ARRAY_PUSH(reader->commands) = command;
    return true;
}

static int compare_commands(const void *first, const void *second)
{
    const struct command *a = first, *b = second;
    return ORDER(a->node, b->node) ?: ORDER(a->time, b->time) ?: ORDER(a->line, b->line);
}

static void set_coordinate(struct leg *leg, const struct command *command)
{
    double *coordinates[] = {
        [SET_X] = &leg->from.position.x, [SET_Y] = &leg->from.position.y, [SET_Z] = &leg->from_z};
    *coordinates[command->verb] = command->target.x;
    leg->to = leg->from;
    leg->to_z = leg->from_z;
}

/* Ends the leg at `time`, whether the node has arrived by then or not. */
static bool stop_at(struct recording *trace, struct leg *leg, nanos time, struct error *error)
{
    if (leg->to.time < time && !recording_add(trace, leg->id, leg->to, error))
        return false;
    if (time < leg->to.time)
        leg->to_z = leg->from_z + (leg->to_z - leg->from_z) * (double)(time - leg->from.time) /
                                      (double)(leg->to.time - leg->from.time);
    leg->from_z = leg->to_z;
    leg->from.position = waypoints_position(&leg->from, &leg->to, time);
    leg->from.time = time;
    leg->to = leg->from;
    return recording_add(trace, leg->id, leg->from, error);
}

static bool obey(struct recording *trace, struct leg *leg, const struct command *command, struct error *error)
{
    /* A new height alone changes nothing on the plane. */
    if (command->verb == SET_Z)
        return true;
    if (!stop_at(trace, leg, command->time, error))
        return false;
    if (command->verb != SET_DESTINATION) {
        set_coordinate(leg, command);
        summary_add_point(trace->summary, command->time, leg->from.position);
        return recording_add(trace, leg->id, leg->from, error);
    }
    summary_add_point(trace->summary, command->time, command->target);
    const bool has_z = !isnan(leg->from_z) && !isnan(command->rest[1]);
    const double speed = command->rest[has_z], climb = has_z ? command->rest[0] - leg->from_z : 0;
    if (speed <= 0)
        return speed == 0 || error_input(error, "the speed %g is negative", speed);
    const double seconds =
        sqrt(point_distance_squared(leg->from.position, command->target) + climb * climb) / speed;
    if (seconds >= nanos_to_seconds(TIME_LIMIT - command->time))
        return error_input(error, "at a speed of %g the node never arrives", speed);
    leg->to.time = command->time + llround(seconds * 1e9);
    leg->to.position = command->target;
    leg->to_z += climb;
    return true;
}

/* Makes the waypoints of one node. On failure `*next` is the command at fault. */
static bool follow_node(struct recording *trace, const struct command **next, const struct command *end,
                        struct error *error)
{
    const uint64_t node = (*next)->node;
    struct leg leg = {.from = {.position = {NAN, NAN}, .kind = SAMPLE_MOVE, .placed = true}, .from_z = NAN};
    unsigned_write(leg.id, node);
    const struct command *command = *next;
    for (; command < end && command->node == node && command->time <= 0 && command->verb != SET_DESTINATION;
         command++)
        set_coordinate(&leg, command);
    if (!point_is_valid(leg.from.position))
        return error_input(error, "node %s has no start: 'set X_' or 'set Y_' is missing", leg.id);
    summary_add_point(trace->summary, 0, leg.from.position);
    if (!recording_add(trace, leg.id, leg.from, error))
        return false;
    for (*next = command; *next < end && (*next)->node == node; ++*next)
        if (!obey(trace, &leg, *next, error))
            return false;
    /* Speeds are rounded, so an arrival meant for the last second can fall a hair to either side of it. */
    const nanos arrival = (leg.to.time + MICROSECOND / 2) / MICROSECOND * MICROSECOND;
    trace->summary->end = nanos_max(trace->summary->end, arrival);
    return recording_add(trace, leg.id, leg.to, error);
}

static bool read_commands(struct ns2_reader *reader, struct error *error)
{
    if (!input_read(reader->input, take_line, reader, error))
        return false;
    if (!reader->commands.count)
        return error_input(error, "%s: no line places a node as ns-2 does, with '$node_(0) set X_ 1.5'",
                           reader->input->path);
    qsort(reader->commands.items, reader->commands.count, sizeof(struct command), compare_commands);
    return true;
}

/* SUMO first sends each node to where it already is. That tells its script from one in which nodes wait. */
static bool looks_like_sumo(const struct ns2_reader *reader)
{
    const struct command *commands = reader->commands.items;
    size_t moving = 0, on_the_spot = 0;
    struct point start = {NAN, NAN};
    bool has_moved = false;
    for (size_t i = 0; i < reader->commands.count; i++) {
        const struct command *command = &commands[i];
        has_moved &= i && command->node == commands[i - 1].node;
        if (command->verb == SET_X)
            start.x = command->target.x;
        if (command->verb == SET_Y)
            start.y = command->target.x;
        if (command->verb == SET_DESTINATION && !has_moved) {
            has_moved = true;
            moving++;
            on_the_spot += point_within(start, command->target, 0) && isnan(command->rest[1]);
        }
    }
    return 2 * on_the_spot > moving;
}

static bool follow_nodes(const struct ns2_reader *reader, bool is_chosen, struct error *error)
{
    struct recording *trace = reader->input->trace;
    const char *path = reader->input->path;
    if (looks_like_sumo(reader)) {
        if (!is_chosen)
            return error_input(
                error,
                "%s looks like SUMO's export, in which a vehicle exists only from its first "
                "'setdest' to its last; pass --format sumo-ns2 if it is, or --format ns2 to keep "
                "every node throughout",
                path);
        summary_warn(trace->summary,
                     "if SUMO wrote %s, pass --format sumo-ns2: its vehicles are now parked "
                     "before they depart and after they arrive",
                     path);
    }
    const struct command *next = reader->commands.items, *end = next + reader->commands.count;
    while (next < end)
        if (!follow_node(trace, &next, end, error))
            return error_context(error, "%s:%u", path, MIN(next, end - 1)->line);
    return true;
}

static bool read_ns2(struct input *input, const struct import_options *options,
                     G_GNUC_UNUSED struct recording *trace, struct error *error)
{
    struct ns2_reader reader = {.input = input};
    const bool read = read_commands(&reader, error) && follow_nodes(&reader, options->format, error);
    free(reader.commands.items);
    return read;
}

static bool read_sumo(struct input *input, G_GNUC_UNUSED const struct import_options *options,
                      struct recording *trace, struct error *error)
{
    struct ns2_reader reader = {.input = input};
    bool read = read_commands(&reader, error);
    for (size_t i = 0; read && i < reader.commands.count; i++) {
        const struct command *command = &reader.commands.items[i];
        const struct sample sample = {command->time, command->target, .kind = SAMPLE_MOVE, .placed = true};
        char id[NUMBER_TEXT_SIZE];
        unsigned_write(id, command->node);
        trace->line = command->line;
        read = command->verb != SET_DESTINATION || recording_add(trace, id, sample, error);
    }
    free(reader.commands.items);
    return read;
}

const struct format NS2_FORMAT = {".ns_movements", SHAPE_PATHS, recognises, read_ns2};
const struct format SUMO_NS2_FORMAT = {NULL, SHAPE_VISITS, NULL, read_sumo};
