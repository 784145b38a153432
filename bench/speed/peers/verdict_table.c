#include <math.h>

#include "bench/speed/peers/verdict.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/sheet.h"

struct column {
    const char *heading, *key;
    int decimals;
    bool of_trial;
};

static const struct column COLUMNS[] = {
    {"Tick ms", "tick_ms", 1, false},
    {"Avatars", "avatars", 0, true},
    {"Ratio", "ratio", 2, false},
    {"Neighbours", "neighbours", 1, true},
    {"p99 ms", "p99_ms", 1, true},
    {"Relay CPU%", "relay_cpu_percent", 0, true},
    {"Load CPU%", "load_cpu_percent", 0, true},
    {"Relay us/delivery", "relay_us_per_delivery", 3, true},
};

static void add_row(sheet *cells, const json_t *cell, const json_t *system)
{
    const json_t *passed = field_at(system, "passed"), *failed = field_at(system, "failed");
    if (json_is_null(passed) && json_is_null(failed))
        return;
    const json_t *trial = json_is_null(passed) ? failed : passed;
    sheet_row(cells);
    sheet_cell(cells, "%-9s", field_string(cell, "cell", "-"));
    sheet_cell(cells, "%-11s", field_string(system, "system", "-"));
    for (const struct column *column = COLUMNS; column < COLUMNS + COUNT_OF(COLUMNS); column++) {
        const double value = field_number(column->of_trial ? trial : system, column->key);
        sheet_cell(cells, isnan(value) ? "-" : "%.*f", column->decimals, value);
    }
    const char *limit = field_string(system, "limit", NULL),
               *none = trial == passed ? "" : "; no trial passed";
    if (limit)
        sheet_cell(cells, "%s (%.0f failed)%s", limit, json_number_value(field_at(failed, "avatars")), none);
    else
        sheet_cell(cells, "not reached%s", none);
}

static void print_footer(const json_t *verdict, FILE *out)
{
    const json_t *hardware = json_object_get(verdict, "hardware");
    fprintf(out,
            "\nEach row is the largest trial of %g s with p99 last-ACK time under %d ms. Ratios are to the "
            "cell's better peer.\n",
            field_number(verdict, "trial_s"), LAST_ACK_LIMIT_MS);
    const char *name;
    json_t *version;
    json_object_foreach (json_object_get(verdict, "versions"), name, version)
        fprintf(out, "%s %s, ", name, json_string_value(version));
    fprintf(out, "Linux %s, on 2 of %.0f CPUs (%s), in %.0f s.\n", field_string(hardware, "kernel", "-"),
            field_number(hardware, "cores"), field_string(hardware, "cpu", "-"),
            field_number(verdict, "elapsed_s"));
}

void verdict_print(const json_t *verdict, FILE *out)
{
    g_autoptr(sheet) cells = sheet_new(2);
    cells->ends_in_note = true;
    sheet_cells(cells, (const char *[]){"Cell", "System", NULL});
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        sheet_cell(cells, "%s", COLUMNS[i].heading);
    sheet_cell(cells, "Limit");
    for_each_item (cell, field_at(verdict, "cells"))
        for_each_item (system, field_at(cell, "systems"))
            add_row(cells, cell, system);
    sheet_print(cells, out);
    print_footer(verdict, out);
}
