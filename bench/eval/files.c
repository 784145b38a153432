/* The source that reads logfiles, and the choice of those files from what the user named. */
#include <glib.h>

#include "bench/eval/source.h"
#include "common/base/memory.h"
#include "common/log/merge.h"

struct file_source {
    struct event_source source;
    struct log_merge *merge;
    size_t count;
    unsigned kinds;
};

/* Adds the kinds that a file declares. One without a header is read up to its first event, and on until it
 * shows every kind in `sought`. A pipe is left alone, since it can be read only once. */
static bool add_kinds(const char *path, unsigned sought, unsigned *kinds, struct error *error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    struct log_reader *reader = log_reader_open(path, LOG_WHOLE, error);
    if (!reader)
        return false;
    const struct log_survey *survey = log_reader_survey(reader);
    struct event event;
    enum read_status status;
    do {
        status = log_reader_next(reader, &event, error);
        *kinds |= survey->declared | survey->held;
    } while (status == READ_OK && !survey->declared && sought & ~*kinds);
    log_reader_close(reader);
    return status != READ_FAILED;
}

/* NULL if the folder has none. */
static char *logfile_in(const char *folder, enum logfile kind)
{
    static const char *const SUFFIXES[] = {".log", ".log.gz"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        g_autofree char *name = g_strconcat(LOGFILE_NAMES[kind], SUFFIXES[i], NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* `taken` holds the kinds that earlier folders gave. */
static bool add_folder(const char *folder, unsigned wanted, unsigned *taken, GPtrArray *files,
                       struct error *error)
{
    bool has_logfiles = false;
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++) {
        g_autofree char *path = logfile_in(folder, kind);
        has_logfiles |= path != NULL;
        if (!path || !(wanted & 1u << kind))
            continue;
        if (*taken & 1u << kind)
            return error_input(error, "%s is a second folder's %s logfile; name the file that you mean", path,
                               LOGFILE_NAMES[kind]);
        *taken |= 1u << kind;
        g_ptr_array_add(files, g_steal_pointer(&path));
    }
    return has_logfiles || error_input(error, "the folder %s has no state.log, architecture.log or allocation.log", folder);
}

static bool choose_files(const char *const *paths, size_t count, unsigned kinds, GPtrArray *files,
                         struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!g_file_test(paths[i], G_FILE_TEST_IS_DIR))
            g_ptr_array_add(files, g_strdup(paths[i]));
    unsigned named = 0, taken = 0;
    for (guint i = 0; files->len < count && i < files->len; i++)
        if (!add_kinds(files->pdata[i], 0, &named, error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (g_file_test(paths[i], G_FILE_TEST_IS_DIR) &&
            !add_folder(paths[i], kinds & ~named, &taken, files, error))
            return false;
    return true;
}

static bool check_kinds(const struct file_source *source, const GPtrArray *files, struct error *error)
{
    static const char *const REMEDIES[LOGFILE_KINDS] = {
        "`dve gen` and `dve import` write one",
        "give one, or --servers N --capacity C",
        "give one, or a strategy with --alloc",
    };
    unsigned found = 0;
    for (guint i = 0; i < files->len; i++)
        found |= log_merge_survey(source->merge, i)->declared | log_merge_survey(source->merge, i)->held;
    for (guint i = 0; i < files->len && source->kinds & ~found; i++)
        if (!add_kinds(files->pdata[i], source->kinds, &found, error))
            return false;
    g_autoptr(GString) lack = g_string_new(NULL);
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        if (source->kinds & ~found & 1u << kind)
            g_string_append_printf(lack, "%s no %s logfile (%s)", lack->len ? " and" : "",
                                   LOGFILE_NAMES[kind], REMEDIES[kind]);
    return !lack->len || error_input(error, "there is%s", lack->str);
}

/* A packet's last steps are instants too, unless its file is of no wanted kind. */
static nanos end_time(const struct file_source *files)
{
    nanos end = INT64_MIN;
    for (size_t i = 0; i < files->count; i++) {
        const struct log_survey *survey = log_merge_survey(files->merge, i);
        if (survey->held & files->kinds)
            end = nanos_max(end, survey->last_time);
    }
    return end;
}

static enum read_status files_next(struct event_source *source, struct logged_event *next,
                                   struct error *error)
{
    struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    enum read_status status;
    do
        status = log_merge_next(files->merge, &next->event, &next->origin, error);
    while (status == READ_OK && !(files->kinds & 1u << event_logfile(&next->event)));
    if (status == READ_END)
        next->event.time = end_time(files);
    return status;
}

static double files_progress(const struct event_source *source)
{
    return log_merge_progress(CONTAINER_OF(source, struct file_source, source)->merge);
}

static void files_close(struct event_source *source)
{
    struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    log_merge_close(files->merge);
    free(files);
}

struct event_source *source_from_paths(const char *const *paths, size_t count, unsigned kinds,
                                       struct error *error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!choose_files(paths, count, kinds, files, error))
        return NULL;
    struct log_merge *merge = log_merge_open((const char *const *)files->pdata, files->len, LOG_WHOLE, error);
    if (!merge)
        return NULL;
    struct file_source *source = NEW(struct file_source);
    *source = (struct file_source){{files_next, files_progress, files_close}, merge, files->len, kinds};
    if (check_kinds(source, files, error))
        return &source->source;
    files_close(&source->source);
    return NULL;
}
