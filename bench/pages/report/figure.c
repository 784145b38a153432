#include "bench/pages/report/figure.h"

#define ROW_SHARE 0.72 /* of a category's height, which its series divide */

static const char *const LAYOUT_NAMES[] = {"plane", "rows", "map"};
static const char *const STROKE_NAMES[] = {"line", "dashed", "hairline", "area",
                                           "dots", "rings",  "bars",     "curve"};

/* To six figures, but never coarser than whole numbers. */
static json_t *value_json(double value)
{
    if (!isfinite(value))
        return json_null();
    double scale = 1;
    while (value != 0 && fabs(value) * scale < 1e5 && scale < 1e22)
        scale *= 10;
    return json_real(round(value * scale) / scale);
}

/* Times on a wall clock need all their figures. */
static json_t *place_json(double value)
{
    return isfinite(value) && fabs(value) > 100 ? json_real(round(value * 1e3) / 1e3) : value_json(value);
}

static json_t *axis_json(const struct axis *axis)
{
    const char *label = axis->label ? axis->label : "";
    const bool fixed = axis->min < axis->max;
    return json_pack("{so sb sb so so}", "title",
                     axis->unit && *axis->unit ? page_text("%s (%s)", label, axis->unit)
                                               : page_text("%s", label),
                     "log", axis->log, "zero", !axis->loose && !axis->log, "min",
                     place_json(fixed ? axis->min : NAN), "max", place_json(fixed ? axis->max : NAN));
}

json_t *page_figure(struct page *page, const struct figure *figure)
{
    json_t *json = figure->layout == LAYOUT_MAP ? json_pack("{so}", "title", page_text("%s", figure->title))
                                                : json_incref(page_block(page, "figure", figure->title));
    json_object_update_new(json, json_pack("{ss ss so so s[] s[] s[] s[] sn}", "name", figure->name, "layout",
                                           LAYOUT_NAMES[figure->layout], "x", axis_json(&figure->x), "y",
                                           axis_json(&figure->y), "series", "categories", "marks", "labels",
                                           "shade"));
    json_array_append_new(page->figures, json);
    return json;
}

static void share_rows(const json_t *all)
{
    const double count = (double)json_array_size(all), thickness = ROW_SHARE / count;
    for (size_t i = 0; i < json_array_size(all); i++)
        json_object_update_new(json_array_get(all, i),
                               json_pack("{so so}", "thickness", value_json(thickness), "offset",
                                         value_json(((double)i - (count - 1) / 2) * thickness)));
}

json_t *figure_series(json_t *figure, const char *name, struct colour colour, enum stroke stroke)
{
    json_t *series = json_pack("{so ss ss s[]}", "name", page_text("%s", name), "colour", colour.text,
                               "stroke", STROKE_NAMES[stroke], "points");
    json_array_append_new(field_at(figure, "series"), series);
    if (field_is(figure, "layout", LAYOUT_NAMES[LAYOUT_ROWS]))
        share_rows(field_at(figure, "series"));
    return series;
}

void series_interval(json_t *series, double x, double y, double low, double high)
{
    json_t *point = json_array();
    json_array_append_new(point, place_json(x));
    json_array_append_new(point, value_json(y));
    if (isfinite(y) && isfinite(low) && isfinite(high)) {
        json_array_append_new(point, value_json(low));
        json_array_append_new(point, value_json(high));
    }
    json_array_append_new(json_object_get(series, "points"), point);
}

void series_widen(json_t *series, double left, double right)
{
    const json_t *points = field_at(series, "points");
    json_t *point = json_array_get(points, json_array_size(points) - 1);
    if (json_array_size(point) > 2 && isfinite(left) && isfinite(right)) {
        json_array_append_new(point, place_json(left));
        json_array_append_new(point, place_json(right));
    }
}

void series_point(json_t *series, double x, double y)
{
    series_interval(series, x, y, NAN, NAN);
}

bool series_has(const json_t *series, size_t place)
{
    for_each_item (point, field_at(series, "points"))
        if (json_array_size(point) > place)
            return true;
    return false;
}

void figure_category(json_t *figure, const char *name)
{
    json_array_append_new(field_at(figure, "categories"), page_text("%s", name));
}

void series_value(json_t *series, double value, double low, double high)
{
    series_interval(series, (double)json_array_size(field_at(series, "points")), value, low, high);
}

static json_t *mark_json(double x, const char *label)
{
    return json_pack("{so so}", "x", place_json(x), "label", page_text("%s", label));
}

void figure_mark(json_t *figure, double x, const char *label)
{
    if (isfinite(x))
        json_array_append_new(field_at(figure, "marks"), mark_json(x, label));
}

void figure_alarm(json_t *figure, double x, const char *label)
{
    if (!isfinite(x))
        return;
    json_t *mark = mark_json(x, label);
    json_object_set_new(mark, "alarm", json_true());
    json_array_append_new(field_at(figure, "marks"), mark);
}

void figure_shade(json_t *figure, double x, const char *label)
{
    json_object_set_new(figure, "shade", mark_json(x, label));
}

void figure_label(json_t *figure, double x, double y, const char *label)
{
    json_t *mark = mark_json(x, label);
    json_object_set_new(mark, "y", place_json(y));
    json_array_append_new(field_at(figure, "labels"), mark);
}
