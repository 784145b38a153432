#include "bench/study/require/readings.h"

#include <math.h>

#include "bench/support/output/fields.h"
#include "common/text/numbers.h"
#include "common/text/suggest.h"

char *path_tidy(const char *path)
{
    g_auto(GStrv) keys = g_strsplit_set(path, ".[]", -1);
    GString *tidy = g_string_new(NULL);
    for (char **key = keys; *key; key++)
        if (*g_strstrip(*key) && strcmp(*key, "*") != 0)
            g_string_append_printf(tidy, "%s%s", tidy->len ? "." : "", *key);
    return g_string_free(tidy, FALSE);
}

/* A server has an id, a fault its server, a host its name and an evaluation its strategy. */
static const char *name_of(const json_t *item)
{
    static const char *const KEYS[] = {"id", "server", "name", "alloc"};
    const char *name = NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(KEYS); i++)
        name = field_string(item, KEYS[i], NULL);
    return name;
}

static const json_t *pick(const json_t *list, const char *key)
{
    uint64_t position;
    if (unsigned_parse(key, &position))
        return json_array_get(list, position);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!g_strcmp0(name_of(json_array_get(list, i)), key))
            return json_array_get(list, i);
    return NULL;
}

static void gather(const json_t *node, char *const *keys, const char *where, GArray *readings)
{
    const json_t *picked = *keys ? pick(node, *keys) : NULL;
    if (picked) {
        gather(picked, keys + 1, name_of(picked), readings);
    } else if (json_array_size(node)) {
        for (size_t i = 0; i < json_array_size(node); i++)
            gather(json_array_get(node, i), keys, name_of(json_array_get(node, i)), readings);
    } else if (*keys) {
        gather(json_object_get(node, *keys), keys + 1, where, readings);
    } else {
        const double otherwise = json_is_boolean(node) ? (double)json_is_true(node) : NAN;
        const struct reading reading = {json_is_number(node) ? json_number_value(node) : otherwise,
                                        json_is_integer(node), where};
        g_array_append_val(readings, reading);
    }
}

GArray *readings_at(const json_t *document, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    GArray *readings = g_array_new(FALSE, FALSE, sizeof(struct reading));
    gather(document, keys, NULL, readings);
    return readings;
}

static bool is_figure(const json_t *node)
{
    return json_is_number(node) || json_is_boolean(node) || json_is_null(node);
}

static void list_figures(const json_t *node, const char *path, GPtrArray *paths)
{
    const char *key;
    json_t *value;
    if (json_is_array(node))
        node = json_array_get(node, 0);
    if (is_figure(node))
        g_ptr_array_add(paths, g_strdup(path));
    json_object_foreach ((json_t *)node, key, value) {
        g_autofree char *longer = g_strconcat(path, *path ? "." : "", key, NULL);
        list_figures(value, longer, paths);
    }
}

static const json_t *follow(const json_t *node, char *const *keys)
{
    if (!node || !*keys)
        return node;
    const json_t *picked = pick(node, *keys);
    if (!picked && json_is_array(node))
        return follow(json_array_get(node, 0), keys);
    return follow(picked ? picked : json_object_get(node, *keys), keys + 1);
}

/* For a path that lacks its beginning, as "cpu_percent" does, or else the nearest in spelling. */
static const char *suggest_path(const char *path, const json_t *outline, GPtrArray *paths)
{
    g_autofree char *ending = g_strconcat(".", path, NULL);
    list_figures(outline, "", paths);
    for (guint i = 0; i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], ending))
            return paths->pdata[i];
    return suggest_nearest(path, (const char *const *)paths->pdata);
}

bool path_check(const char *path, const json_t *outline, struct error *error)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    const json_t *node = follow(outline, keys);
    if (is_figure(node))
        return true;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    list_figures(node, path, paths);
    if (paths->len) {
        g_autofree char *choices = g_strjoinv(", ", (char **)paths->pdata);
        return error_input(error, "'%s' is a group of figures; choose from %s", path, choices);
    }
    if (node)
        return error_input(error, "'%s' is not a number", path);
    const char *nearest = suggest_path(path, outline, paths);
    return nearest ? error_input(error, "the result has no '%s'; did you mean '%s'?", path, nearest)
                   : error_input(error, "the result has no '%s'; --json shows what it has", path);
}
