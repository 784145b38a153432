#include "bench/study/diff/settings.h"

#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "common/text/json.h"

/* A setting that repeats, such as `at`, lists its values. */
static void add_text(json_t *settings, const char *name, const char *value)
{
    const char *before = json_string_value(json_object_get(settings, name));
    g_autofree char *text = before ? g_strconcat(before, "; ", value, NULL) : g_strdup(value);
    json_object_set_new(settings, name, json_text(text));
}

static void add_value(json_t *settings, const char *name, const json_t *value)
{
    if (!value || json_is_null(value))
        return;
    char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    add_text(settings, name, json_string_value(value) ?: dumped);
    free(dumped);
}

/* Written out afresh, an older release's scenario has today's options too, with the values that it implied.
 */
static void add_scenario(json_t *settings, const char *folder)
{
    struct error error;
    struct scenario *scenario = folder_read_scenario(folder, &error);
    if (!scenario) {
        add_text(settings, "scenario", error.message);
        return;
    }
    /* 0.2.0 saved t2's default tick as a time. */
    if (scenario->tick == scenario->sync_period * 3 / (4 * (nanos)scenario->maxtick))
        scenario->tick = 0;
    g_autofree char *text = scenario_to_text(scenario);
    scenario_free(scenario);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) halves = g_strsplit(*line, " = ", 2);
        if (halves[0] && halves[1] && strcmp(halves[0], "input") != 0)
            add_text(settings, halves[0], halves[1]);
    }
}

json_t *settings_of_result(const char *folder, const json_t *summary)
{
    json_t *settings = json_object(), *value;
    const char *name;
    json_object_foreach (field_at(summary, "settings"), name, value)
        add_value(settings, name, value);
    if (field_at(summary, "settings")) {
        add_value(settings, "strategy", field_at(summary, "alloc"));
        add_value(settings, "logged clients", field_at(summary, "clients"));
        add_value(settings, "logged updates", field_at(summary, "updates"));
    }
    add_value(settings, "version", field_at(summary, "version"));
    for_each_item (input, field_at(summary, "inputs")) {
        g_autofree char *label = g_strconcat("SHA-256 of ", field_string(input, "role", ""), NULL);
        if (!field_is(input, "role", "scenario"))
            add_value(settings, label, field_at(input, "sha256"));
    }
    for_each_item (host, field_is_true(summary, "simulated") ? NULL : field_at(summary, "hosts")) {
        add_value(settings, "hosts", field_at(host, "name"));
        add_value(settings, "processors", field_at(host, "cpu"));
        add_value(settings, "cores", field_at(host, "cores"));
    }
    /* Only an evaluation of generated movement has a scenario. */
    g_autofree char *path = g_build_filename(folder, "scenario.ini", NULL);
    if (!field_at(summary, "settings") || g_file_test(path, G_FILE_TEST_EXISTS)) {
        json_auto_t *options = json_object();
        add_scenario(options, folder);
        json_object_update(settings, options);
    }
    return settings;
}

void settings_add_differences(json_t *list, json_t *old, json_t *new)
{
    json_auto_t *names = json_copy(old);
    json_object_update(names, new);
    const char *name;
    json_t *value;
    json_object_foreach (names, name, value) {
        json_t *before = json_object_get(old, name), *after = json_object_get(new, name);
        json_auto_t *difference = json_pack("{ss sO? sO?}", "name", name, "old", before, "new", after);
        bool is_news = !json_equal(before, after);
        for_each_item (listed, list)
            is_news &= !json_equal(listed, difference);
        if (is_news)
            json_array_append(list, difference);
    }
}
