#include "bench/run/costs/machine_file.h"

#include <glib.h>
#include <math.h>

#include "bench/support/output/fields.h"

#define HIGHEST_COST_US 1e5 /* far above any hardware's, and far below what would overflow a clock */

static json_t *microseconds(double nanoseconds)
{
    return json_real(round(nanoseconds * 1000) / 1e6);
}

json_t *costs_json(const struct cpu_costs *costs)
{
    json_t *all = json_object();
    for (int op = 0; op < OP_KINDS; op++)
        json_object_set_new(all, OPERATION_NAMES[op],
                            json_pack("{so so*}", "warm", microseconds(costs->warm[op]), "cold",
                                      OPERATION_SETS[op] ? microseconds(costs->cold[op]) : NULL));
    return all;
}

const char *machine_mode_key(enum replication_mode mode)
{
    return mode == REPLICATION_SNAPSHOT ? "snapshot" : "forward";
}

static bool read_cost(const json_t *file, enum operation op, const char *term, double *cost,
                      struct error *error)
{
    g_autofree char *path = g_strjoin(".", "costs_us", OPERATION_NAMES[op], term, NULL);
    const double given = field_number(file, path);
    *cost = given * 1000;
    return (given >= 0 && given <= HIGHEST_COST_US) ||
           error_input(error, "%s must be a number from 0 to %.0f", path, HIGHEST_COST_US);
}

static bool read_document(const json_t *file, struct cpu_costs *costs, struct error *error)
{
    if (!field_is(file, "kind", "machine"))
        return error_input(error, "it is not a machine file; `dve calibrate` writes one");
    if (field_integer(file, "format") != MACHINE_FORMAT)
        return error_input(error, "this release reads only format %d; run `dve calibrate` again",
                           MACHINE_FORMAT);
    if (!(field_number(file, "error.median") >= 0 && field_number(file, "error.worst") >= 0))
        return error_input(error, "it lacks error.median or error.worst, which every prediction shows");
    *costs = (struct cpu_costs){0};
    for (enum operation op = 0; op < OP_KINDS; op++)
        if (!read_cost(file, op, "warm", &costs->warm[op], error) ||
            (OPERATION_SETS[op] && !read_cost(file, op, "cold", &costs->cold[op], error)))
            return false;
    return true;
}

json_t *machine_file_read(const char *path, struct cpu_costs *costs, struct error *error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) unreadable = NULL;
    if (!g_file_get_contents(path, &text, NULL, &unreadable)) {
        error_input(error, "--machine: %s", unreadable->message);
        return NULL;
    }
    /* An editor may have added a byte order mark. */
    const size_t mark = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    json_error_t failure;
    json_auto_t *file = json_loads(text + mark, JSON_REJECT_DUPLICATES, &failure);
    if (!file)
        error_input(error, "line %d: %s", failure.line, failure.text);
    else if (read_document(file, costs, error))
        return json_incref(file);
    error_context(error, "--machine %s", path);
    return NULL;
}

json_t *machine_mark(const json_t *file, const struct scenario *scenario, const struct extent *extent)
{
    json_t *outside =
        extent_beyond(extent, field_at(field_at(file, "probed"), machine_mode_key(scenario->replication)));
    if (scenario->log_packets)
        json_array_append_new(outside, json_string("--log-packets, whose time is not counted"));
    if (!field_is(file, "version", DVE_VERSION))
        json_array_append_new(outside, json_sprintf("dve " DVE_VERSION " (probed: %s)",
                                                    field_string(file, "version", "unknown")));
    return json_pack("{ss ss s{sf sf} so}", "cpu", field_string(file, "hardware.cpu", "an unknown CPU"),
                     "network", field_string(file, "hardware.network", "unknown"), "error", "median",
                     fmax(field_number(file, "error.median"), 0), "worst",
                     fmax(field_number(file, "error.worst"), 0), "outside", outside);
}

const json_t *machine_mark_furthest(const json_t *one, const json_t *other)
{
    const bool is_further =
        json_array_size(field_at(other, "outside")) > json_array_size(field_at(one, "outside"));
    return !one || is_further ? other : one;
}

char *machine_mark_text(const json_t *mark)
{
    if (!json_is_object(mark))
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "Server CPU, and the delays that follow from it, are predicted for %s (%s). On held-out "
                    "probes, CPU was off by %.1f%% at the median and %.1f%% at worst.",
                    field_string(mark, "cpu", ""), field_string(mark, "network", ""),
                    100 * field_number(mark, "error.median"), 100 * field_number(mark, "error.worst"));
    const json_t *outside = field_at(mark, "outside");
    for_each_numbered (index, phrase, outside)
        g_string_append_printf(text, "%s%s",
                               index ? "; " : " It may be off by more here, outside the probed range: ",
                               json_string_value(phrase));
    if (json_array_size(outside))
        g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}
