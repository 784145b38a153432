#include "bench/study/compare/variants.h"

#include "bench/offline/eval/summary.h"
#include "bench/run/check/check.h"
#include "bench/study/compare/axis.h"
#include "bench/study/compare/evaluation.h"
#include "bench/study/trials/trial.h"
#include "common/movement/resolve.h"
#include "common/part/report.h"
#include "common/scenario/settings.h"
#include "common/text/numbers.h"

typedef ARRAY(struct axis) axes;

static bool check_axis(const struct compare_request *request, const axes *grid, struct error *error)
{
    const struct axis *axis = &grid->items[grid->count - 1];
    const bool repeats =
        !strcmp(axis->label, "param") || !strcmp(axis->label, "at") || !strcmp(axis->label, "class");
    for (const struct axis *other = grid->items; other < axis && !repeats; other++)
        if (!strcmp(other->label, axis->label))
            return error_input(error, "%s is varied twice; list all its values in one --vary", axis->label);
    for (guint i = 0; request->mode == COMPARE_EVAL && i < axis->values->len; i++)
        if (!evaluation_heeds(request, axis_other_option(axis, axis->values->pdata[i]) ?: axis->key, error))
            return false;
    return request->mode == COMPARE_EVAL ||
           (strcmp(axis->key, "neighbours") != 0 && strcmp(axis->key, "estimator") != 0) ||
           error_input(error, "%s is an option of --eval", axis->key);
}

static bool read_grid(const struct compare_request *request, axes *grid, size_t *count, struct error *error)
{
    *count = 1;
    for (char **text = request->vary; text && *text; text++) {
        struct axis *axis = &ARRAY_PUSH(*grid);
        if (!axis_parse(*text, axis, error) || !check_axis(request, grid, error))
            return error_context(error, "--vary %s", *text);
        *count *= axis->values->len;
        if (*count > VARIANT_LIMIT)
            return error_input(error, "--vary makes more than %d variants", VARIANT_LIMIT);
    }
    return grid->count || error_input(error, "say what to compare, as in --vary sync=t1,t2,interest");
}

/* Sets `*along` to the one that curves run along: the one asked for, or else the numeric one with the most
 * values. */
static bool choose_axis(const char *wanted, const axes *grid, const struct axis **along, struct error *error)
{
    *along = NULL;
    if (wanted && !strcmp(wanted, "none"))
        return true;
    struct error ignored;
    const struct scenario_option *option = wanted ? option_find(wanted, &ignored) : NULL;
    for (const struct axis *axis = grid->items; axis < grid->items + grid->count; axis++)
        if (axis->numbers && (!wanted || !strcmp(option ? option->name : wanted, axis->label)) &&
            (!*along || axis->values->len > (*along)->values->len))
            *along = axis;
    return *along || !wanted ||
           error_input(error, "--axis %s: name a --vary whose values are different numbers, or none", wanted);
}

static bool apply(struct variant *variant, const struct axis *axis, const char *value, struct error *error)
{
    if (!strcmp(axis->key, "scenario"))
        return draft_read_file(variant->draft, value, error);
    if (axis_other_option(axis, value))
        return draft_set(variant->draft, axis_other_option(axis, value), strchr(value, '=') + 1, error);
    char **own = !strcmp(axis->key, "neighbours")  ? &variant->eval.neighbours
                 : !strcmp(axis->key, "estimator") ? &variant->eval.estimator
                                                   : NULL;
    g_autofree char *text = g_strconcat(axis->prefix, value, NULL);
    if (!own)
        return draft_set(variant->draft, axis->key, text, error);
    g_free(*own);
    *own = g_steal_pointer(&text);
    return true;
}

/* Takes each axis's value from `index`, the last axis changing fastest. */
static bool choose_values(struct variant *variant, const axes *grid, const struct axis *along, size_t index,
                          size_t count, struct error *error)
{
    g_autoptr(GString) name = g_string_new(NULL), series = g_string_new(NULL);
    for (const struct axis *axis = grid->items; axis < grid->items + grid->count; axis++) {
        count /= axis->values->len;
        const size_t chosen = index / count % axis->values->len;
        const char *value = axis->values->pdata[chosen];
        if (!apply(variant, axis, value, error))
            return error_context(error, "--vary %s=%s", axis->label, value);
        g_autofree char *setting =
            axis_other_option(axis, value) ? g_strdup(value) : g_strconcat(axis->label, "=", value, NULL);
        g_string_append_printf(name, "%s%s", name->len ? " " : "", setting);
        if (axis == along)
            variant->place = (struct place){g_utf8_make_valid(axis->label, -1), axis->unit, chosen,
                                            g_utf8_make_valid(value, -1), axis->numbers[chosen]};
        else
            g_string_append_printf(series, "%s%s", series->len ? " " : "", setting);
        json_object_set_new(variant->options, axis->label, json_text(value));
    }
    variant->name = g_utf8_make_valid(name->str, -1);
    variant->place.series = g_utf8_make_valid(series->str, -1);
    return true;
}

static void number_repeated_names(variants *all)
{
    for (size_t i = all->count; i--;) {
        unsigned earlier = 0;
        for (size_t j = 0; j < i; j++)
            earlier += !strcmp(all->items[j].name, all->items[i].name);
        if (!earlier)
            continue;
        g_autofree char *name = all->items[i].name, *series = all->items[i].place.series;
        all->items[i].place.series = g_strdup_printf("%s (%u)", series, earlier + 1);
        all->items[i].name = g_strdup_printf("%s (%u)", name, earlier + 1);
    }
}

static void choose_baselines(variants *all, const struct axis *along)
{
    if (!along || along->values->len == all->count)
        return;
    for (struct variant *variant = all->items; variant < all->items + all->count; variant++)
        while (all->items[variant->baseline].place.point != variant->place.point)
            variant->baseline++;
}

/* An automatic hold follows the load, and so evens out the CPU figures that are being compared. A saved
 * scenario says auto only because that is the default of `dve run`. */
static bool fix_hold(struct variant *variant, struct error *error)
{
    if (variant->scenario->hold != HOLD_AUTO)
        return true;
    const struct setting *given = draft_setting(variant->draft, "hold");
    variant->scenario->hold = 0;
    return !given || given->layer != LAYER_FLAG ||
           error_input(error, "a comparison needs a fixed hold, such as 0 or 10ms: auto follows the load, "
                              "which hides differences in CPU");
}

static bool resolve(const struct compare_request *request, struct variant *variant, struct error *error)
{
    if (request->mode == COMPARE_EVAL)
        variant->scenario = evaluation_scenario(request, variant->draft, error);
    else
        variant->scenario = scenario_resolve(variant->draft, error);
    return variant->scenario && (request->launch.driver || fix_hold(variant, error));
}

static bool any_takes(const variants *all, const char *param)
{
    for (size_t i = 0; i < all->count; i++)
        if (scenario_takes_param(all->items[i].scenario, param))
            return true;
    return false;
}

/* A param may be meant for only some of the variants. One that none takes stays, for the check to refuse. */
static void drop_others_params(const variants *all, struct scenario *scenario)
{
    char **kept = scenario->params;
    for (char **param = scenario->params; *param; param++) {
        g_autofree char *name = g_strndup(*param, strcspn(*param, "="));
        if (!scenario_takes_param(scenario, name) && any_takes(all, name))
            g_free(*param);
        else
            *kept++ = *param;
    }
    *kept = NULL;
}

static bool check(const struct compare_request *request, struct variant *variant, struct error *error)
{
    if (request->mode == COMPARE_EVAL)
        return evaluation_prepare(request, variant, error);
    return trial_check(variant->scenario, request->mode == COMPARE_LIVE ? &request->launch : NULL, error);
}

/* The default scale follows the radius, but variants that differ in radius must have the same movement. */
static bool shares_scale(const axes *grid)
{
    bool varies_radius = false, varies_world = false;
    for (const struct axis *axis = grid->items; axis < grid->items + grid->count; axis++) {
        varies_radius |= !strcmp(axis->key, "aoi");
        varies_world |= !strcmp(axis->key, "world") || !strcmp(axis->key, "scenario");
    }
    return varies_radius && !varies_world;
}

static bool combine(const struct compare_request *request, const axes *grid, size_t count, variants *all,
                    struct error *error)
{
    const struct axis *along;
    if (!choose_axis(request->axis, grid, &along, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct variant *variant = &ARRAY_PUSH(*all);
        *variant = (struct variant){.options = json_object(),
                                    .draft = draft_copy(request->draft),
                                    .eval = {.neighbours = g_strdup(request->eval.neighbours),
                                             .estimator = g_strdup(request->eval.estimator)},
                                    .runs = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref)};
        g_ptr_array_set_size(variant->runs, (gint)request->repeat);
        if (i && shares_scale(grid))
            draft_set_default(variant->draft, "scale", number_text(all->items[0].scenario->scale).text);
        if (!choose_values(variant, grid, along, i, count, error))
            return false;
        if (!resolve(request, variant, error))
            return error_context(error, "%s", variant->name);
    }
    number_repeated_names(all);
    choose_baselines(all, along);
    for (size_t i = 0; i < count; i++) {
        drop_others_params(all, all->items[i].scenario);
        if (!check(request, &all->items[i], error))
            return error_context(error, "%s", all->items[i].name);
    }
    return true;
}

bool variants_plan(const struct compare_request *request, variants *all, struct error *error)
{
    axes grid = {0};
    size_t count;
    const bool planned =
        read_grid(request, &grid, &count, error) && combine(request, &grid, count, all, error);
    for (size_t i = 0; i < grid.count; i++)
        axis_clear(&grid.items[i]);
    free(grid.items);
    return planned;
}

void variants_clear(variants *all)
{
    for (size_t i = 0; i < all->count; i++) {
        struct variant *variant = &all->items[i];
        g_free(variant->name);
        g_free(variant->place.axis);
        g_free(variant->place.value);
        g_free(variant->place.series);
        json_decref(variant->options);
        draft_free(variant->draft);
        scenario_free(variant->scenario);
        eval_options_clear(&variant->eval);
        g_ptr_array_unref(variant->runs);
    }
    free(all->items);
}

json_t *variant_outline(const struct compare_request *request, const struct variant *variant)
{
    if (request->mode != COMPARE_EVAL)
        return results_outline(variant->scenario, request->launch.driver);
    const struct eval_settings settings = eval_settings_default((struct neighbourhood){0});
    return eval_outline(&settings);
}
