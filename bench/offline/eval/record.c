#include "bench/offline/eval/record.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "bench/offline/eval/summary.h"
#include "bench/support/output/folder.h"
#include "common/log/writer.h"
#include "common/text/numbers.h"
#include "common/text/save.h"

/* One allocation's files. */
struct output {
    const char *folder, *series_path;
    FILE *series;
    struct log_writer *assignments;
    char *regions;
};

struct record {
    const struct eval_settings *settings;
    struct output *outputs;
    size_t count;
    GPtrArray *made; /* paths, in the order of their making */
};

static const char *new_path(struct record *record, const char *folder, const char *name)
{
    char *path = g_build_filename(folder, name, NULL);
    g_ptr_array_add(record->made, path);
    return path;
}

static bool cannot_write(const char *path, struct error *error)
{
    return error_failed(error, "cannot write %s: %s", path, g_strerror(errno));
}

char *eval_allocation_folder(const char *folder, const char *strategy, size_t index, size_t count)
{
    if (count <= 1)
        return g_strdup(folder);
    /* As the summary names it, so that a reader of that finds the folder. */
    g_autofree char *valid = g_utf8_make_valid(strategy, -1);
    g_autofree char *base = g_path_get_basename(valid);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-", '_');
    g_autofree char *name = g_strdup_printf("%zu-%.60s", index + 1, base);
    return g_build_filename(folder, name, NULL);
}

static bool make_subfolder(struct record *record, const char *parent, size_t index, struct error *error)
{
    g_autofree char *path =
        eval_allocation_folder(parent, record->settings->strategies[index], index, record->count);
    record->outputs[index].folder = new_path(record, path, NULL);
    return !mkdir(record->outputs[index].folder, 0777) || cannot_write(record->outputs[index].folder, error);
}

static bool open_output(struct record *record, const char *parent, size_t index, struct error *error)
{
    struct output *output = &record->outputs[index];
    output->folder = parent;
    if (record->count > 1 && !make_subfolder(record, parent, index, error))
        return false;
    output->series_path = new_path(record, output->folder, "series.csv");
    output->series = fopen(output->series_path, "wxe");
    if (!output->series) {
        cannot_write(output->series_path, error);
        /* It may be another command's, which took the same folder at the same moment. */
        g_ptr_array_set_size(record->made, (gint)record->made->len - 1);
        return false;
    }
    fputs("time,current_cost,total_cost,interserver_links,intraserver_links,overfull_clients,clients\n",
          output->series);
    if (!record->settings->strategy_count)
        return true;
    output->assignments = log_writer_open(new_path(record, output->folder, "allocation.log"),
                                          LOGFILE_ALLOCATION, LOG_PLAIN, error);
    return output->assignments != NULL;
}

/* Keeps an earlier failure's message. */
static bool close_output(struct output *output, bool fine, struct error *error)
{
    struct error ignored;
    if (output->series) {
        const bool failed_before = ferror(output->series);
        if ((fclose(output->series) || failed_before) && fine)
            fine = cannot_write(output->series_path, error);
    }
    return log_writer_close(output->assignments, fine ? error : &ignored) && fine;
}

static void on_sample(void *context, size_t allocation, const struct eval_sample *sample)
{
    const struct record *record = context;
    fprintf(record->outputs[allocation].series,
            "%s,%.15g,%.15g,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
            seconds_text(sample->time).text, sample->current_cost, sample->total_cost,
            sample->figures.interserver_links, sample->figures.intraserver_links,
            sample->figures.overfull_clients, sample->clients);
}

static void on_assigned(void *context, size_t allocation, const struct event *event)
{
    const struct record *record = context;
    if (record->outputs[allocation].assignments)
        log_writer_put(record->outputs[allocation].assignments, event);
}

static void on_regions(void *context, size_t allocation, const char *text)
{
    const struct record *record = context;
    record->outputs[allocation].regions = g_strdup(text);
}

static bool on_progress(void *context, double done)
{
    const struct eval_observer *observer = &((const struct record *)context)->settings->observer;
    return !observer->progress || observer->progress(observer->context, done);
}

static bool write_summary(struct record *record, const char *folder, const json_t *summary,
                          struct error *error)
{
    new_path(record, folder, "summary.json");
    return folder_write_json(folder, "summary.json", summary, error);
}

static bool finish_output(struct record *record, size_t index, const struct eval_result *results,
                          struct error *error)
{
    const struct output *output = &record->outputs[index];
    if (output->regions) {
        new_path(record, output->folder, "regions.txt");
        if (!text_save(output->folder, "regions.txt", output->regions, error))
            return false;
    }
    json_auto_t *summary = eval_allocation_json(record->settings, results, index);
    return record->count == 1 || write_summary(record, output->folder, summary, error);
}

static json_t *fill_folder(struct record *record, struct event_source *source, const char *folder,
                           struct error *error)
{
    g_autofree struct eval_result *results = g_new0(struct eval_result, record->count);
    struct eval_settings observed = *record->settings;
    observed.observer = (struct eval_observer){record, on_sample, on_assigned, on_regions, on_progress};
    bool fine = true;
    for (size_t i = 0; fine && i < record->count; i++)
        fine = open_output(record, folder, i, error);
    fine = fine && eval_source(&observed, source, results, error);
    for (size_t i = 0; i < record->count; i++) {
        fine = close_output(&record->outputs[i], fine, error) && finish_output(record, i, results, error);
        g_free(record->outputs[i].regions);
    }
    json_auto_t *summary = fine ? eval_summary_json(record->settings, results) : NULL;
    return fine && write_summary(record, folder, summary, error) ? json_incref(summary) : NULL;
}

json_t *eval_record(const struct eval_settings *settings, struct event_source *source, const char *requested,
                    char **folder, struct error *error)
{
    const bool existed = requested && g_file_test(requested, G_FILE_TEST_EXISTS);
    *folder = folder_create(requested, "eval", error);
    if (!*folder)
        return NULL;
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    if (!existed)
        g_ptr_array_add(made, g_strdup(*folder));
    const size_t count = MAX(settings->strategy_count, 1);
    g_autofree struct output *outputs = g_new0(struct output, count);
    struct record record = {settings, outputs, count, made};
    json_t *summary = fill_folder(&record, source, *folder, error);
    for (guint i = made->len; !summary && i--;)
        remove(made->pdata[i]);
    return summary;
}
