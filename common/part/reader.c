#include "common/part/reader.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>

#include "common/log/reader.h"
#include "common/part/report.h"

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool saved_part_exists(const char *folder)
{
    return holds(folder, PART_ORIGIN);
}

static json_t *load_json(const char *folder, const char *name, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    json_error_t failure;
    json_t *document = json_load_file(path, 0, &failure);
    if (!document)
        error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, failure.text);
    return document;
}

static bool read_origin(struct saved_part *part, struct error *error)
{
    part->origin = load_json(part->folder, PART_ORIGIN, error);
    part->simulated = json_is_true(json_object_get(part->origin, "simulated"));
    return part->origin && (origin_read(part->origin, &part->columns, error) ||
                            error_context(error, "%s/" PART_ORIGIN, part->folder));
}

static bool check_count(const struct saved_part *part, size_t kind, const char *path, uint64_t count,
                        struct error *error)
{
    return count >= part->promised[kind] ||
           error_input(error, "%s has only %" PRIu64 " of its %" PRIu64 " records; was it copied whole?",
                       path, count, part->promised[kind]);
}

static bool read_samples(struct saved_part *part, struct error *error)
{
    g_autofree char *path = g_build_filename(part->folder, PART_SAMPLES, NULL);
    struct sample_reader *reader = sample_reader_open(part->folder, part->columns, error);
    if (!reader)
        return false;
    for (const struct sample *sample = NULL; (sample = sample_reader_next(reader));) {
        if (!part->sample_count++)
            part->sampled.start = sample->time;
        part->sampled.end = sample->time;
        if (!part->reported)
            part->final = *sample;
    }
    return sample_reader_close(reader, error) &&
           check_count(part, RECORDS_OF_SAMPLES, path, part->sample_count, error);
}

static bool read_report(struct saved_part *part, struct error *error)
{
    part->reported = holds(part->folder, PART_REPORT);
    if (!part->reported)
        return true;
    json_auto_t *report = load_json(part->folder, PART_REPORT, error);
    part->failure = g_strdup(json_string_value(json_object_get(report, "failure")));
    for (size_t kind = 0; kind < RECORD_KINDS; kind++)
        part->promised[kind] =
            (uint64_t)json_integer_value(json_array_get(json_object_get(report, "records"), kind));
    return report && (report_from_json(report, part->columns, &part->measures, &part->final, error) ||
                      error_context(error, "%s/" PART_REPORT, part->folder));
}

struct saved_part *saved_part_read(const char *folder, struct error *error)
{
    struct saved_part *part = NEW(struct saved_part);
    part->folder = g_strdup(folder);
    if (read_origin(part, error) && read_report(part, error) && read_samples(part, error))
        return part;
    saved_part_free(part);
    return NULL;
}

void saved_part_free(struct saved_part *part)
{
    if (!part)
        return;
    measures_clear(&part->measures);
    json_decref(part->origin);
    g_clear_pointer(&part->columns, g_array_unref);
    g_free(part->failure);
    g_free(part->folder);
    free(part);
}

char *saved_part_scenario(const struct saved_part *part)
{
    g_autofree char *path = g_build_filename(part->folder, PART_SCENARIO, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* Tells `journal` the records of one of the two binary files. */
static bool replay_records(const struct saved_part *part, size_t kind, struct journal *journal,
                           struct error *error)
{
    const bool is_deliveries = kind == RECORDS_OF_DELIVERIES;
    g_autofree char *path =
        g_build_filename(part->folder, is_deliveries ? PART_DELIVERIES : PART_SIGHTINGS, NULL);
    FILE *file = fopen(path, "re");
    if (!file)
        return (errno == ENOENT && !part->promised[kind]) ||
               error_input(error, "cannot read %s: %s", path, g_strerror(errno));
    union {
        struct delivery deliveries[1024];
        struct sighting sightings[256];
    } stored;
    const size_t size = is_deliveries ? sizeof(struct delivery) : sizeof(struct sighting);
    const size_t room = is_deliveries ? COUNT_OF(stored.deliveries) : COUNT_OF(stored.sightings);
    uint64_t total = 0;
    for (size_t count = 0; (count = fread(&stored, size, room, file)); total += count)
        for (size_t i = 0; i < count; i++) {
            if (is_deliveries) {
                journal->delivery(journal, delivery_little_endian(stored.deliveries[i]));
            } else {
                const struct sighting sighting = sighting_little_endian(stored.sightings[i]);
                journal->sighting(journal, &sighting);
            }
        }
    const bool read = ferror(file) ? error_input(error, "cannot read %s: %s", path, g_strerror(errno))
                                   : check_count(part, kind, path, total, error);
    fclose(file);
    return read;
}

bool saved_part_read_deliveries(const struct saved_part *part, struct journal *journal, struct error *error)
{
    return replay_records(part, RECORDS_OF_DELIVERIES, journal, error);
}

bool saved_part_read_sightings(const struct saved_part *part, struct journal *journal, struct error *error)
{
    return replay_records(part, RECORDS_OF_SIGHTINGS, journal, error);
}

bool saved_part_read_log(const struct saved_part *part, enum logfile kind, struct journal *journal,
                         struct error *error)
{
    g_autofree char *path = logfile_path(part->folder, kind);
    if (!part->promised[kind] && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    struct log_reader *reader = log_reader_open(path, LOG_PART, error);
    if (!reader)
        return false;
    struct event event;
    enum read_status status = READ_OK;
    uint64_t count = 0;
    for (; (status = log_reader_next(reader, &event, error)) == READ_OK; count++)
        journal->event(journal, &event);
    log_reader_close(reader);
    return status == READ_END && check_count(part, kind, path, count, error);
}

bool saved_part_counts(const struct saved_part *part, enum counter counter)
{
    const size_t column = offsetof(struct sample, total) / sizeof(uint64_t) + counter;
    for (guint stored = 0; part->columns && stored < part->columns->len; stored++)
        if (g_array_index(part->columns, guint, stored) == column)
            return true;
    return false;
}
