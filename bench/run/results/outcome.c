#include "bench/run/results/outcome.h"

#include <glib.h>
#include <unistd.h>

#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "common/part/layout.h"
#include "common/text/save.h"

/* Tells a run's own folder from a user's that happens to hold parts, whose logfiles are not ours to replace.
 */
#define IN_PLACE_MARK ".in-place"

enum {
    LOCK_PAUSE_MS = 50,
    LOCK_TRIES = 5000 / LOCK_PAUSE_MS, /* the daemons of a killed run take up to 3 s to go */
};

void run_outcome_clear(struct run_outcome *outcome)
{
    g_free(outcome->folder);
    json_decref(outcome->summary);
    *outcome = (struct run_outcome){0};
}

int results_begin_in_place(const char *folder)
{
    const int lock = folder_lock(folder, LOCK_SH);
    g_autofree char *parts = g_build_filename(folder, RUN_PARTS, NULL);
    /* The first part reports a folder that cannot be written. */
    struct error ignored;
    if (!g_mkdir_with_parents(parts, 0777))
        text_save(parts, IN_PLACE_MARK, "", &ignored);
    return lock;
}

json_t *results_write_in_place(struct results_request request, struct error *error)
{
    g_autofree char *parts_folder = g_build_filename(request.out, RUN_PARTS, NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(GDir) entries = g_dir_open(parts_folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (strcmp(name, IN_PLACE_MARK) != 0)
            g_ptr_array_add(parts, g_build_filename(parts_folder, name, NULL));
    request.parts = (const char *const *)parts->pdata;
    json_t *summary = results_write(&request, error);
    if (!summary) {
        const struct error cause = *error;
        error_set(error, request.interrupted ? STATUS_INTERRUPTED : STATUS_FAILED,
                  "cannot collect the parts: %s; `dve collect %s/* --out DIR` tries again elsewhere",
                  cause.message, parts_folder);
    } else if (field_is_true(summary, "valid")) {
        tree_remove(parts_folder);
    }
    return summary;
}

/* The summary is written last, so logfiles without it may have been cut short. */
static bool is_uncollected(const char *folder)
{
    g_autofree char *mark = g_build_filename(folder, RUN_PARTS, IN_PLACE_MARK, NULL);
    g_autofree char *summary = g_build_filename(folder, "summary.json", NULL);
    return g_file_test(mark, G_FILE_TEST_EXISTS) && !g_file_test(summary, G_FILE_TEST_EXISTS);
}

static void remove_half_written(const char *folder)
{
    g_autofree char *series = g_build_filename(folder, "series.csv", NULL);
    unlink(series);
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++) {
        g_autofree char *path = logfile_path(folder, kind);
        unlink(path);
    }
}

static bool rescue(const char *folder, struct error *error)
{
    int lock;
    for (int tries = 0; (lock = folder_lock(folder, LOCK_EX)) < 0; tries++) {
        if (tries == LOCK_TRIES)
            return error_input(error, "the run in %s is still going; wait for it, or stop it with Ctrl-C",
                               folder);
        g_usleep(LOCK_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    bool whole = !is_uncollected(folder);
    if (!whole) {
        fprintf(stderr, "dve: the run in %s was cut off; collecting what it had captured\n", folder);
        remove_half_written(folder);
        json_auto_t *summary = results_write_in_place((struct results_request){.out = folder}, error);
        whole = summary != NULL;
    }
    close(lock);
    return whole;
}

bool results_rescue(char *const *paths, struct error *error)
{
    for (; paths && *paths; paths++)
        if (is_uncollected(*paths) && !rescue(*paths, error))
            return false;
    return true;
}
