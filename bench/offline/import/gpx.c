/* GPX. Each track is a client, which is present during each of the track's segments:
 *
 *     <gpx> <trk> <trkseg> <trkpt lat="50.1" lon="4.2"> <time>2024-03-01T09:00:00Z</time> ...
 */
#include "bench/offline/import/format.h"
#include "bench/offline/import/times.h"
#include "bench/offline/import/xml.h"

struct gpx_reader {
    struct xml_reader xml;
    struct input *input;
    struct times times;
    unsigned tracks; /* so far in this file */
    char *id;
    struct sample point;
    bool has_time, starts_segment;
};

static bool recognises(const struct input *input)
{
    return xml_head_has(input, "<gpx");
}

static bool start_element(struct xml_reader *xml, const char *name, const char *parent,
                          const char **attributes, struct error *error)
{
    struct gpx_reader *reader = (struct gpx_reader *)xml;
    if (!strcmp(name, "trk") && !strcmp(parent, "gpx")) {
        const char *file = input_client_name(reader->input);
        g_free(reader->id);
        reader->id = reader->tracks++ ? g_strdup_printf("%s track %u", file, reader->tracks) : g_strdup(file);
    }
    reader->starts_segment |= !strcmp(name, "trkseg");
    if (strcmp(name, "trkpt") != 0)
        return true;
    if (!reader->tracks)
        return error_input(error, "the <trkpt> is in no <trk>");
    reader->has_time = false;
    /* The schema's decimals may have space around them. */
    g_autofree char *longitude = g_strstrip(g_strdup(xml_attribute(attributes, "lon")));
    g_autofree char *latitude = g_strstrip(g_strdup(xml_attribute(attributes, "lat")));
    return recording_parse_position(longitude, latitude, &reader->point.position, error);
}

static bool end_element(struct xml_reader *xml, const char *name, const char *parent, const char *text,
                        struct error *error)
{
    struct gpx_reader *reader = (struct gpx_reader *)xml;
    struct recording *trace = reader->input->trace;
    if (!strcmp(name, "time") && !strcmp(parent, "trkpt") && *text) {
        reader->has_time = true;
        return times_parse_clock(&reader->times, "", text, &reader->point.time, error);
    }
    if (strcmp(name, "trkpt") != 0)
        return true;
    if (!reader->has_time) {
        trace->summary->skipped++;
        return true;
    }
    reader->point.kind = reader->starts_segment ? SAMPLE_LOGIN : SAMPLE_MOVE;
    reader->starts_segment = false;
    return recording_add(trace, reader->id, reader->point, error);
}

static bool read_file(struct gpx_reader *reader, struct error *error)
{
    const struct recording *trace = reader->input->trace;
    const size_t before = trace->samples.count;
    reader->tracks = 0;
    return xml_read(reader->input, &reader->xml, error) &&
           (trace->samples.count > before ||
            error_input(error, "%s: no track point has a time; routes and waypoints are not movement",
                        reader->input->path));
}

static bool read_gpx(struct input *input, const struct import_options *options, struct recording *trace,
                     struct error *error)
{
    struct gpx_reader reader = {{"gpx", start_element, end_element}, input, .point.placed = true};
    times_init(&reader.times, trace);
    reader.times.always_utc = true;
    trace->in_degrees = true;
    enum read_status status = READ_OK;
    while (status == READ_OK)
        status = read_file(&reader, error) ? input_next_file(input, error) : READ_FAILED;
    const bool read = status == READ_END && times_finish(&reader.times, options->date_order, error);
    times_free(&reader.times);
    g_free(reader.id);
    return read;
}

const struct format GPX_FORMAT = {".gpx", SHAPE_SESSIONS, recognises, read_gpx, .reads_several = true};
