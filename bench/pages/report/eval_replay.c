#include "bench/pages/report/eval_replay.h"

#include <glib.h>

#include "bench/offline/eval/record.h"
#include "bench/pages/replay/replay.h"
#include "bench/pages/report/eval_series.h"
#include "bench/pages/report/html.h"
#include "bench/support/output/fields.h"
#include "common/text/save.h"

static bool can_read_again(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!g_file_test(paths[i], G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
            return false;
    return true;
}

static bool save(const struct replay_request *request, const char *folder, struct error *error)
{
    json_auto_t *replay = request->source ? replay_film(request, error) : NULL;
    if (!replay)
        return false;
    json_object_set_new(replay, "format", json_integer(1));
    g_autofree char *text = json_of_page(replay);
    return text_save(folder, EVAL_REPLAY, text, error);
}

bool eval_replay_write(const struct eval_settings *settings, const char *const *paths, size_t count,
                       const json_t *summary, const char *folder, struct error *error)
{
    const json_t *allocations = field_at(summary, "allocations");
    const size_t views = CLAMP(settings->strategy_count, 1, SCENE_VIEW_LIMIT);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < views; i++) {
        const char *name = settings->strategy_count ? settings->strategies[i] : "as logged";
        g_ptr_array_add(names, g_utf8_make_valid(name, -1));
        g_ptr_array_add(folders, eval_allocation_folder(folder, name, i, settings->strategy_count));
    }
    g_autofree struct eval_series *series = g_new(struct eval_series, 1);
    if (!eval_series_read(folders->pdata[0], series, error))
        return false;
    if (!series->count || !can_read_again(paths, count))
        return true;
    const struct replay_request request = {
        .scene = {settings->neighbourhood, (const char *const *)names->pdata, views, series->peak_clients,
                  settings->bounds ? *settings->bounds : EMPTY_BOUNDS},
        .source = source_from_paths(paths, count, eval_needed_logfiles(settings), error),
        .allocation_paths = settings->strategy_count ? (const char *const *)folders->pdata : NULL,
        .stand_in_servers = settings->servers,
        .stand_in_capacity = &settings->capacity,
        .servers = field_number(allocations ? json_array_get(allocations, 0) : summary, "servers"),
        .from = llround(series->rows[0][EVAL_TIME] * 1e9),
        .to = llround(series->rows[series->count - 1][EVAL_TIME] * 1e9),
    };
    const bool saved = save(&request, folder, error);
    source_close(request.source);
    return saved;
}
