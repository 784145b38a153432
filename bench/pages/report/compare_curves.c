#include "bench/pages/report/compare_curves.h"

#include "bench/pages/report/figure.h"
#include "bench/study/compare/reading.h"

#define LOG_SPAN 12 /* an axis whose ends differ by this factor is logarithmic */
#define ALONG_AXIS SIZE_MAX

static const json_t *metric_at(const json_t *summary, size_t index)
{
    return json_array_get(field_at(summary, "metrics"), index);
}

char *metric_figure_name(const json_t *summary, size_t metric)
{
    char *name =
        g_strdup_printf("%zu-%.60s", metric + 1, field_string(metric_at(summary, metric), "path", ""));
    return g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS, '-');
}

/* `x` is a metric, or ALONG_AXIS. */
static double x_of(const json_t *variant, size_t x)
{
    return x == ALONG_AXIS ? field_number(variant, "x") : field_number(variant_measure(variant, x), "mean");
}

static void add_point(json_t *series, const json_t *variant, size_t y, size_t x)
{
    const json_t *up = variant_measure(variant, y), *across = variant_measure(variant, x);
    if (isnan(x_of(variant, x)))
        return;
    series_interval(series, x_of(variant, x), field_number(up, "mean"), field_number(up, "low"),
                    field_number(up, "high"));
    series_widen(series, field_number(across, "low"), field_number(across, "high"));
}

/* A curve that flattens under overload would otherwise read as good news. */
static void ring_lost_work(json_t *figure, const json_t *summary, size_t y, size_t x)
{
    json_t *rings = NULL;
    for_each_item (variant, field_at(summary, "variants")) {
        const json_t *up = variant_measure(variant, y);
        const char *objection =
            field_string(up, "objection", field_string(variant_measure(variant, x), "objection", NULL));
        if (!objection || isnan(x_of(variant, x)) || isnan(field_number(up, "mean")))
            continue;
        if (!rings) {
            rings = figure_series(figure, "lost work", COLOUR_NEUTRAL, STROKE_RINGS);
            block_caption(figure, "A ringed point may be too low, as where %s.", objection);
        }
        series_point(rings, x_of(variant, x), field_number(up, "mean"));
    }
}

static void note_coinciding(json_t *figure)
{
    const json_t *all = field_at(figure, "series");
    for_each_numbered (index, series, all)
        for (size_t earlier = 0; earlier < index; earlier++)
            if (json_equal(field_at(series, "points"), field_at(json_array_get(all, earlier), "points"))) {
                block_caption(figure, "Some series coincide, and only the last of them shows.");
                return;
            }
}

/* A curve for each series or, without an axis, a dot for each variant. */
static void fill_figure(json_t *figure, const json_t *summary, size_t y, size_t x)
{
    for_each_numbered (index, name, field_at(summary, "axis.series")) {
        json_t *series = figure_series(figure, json_string_length(name) ? json_string_value(name) : "mean",
                                       palette_colour(index), STROKE_CURVE);
        for_each_item (point, field_at(summary, "axis.points"))
            add_point(series, summary_variant_at(summary, point, index), y, x);
    }
    if (!json_is_object(field_at(summary, "axis")))
        for_each_numbered (index, variant, field_at(summary, "variants"))
            add_point(
                figure_series(figure, field_string(variant, "name", ""), palette_colour(index), STROKE_DOTS),
                variant, y, x);
    block_caption(figure, "Means with %g%% intervals.", 100 * field_number(summary, "mean_confidence"));
    for_each_item (variant, field_at(summary, "variants"))
        if (isnan(field_number(variant_measure(variant, y), "mean")) ||
            (x != ALONG_AXIS && isnan(x_of(variant, x)))) {
            block_caption(figure,
                          "A point is left out where a figure was not measured, or was null in some run.");
            break;
        }
    note_coinciding(figure);
    ring_lost_work(figure, summary, y, x);
}

static bool spans_widely(const json_t *summary, size_t x)
{
    double least = NAN, most = NAN;
    for_each_item (variant, field_at(summary, "variants")) {
        least = fmin(least, fmin(x_of(variant, x), field_number(variant_measure(variant, x), "low")));
        most = fmax(most, x_of(variant, x));
    }
    return least > 0 && most >= LOG_SPAN * least;
}

static bool has_something_to_draw(const json_t *summary, size_t metric)
{
    for_each_item (variant, field_at(summary, "variants"))
        if (fabs(field_number(variant_measure(variant, metric), "mean")) > 0)
            return true;
    return false;
}

void draw_curves(struct page *page, const json_t *summary)
{
    const struct axis across = {field_string(summary, "axis.key", ""), field_string(summary, "axis.unit", ""),
                                .log = spans_widely(summary, ALONG_AXIS)};
    size_t drawn = 0;
    for_each_numbered (index, metric, field_at(summary, "metrics")) {
        if (!has_something_to_draw(summary, index))
            continue;
        if (!drawn++)
            page_section(page, "Curves");
        const char *title = field_string(metric, "title", "");
        g_autofree char *name = metric_figure_name(summary, index);
        json_t *figure = page_figure(page, &(struct figure){name, title, LAYOUT_PLANE, across, {title}});
        fill_figure(figure, summary, index, ALONG_AXIS);
        for_each_item (point, field_at(summary, "axis.points"))
            if (isnan(field_number(point, "x")))
                block_caption(figure, "For %s=%s, see the table.", across.label,
                              field_string(point, "value", ""));
    }
}

static size_t find_metric(const json_t *summary, const char *path)
{
    size_t index = 0;
    while (metric_at(summary, index) && !field_is(metric_at(summary, index), "path", path))
        index++;
    return index;
}

void draw_plots(struct page *page, const json_t *summary)
{
    for_each_numbered (index, plot, field_at(summary, "plots")) {
        if (!index)
            page_section(page, "Trade-offs");
        const size_t y = find_metric(summary, field_string(plot, "y", "")),
                     x = find_metric(summary, field_string(plot, "x", ""));
        const struct axis up = {field_string(metric_at(summary, y), "title", "")};
        const struct axis across = {field_string(metric_at(summary, x), "title", ""),
                                    .log = spans_widely(summary, x)};
        g_autofree char *name = g_strdup_printf("plot-%zu", index + 1);
        g_autofree char *title = g_strdup_printf("%s against %s", up.label, across.label);
        json_t *figure = page_figure(page, &(struct figure){name, title, LAYOUT_PLANE, across, up});
        if (json_is_object(field_at(summary, "axis")))
            block_caption(figure, "Each curve joins the values of %s in rising order.",
                          field_string(summary, "axis.key", ""));
        fill_figure(figure, summary, y, x);
    }
}
