#include "bench/study/compare/sweep.h"

#include <errno.h>
#include <unistd.h>

#include "bench/study/compare/evaluation.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"

/* A run is made here, and moved to its own name when whole. */
#define UNFINISHED "unfinished"

struct sweep {
    const struct compare_request *request;
    const variants *all;
    const char *folder;
    struct progress *progress;
    size_t done, wanted; /* of the runs that the folder lacked */
};

char *sweep_run_path(const variants *all, size_t variant, unsigned repeat)
{
    g_autofree char *name =
        g_strcanon(g_strdup(all->items[variant].name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "=+-.", '_');
    return g_strdup_printf("runs/%zu-%.60s/%u", variant + 1, name, repeat + 1);
}

static char *run_folder(const struct sweep *sweep, size_t variant, unsigned repeat)
{
    g_autofree char *path = sweep_run_path(sweep->all, variant, repeat);
    return g_build_filename(sweep->folder, path, NULL);
}

static bool load_finished(struct sweep *sweep, struct error *error)
{
    for (size_t variant = 0; variant < sweep->all->count; variant++)
        for (unsigned repeat = 0; repeat < sweep->request->repeat; repeat++) {
            g_autofree char *folder = run_folder(sweep, variant, repeat);
            g_autofree char *path = g_build_filename(folder, "summary.json", NULL);
            json_error_t failure;
            json_t *summary = json_load_file(path, 0, &failure);
            sweep->all->items[variant].runs->pdata[repeat] = summary;
            sweep->wanted += !summary;
            if (!summary && g_file_test(folder, G_FILE_TEST_EXISTS))
                return error_input(error,
                                   "cannot read %s: %s; remove that run's folder to have it done again", path,
                                   failure.text);
        }
    return true;
}

static json_t *measure(struct sweep *sweep, const struct variant *variant, unsigned repeat, const char *out,
                       struct error *error)
{
    const struct compare_request *request = sweep->request;
    g_autofree char *detail = g_strdup_printf("%s, run %u of %u", variant->name, repeat + 1, request->repeat);
    const double share = 1 / (double)sweep->wanted, from = (double)sweep->done++ * share;
    const struct trial_progress progress = {sweep->progress, from, from + share, detail};
    if (request->mode == COMPARE_EVAL)
        return evaluation_run(variant, repeat, out, progress, error);
    struct scenario scenario = *variant->scenario;
    scenario.seed += repeat;
    const struct launch_options *launch = request->mode == COMPARE_LIVE ? &request->launch : NULL;
    return trial_run_or_retry(&(struct trial_request){&scenario, launch, out, progress}, error);
}

static bool run_one(struct sweep *sweep, size_t index, unsigned repeat, struct error *error)
{
    const struct variant *variant = &sweep->all->items[index];
    if (interrupts_count()) {
        error_set(error, STATUS_INTERRUPTED, "interrupted");
        return false;
    }
    /* The daemons of a killed sweep may still be writing under their own sweep's process id. */
    g_autofree char *out = g_strdup_printf("%s/" UNFINISHED "/%d", sweep->folder, (int)getpid());
    g_autofree char *folder = run_folder(sweep, index, repeat), *parent = g_path_get_dirname(folder);
    json_auto_t *summary = measure(sweep, variant, repeat, out, error);
    if (!summary)
        return error_context(error, "%s, run %u", variant->name, repeat + 1);
    if (g_mkdir_with_parents(parent, 0777) || rename(out, folder))
        return error_failed(error, "cannot create %s: %s", folder, g_strerror(errno));
    /* As it reads back, so that a resumed sweep reports the very same numbers. */
    g_autofree char *path = g_build_filename(folder, "summary.json", NULL);
    variant->runs->pdata[repeat] = json_load_file(path, 0, NULL);
    return variant->runs->pdata[repeat] || error_failed(error, "cannot read %s", path);
}

/* Each round starts one variant later, so that none always runs first. */
static bool run_rounds(struct sweep *sweep, struct error *error)
{
    for (unsigned repeat = 0; repeat < sweep->request->repeat; repeat++)
        for (size_t turn = 0; turn < sweep->all->count; turn++) {
            const size_t index = (repeat + turn) % sweep->all->count;
            if (!sweep->all->items[index].runs->pdata[repeat] && !run_one(sweep, index, repeat, error))
                return false;
        }
    return true;
}

bool sweep_run(const struct compare_request *request, const variants *all, const char *folder,
               struct error *error)
{
    struct sweep sweep = {request, all, folder};
    if (!load_finished(&sweep, error))
        return false;
    const size_t total = all->count * request->repeat;
    if (sweep.wanted < total)
        fprintf(stderr, "dve: resuming; %zu of %zu runs are done\n", total - sweep.wanted, total);
    g_autofree char *unfinished = g_build_filename(folder, UNFINISHED, NULL);
    tree_remove(unfinished);
    sweep.progress = progress_new("comparing");
    const bool done = run_rounds(&sweep, error);
    progress_free(sweep.progress);
    if (done || error->status == STATUS_INTERRUPTED)
        tree_remove(unfinished);
    return done;
}
