/* The source that reads logfiles, and the choice of those files from what the user named. */
#include <glib.h>
#include <sys/stat.h>

#include "bench/offline/eval/source.h"
#include "common/base/memory.h"
#include "common/part/layout.h"

struct file {
    struct log_reader *reader;
    struct event head; /* its time is NEVER once the file has ended */
    double size;
};

struct file_source {
    struct event_source source;
    ARRAY(struct file) all;
    struct file *taken; /* whose head was handed out last */
    unsigned kinds;
};

static bool advance(struct file *file, struct error *error)
{
    const enum read_status status = log_reader_next(file->reader, &file->head, error);
    if (status != READ_OK)
        file->head.time = NEVER;
    return status != READ_FAILED;
}

static bool add_file(struct file_source *files, const char *path, struct error *error)
{
    struct log_reader *reader = log_reader_open(path, LOG_WHOLE, error);
    if (!reader)
        return false;
    struct stat status;
    struct file *file = &ARRAY_PUSH(files->all);
    *file = (struct file){.reader = reader, .size = stat(path, &status) ? 0 : (double)status.st_size};
    return advance(file, error);
}

static unsigned kinds_in(const struct log_reader *reader)
{
    return log_reader_survey(reader)->declared | log_reader_survey(reader)->held;
}

/* Reads a file afresh, until it has shown every kind in `sought`. */
static bool search_file(const char *path, unsigned sought, unsigned *found, struct error *error)
{
    struct log_reader *reader = log_reader_open(path, LOG_WHOLE, error);
    enum read_status status = reader ? READ_OK : READ_FAILED;
    for (struct event event; status == READ_OK && sought & ~*found; *found |= kinds_in(reader))
        status = log_reader_next(reader, &event, error);
    log_reader_close(reader);
    return status != READ_FAILED;
}

/* The kinds of the files added so far. One without a header may mix them, so it is searched for those still
 * lacking; a pipe can be read only once, and is known by its first event. */
static bool find_kinds(const struct file_source *files, unsigned *found, struct error *error)
{
    *found = 0;
    for (size_t i = 0; i < files->all.count; i++)
        *found |= kinds_in(files->all.items[i].reader);
    for (size_t i = 0; i < files->all.count; i++) {
        const struct log_reader *reader = files->all.items[i].reader;
        const char *path = log_reader_origin(reader).path;
        if (!log_reader_survey(reader)->declared && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !search_file(path, files->kinds, found, error))
            return false;
    }
    return true;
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
static bool add_folder(const char *folder, unsigned wanted, unsigned *taken, struct file_source *files,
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
        if (!add_file(files, path, error))
            return false;
    }
    g_autofree char *parts = g_build_filename(folder, RUN_PARTS, NULL);
    return has_logfiles ||
           error_input(error, "the folder %s has no state.log, architecture.log or allocation.log%s", folder,
                       g_file_test(parts, G_FILE_TEST_IS_DIR)
                           ? "; `dve collect` makes them from the folders in its " RUN_PARTS "/"
                           : "");
}

/* Else a folder's logfile would be evaluated in the place of one that came out empty. */
static bool refuse_kindless(const struct file_source *files, struct error *error)
{
    for (size_t i = 0; i < files->all.count; i++)
        if (!kinds_in(files->all.items[i].reader))
            return error_input(error,
                               "%s has no events and no `# dve-log 1 KIND` line, so it is not clear which of "
                               "the folder's logfiles it replaces",
                               log_reader_origin(files->all.items[i].reader).path);
    return true;
}

static bool add_paths(struct file_source *files, const char *const *paths, size_t count, struct error *error)
{
    size_t folders = 0;
    for (size_t i = 0; i < count; i++)
        if (g_file_test(paths[i], G_FILE_TEST_IS_DIR))
            folders++;
        else if (!add_file(files, paths[i], error))
            return false;
    unsigned named = 0, taken = 0;
    if (folders && !(refuse_kindless(files, error) && find_kinds(files, &named, error)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (g_file_test(paths[i], G_FILE_TEST_IS_DIR) &&
            !add_folder(paths[i], files->kinds & ~named, &taken, files, error))
            return false;
    return true;
}

static bool check_kinds(const struct file_source *source, struct error *error)
{
    static const char *const REMEDIES[LOGFILE_KINDS] = {
        "`dve gen` and `dve import` write one",
        "give one, or --servers N --capacity C",
        "give one, or a strategy with --alloc",
    };
    unsigned found;
    if (!find_kinds(source, &found, error))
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
    for (size_t i = 0; i < files->all.count; i++) {
        const struct log_survey *survey = log_reader_survey(files->all.items[i].reader);
        if (survey->held & files->kinds)
            end = nanos_max(end, survey->last_time);
    }
    return end;
}

/* At equal times an earlier file goes first. */
static enum read_status files_next(struct event_source *source, struct logged_event *next,
                                   struct error *error)
{
    struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    do {
        if (files->taken && !advance(files->taken, error))
            return READ_FAILED;
        files->taken = NULL;
        for (size_t i = 0; i < files->all.count; i++)
            if (files->all.items[i].head.time < (files->taken ? files->taken->head.time : NEVER))
                files->taken = &files->all.items[i];
        if (!files->taken) {
            next->event.time = end_time(files);
            return READ_END;
        }
    } while (!(files->kinds & 1u << event_logfile(&files->taken->head)));
    *next = (struct logged_event){files->taken->head, log_reader_origin(files->taken->reader)};
    return READ_OK;
}

static double files_progress(const struct event_source *source)
{
    const struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    double read = 0, size = 0;
    for (size_t i = 0; i < files->all.count; i++) {
        read += files->all.items[i].size * log_reader_progress(files->all.items[i].reader);
        size += files->all.items[i].size;
    }
    return size > 0 ? read / size : 0;
}

static void files_close(struct event_source *source)
{
    struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    for (size_t i = 0; i < files->all.count; i++)
        log_reader_close(files->all.items[i].reader);
    free(files->all.items);
    free(files);
}

struct event_source *source_from_paths(const char *const *paths, size_t count, unsigned kinds,
                                       struct error *error)
{
    struct file_source *source = NEW(struct file_source);
    *source = (struct file_source){{files_next, files_progress, files_close}, .kinds = kinds};
    if (add_paths(source, paths, count, error) && check_kinds(source, error))
        return &source->source;
    files_close(&source->source);
    return NULL;
}
