#include "bench/study/require/require.h"

#include <math.h>

#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"
#include "common/text/numbers.h"
#include "common/text/units.h"

#define OPERATOR_CHARACTERS "<>=!"

static const struct comparison {
    const char *sign;
    bool below, at, above;
} COMPARISONS[] = {
    {"<", true, false, false}, {"<=", true, true, false},  {">", false, false, true},
    {">=", false, true, true}, {"==", false, true, false}, {"=", false, true, false},
    {"!=", true, false, true},
};

/* A unit is taken where the path's name tells what to convert it to. */
static bool parse_with_unit(const char *text, const char *path, double *limit, struct error *error)
{
    if (strstr(path, "_ms")) {
        nanos time = 0;
        const bool parsed = units_parse_time(text, &time, error);
        *limit = (double)time / (double)MILLISECOND;
        return parsed;
    }
    if (strstr(path, "bytes")) {
        uint64_t bytes = 0;
        const bool parsed = units_parse_bytes(text, &bytes, error);
        *limit = (double)bytes;
        return parsed;
    }
    if (g_str_has_suffix(path, "_share"))
        return units_parse_share(text, limit, error);
    return (g_str_has_suffix(path, "_percent") && !g_strcmp0(number_scan(text, limit), "%")) ||
           error_input(error, "'%s' is not a number", text);
}

static bool parse_limit(const char *text, const char *path, double *limit, struct error *error)
{
    if (!strcmp(text, "true") || !strcmp(text, "false")) {
        *limit = *text == 't';
        return true;
    }
    return number_parse(text, limit) || parse_with_unit(text, path, limit, error);
}

static bool parse(const char *rule, struct requirement *requirement, struct error *error)
{
    const size_t path_length = strcspn(rule, OPERATOR_CHARACTERS);
    const size_t sign_length = strspn(rule + path_length, OPERATOR_CHARACTERS);
    g_autofree char *path = g_strndup(rule, path_length), *sign = g_strndup(rule + path_length, sign_length);
    g_autofree char *limit = g_strstrip(g_strdup(rule + path_length + sign_length));
    requirement->path = path_tidy(path);
    for (const struct comparison *row = COMPARISONS; row < COMPARISONS + COUNT_OF(COMPARISONS); row++)
        if (!strcmp(row->sign, sign) && *requirement->path && *limit) {
            requirement->below = row->below;
            requirement->at = row->at;
            requirement->above = row->above;
            return parse_limit(limit, requirement->path, &requirement->limit, error);
        }
    return error_input(error,
                       "write a path, one of < <= > >= == != and a number, all in quotes for the shell: "
                       "'last_ack_ms.p99<50'");
}

bool requirements_add(requirements *all, const char *rule, struct error *error)
{
    struct requirement *requirement = &ARRAY_PUSH(*all);
    *requirement = (struct requirement){.rule = g_utf8_make_valid(rule, -1)};
    return parse(requirement->rule, requirement, error) ||
           error_context(error, "--require '%s'", requirement->rule);
}

static gboolean take_flag(const char *flag, const char *rule, void *all, GError **failure)
{
    (void)flag;
    struct error error;
    if (requirements_add(all, rule, &error))
        return TRUE;
    g_set_error_literal(failure, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, error.message);
    return FALSE;
}

GOptionGroup *requirements_flag(requirements *all)
{
    const GOptionEntry entries[] = {
        {"require", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take_flag,
         "A threshold on a path of the JSON result; exit status 3 if it is missed; repeatable", "'PATH<N'"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionGroup *group = g_option_group_new("thresholds", "Thresholds:", "Show --require", all, NULL);
    g_option_group_add_entries(group, entries);
    return group;
}

void requirements_clear(requirements *all)
{
    for (size_t i = 0; i < all->count; i++) {
        g_free(all->items[i].rule);
        g_free(all->items[i].path);
    }
    free(all->items);
    *all = (requirements){0};
}

bool requirements_check(const requirements *all, const json_t *outline, struct error *error)
{
    for (size_t i = 0; i < all->count; i++)
        if (!path_check(all->items[i].path, outline, error))
            return error_context(error, "--require '%s'", all->items[i].rule);
    return true;
}

/* Rises as a value gets worse. */
static double badness(const struct requirement *requirement, double value)
{
    if (isnan(value))
        return INFINITY;
    if (requirement->below != requirement->above)
        return requirement->below ? value : -value;
    return (requirement->at ? 1 : -1) * fabs(value - requirement->limit);
}

/* Its counts and costs are 0 for want of any event, and would meet every upper limit. What an idle process
 * uses is a measurement all the same. */
static bool measured_nothing(const json_t *result, const char *path)
{
    if (g_regex_match_simple("\\.(cpu_\\w+|busy_percent|rss_bytes)$", path, 0, 0) &&
        field_number(result, "scenario.avatars") == 0)
        return false;
    for (size_t i = 0; i < json_array_size(result); i++)
        if (measured_nothing(json_array_get(result, i), path))
            return true;
    const bool is_idle_run =
        field_number(result, "moves.planned") == 0 && !(field_number(result, "outside_avatars") > 0);
    const bool is_idle_evaluation = field_number(result, "updates") == field_number(result, "unserved") &&
                                    field_number(result, "assignments") == 0 &&
                                    field_number(result, "cost.total") == 0;
    return is_idle_run || is_idle_evaluation;
}

/* Lost work lowers figures, so it can help only a limit that a low figure meets. */
static void weigh_losses(const struct requirement *requirement, const json_t *result, struct verdict *verdict)
{
    for (size_t i = 0; i < json_array_size(result); i++)
        weigh_losses(requirement, json_array_get(result, i), verdict);
    if (json_is_array(result) || verdict->objection)
        return;
    if (requirement->above) {
        verdict->objection = verdict_refusal(result);
        return;
    }
    verdict->objection = verdict_objection(result, requirement->path);
    if (requirement->below)
        verdict->markup = fmax(verdict->markup, verdict_markup(result, requirement->path));
}

static bool is_within(const struct requirement *requirement, double value)
{
    return (requirement->below && value < requirement->limit) ||
           (requirement->at && value == requirement->limit) ||
           (requirement->above && value > requirement->limit);
}

struct verdict requirement_judge(const struct requirement *requirement, const json_t *result)
{
    if (measured_nothing(result, requirement->path))
        return (struct verdict){.worst.value = NAN, .is_empty = true};
    g_autoptr(GArray) readings = readings_at(result, requirement->path);
    struct reading worst = g_array_index(readings, struct reading, 0);
    for (guint i = 1; i < readings->len; i++) {
        const struct reading reading = g_array_index(readings, struct reading, i);
        if (badness(requirement, reading.value) > badness(requirement, worst.value))
            worst = reading;
    }
    struct verdict verdict = {.worst = worst};
    /* A figure that misses as it stands needs no other reason. */
    if (!is_within(requirement, worst.value))
        return verdict;
    weigh_losses(requirement, result, &verdict);
    verdict.met = !verdict.objection && is_within(requirement, worst.value * fmax(verdict.markup, 1));
    return verdict;
}

json_t *requirement_json(const struct requirement *requirement, struct verdict verdict)
{
    g_autofree char *objection = g_strdup(verdict.objection);
    if (!objection && !verdict.met && verdict.markup > 1)
        objection = g_strdup_printf("it may be %.6g with what was lost or set aside",
                                    verdict.worst.value * verdict.markup);
    return json_pack("{ss ss sf sb so? ss? sb ss?}", "rule", requirement->rule, "path", requirement->path,
                     "limit", requirement->limit, "met", verdict.met, "value", json_real(verdict.worst.value),
                     "where", verdict.worst.where, "empty_window", verdict.is_empty, "objection", objection);
}

bool requirements_record(const requirements *all, const json_t *result, json_t *target)
{
    json_auto_t *verdicts = json_array();
    bool passed = true;
    for (const struct requirement *item = all->items; item && item < all->items + all->count; item++) {
        const struct verdict verdict = requirement_judge(item, result);
        passed &= verdict.met;
        json_array_append_new(verdicts, requirement_json(item, verdict));
    }
    if (all->count) {
        json_object_set(target, "requirements", verdicts);
        json_object_set_new(target, "passed", json_boolean(passed));
    }
    return passed;
}

char *verdict_text(const json_t *verdict)
{
    const char *where = field_string(verdict, "where", NULL),
               *objection = field_string(verdict, "objection", NULL);
    const double value = field_number(verdict, "value");
    const char *absence = field_is_true(verdict, "empty_window") ? "nothing happened in the measured window"
                                                                 : "it was not measured";
    g_autofree char *figure = isnan(value) ? g_strdup(absence) : g_strdup_printf("%.10g", value);
    return g_strdup_printf("%s is %s: %s%s%s%s%s", field_string(verdict, "rule", ""),
                           field_is_true(verdict, "met") ? "met" : "missed", figure, where ? " on " : "",
                           where ? where : "", objection ? ", but " : "", objection ? objection : "");
}

void requirements_print(const json_t *document, FILE *out)
{
    for_each_numbered (index, verdict, field_at(document, "requirements")) {
        g_autofree char *text = verdict_text(verdict);
        fprintf(out, "%s%s  %s\n", index ? "" : "\n", field_is_true(verdict, "met") ? "PASS" : "FAIL", text);
    }
}

enum status requirements_status(const json_t *document, enum status status)
{
    return status == STATUS_DONE && json_is_false(field_at(document, "passed")) ? STATUS_THRESHOLD_MISSED
                                                                                : status;
}
