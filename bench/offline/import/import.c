#include "bench/offline/import/import.h"

#include "bench/offline/import/degrees.h"
#include "bench/offline/import/format.h"
#include "bench/offline/import/times.h"
#include "bench/offline/import/visits.h"
#include "bench/offline/import/waypoints.h"
#include "bench/offline/import/xml.h"
#include "common/text/suggest.h"

/* The first is the default. */
static const struct named_format {
    const char *name;
    const struct format *format;
} FORMATS[] = {
    {"table", &TABLE_FORMAT},
    {"wide", &TABLE_FORMAT},
    {"gpx", &GPX_FORMAT},
    {"fcd", &FCD_FORMAT},
    {"ns2", &NS2_FORMAT},
    {"sumo-ns2", &SUMO_NS2_FORMAT},
    {"bonnmotion", &BONNMOTION_FORMAT},
    {"one", &ONE_FORMAT},
};

static const char *const COORDINATES[] = {"degrees", "plane"};

static bool has_extension(const char *path, const char *extension)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    if (g_str_has_suffix(name, ".gz"))
        *strrchr(name, '.') = '\0';
    return extension && g_str_has_suffix(name, extension);
}

static const struct named_format *choose_format(const struct input *input,
                                                const struct import_options *options, struct error *error)
{
    if (options->format)
        return FIND_ROW(FORMATS, "format", options->format, error);
    for (size_t i = 0; i < COUNT_OF(FORMATS) && !options->columns; i++)
        if (FORMATS[i].format->recognises && FORMATS[i].format->recognises(input))
            return &FORMATS[i];
    for (size_t i = 0; i < COUNT_OF(FORMATS) && !options->columns; i++)
        if (has_extension(input->path, FORMATS[i].format->extension))
            return &FORMATS[i];
    if (xml_head_has(input, "<?xml")) {
        error_set(error, STATUS_BAD_INPUT, "%s is XML, but neither GPX nor SUMO's --fcd-output", input->path);
        return NULL;
    }
    return &FORMATS[0];
}

/* An option that would have no effect shows that the file is not what the user takes it for. */
static bool check_options(const struct named_format *named, const struct import_options *options,
                          struct error *error)
{
    const bool table = named->format == &TABLE_FORMAT;
    const enum trace_shape shape = named->format->shape;
    const struct {
        const char *name;
        bool misplaced;
    } uses[] = {
        {"columns", options->columns && !table},
        {"where", options->where && !table},
        {"merge", options->merge && !table},
        {"decimal", options->decimal && !table},
        {"time-unit", options->time_unit && !table},
        {"gap", options->gap && shape != SHAPE_VISITS && shape != SHAPE_SESSIONS},
        {"date-order", options->date_order && !table},
        {"coordinates", options->coordinates && (shape == SHAPE_PATHS || named->format == &GPX_FORMAT)},
        {"sample-period", options->sample_period && shape != SHAPE_PATHS},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].misplaced)
            return error_input(error, "%s: --%s does not apply to the format '%s'", options->inputs[0],
                               uses[i].name, named->name);
    return !options->inputs[1] || named->format->reads_several ||
           error_input(error, "%s: a file in the format '%s' holds a whole trace, so name only one",
                       options->inputs[0], named->name);
}

static bool write_events(struct recording *trace, enum trace_shape shape,
                         const struct import_options *options, struct output *output, struct error *error)
{
    if (shape == SHAPE_PATHS)
        return waypoints_write(trace, options->sample_period ?: SECOND, output, error);
    const nanos gap = options->gap || shape == SHAPE_VISITS ? options->gap : NEVER;
    return visits_write(trace, gap, shape == SHAPE_STAYING, output, error);
}

/* The user's word counts before the file's. */
static bool settle_coordinates(struct recording *trace, enum trace_shape shape,
                               const struct import_options *options, struct error *error)
{
    if (options->coordinates) {
        const char *const *name = FIND_ROW(COORDINATES, "kind of coordinates", options->coordinates, error);
        if (!name)
            return false;
        trace->in_degrees = name == COORDINATES;
    }
    if (trace->in_degrees)
        return degrees_to_metres(trace, options->origin, error);
    if (options->origin)
        return error_input(
            error,
            "--origin is for degrees; if x is the longitude and y the latitude, pass --coordinates degrees");
    return options->coordinates || shape == SHAPE_PATHS || degrees_rule_out(trace, error);
}

/* If the clock starts again with each round of a game, sorting shuffles the rounds into one zigzag. Rows that
 * were merely out of order make a shorter way once they are sorted. */
static bool sort_by_time(struct recording *trace, struct error *error)
{
    const struct travel as_saved = recording_travel(trace);
    if (!recording_sort(trace, BY_TIME, error))
        return false;
    if (!as_saved.reversals || 10 * as_saved.reversals > as_saved.steps)
        return true;
    const struct travel sorted = recording_travel(trace);
    if (10 * sorted.reversals < sorted.steps || sorted.distance <= 3 * as_saved.distance)
        return true;
    return error_input(error,
                       "the times start again part of the way through, so clients would jump to and fro "
                       "between two paths; keep one run, round or period with --where, or import one file");
}

static bool write_logfile(struct recording *trace, enum trace_shape shape,
                          const struct import_options *options, struct error *error)
{
    const bool sorted =
        shape == SHAPE_PATHS ? recording_sort(trace, BY_CLIENT, error) : sort_by_time(trace, error);
    if (!sorted || !times_check_guess(trace, error) || !settle_coordinates(trace, shape, options, error))
        return recording_blame(trace, error);
    const char *first, *second;
    if (ids_find_lookalikes(&trace->ids, &first, &second))
        summary_warn(trace->summary, "'%s' and '%s' look alike, but are taken as two clients", first, second);
    struct output output;
    const bool written =
        output_open(&output, options->output, trace, error) &&
        (write_events(trace, shape, options, &output, error) || recording_blame(trace, error)) &&
        output_commit(&output, error);
    output_close(&output);
    return written;
}

/* NULL on failure. */
static const struct format *read_files(const struct import_options *options, struct recording *trace,
                                       struct error *error)
{
    struct input input;
    const struct named_format *named =
        input_open(&input, options->inputs, trace, error) ? choose_format(&input, options, error) : NULL;
    const bool read =
        named && check_options(named, options, error) && named->format->read(&input, options, trace, error);
    input_close(&input);
    trace->summary->format = read ? named->name : NULL;
    return read ? named->format : NULL;
}

bool import_trace(const struct import_options *options, struct import_summary *summary, struct error *error)
{
    struct recording trace;
    recording_init(&trace, summary);
    const struct format *format =
        output_check(options->output, error) ? read_files(options, &trace, error) : NULL;
    const bool done = format && write_logfile(&trace, format->shape, options, error);
    recording_free(&trace);
    return done;
}
