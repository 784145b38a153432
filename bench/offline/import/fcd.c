/* SUMO's floating car data:
 *
 *     <fcd-export> <timestep time="1.00"> <vehicle id="bus" x="40.00" y="8.00"/> ...
 */
#include "bench/offline/import/format.h"
#include "bench/offline/import/xml.h"

struct fcd_reader {
    struct xml_reader xml;
    struct recording *trace;
    nanos time;
};

static bool recognises(const struct input *input)
{
    return xml_head_has(input, "<fcd-export");
}

/* Only the copy of its configuration, in a comment, says that SUMO wrote degrees. */
static void take_comment(struct xml_reader *xml, const char *text)
{
    if (strstr(text, "<fcd-output.geo value=\"true\""))
        ((struct fcd_reader *)xml)->trace->in_degrees = true;
}

static bool take_element(struct xml_reader *xml, const char *name, const char *parent,
                         const char **attributes, struct error *error)
{
    struct fcd_reader *reader = (struct fcd_reader *)xml;
    if (!strcmp(name, "timestep"))
        return recording_parse_time(xml_attribute(attributes, "time"), &reader->time, error);
    if (strcmp(parent, "timestep") != 0)
        return true;
    const char *id = xml_attribute(attributes, "id");
    if (!*id)
        return error_input(error, "the <%.60s> has no id", name);
    /* A person or container may have the same id as a vehicle. */
    g_autofree char *other_id = strcmp(name, "vehicle") ? g_strconcat(name, " ", id, NULL) : NULL;
    struct sample sample = {.time = reader->time, .kind = SAMPLE_MOVE, .placed = true};
    return recording_parse_position(xml_attribute(attributes, "x"), xml_attribute(attributes, "y"),
                                    &sample.position, error) &&
           recording_add(reader->trace, other_id ? other_id : id, sample, error);
}

static bool read_fcd(struct input *input, G_GNUC_UNUSED const struct import_options *options,
                     struct recording *trace, struct error *error)
{
    struct fcd_reader reader = {{"fcd-export", take_element, .comment = take_comment}, trace};
    /* SUMO calls the first vehicle of flow 1 "1.0", which is not vehicle "1". */
    trace->ids.exact = true;
    return xml_read(input, &reader.xml, error);
}

const struct format FCD_FORMAT = {NULL, SHAPE_VISITS, recognises, read_fcd};
