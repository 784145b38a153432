#include "bench/study/compare/axis.h"

#include "common/scenario/options.h"
#include "common/text/suggest.h"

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
    return split_values(halves[1], axis, error);
}

void axis_clear(struct axis *axis)
{
    g_free(axis->label);
    g_free(axis->prefix);
    g_ptr_array_unref(axis->values);
}
