#include "common/part/files.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "common/part/report.h"
#include "common/text/save.h"

static const char *const STREAM_NAMES[RECORD_KINDS] = {[RECORDS_OF_DELIVERIES] = PART_DELIVERIES,
                                                       [RECORDS_OF_SAMPLES] = PART_SAMPLES,
                                                       [RECORDS_OF_SIGHTINGS] = PART_SIGHTINGS};

/* Releases `document`. */
static bool save_json(const char *folder, const char *name, json_t *document, struct error *error)
{
    char *text = json_dumps(document, JSON_COMPACT);
    const bool saved =
        text ? text_save(folder, name, text, error) : error_failed(error, "cannot encode %s", name);
    free(text);
    json_decref(document);
    return saved;
}

static void fail(struct files *files, int kind)
{
    if (!files->failed)
        error_set(&files->failure, STATUS_FAILED, "cannot write %s/%s: %s", files->folder, STREAM_NAMES[kind],
                  g_strerror(errno));
    files->failed = true;
}

static bool ready_stream(struct files *files, int kind)
{
    if (!files->streams[kind] && !files->failed) {
        g_autofree char *path = g_build_filename(files->folder, STREAM_NAMES[kind], NULL);
        files->streams[kind] = fopen(path, "wxe");
        if (!files->streams[kind])
            fail(files, kind);
    }
    /* Nothing follows a failure, so that no file has a hole in the middle. */
    return !files->failed;
}

static bool ready_log(struct files *files, enum logfile kind)
{
    if (!files->logs[kind] && !files->failed) {
        g_autofree char *path = logfile_path(files->folder, kind);
        files->logs[kind] = log_writer_open(path, kind, LOG_PLAIN, &files->failure);
        files->failed = !files->logs[kind];
    }
    return !files->failed;
}

static bool check_unused(const char *folder, struct error *error)
{
    static const char *const NAMES[] = {PART_ORIGIN,        PART_SCENARIO,    PART_SAMPLES,
                                        PART_DELIVERIES,    PART_SIGHTINGS,   PART_REPORT,
                                        "architecture.log", "allocation.log", "state.log"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        g_autofree char *path = g_build_filename(folder, NAMES[i], NULL);
        if (!access(path, F_OK))
            return error_input(error, "%s already holds %s; each daemon needs a new folder for each run",
                               folder, NAMES[i]);
    }
    return true;
}

bool files_open(struct files *files, const char *folder, bool simulated, struct error *error)
{
    files->folder = g_strdup(folder);
    if (g_mkdir_with_parents(folder, 0777))
        return error_input(error, "cannot create %s: %s", folder, g_strerror(errno));
    if (!check_unused(folder, error))
        return false;
    /* Of two daemons given one folder at the same moment, only one gets this file. */
    ready_stream(files, RECORDS_OF_SAMPLES);
    if (!simulated) {
        ready_stream(files, RECORDS_OF_DELIVERIES);
        ready_stream(files, RECORDS_OF_SIGHTINGS);
        for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
            ready_log(files, kind);
    }
    return files_flush(files, error) &&
           save_json(folder, PART_ORIGIN, origin_of_this_process(simulated), error);
}

void files_put_event(struct files *files, const struct event *event)
{
    const enum logfile kind = event_logfile(event);
    files->records[kind]++;
    if (ready_log(files, kind))
        log_writer_put(files->logs[kind], event);
}

static void put_record(struct files *files, int kind, const void *record, size_t size)
{
    files->records[kind]++;
    if (ready_stream(files, kind) && fwrite_unlocked(record, size, 1, files->streams[kind]) != 1)
        fail(files, kind);
}

void files_put_delivery(struct files *files, struct delivery delivery)
{
    const struct delivery stored = delivery_little_endian(delivery);
    put_record(files, RECORDS_OF_DELIVERIES, &stored, sizeof stored);
}

void files_put_sighting(struct files *files, const struct sighting *sighting)
{
    const struct sighting stored = sighting_little_endian(*sighting);
    put_record(files, RECORDS_OF_SIGHTINGS, &stored, sizeof stored);
}

void files_put_sample(struct files *files, const struct sample *sample)
{
    if (files->failed)
        return;
    files->records[RECORDS_OF_SAMPLES]++;
    sample_write(files->streams[RECORDS_OF_SAMPLES], &files->previous, sample);
    if (ferror(files->streams[RECORDS_OF_SAMPLES]))
        fail(files, RECORDS_OF_SAMPLES);
}

bool files_flush(struct files *files, struct error *error)
{
    for (enum logfile kind = 0; kind < LOGFILE_KINDS && !files->failed; kind++)
        files->failed = files->logs[kind] && !log_writer_flush(files->logs[kind], &files->failure);
    for (int kind = LOGFILE_KINDS; kind < RECORD_KINDS; kind++)
        if (files->streams[kind] && fflush(files->streams[kind]))
            fail(files, kind);
    if (files->failed)
        *error = files->failure;
    return !files->failed;
}

bool files_close(struct files *files, struct error *error)
{
    struct error later;
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        files->failed |= !log_writer_close(files->logs[kind], files->failed ? &later : &files->failure);
    for (int kind = LOGFILE_KINDS; kind < RECORD_KINDS; kind++)
        if (files->streams[kind] && fclose(files->streams[kind]))
            fail(files, kind);
    if (files->failed)
        *error = files->failure;
    return !files->failed;
}

bool files_save_report(const struct files *files, const struct measures *measures, struct usage usage,
                       const char *failure, struct error *error)
{
    json_t *report = report_to_json(measures, usage), *records = json_array();
    for (int kind = 0; kind < RECORD_KINDS && !failure; kind++)
        json_array_append_new(records, json_integer((json_int_t)files->records[kind]));
    json_object_set_new(report, "records", records);
    json_object_set_new(report, "failure", failure ? json_text(failure) : json_null());
    return save_json(files->folder, PART_REPORT, report, error);
}
