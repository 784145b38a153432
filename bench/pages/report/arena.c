#include "bench/pages/report/arena.h"

#include "bench/pages/replay/packed.h"
#include "bench/pages/report/figure.h"

/* One view of one frame, unpacked. */
struct still {
    const json_t *servers;
    const GArray *owners, *links;
};

json_t *page_replay(struct page *page, json_t *replay)
{
    json_t *block = page_block(page, "replay", "");
    json_object_set(block, "replay", replay);
    block_caption(
        block, "Colour is the server. A cell is the ground nearest to that server's avatars. Links "
               "join neighbours, and the dark ones cross servers. A ring's area follows its load, and a red "
               "count is over capacity.");
    if (*field_string(replay, "sampling", ""))
        block_caption(block, "%s", field_string(replay, "sampling", ""));
    return block;
}

static void draw_links(json_t *series, const struct still *still, const GArray *points, bool crossing)
{
    const uint16_t *owners = (const uint16_t *)still->owners->data,
                   *ends = (const uint16_t *)still->links->data;
    for (guint i = 0; i + 1 < still->links->len; i += 2) {
        if (MAX(ends[i], ends[i + 1]) >= MIN(points->len, still->owners->len) ||
            (owners[ends[i]] != owners[ends[i + 1]]) != crossing)
            continue;
        const struct point from = g_array_index(points, struct point, ends[i]);
        const struct point to = g_array_index(points, struct point, ends[i + 1]);
        series_point(series, from.x, from.y);
        series_point(series, to.x, to.y);
        series_point(series, to.x, NAN);
    }
}

/* `label_key` names the place of each server's label. */
static void draw_still(json_t *figure, const struct still *still, const GArray *points, const char *label_key)
{
    const struct colour faint = colour_lighten(COLOUR_NEUTRAL, 0.7), dark = {"#5a6270"};
    draw_links(figure_series(figure, "links within a server", faint, STROKE_HAIRLINE), still, points, false);
    draw_links(figure_series(figure, "links across servers", dark, STROKE_HAIRLINE), still, points, true);
    for (size_t index = 0; index < json_array_size(still->servers); index++) {
        const json_t *server = json_array_get(still->servers, index), *place = field_at(server, label_key);
        const char *name = field_string(server, "name", "s");
        json_t *series = figure_series(
            figure, name, palette_colour(g_ascii_strtoull(name + !!*name, NULL, 10)), STROKE_DOTS);
        for (guint i = 0; i < MIN(points->len, still->owners->len); i++)
            if (g_array_index(still->owners, uint16_t, i) == index)
                series_point(series, g_array_index(points, struct point, i).x,
                             g_array_index(points, struct point, i).y);
        if (json_is_array(place) && json_array_size(still->servers) <= 64)
            figure_label(figure, json_number_value(json_array_get(place, 0)),
                         json_number_value(json_array_get(place, 1)), name);
    }
}

void page_replay_stills(struct page *page, const json_t *replay)
{
    const json_t *frame =
        json_array_get(field_at(replay, "frames"), (size_t)field_integer(replay, "opening"));
    const json_t *view = json_array_get(field_at(frame, "views"), 0);
    g_autoptr(GArray) owners = unpack_numbers(field_at(view, "owners"));
    g_autoptr(GArray) links = unpack_numbers(field_at(frame, "links"));
    g_autoptr(GArray) points = unpack_points(field_at(frame, "points"), unpack_box(field_at(frame, "box")));
    g_autoptr(GArray) places = unpack_points(field_at(view, "places"), UNIT_SQUARE);
    const struct still still = {field_at(view, "servers"), owners, links};
    const char *sampled = *field_string(replay, "sampling", "") ? " (sampled)" : "";
    g_autofree char *arena = g_strdup_printf("Arena at %.14g s%s", field_number(frame, "time"), sampled);
    g_autofree char *graph =
        g_strdup_printf("Communication graph at %.14g s%s", field_number(frame, "time"), sampled);
    draw_still(page_figure(page, &(struct figure){"arena",
                                                  arena,
                                                  LAYOUT_MAP,
                                                  {"x", "world units", .loose = true},
                                                  {"y", "world units", .loose = true}}),
               &still, points, "centre");
    draw_still(page_figure(page, &(struct figure){"graph", graph, LAYOUT_MAP, {.max = 1}, {.max = 1}}),
               &still, places, "ring");
}

struct scene_settings run_scene_settings(const struct scenario *scenario)
{
    static const char *const VIEWS[] = {"as run"};
    const struct bounds world = {.max = {scenario->world, scenario->world}};
    return (struct scene_settings){.neighbourhood = neighbourhood_circle(scenario->aoi),
                                   .views = VIEWS,
                                   .view_count = 1,
                                   .avatars = scenario->avatars,
                                   .bounds = scenario->trace ? EMPTY_BOUNDS : world};
}
