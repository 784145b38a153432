#include "bench/offline/import/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/support/progress/progress.h"
#include "common/text/units.h"

enum {
    CHECK_EVENTS = 65536,
};

/* Static, for signal handlers. Empty when there is none. */
static char partial_path[PATH_MAX];

void import_abandon(void)
{
    if (partial_path[0])
        unlink(partial_path);
}

static bool refuse_existing(const char *path, struct error *error)
{
    return error_input(error, "%s exists already; name another output, or remove it", path);
}

bool output_check(const char *path, struct error *error)
{
    struct stat status;
    if (!lstat(path, &status))
        return refuse_existing(path, error);
    if (!strcmp(path, "-"))
        return error_input(error, "-o needs a file's name, since the summary goes to standard output");
    if (g_str_has_suffix(path, ".gz"))
        return error_input(error, "%s: the output is plain text; leave out the .gz, and gzip it afterwards",
                           path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (errno != ENOENT || access(folder, W_OK))
        return error_input(error, "cannot create %s: %s", path, strerror(errno));
    return true;
}

bool output_open(struct output *output, const char *path, const struct recording *trace, struct error *error)
{
    *output = (struct output){.path = path, .trace = trace};
    g_autofree char *folder = g_path_get_dirname(path);
    snprintf(partial_path, sizeof partial_path, "%s/.dve-import-%08x%08x", folder, g_random_int(),
             g_random_int());
    output->writer = log_writer_open(partial_path, LOGFILE_STATE, LOG_PLAIN, error);
    output->progress = progress_new("writing");
    if (output->writer && trace->summary->has_origin) {
        g_autofree char *comment =
            g_strconcat("origin ", units_point_text(trace->summary->origin).text, NULL);
        log_writer_put_comment(output->writer, comment);
    }
    return output->writer;
}

bool output_commit(struct output *output, struct error *error)
{
    if (!log_writer_close(g_steal_pointer(&output->writer), error))
        return error_context(error, "%s was not made", output->path);
    /* Neither replaces a file. NFS has only the first, and FAT only the second. */
    if (!link(partial_path, output->path) ||
        !renameat2(AT_FDCWD, partial_path, AT_FDCWD, output->path, RENAME_NOREPLACE))
        return true;
    return errno == EEXIST ? refuse_existing(output->path, error)
                           : error_failed(error, "cannot create %s: %s", output->path, strerror(errno));
}

void output_close(struct output *output)
{
    struct error ignored;
    log_writer_close(output->writer, &ignored);
    progress_free(output->progress);
    import_abandon();
    partial_path[0] = '\0';
}

/* The writer blanks ASCII's control characters. Other programs also end lines at some of Unicode's, or stop
 * at bytes that are not UTF-8. */
static char *comment_for(const char *name)
{
    char *comment = g_utf8_make_valid(name, -1);
    for (char *at = comment, *next; *at; at = next) {
        const GUnicodeType type = g_unichar_type(g_utf8_get_char(at));
        next = g_utf8_next_char(at);
        if (type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
            type == G_UNICODE_PARAGRAPH_SEPARATOR)
            memset(at, ' ', (size_t)(next - at));
    }
    return comment;
}

void output_put(struct output *output, enum event_type type, nanos time, uint32_t client,
                struct point position)
{
    const struct event event = {.time = time, .type = type, .client = client, .position = position};
    g_autofree char *comment =
        type == EVENT_CLIENT_CREATE ? comment_for(output->trace->ids.entries.items[client].name) : NULL;
    log_writer_put_commented(output->writer, &event, comment);
    output->unchecked++;
}

bool output_continues(struct output *output, nanos time)
{
    if (output->unchecked < CHECK_EVENTS)
        return true;
    output->unchecked = 0;
    const struct import_summary *summary = output->trace->summary;
    progress_update(output->progress,
                    (double)(time - summary->start) / (double)nanos_max(1, summary->end - summary->start),
                    NULL);
    struct error ignored;
    return log_writer_flush(output->writer, &ignored);
}
