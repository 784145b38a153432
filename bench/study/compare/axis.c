#include "bench/study/compare/axis.h"

#include <math.h>

#include "common/scenario/options.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define PARAM_DOT "param."

static const char *find_key(const char *given, struct error *error)
{
    static const char *const EXTRAS[] = {"scenario", "neighbours", "estimator", NULL};
    const struct scenario_option *option = option_find(given, error);
    if (option)
        return option->name;
    const char *extra = suggest_nearest(given, EXTRAS);
    if (extra && g_ascii_strcasecmp(given, extra)) {
        suggest_set_error(error, "option", given, (const char *const[]){extra, NULL});
        return NULL;
    }
    return extra;
}

/* The comma in 5s:crowd:0.5,0.5 can only be part of the value. */
static bool awaits_coordinate(const struct axis *axis, const GString *value)
{
    return !strcmp(axis->key, "at") && strstr(value->str, ":crowd:") && !strchr(value->str, ',');
}

static bool split_values(const char *text, struct axis *axis, struct error *error)
{
    g_autoptr(GString) value = g_string_new(NULL);
    for (;; text++) {
        if (text[0] == '\\' && text[1] == ',') {
            g_string_append_c(value, *++text);
        } else if (*text && (*text != ',' || awaits_coordinate(axis, value))) {
            g_string_append_c(value, *text);
        } else {
            if (!*g_strstrip(value->str))
                return error_input(error, "a value is empty");
            g_ptr_array_add(axis->values, g_strdup(value->str));
            g_string_truncate(value, 0);
            if (!*text)
                return true;
        }
    }
}

const char *axis_other_option(const struct axis *axis, const char *value)
{
    struct error ignored;
    const struct scenario_option *own = option_find(axis->key, &ignored);
    if (!own || own->type->repeats || own->type == &FILE_OPTION || !strchr(value, '='))
        return NULL;
    g_autofree char *name = g_strndup(value, strcspn(value, "="));
    const struct scenario_option *other = option_find(name, &ignored);
    return other ? other->name : NULL;
}

enum unit {
    UNIT_NONE,
    UNIT_SECONDS,
    UNIT_MILLISECONDS,
    UNIT_PERCENT,
    UNIT_BYTES,
    UNIT_KILOBITS,
    UNIT_COUNT,
};

static const char *const UNIT_NAMES[UNIT_COUNT] = {"", "s", "ms", "%", "bytes", "kbit/s"};

/* NAN if the text is no such quantity. */
static double number_in(enum unit unit, const char *text)
{
    struct error ignored;
    double number;
    nanos time;
    uint64_t whole;
    switch (unit) {
    case UNIT_SECONDS:
        return units_parse_time(text, &time, &ignored) && (!time || time >= SECOND) ? nanos_to_ms(time) / 1000
                                                                                    : NAN;
    case UNIT_MILLISECONDS:
        return units_parse_time(text, &time, &ignored) ? nanos_to_ms(time) : NAN;
    case UNIT_PERCENT:
        return units_parse_share(text, &number, &ignored) ? 100 * number : NAN;
    case UNIT_BYTES:
        return units_parse_bytes(text, &whole, &ignored) ? (double)whole : NAN;
    case UNIT_KILOBITS:
        return units_parse_rate(text, &whole, &ignored) ? (double)whole / 1000 : NAN;
    default:
        return units_parse_number(text, -INFINITY, INFINITY, &number, &ignored) ? number : NAN;
    }
}

/* A seed or a file may be called by a number, but lies on no scale. */
static bool is_name(const struct axis *axis)
{
    struct error ignored;
    const struct scenario_option *option = option_find(axis->key, &ignored);
    return !option || option->type == &SEED_OPTION || option->type == &FILE_OPTION;
}

/* Values such as interval=5s or "mobile loss=1%" are quantities if all set the same thing. */
static size_t shared_setting_length(const struct axis *axis)
{
    const char *first = axis->values->pdata[0], *sign = strrchr(first, '=');
    const size_t length = sign ? (size_t)(sign + 1 - first) : 0;
    for (guint i = 1; i < axis->values->len; i++)
        if (strncmp(first, axis->values->pdata[i], length) != 0)
            return 0;
    return length;
}

/* Takes the first unit in which the most values can be read. */
static void read_numbers(struct axis *axis)
{
    const size_t count = axis->values->len, skipped = shared_setting_length(axis);
    size_t most = 1;
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++) {
        g_autofree double *numbers = g_new(double, count);
        size_t read = 0;
        for (size_t i = 0; i < count; i++) {
            numbers[i] = number_in(unit, (const char *)axis->values->pdata[i] + skipped);
            read += isnan(numbers[i]) ? 0 : 1;
        }
        if (read > most) {
            most = read;
            axis->unit = UNIT_NAMES[unit];
            g_free(axis->numbers);
            axis->numbers = g_steal_pointer(&numbers);
        }
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; axis->numbers && j < i; j++)
            if (axis->numbers[i] == axis->numbers[j])
                g_clear_pointer(&axis->numbers, g_free);
}

bool axis_parse(const char *text, struct axis *axis, struct error *error)
{
    *axis = (struct axis){.values = g_ptr_array_new_with_free_func(g_free)};
    g_auto(GStrv) halves = g_strsplit(text, "=", 2);
    if (!halves[0] || !halves[1])
        return error_input(error, "write KEY=A,B,..., such as sync=t1,t2");
    const char *given = g_strstrip(halves[0]);
    const bool names_param = g_str_has_prefix(given, PARAM_DOT);
    axis->key = names_param ? "param" : find_key(given, error);
    if (!axis->key)
        return false;
    axis->label = g_strdup(names_param ? given : axis->key);
    axis->prefix = names_param ? g_strconcat(given + strlen(PARAM_DOT), "=", NULL) : g_strdup("");
    if (!split_values(halves[1], axis, error))
        return false;
    if (axis->values->len <= VARIANT_LIMIT && !is_name(axis))
        read_numbers(axis);
    return true;
}

void axis_clear(struct axis *axis)
{
    g_free(axis->label);
    g_free(axis->prefix);
    g_free(axis->numbers);
    g_ptr_array_unref(axis->values);
}
