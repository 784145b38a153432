/* The summary of the allocation experiment as files and as text. */
#include <glib.h>

#include "bench/papers/allocation.h"
#include "bench/papers/text.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "bench/support/output/sheet.h"
#include "common/text/numbers.h"
#include "common/text/save.h"

static void append_value(GString *row, const json_t *value)
{
    if (json_is_string(value))
        csv_append_cell(row, json_string_value(value));
    else if (json_is_number(value))
        g_string_append(row, number_text(json_number_value(value)).text);
    g_string_append_c(row, ',');
}

/* Appends the object's values, or else their dotted names, each followed by a comma. It skips arrays. */
static void append_fields(GString *row, json_t *object, const char *prefix, bool names)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        g_autofree char *name = g_strconcat(prefix, key, json_is_object(value) ? "." : ",", NULL);
        if (json_is_object(value))
            append_fields(row, value, name, names);
        else if (names && !json_is_array(value))
            g_string_append(row, name);
        else if (!json_is_array(value))
            append_value(row, value);
    }
}

static bool write_scenarios(const json_t *scenarios, const char *folder, struct error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row <= json_array_size(scenarios); row++) {
        append_fields(text, json_array_get(scenarios, row ? row - 1 : 0), "", !row);
        text->str[text->len - 1] = '\n';
    }
    return text_save(folder, "scenarios.csv", text->str, error);
}

static bool write_figure(const json_t *figure, const char *folder, struct error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "stations,clients,load,alloc,time_s,%s\n", field_string(figure, "measure", ""));
    for_each_item (series, json_object_get(figure, "series")) {
        for_each_numbered (sample, value, json_object_get(series, "values")) {
            append_fields(text, series, "", false);
            g_string_append_printf(text, "%g,%s\n", (double)sample * field_number(figure, "step_s"),
                                   number_text(json_number_value(value)).text);
        }
    }
    g_autofree char *name = g_strdup_printf("figure%g.csv", field_number(figure, "figure"));
    return text_save(folder, name, text->str, error);
}

bool paper_allocation_write(const json_t *summary, const char *folder, struct error *error)
{
    for_each_item (figure, json_object_get(summary, "figures"))
        if (!write_figure(figure, folder, error))
            return false;
    return write_scenarios(json_object_get(summary, "scenarios"), folder, error) &&
           folder_write_json(folder, "summary.json", summary, error);
}

static void append_ranking(GString *text, const json_t *strategies)
{
    g_autoptr(sheet) cells = sheet_new(1);
    sheet_cell(cells, "Strategy");
    for_each_item (other, strategies)
        sheet_cell(cells, "%s", field_string(other, "name", ""));
    sheet_cell(cells, "Cheapest");
    sheet_cell(cells, "Overfull despite room");
    for_each_item (strategy, strategies) {
        const json_t *ratios = field_at(strategy, "avoidable_ratio");
        sheet_row(cells);
        sheet_cell(cells, "%s", field_string(strategy, "name", ""));
        for_each_item (other, strategies)
            sheet_cell(cells, "%.3f",
                       json_number_value(json_object_get(ratios, field_string(other, "name", ""))));
        sheet_number(cells, field_number(strategy, "cheapest_in"));
        sheet_number(cells, field_number(strategy, "overfull_with_room_in"));
    }
    g_string_append(
        text,
        "\nAvoidable cost of each row over each column's (geometric mean), and numbers of scenarios:\n\n");
    sheet_append_text(cells, text);
}

char *paper_allocation_text(const json_t *summary)
{
    GString *text = g_string_new(NULL);
    g_string_printf(
        text,
        "Pulo and Houle, \"Evaluation of Virtual World Systems\": %zu scenarios, seed %" JSON_INTEGER_FORMAT
        ", estimator %s\n\n",
        json_array_size(json_object_get(summary, "scenarios")), field_integer(summary, "seed"),
        field_string(summary, "estimator", ""));
    paper_append_findings(text, summary);
    append_ranking(text, json_object_get(summary, "strategies"));
    paper_append_calibrated(text, summary);
    return g_string_free(text, FALSE);
}
