#include <string.h>

#include "bench/speed/peers/verdict.h"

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

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "-";
}

static double figure_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_row(const json_t *cell, const json_t *system, FILE *out)
{
    const json_t *passed = json_object_get(system, "passed"), *failed = json_object_get(system, "failed");
    if (json_is_null(passed) && json_is_null(failed))
        return;
    const json_t *trial = json_is_null(passed) ? failed : passed;
    fprintf(out, "%-9s  %-11s", text_at(cell, "cell"), text_at(system, "system"));
    for (const struct column *column = COLUMNS; column < COLUMNS + COUNT_OF(COLUMNS); column++) {
        const json_t *value = json_object_get(column->of_trial ? trial : system, column->key);
        const int width = (int)strlen(column->heading);
        if (json_is_number(value))
            fprintf(out, "  %*.*f", width, column->decimals, json_number_value(value));
        else
            fprintf(out, "  %*s", width, "-");
    }
    if (json_is_null(json_object_get(system, "limit")))
        fputs(trial == passed ? "  not reached\n" : "  not reached; no trial passed\n", out);
    else
        fprintf(out, "  %s (%.0f failed)%s\n", text_at(system, "limit"), figure_at(failed, "avatars"),
                trial == passed ? "" : "; no trial passed");
}

static void print_footer(const json_t *verdict, FILE *out)
{
    const json_t *hardware = json_object_get(verdict, "hardware");
    fprintf(out,
            "\nEach row is the largest trial of %g s with p99 last-ACK time under %d ms. Ratios are to the "
            "cell's better peer.\n",
            figure_at(verdict, "trial_s"), LAST_ACK_LIMIT_MS);
    const char *name;
    json_t *version;
    json_object_foreach (json_object_get(verdict, "versions"), name, version)
        fprintf(out, "%s %s, ", name, json_string_value(version));
    fprintf(out, "Linux %s, on 2 of %.0f CPUs (%s), in %.0f s.\n", text_at(hardware, "kernel"),
            figure_at(hardware, "cores"), text_at(hardware, "cpu"), figure_at(verdict, "elapsed_s"));
}

void verdict_print(const json_t *verdict, FILE *out)
{
    fprintf(out, "%-9s  %-11s", "Cell", "System");
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        fprintf(out, "  %s", COLUMNS[i].heading);
    fputs("  Limit\n", out);
    const json_t *cells = json_object_get(verdict, "cells");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i), *systems = json_object_get(cell, "systems");
        for (size_t j = 0; j < json_array_size(systems); j++)
            print_row(cell, json_array_get(systems, j), out);
    }
    print_footer(verdict, out);
}
