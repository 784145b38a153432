#include "bench/study/diff/result.h"

#include "bench/run/verdict/verdict.h"
#include "bench/study/diff/settings.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"

static bool check_sound(const json_t *summary, const char *folder, struct error *error)
{
    const struct run_verdict verdict = verdict_read(summary);
    if (!verdict.valid)
        return error_input(error, "%s is invalid, so its figures prove nothing: %s", folder, verdict.problem);
    if (verdict_refusal(summary))
        return error_input(error, "the figures of %s prove nothing: %s", folder, verdict_refusal(summary));
    return !field_is_true(summary, "interrupted") ||
           error_input(error, "%s was interrupted, so it is not a finished result", folder);
}

static struct subject *add_subject(struct result *result, const char *name)
{
    struct subject *subject = &ARRAY_PUSH(result->subjects);
    *subject = (struct subject){name, .runs = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref)};
    return subject;
}

static void add_run(struct subject *subject, json_t *run, const char *folder)
{
    g_ptr_array_add(subject->runs, json_incref(run));
    if (!subject->settings)
        subject->settings = settings_of_result(folder, run);
}

/* The runs' own summaries have every figure, and the verdict. */
static bool add_variant(struct result *result, const json_t *variant, const char *folder, struct error *error)
{
    struct subject *subject = add_subject(result, field_string(variant, "name", ""));
    subject->options = field_at(variant, "options");
    for_each_item (entry, field_at(variant, "runs")) {
        g_autofree char *path = g_build_filename(folder, field_string(entry, "folder", "runs"), NULL);
        json_auto_t *run = folder_read_summary(path, error);
        if (!run)
            return error_context(error, "a diff needs the runs of the comparison %s", folder);
        if (!check_sound(run, path, error))
            return false;
        add_run(subject, run, path);
    }
    if (!subject->runs->len)
        return error_input(error, "%s has no runs of %s", folder, subject->name);
    json_object_set_new(subject->settings, "repeat", json_sprintf("%u", subject->runs->len));
    return true;
}

bool result_read(const char *folder, struct result *result, struct error *error)
{
    static const char *const COMPARISONS[] = {[COMPARE_LIVE] = "a comparison of live runs",
                                              [COMPARE_SIM] = "a comparison of simulated runs",
                                              [COMPARE_EVAL] = "a comparison of evaluations"};
    json_t *summary = folder_read_summary(folder, error);
    *result = (struct result){summary};
    if (!summary || !check_sound(summary, folder, error))
        return false;
    const char *kind = summary_kind(summary);
    if (!strcmp(kind, "run")) {
        result->mode = field_is_true(summary, "simulated") ? COMPARE_SIM : COMPARE_LIVE;
        result->kind = result->mode == COMPARE_SIM ? "a simulated run" : "a live run";
        add_run(add_subject(result, ""), summary, folder);
    } else if (!strcmp(kind, "eval")) {
        result->mode = COMPARE_EVAL;
        result->kind = "an evaluation";
        for_each_item (allocation, field_at(summary, "allocations"))
            add_run(add_subject(result, field_string(allocation, "alloc", "logged")), allocation, folder);
        if (!result->subjects.count)
            add_run(add_subject(result, field_string(summary, "alloc", "logged")), summary, folder);
    } else if (!strcmp(kind, "compare")) {
        while (result->mode < COMPARE_EVAL && !field_is(summary, "mode", COMPARE_MODE_NAMES[result->mode]))
            result->mode++;
        result->kind = COMPARISONS[result->mode];
        for_each_item (variant, field_at(summary, "variants"))
            if (!add_variant(result, variant, folder, error))
                return false;
    }
    return result->subjects.count || error_input(error, "%s holds no run, evaluation or comparison", folder);
}

void result_clear(struct result *result)
{
    for (size_t i = 0; i < result->subjects.count; i++) {
        g_ptr_array_unref(result->subjects.items[i].runs);
        json_decref(result->subjects.items[i].settings);
    }
    free(result->subjects.items);
    json_decref(result->summary);
}
