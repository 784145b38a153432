/* The summary as a table for people. */
#include <glib.h>

#include "bench/offline/eval/summary.h"
#include "common/base/memory.h"

enum {
    LABEL_WIDTH = 24,
    COLUMN_GAP = 3,
};

static const struct row {
    const char *label, *group, *key;
} ROWS[] = {
    {"total cost", "cost", "total"},
    {"  updates", "cost", "update"},
    {"  assignments", "cost", "assign"},
    {"  overfull servers", "cost", "overfull"},
    {"  as time", "cost", "time"},
    {"  as data", "cost", "data"},
    {"avoidable cost", "cost", "avoidable"},
    {"deliveries", NULL, "deliveries"},
    {"  between servers", NULL, "interserver_deliveries"},
    {"  busiest server / mean", "load", "imbalance"},
    {"assignments", NULL, "assignments"},
    {"  migrations", NULL, "migrations"},
    {"final interserver links", "final", "interserver_links"},
    {"final intraserver links", "final", "intraserver_links"},
    {"final overfull clients", "final", "overfull_clients"},
};

static double number_in(const json_t *document, const char *group, const char *key)
{
    return json_number_value(json_object_get(group ? json_object_get(document, group) : document, key));
}

/* Whole with thousands separators, or to four figures if it is small. Release with g_free(). */
static char *figure_text(double value)
{
    if (fabs(value) < 999.5)
        return g_strdup_printf("%.4g", value);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", value);
    for (gssize at = (gssize)text->len - 3; at > (value < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

static void print_heading(const json_t *first, FILE *out)
{
    const json_t *settings = json_object_get(first, "settings");
    g_autofree char *clients = figure_text(number_in(first, NULL, "clients"));
    g_autofree char *servers = figure_text(number_in(first, NULL, "servers"));
    g_autofree char *updates = figure_text(number_in(first, NULL, "updates"));
    fprintf(out, "%s clients, %s servers, %s updates; neighbours %s", clients, servers, updates,
            json_string_value(json_object_get(settings, "neighbours")));
    const char *estimator = json_string_value(json_object_get(settings, "estimator"));
    if (strcmp(estimator, "none") != 0)
        fprintf(out, ", estimator %s", estimator);
    if (json_is_number(json_object_get(settings, "from")))
        fprintf(out, ", from %.15g s", number_in(settings, NULL, "from"));
    if (json_is_number(json_object_get(settings, "to")))
        fprintf(out, ", to %.15g s", number_in(settings, NULL, "to"));
    fputs("\n\n", out);
}

/* Its heading, then a cell for each row. */
static GPtrArray *column_of(const json_t *allocation)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    const char *name = json_string_value(json_object_get(allocation, "alloc"));
    g_ptr_array_add(cells, g_strdup(name ? name : "as logged"));
    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++)
        g_ptr_array_add(cells, figure_text(number_in(allocation, row->group, row->key)));
    return cells;
}

static void print_columns(const GPtrArray *columns, FILE *out)
{
    for (guint row = 0; row <= COUNT_OF(ROWS); row++) {
        fprintf(out, "%-*s", LABEL_WIDTH, row ? ROWS[row - 1].label : "");
        for (guint i = 0; i < columns->len; i++) {
            const GPtrArray *cells = columns->pdata[i];
            glong width = 0;
            for (guint other = 0; other < cells->len; other++)
                width = MAX(width, g_utf8_strlen(cells->pdata[other], -1));
            const char *cell = cells->pdata[row];
            fprintf(out, "%*s%s", (int)(COLUMN_GAP + width - g_utf8_strlen(cell, -1)), "", cell);
        }
        fputc('\n', out);
    }
}

static void print_lower_bound(const json_t *first, FILE *out)
{
    if (!json_is_number(json_object_get(json_object_get(first, "lower_bound"), "total")))
        return;
    g_autofree char *total = figure_text(number_in(first, "lower_bound", "total"));
    g_autofree char *avoidable = figure_text(number_in(first, "lower_bound", "avoidable"));
    fprintf(out,
            "\nLower bound: no allocation costs less than %s (%s avoidable).\n"
            "It is loose: the best allocation may cost far more, so the gap is not a saving on offer.\n",
            total, avoidable);
}

static void print_unserved(const json_t *first, FILE *out)
{
    const double count = number_in(first, NULL, "unserved");
    g_autofree char *text = figure_text(count);
    if (count > 0)
        fprintf(out,
                "UNSERVED: %s of these updates (%.3g%%) came from clients with no server.\n"
                "They cost nothing, so the costs below are too low.\n\n",
                text, 100 * count / number_in(first, NULL, "updates"));
}

void eval_summary_print(const json_t *summary, FILE *out)
{
    const json_t *allocations = json_object_get(summary, "allocations");
    const json_t *first = allocations ? json_array_get(allocations, 0) : summary;
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_add(columns, column_of(first));
    for (size_t i = 1; i < json_array_size(allocations); i++)
        g_ptr_array_add(columns, column_of(json_array_get(allocations, i)));
    print_heading(first, out);
    print_unserved(first, out);
    print_columns(columns, out);
    print_lower_bound(first, out);
}
