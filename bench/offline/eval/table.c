/* The summary as a table for people. */
#include <glib.h>

#include "bench/offline/eval/summary.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"
#include "common/base/memory.h"

static const struct row {
    const char *label, *path;
} ROWS[] = {
    {"total cost", "cost.total"},
    {"  updates", "cost.update"},
    {"  assignments", "cost.assign"},
    {"  overfull servers", "cost.overfull"},
    {"  as time", "cost.time"},
    {"  as data", "cost.data"},
    {"avoidable cost", "cost.avoidable"},
    {"deliveries", "deliveries"},
    {"  between servers", "interserver_deliveries"},
    {"  busiest server / mean", "load.imbalance"},
    {"  mean path, ms", "path_ms.mean"},
    {"  p95 path, ms", "path_ms.p95"},
    {"assignments", "assignments"},
    {"  migrations", "migrations"},
    {"final interserver links", "final.interserver_links"},
    {"final intraserver links", "final.intraserver_links"},
    {"final overfull clients", "final.overfull_clients"},
};

/* Whole with thousands separators, or to four figures if it is small. */
static struct readable figure_at(const json_t *document, const char *path)
{
    const double value = json_number_value(field_at(document, path));
    struct readable result = readable(value);
    if (fabs(value) < 999.5)
        snprintf(result.text, sizeof result.text, "%.4g", value);
    return result;
}

static void print_heading(const json_t *first, FILE *out)
{
    const json_t *settings = json_object_get(first, "settings");
    fprintf(out, "%s clients, %s servers, %s updates; neighbours %s", figure_at(first, "clients").text,
            figure_at(first, "servers").text, figure_at(first, "updates").text,
            field_string(settings, "neighbours", ""));
    const char *estimator = field_string(settings, "estimator", "");
    if (strcmp(estimator, "none") != 0)
        fprintf(out, ", estimator %s", estimator);
    if (json_is_number(json_object_get(settings, "from")))
        fprintf(out, ", from %.15g s", field_number(settings, "from"));
    if (json_is_number(json_object_get(settings, "to")))
        fprintf(out, ", to %.15g s", field_number(settings, "to"));
    fputs("\n\n", out);
}

static void print_lower_bound(const json_t *first, FILE *out)
{
    if (!json_is_number(field_at(first, "lower_bound.total")))
        return;
    fprintf(out,
            "\nLower bound: no allocation costs less than %s (%s avoidable).\n"
            "It is loose: the best allocation may cost far more, so the gap is not a saving on offer.\n",
            figure_at(first, "lower_bound.total").text, figure_at(first, "lower_bound.avoidable").text);
}

static void print_unserved(const json_t *first, FILE *out)
{
    const double count = field_number(first, "unserved");
    if (count > 0)
        fprintf(out,
                "UNSERVED: %s of these updates (%.3g%%) came from clients with no server.\n"
                "They cost nothing, so the costs below are too low.\n\n",
                figure_at(first, "unserved").text, 100 * count / field_number(first, "updates"));
}

void eval_summary_print(const json_t *summary, FILE *out)
{
    json_t *several = field_at(summary, "allocations");
    json_auto_t *allocations = several ? json_incref(several) : json_pack("[O]", summary);
    g_autoptr(sheet) cells = sheet_new(1);
    cells->gap = 3;
    sheet_cell(cells, "%24s", "");
    for_each_item (allocation, allocations)
        sheet_cell(cells, "%s", field_string(allocation, "alloc", "as logged"));
    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++) {
        if (g_str_has_prefix(row->path, "path_ms") &&
            isnan(field_number(json_array_get(allocations, 0), row->path)))
            continue;
        sheet_row(cells);
        sheet_cell(cells, "%s", row->label);
        for_each_item (allocation, allocations)
            sheet_cell(cells, "%s", figure_at(allocation, row->path).text);
    }
    const json_t *first = json_array_get(allocations, 0);
    print_heading(first, out);
    print_unserved(first, out);
    sheet_print(cells, out);
    print_lower_bound(first, out);
}
