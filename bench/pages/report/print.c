#include "bench/pages/report/print.h"

#include <errno.h>
#include <glib.h>

#include "bench/pages/report/figure.h"
#include "bench/pages/report/gnuplot.h"
#include "bench/support/output/folder.h"
#include "common/text/numbers.h"
#include "common/text/save.h"

static void append_number(GString *text, const json_t *number)
{
    g_string_append_c(text, ',');
    if (json_is_number(number))
        g_string_append(text, number_text(json_number_value(number)).text);
}

static void append_series(GString *text, const json_t *series, const json_t *categories, size_t last)
{
    g_autoptr(GString) name = g_string_new(NULL);
    csv_append_cell(name, field_string(series, "name", ""));
    for_each_numbered (index, point, field_at(series, "points")) {
        g_string_append(text, name->str);
        if (index < json_array_size(categories))
            csv_append_cell(g_string_append_c(text, ','),
                            json_string_value(json_array_get(categories, index)));
        else
            append_number(text, json_array_get(point, POINT_X));
        for (size_t i = POINT_VALUE; i <= last; i++)
            append_number(text, json_array_get(point, i));
        g_string_append_c(text, '\n');
    }
}

static char *csv_text(const json_t *figure)
{
    const json_t *categories = field_at(figure, "categories"), *all = field_at(figure, "series");
    const bool in_rows = json_array_size(categories) > 0;
    GString *text = g_string_new("series,");
    csv_append_cell(text, in_rows ? "category" : field_string(figure, "x.title", ""));
    csv_append_cell(g_string_append_c(text, ','), field_string(figure, in_rows ? "x.title" : "y.title", ""));
    bool is_wide = false;
    for_each_item (series, all)
        is_wide |= series_has(series, POINT_LEFT);
    g_string_append(text, is_wide ? ",low,high,left,right\n" : ",low,high\n");
    for (size_t i = 0; i < json_array_size(all); i++)
        append_series(text, json_array_get(all, i), categories, is_wide ? POINT_RIGHT : POINT_HIGH);
    return g_string_free(text, FALSE);
}

static bool write_part(const char *folder, const json_t *figure, const char *suffix, char *text,
                       struct error *error)
{
    g_autofree char *name = g_strconcat(field_string(figure, "name", ""), suffix, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    /* Replacing a file waits for the disk, which these are not worth. */
    remove(path);
    const bool written = text_save(folder, name, text, error);
    g_free(text);
    return written;
}

bool print_figures(const json_t *figures, const char *folder, struct error *error)
{
    g_autofree char *inner = g_build_filename(folder, "figures", NULL);
    if (json_array_size(figures) && g_mkdir_with_parents(inner, 0777))
        return error_failed(error, "cannot create the folder %s: %s", inner, g_strerror(errno));
    for_each_item (figure, figures)
        if (!write_part(inner, figure, ".csv", csv_text(figure), error) ||
            !write_part(inner, figure, ".gp", gnuplot_script(figure), error))
            return false;
    return true;
}
