#include "bench/offline/gen/files.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>

#include "bench/offline/gen/generate.h"
#include "bench/support/progress/progress.h"
#include "common/log/writer.h"
#include "common/scenario/saved.h"

enum {
    EVENTS_PER_CHECK = 1 << 15,
};

struct output {
    const struct scenario *scenario;
    struct generated *counts;
    struct progress *progress;
    struct log_writer *writer;
    uint64_t events;
};

static bool write_event(void *context, const struct event *event, struct error *error)
{
    struct output *output = context;
    log_writer_put(output->writer, event);
    output->counts->joins += event->type == EVENT_CLIENT_CREATE;
    output->counts->leaves += event->type == EVENT_CLIENT_DESTROY;
    output->counts->servers += event->type == EVENT_SERVER_CREATE;
    if (event->type == EVENT_CLIENT_UPDATE) {
        output->counts->logged++;
        output->counts->updates += 1 + (uint64_t)event->missing;
    }
    if (++output->events % EVENTS_PER_CHECK)
        return true;
    progress_update(output->progress, (double)event->time / (double)output->scenario->duration, NULL);
    return log_writer_flush(output->writer, error);
}

/* A log that stops short would still evaluate, so it gets its name only once it is whole. */
static bool write_log(struct output *output, const char *folder, enum logfile kind, struct error *error)
{
    g_autofree char *path = logfile_path(folder, kind), *partial = g_strconcat(path, ".partial", NULL);
    output->writer = log_writer_open(
        partial, kind, log_style_for(kind, output->scenario->log_packets, output->scenario->sites), error);
    if (!output->writer)
        return false;
    const bool is_generated = (kind == LOGFILE_STATE ? generate_state : generate_architecture)(
        output->scenario, write_event, output, error);
    if (!log_writer_close(output->writer, error) || !is_generated) {
        remove(partial);
        return false;
    }
    return !rename(partial, path) || error_failed(error, "cannot create %s: %s", path, g_strerror(errno));
}

bool generate_files(const struct scenario *scenario, const char *folder, struct generated *counts,
                    struct error *error)
{
    *counts = (struct generated){0};
    struct output output = {.scenario = scenario, .counts = counts, .progress = progress_new("generating")};
    const bool has_logs = write_log(&output, folder, LOGFILE_STATE, error) &&
                          write_log(&output, folder, LOGFILE_ARCHITECTURE, error);
    progress_free(output.progress);
    return has_logs && scenario_save(scenario, folder, error);
}
