#include <math.h>

#include "bench/pages/report/figure.h"
#include "bench/pages/report/gnuplot.h"

enum {
    LEGEND_LIMIT = 16,
};

#define LIST(figure, key) json_array_size(field_at(figure, key))

/* Between single quotes gnuplot runs no command and expands nothing. It misreads a doubled quote at the start
 * of a string or after another, so each quote is a string of its own. */
static void append_quoted(GString *script, const char *before, const char *text)
{
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "'", "'.\"'\".'", 0);
    g_string_append_printf(script, "%s'%s'", before, quoted->str);
}

static void append_preamble(GString *script, const json_t *figure)
{
    const char *name = field_string(figure, "name", "");
    const double rows = (double)LIST(figure, "categories") * fmax(2, (double)LIST(figure, "series"));
    const double height = field_is(figure, "layout", "map") ? 14 : rows > 0 ? 3.5 + 0.3 * rows : 8.5;
    g_string_append_printf(
        script,
        "# `gnuplot %s.gp`, from any folder, draws %s.csv as %s.pdf beside it.\n"
        "reset\n"
        "stem = ARG0 eq '' ? '%s' : (ARG0[1:1] eq '/' ? '' : './') . ARG0[1:strlen(ARG0) - 3]\n"
        "data = stem . '.csv'\nset encoding utf8\n"
        "set terminal pdfcairo noenhanced size 14cm,%.1fcm font 'Sans,10'\n"
        "set output stem . '.pdf'\n"
        "set datafile separator ','\nset datafile commentschars ''\n"
        "cell(n) = strcol(n) eq '' ? NaN : column(n)\n",
        name, name, name, name, height);
    append_quoted(script, "set title ", field_string(figure, "title", ""));
    g_string_append(script, "\nset border 3 lc rgb '#555555'\nset tics nomirror out scale 0.5,0\n"
                            "set errorbars 0.6\nset key below Left reverse samplen 2 height 1\n");
    /* Error bars blank out a disc of this size around their point. To some versions 0 means the default. */
    g_string_append(script, "set pointintervalbox 0.001\n");
    if (field_is(figure, "layout", "map"))
        g_string_append(script, "set size ratio -1\nunset key\n");
    else
        g_string_append_printf(script, "set grid %s lt 1 lw 0.5 lc rgb '#e2e2e2'\n",
                               rows > 0 ? "xtics" : "ytics");
    if (LIST(figure, "series") < 2 || LIST(figure, "series") > LEGEND_LIMIT)
        g_string_append(script, "unset key\n");
}

/* Of the numbers in some places of the points. The least exceeds the most if there are none. */
static void find_range(const json_t *figure, size_t first, size_t last, double *least, double *most)
{
    for_each_item (series, field_at(figure, "series"))
        for_each_item (point, field_at(series, "points"))
            for (size_t place = first; place <= last; place++)
                if (json_is_number(json_array_get(point, place))) {
                    *least = fmin(*least, json_number_value(json_array_get(point, place)));
                    *most = fmax(*most, json_number_value(json_array_get(point, place)));
                }
}

/* gnuplot cannot scale an axis to one value, or to none. */
static void append_range(GString *script, const json_t *figure, const char *name, bool holds_values)
{
    const json_t *axis = field_at(figure, name);
    double least = INFINITY, most = -INFINITY;
    find_range(figure, holds_values ? POINT_VALUE : POINT_X, holds_values ? POINT_HIGH : POINT_X, &least,
               &most);
    if (!holds_values)
        find_range(figure, POINT_LEFT, POINT_RIGHT, &least, &most);
    for (size_t i = 0; *name == 'x' && i < LIST(figure, "marks"); i++) {
        least = fmin(least, field_number(json_array_get(field_at(figure, "marks"), i), "x"));
        most = fmax(most, field_number(json_array_get(field_at(figure, "marks"), i), "x"));
    }
    if (least > most)
        least = most = 1;
    if (field_is_true(axis, "log")) {
        least /= 1.25;
        most *= 1.25;
    } else {
        const bool from_zero = field_is_true(axis, "zero") && least >= 0;
        const double margin = most > least && !from_zero ? 0.05 * (most - least)
                              : most != 0                ? 0.05 * fabs(most)
                                                         : 1;
        least = from_zero ? 0 : least - margin;
        most += margin;
    }
    const bool fixed = json_is_number(field_at(axis, "min"));
    g_string_append_printf(script, "set %srange [%.14g:%.14g]\n", name,
                           fixed ? field_number(axis, "min") : least,
                           fixed ? field_number(axis, "max") : most);
}

static void append_axis(GString *script, const json_t *figure, const char *name, bool holds_values)
{
    const json_t *axis = field_at(figure, name);
    if (field_is(axis, "title", ""))
        g_string_append_printf(script, "unset border\nunset %stics\n", name);
    g_string_append_printf(script, "set format %s '%%.10g'\nset %slabel ", name, name);
    append_quoted(script, "", field_string(axis, "title", ""));
    g_string_append_c(script, '\n');
    if (field_is_true(axis, "log"))
        g_string_append_printf(script, "set logscale %s\n", name);
    append_range(script, figure, name, holds_values);
}

static void append_categories(GString *script, const json_t *categories)
{
    g_string_append_printf(script, "set yrange [%zu - 0.5:-0.5]\nset ytics scale 0 (",
                           json_array_size(categories));
    for (size_t i = 0; i < json_array_size(categories); i++) {
        /* A tic's label is a format. */
        g_autoptr(GString) label = g_string_new(json_string_value(json_array_get(categories, i)));
        g_string_replace(label, "%", "%%", 0);
        append_quoted(script, i ? ", " : "", label->str);
        g_string_append_printf(script, " %zu", i);
    }
    g_string_append(script, ")\n");
}

static void append_annotations(GString *script, const json_t *figure)
{
    if (json_is_object(field_at(figure, "shade")))
        g_string_append_printf(script,
                               "set object rectangle from graph 0, graph 0 to first %.14g, graph 1 behind "
                               "fc rgb '#f0f0f0' fs solid noborder\n",
                               field_number(figure, "shade.x"));
    for_each_numbered (index, mark, field_at(figure, "marks")) {
        const double x = field_number(mark, "x");
        append_quoted(script, "set label ", field_string(mark, "label", ""));
        g_string_append_printf(
            script,
            " at %.14g, graph %.2f offset 0.5,-0.5 font ',8' front\n"
            "set arrow from %.14g, graph 0 to %.14g, graph 1 nohead front dt 3 lc rgb '#555555'\n",
            x, 1 - 0.07 * (double)(index % 3), x, x);
    }
    for_each_numbered (index, mark, field_at(figure, "labels")) {
        append_quoted(script, "set label ", field_string(mark, "label", ""));
        g_string_append_printf(script, " at %.14g, %.14g center font 'Sans Bold,9' front\n",
                               field_number(mark, "x"), field_number(mark, "y"));
    }
}

/* With no bar alone they would look like 0. */
static void append_gaps(GString *script, const json_t *series)
{
    for_each_numbered (index, point, field_at(series, "points"))
        if (field_is(series, "stroke", "bars") && json_is_null(json_array_get(point, POINT_VALUE)))
            g_string_append_printf(script, "set label 'not measured' at graph 0.01, first %g font ',7'\n",
                                   (double)index + field_number(series, "offset"));
}

static const char *style_of(const json_t *series, bool on_map)
{
    static const char *const STYLES[][2] = {
        {"dashed", "lines dt 2 lw 1.2"},
        {"hairline", "lines lw 0.3"},
        {"dots", "points pt 7 ps 0.55"},
        {"area", "filledcurves x1 fs solid 0.6 noborder"},
        {"rings", "points pt 6 ps 1"},
        {"bars", "boxxyerror fs solid 0.75 noborder"},
        {"curve", "linespoints lw 1.4 pt 7 ps 0.45"},
    };
    if (on_map && field_is(series, "stroke", "dots"))
        return "points pt 7 ps 0.3";
    for (size_t i = 0; i < G_N_ELEMENTS(STYLES); i++)
        if (field_is(series, "stroke", STYLES[i][0]))
            return STYLES[i][1];
    return "lines lw 1.4";
}

/* The series' rows of the CSV file start after `skipped` lines. */
static void append_series(GString *script, const json_t *figure, const json_t *series, size_t skipped)
{
    const bool in_rows = LIST(figure, "categories") > 0, is_bar = field_is(series, "stroke", "bars");
    const char *colour = field_string(series, "colour", "");
    g_autofree char *rows =
        g_strdup_printf(", \\\n  data skip %zu every ::0::%zu using", skipped, LIST(series, "points") - 1);
    g_autofree char *place = in_rows ? g_strdup_printf("(cell(3)):($0 + %g)", field_number(series, "offset"))
                                     : g_strdup("2:(cell(3))");
    g_string_append_printf(script, "%s %s", rows, place);
    if (is_bar) {
        const double middle = field_number(series, "offset"), half = 0.45 * field_number(series, "thickness");
        g_string_append_printf(script, ":(0):(cell(3)):($0 + %g):($0 + %g)", middle - half, middle + half);
    }
    g_string_append_printf(script, " with %s lc rgb '%s'",
                           style_of(series, field_is(figure, "layout", "map")), colour);
    append_quoted(script, " title ",
                  field_is(series, "stroke", "hairline") ? "" : field_string(series, "name", ""));
    if (series_has(series, POINT_LEFT))
        g_string_append_printf(script, "%s %s:(cell(6)):(cell(7)) with xerrorbars pt -1 lc rgb '%s' notitle",
                               rows, place, colour);
    if (series_has(series, POINT_LOW))
        g_string_append_printf(script, "%s %s:(cell(4)):(cell(5)) with %serrorbars pt -1 lc rgb '%s' notitle",
                               rows, place, in_rows ? "x" : "y", is_bar ? "#222222" : colour);
}

char *gnuplot_script(const json_t *figure)
{
    const bool in_rows = LIST(figure, "categories") > 0;
    GString *script = g_string_new(NULL);
    append_preamble(script, figure);
    append_axis(script, figure, "x", in_rows);
    if (in_rows)
        append_categories(script, field_at(figure, "categories"));
    else
        append_axis(script, figure, "y", true);
    append_annotations(script, figure);
    size_t skipped = 1;
    for_each_item (series, field_at(figure, "series"))
        append_gaps(script, series);
    g_string_append(script, "plot NaN notitle");
    for_each_item (series, field_at(figure, "series")) {
        if (LIST(series, "points"))
            append_series(script, figure, series, skipped);
        skipped += LIST(series, "points");
    }
    g_string_append_c(script, '\n');
    return g_string_free(script, FALSE);
}
