#include "bench/results/outcome.h"

#include <glib.h>
#include <unistd.h>

#include "bench/output/folder.h"
#include "bench/output/tree.h"
#include "common/part/layout.h"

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

json_t *results_write_in_place(struct results_request request, struct error *error)
{
    g_autofree char *parts_folder = g_build_filename(request.out, RUN_PARTS, NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(GDir) entries = g_dir_open(parts_folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(parts, g_build_filename(parts_folder, name, NULL));
    request.parts = (const char *const *)parts->pdata;
    json_t *summary = results_write(&request, error);
    if (!summary) {
        error->status = request.interrupted ? STATUS_INTERRUPTED : STATUS_FAILED;
        error_prefix(error, "cannot collect the parts in %s", parts_folder);
    } else if (json_is_true(json_object_get(summary, "valid"))) {
        tree_remove(parts_folder);
    }
    return summary;
}

/* The summary is written last, so logfiles without it may have been cut short. */
static bool is_uncollected(const char *folder)
{
    g_autofree char *parts = g_build_filename(folder, RUN_PARTS, NULL);
    g_autofree char *summary = g_build_filename(folder, "summary.json", NULL);
    return g_file_test(parts, G_FILE_TEST_IS_DIR) && !g_file_test(summary, G_FILE_TEST_EXISTS);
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
