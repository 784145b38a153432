#include "bench/results/outcome.h"

#include <glib.h>

#include "bench/output/tree.h"
#include "common/part/layout.h"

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
