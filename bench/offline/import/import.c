#include "bench/offline/import/import.h"

#include "bench/offline/import/format.h"
#include "bench/offline/import/summary.h"
#include "bench/offline/import/visits.h"
#include "bench/offline/import/waypoints.h"
#include "common/text/suggest.h"

/* The first is the default. */
static const struct named_format {
    const char *name;
    const struct format *format;
} FORMATS[] = {
    {"table", &TABLE_FORMAT},
    {"ns2", &NS2_FORMAT},
    {"bonnmotion", &BONNMOTION_FORMAT},
    {"one", &ONE_FORMAT},
};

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
    return &FORMATS[0];
}

/* An option that would have no effect shows that the file is not what the user takes it for. */
static bool check_options(const struct named_format *named, const struct import_options *options,
                          struct error *error)
{
    const bool table = named->format == &TABLE_FORMAT;
    const struct {
        const char *name;
        bool misplaced;
    } uses[] = {
        {"columns", options->columns && !table},
        {"where", options->where && !table},
        {"merge", options->merge && !table},
        {"decimal", options->decimal && !table},
        {"time-unit", options->time_unit && !table},
        {"gap", options->gap && named->format->shape != SHAPE_VISITS},
        {"sample-period", options->sample_period && named->format->shape != SHAPE_PATHS},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].misplaced)
            return error_input(error, "%s: --%s does not apply to the format '%s'", options->input,
                               uses[i].name, named->name);
    return true;
}

static bool write_events(struct recording *trace, enum trace_shape shape,
                         const struct import_options *options, struct output *output, struct error *error)
{
    switch (shape) {
    case SHAPE_VISITS:
        return visits_write(trace, options->gap, output, error);
    case SHAPE_RESIDENTS:
        return residents_write(trace, output, error);
    default:
        return waypoints_write(trace, options->sample_period ? options->sample_period : SECOND, output,
                               error);
    }
}

static bool write_logfile(struct recording *trace, enum trace_shape shape,
                          const struct import_options *options, struct error *error)
{
    if (!recording_sort(trace, shape == SHAPE_PATHS ? BY_CLIENT : BY_TIME, error))
        return error_context(error, "%s", options->input);
    const char *first, *second;
    if (ids_find_lookalikes(&trace->ids, &first, &second))
        summary_warn(trace->summary, "'%s' and '%s' look alike, but are taken as two clients", first, second);
    struct output output;
    const bool written =
        output_open(&output, options->output, trace, error) &&
        (write_events(trace, shape, options, &output, error) || error_context(error, "%s", options->input)) &&
        output_commit(&output, error);
    output_close(&output);
    return written;
}

static bool convert(struct input *input, const struct import_options *options, struct recording *trace,
                    struct error *error)
{
    const struct named_format *named = choose_format(input, options, error);
    if (!named)
        return false;
    trace->summary->format = named->name;
    return check_options(named, options, error) && named->format->read(input, options, trace, error) &&
           write_logfile(trace, named->format->shape, options, error);
}

bool import_trace(const struct import_options *options, struct import_summary *summary, struct error *error)
{
    struct input input = {0};
    struct recording trace;
    import_summary_init(summary);
    recording_init(&trace, summary);
    const bool done = output_check(options->output, error) && input_open(&input, options->input, error) &&
                      convert(&input, options, &trace, error);
    input_close(&input);
    recording_free(&trace);
    return done;
}
