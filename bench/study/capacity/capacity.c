#include "bench/study/capacity/capacity.h"

#include <math.h>

#include "bench/study/capacity/steps.h"
#include "bench/study/capacity/summary.h"
#include "bench/study/trials/trial.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/movement/resolve.h"
#include "common/text/save.h"

struct hunt {
    const struct capacity_request *request;
    const struct scenario *given;
    const char *folder;
    struct capacity_record record;
};

static const struct launch_options *launch_of(const struct capacity_request *request)
{
    return request->simulated ? NULL : &request->launch;
}

/* How many steps remain is not known, so the time left is that of one step. */
static json_t *run_step(const struct hunt *hunt, const struct scenario *scenario, const char *name,
                        struct error *error)
{
    g_autofree char *out = g_build_filename(hunt->folder, name, NULL);
    g_autofree char *label = g_strdup_printf("step %zu", hunt->record.search.count + 1);
    g_autofree char *detail = g_strdup_printf("%u avatars, %u servers", scenario->avatars, scenario->servers);
    struct progress *line = progress_new(label);
    json_t *run = trial_run_or_retry(
        &(struct trial_request){scenario, launch_of(hunt->request), out, {line, 0, 1, detail}}, error);
    progress_free(line);
    return run;
}

static struct diagnosis diagnose_failure(const struct error *error)
{
    struct diagnosis diagnosis = {error->status == STATUS_BAD_INPUT ? CAUSE_REFUSED : CAUSE_BROKEN, NAN};
    g_strlcpy(diagnosis.reason, error->message, sizeof diagnosis.reason);
    return diagnosis;
}

/* Whether another size could do better. More servers may share out a full link or buffer, but the work of the
 * bots and of the strategy stays. */
static bool can_go_on(const struct hunt *hunt, const struct diagnosis *diagnosis)
{
    const bool has_passed = search_best(&hunt->record.search);
    const bool fewer_avatars_may_help = has_passed || !hunt->request->finds_servers;
    switch (diagnosis->cause) {
    case CAUSE_BROKEN:
        return false;
    case CAUSE_UNMEASURED:
    case CAUSE_REFUSED:
        return has_passed;
    case CAUSE_BOTS:
    case CAUSE_HOST:
        return fewer_avatars_may_help;
    case CAUSE_INVALID:
        if (diagnosis->problem == PROBLEM_CUT_LINK || diagnosis->problem == PROBLEM_WINDOW)
            return has_passed;
        return diagnosis->problem != PROBLEM_STRATEGY || fewer_avatars_may_help;
    default:
        return true;
    }
}

/* Returns whether to go on. */
static bool take_step(struct hunt *hunt, uint32_t size)
{
    struct capacity_record *record = &hunt->record;
    struct error error;
    g_autofree char *name = g_strdup_printf("steps/%02zu-%u", record->search.count + 1, size);
    struct scenario *scenario = steps_scenario(hunt->request, hunt->given, size, &error);
    json_auto_t *run = scenario ? run_step(hunt, scenario, name, &error) : NULL;
    const struct diagnosis diagnosis =
        run ? diagnose(&hunt->request->required, run) : diagnose_failure(&error);
    json_auto_t *step = capacity_step_json(hunt->request, size, scenario, run, &diagnosis);
    scenario_free(scenario);
    record->interrupted = !run && error.status == STATUS_INTERRUPTED;
    if (record->interrupted)
        return false;
    json_object_set_new(step, "folder", run ? json_string(name) : json_null());
    json_array_append(record->steps, step);
    const enum standing standing = diagnosis.cause == CAUSE_NONE     ? STANDING_PASSED
                                   : diagnosis.cause == CAUSE_MISSES ? STANDING_LEAKY
                                                                     : STANDING_HEAVY;
    record->causes[record->search.count] = diagnosis.cause;
    record->strains[record->search.count] = strain_of(&hunt->request->required, run);
    /* An invalid live step has had its second try already. */
    const bool is_noisy = !hunt->request->simulated && results_status(run) == STATUS_DONE;
    record->search.probes[record->search.count++] = (struct probe){size, standing, diagnosis.usage, is_noisy};
    /* Whoever gave --max wants the whole range tried. */
    if (!hunt->request->most && capacity_plateau(record))
        return false;
    if (diagnosis.cause != CAUSE_REFUSED || !hunt->request->finds_servers ||
        size <= record->search.probes[0].size)
        return can_go_on(hunt, &diagnosis);
    /* The hosts or their cores take fewer servers than that, and those may yet be enough. */
    record->search.most = size - 1;
    return true;
}

static json_t *search_and_write(struct hunt *hunt, uint32_t size, struct error *error)
{
    json_auto_t *steps = hunt->record.steps = json_array();
    interrupts_catch();
    while (size && take_step(hunt, size))
        size = search_next(&hunt->record.search);
    json_auto_t *summary = capacity_summary(hunt->request, &hunt->record);
    g_autofree char *csv = capacity_csv(summary);
    const bool written = text_save(hunt->folder, "steps.csv", csv, error) &&
                         folder_write_json(hunt->folder, "summary.json", summary, error);
    interrupts_release();
    return written ? json_incref(summary) : NULL;
}

static bool check_first_step(const struct hunt *hunt, uint32_t size, struct error *error)
{
    if (hunt->request->finds_servers && hunt->request->launch.driver)
        return error_input(error,
                           "dve cannot add servers to another engine; with --driver, search for avatars");
    struct scenario *scenario = steps_scenario(hunt->request, hunt->given, size, error);
    json_auto_t *outline = scenario ? results_outline(scenario, hunt->request->launch.driver) : NULL;
    const bool sound = scenario && requirements_check(&hunt->request->required, outline, error) &&
                       trial_check(scenario, launch_of(hunt->request), error);
    scenario_free(scenario);
    return sound;
}

json_t *capacity_run(const struct capacity_request *request, char **folder, struct error *error)
{
    struct scenario *given = scenario_resolve(request->draft, error);
    /* How another engine's players use sockets is the driver's affair. */
    if (given && request->launch.driver)
        given->bots_per_socket = 1;
    struct hunt hunt = {request, given, .record.given = given};
    const struct search *search = &hunt.record.search;
    json_t *summary = NULL;
    if (given && steps_plan(request, given, &hunt.record.search, error)) {
        const uint32_t first =
            CLAMP(request->finds_servers ? given->servers : given->avatars, search->least, search->most);
        if (check_first_step(&hunt, first, error))
            hunt.folder = *folder = folder_create(request->out, "capacity", error);
        if (hunt.folder)
            summary = search_and_write(&hunt, first, error);
    }
    scenario_free(given);
    return summary;
}
