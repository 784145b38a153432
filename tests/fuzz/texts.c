/* The parsers of short texts. Each line of the input goes to one, by its first letter. */
#include "bench/pages/report/run.h"
#include "bench/study/compare/axis.h"
#include "bench/study/compare/metrics.h"
#include "common/movement/resolve.h"
#include "common/part/cores.h"
#include "common/wire/message.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scenarios.h"

static const char *folder(void)
{
    static const char *path;
    if (!path)
        path = g_path_get_dirname(scratch_path("cpu.max"));
    return path;
}

static void write_in_folder(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder(), name, NULL);
    write_input(path, text_bytes(text));
}

static bool read_axis(const char *text)
{
    struct error error = {0};
    struct axis axis;
    const bool read = judged(axis_parse(text, &axis, &error), &error);
    for (guint i = 0; read && i < axis.values->len; i++)
        axis_other_option(&axis, axis.values->pdata[i]);
    axis_clear(&axis);
    return read;
}

static bool read_metrics(char *text, bool is_plot)
{
    struct error error = {0};
    metrics all = {0};
    plots drawn = {0};
    char *texts[] = {text, NULL};
    const struct compare_request request = {.metrics = texts, .plots = texts};
    const bool read = judged(is_plot ? metrics_plot(&request, 0, &all, &drawn, &error)
                                     : metrics_choose(&request, 0, false, &all, &error),
                             &error);
    for (size_t i = 0; i < drawn.count; i++)
        assert_true(drawn.items[i].x < all.count && drawn.items[i].y < all.count);
    free(drawn.items);
    metrics_clear(&all);
    return read;
}

static bool read_site_names(const char *text)
{
    struct error error = {0};
    g_autoptr(scenario_draft) draft = draft_new();
    const bool is_set = draft_set(draft, "sites", "azure", &error) &&
                        draft_set(draft, "site", text, &error) &&
                        draft_set(draft, "server-sites", text, &error);
    struct scenario *scenario = is_set ? scenario_resolve(draft, &error) : NULL;
    const bool read = judged(scenario, &error);
    scenario_free(scenario);
    return read;
}

static bool read_quota(const char *groups, const char *limit)
{
    write_in_folder("cpu.max", limit);
    const double quota = cores_quota_under(folder(), groups);
    assert_true(quota >= 0);
    return isfinite(quota);
}

static bool read_pictures(const char *rows)
{
    static struct scenario *scenario;
    if (!scenario)
        scenario = scenario_of("avatars=4");
    struct error error = {0};
    g_autofree char *text = g_strconcat(
        "time_s,observer,others,avatar,in_range,ghost,true_x,true_y,shown_x,shown_y\n", rows, NULL);
    write_in_folder("pictures.csv", text);
    json_auto_t *arena = json_object();
    return judged(run_pictures(arena, scenario, folder(), &error), &error);
}

bool fuzz_texts(struct bytes input)
{
    g_autofree char *all = memory_text(input.data, input.size);
    g_auto(GStrv) lines = g_strsplit(all, "\n", 12);
    g_autoptr(GString) groups = g_string_new(NULL);
    g_autoptr(GString) rows = g_string_new(NULL);
    bool read = false;
    for (char **line = lines; *line; line++) {
        char *text = *line + MIN(strlen(*line), 2);
        if (**line == 'v')
            read |= read_axis(text);
        else if (**line == 'm' || **line == 'p')
            read |= read_metrics(text, **line == 'p');
        else if (**line == 's')
            read |= read_site_names(text);
        else if (**line == 'g' && !strstr(text, "..")) /* which would lead out of the folder */
            g_string_append_printf(groups, "%s\n", text);
        else if (**line == 'q')
            read |= read_quota(groups->str, text);
        else if (**line == 'r')
            g_string_append_printf(rows, "%s\n", text);
    }
    return (rows->len && read_pictures(rows->str)) || read;
}
