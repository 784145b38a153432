/* A run's figures by server, by site and by class. */
#include <glib.h>
#include <math.h>

#include "bench/run/results/overview.h"
#include "bench/run/results/results.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/palette.h"
#include "bench/support/output/readable.h"

enum {
    MAIN = 1,      /* in a brief table too */
    UNLESS_0 = 2,  /* left out if it is 0 throughout */
    FORWARD = 4,   /* only in that mode of replication */
    SNAPSHOTS = 8, /* only in that one */
};

struct column {
    const char *title, *unit, *path;
    double scale;
    unsigned flags;
    enum overall overall; /* how servers combine */
};

static const struct column SERVER_COLUMNS[] = {
    {"Avatars", "at end", "avatars", 1, MAIN, OVERALL_SUM},
    {"Busy", "%", "busy_percent", 1, MAIN, OVERALL_MEAN},
    {"CPU", "%", "cpu_percent", 1, MAIN, OVERALL_MEAN},
    {"CPU peak", "%", "cpu_peak_percent", 1, MAIN, OVERALL_MOST},
    {"Memory", "MB", "rss_bytes", 1e-6, 0, OVERALL_SUM},
    {"ASR", "ms", "asr_ms.mean", 1, MAIN, OVERALL_OWN},
    {"ASR p99", "ms", "asr_ms.p99", 1, MAIN, OVERALL_OWN},
    {"Last ACK", "p99, ms", "last_ack_ms.p99", 1, 0, OVERALL_OWN},
    {"Response", "ms", "response_ms.mean", 1, MAIN, OVERALL_OWN},
    {"Response", "p99, ms", "response_ms.p99", 1, MAIN, OVERALL_OWN},
    {"Period", "ms", "snapshots.period_ms", 1, MAIN, OVERALL_OWN},
    {"Deliveries", "per s", "deliveries_per_s", 1, MAIN | FORWARD, OVERALL_SUM},
    {"Updates", "per s", "deliveries_per_s", 1, MAIN | SNAPSHOTS, OVERALL_SUM},
    {"Shed", "moves", "shed", 1, MAIN | UNLESS_0, OVERALL_SUM},
    {"To clients", "kB/s", "client_bytes_per_s", 1e-3, 0, OVERALL_SUM},
    {"To servers", "kB/s", "interserver_bytes_per_s", 1e-3, UNLESS_0, OVERALL_SUM},
    {"Hold", "ms", "hold_ms", 1, MAIN | UNLESS_0, OVERALL_MEAN},
    {0},
};

static const struct column SITE_COLUMNS[] = {
    {"Servers", "", "count", 1, MAIN, OVERALL_SUM},
    {"Avatars", "at end", "avatars", 1, MAIN, OVERALL_SUM},
    {"Busy", "most, %", "busy_percent", 1, MAIN, OVERALL_MOST},
    {"ASR", "worst, ms", "asr_ms.mean", 1, MAIN, OVERALL_MOST},
    {"ASR p99", "worst, ms", "asr_ms.p99", 1, MAIN, OVERALL_MOST},
    {"Response", "worst, ms", "response_ms.mean", 1, MAIN, OVERALL_MOST},
    {"Response p99", "worst, ms", "response_ms.p99", 1, MAIN, OVERALL_MOST},
    {"To clients", "kB/s", "client_bytes_per_s", 1e-3, MAIN, OVERALL_SUM},
    {"To servers", "kB/s", "interserver_bytes_per_s", 1e-3, UNLESS_0, OVERALL_SUM},
    {0},
};

static const struct column CLASS_COLUMNS[] = {
    {"Avatars", "", "avatars", 1, MAIN},
    {"Moves", "", "moves.planned", 1},
    {"ASR", "ms", "asr_ms.mean", 1, MAIN},
    {"ASR p99", "ms", "asr_ms.p99", 1, MAIN},
    {"Last ACK", "p99, ms", "last_ack_ms.p99", 1},
    {"Unanswered", "moves", "asr_ms.unanswered", 1, MAIN | UNLESS_0},
    {"Response", "ms", "response_ms.mean", 1, MAIN},
    {"Response", "p99, ms", "response_ms.p99", 1, MAIN},
    {"Unanswered", "moves", "response_ms.unanswered", 1, MAIN | UNLESS_0},
    {"Error", "units", "view.position_error.mean", 1, MAIN},
    {"Known", "%", "view.known_share", 100, MAIN},
    {"Received", "moves", "deliveries", 1},
    {"Down", "kB/s", "per_client.down_bytes_per_s.mean", 1e-3, MAIN},
    {"Down p99", "kB/s", "per_client.down_bytes_per_s.p99", 1e-3},
    {"Up", "kB/s", "per_client.up_bytes_per_s.mean", 1e-3},
    {0},
};

static const struct column VIEW_COLUMNS[] = {
    {"Observers", "", "view.observers", 1},
    {"Error", "units", "view.position_error.mean", 1},
    {"Error p99", "units", "view.position_error.p99", 1},
    {"Weighted error", "mrad", "view.weighted_error", 1000},
    {"Known", "%", "view.known_share", 100},
    {"Ghosts", "%", "view.ghost_share", 100},
    {"Discovery", "ms", "view.discovery_ms.mean", 1},
    {"Discovery p99", "ms", "view.discovery_ms.p99", 1},
    {"Never seen", "", "view.discovery_ms.never", 1},
    {"Delay", "ms", "view.delay_ms.mean", 1},
    {"Delay p99", "ms", "view.delay_ms.p99", 1},
    {0},
};

/* Of the servers at `site`, or of all for NULL. */
static double combine_servers(const json_t *summary, const char *site, const char *path, enum overall overall)
{
    double sum = 0, most = NAN, weights = 0;
    for_each_item (server, field_at(summary, "servers")) {
        const double value = strcmp(path, "count") != 0 ? field_number(server, path) : 1;
        if (isnan(value) || (site && !field_is(server, "site", site)))
            continue;
        /* In a mean, or a sum of rates, a server counts for the share of the window that it was there. */
        const double share =
            fmax(field_number(server, "seconds") / field_number(summary, "window.seconds"), 0);
        const double weight = overall == OVERALL_MEAN || g_str_has_suffix(path, "_per_s") ? share : 1;
        sum += weight * value;
        weights += weight;
        most = fmax(most, value);
    }
    if (overall == OVERALL_MOST || weights == 0)
        return most;
    return overall == OVERALL_SUM ? sum : sum / weights;
}

double results_overall(const json_t *summary, const char *path, enum overall overall)
{
    return overall == OVERALL_OWN ? field_number(summary, path)
                                  : combine_servers(summary, NULL, path, overall);
}

/* A subject is what a row tells of: a server, a class, a site's name, or the summary itself for all. */
static double value_of(const json_t *summary, enum breakdown breakdown, const json_t *subject,
                       const struct column *column)
{
    if (breakdown == BY_SITE)
        return combine_servers(summary, json_string_value(subject), column->path, column->overall);
    if (breakdown == BY_SERVER && subject == summary)
        return results_overall(summary, column->path, column->overall);
    return field_number(subject, column->path);
}

static GPtrArray *list_subjects(const json_t *summary, enum breakdown breakdown)
{
    GPtrArray *subjects = g_ptr_array_new();
    const bool of_servers = breakdown == BY_SERVER || breakdown == BY_SITE;
    for_each_item (item, field_at(summary, of_servers ? "servers" : "classes")) {
        json_t *site = field_at(item, "site");
        if (breakdown != BY_SITE && (breakdown != VIEW_BY_CLASS || field_is_true(item, "sees")))
            g_ptr_array_add(subjects, item);
        else if (breakdown == BY_SITE && json_is_string(site) &&
                 !g_ptr_array_find_with_equal_func(subjects, site, (GEqualFunc)json_equal, NULL))
            g_ptr_array_add(subjects, site);
    }
    if (breakdown == BY_SERVER || (breakdown == VIEW_BY_CLASS && json_is_object(field_at(summary, "view"))))
        g_ptr_array_add(subjects, (json_t *)summary);
    return subjects;
}

/* Its death, and the time that its rates cover if that is not the whole window. Empty for most. */
static json_t *server_status(const json_t *summary, const json_t *server)
{
    const double seconds = field_number(server, "seconds");
    g_autoptr(GString) text = g_string_new(NULL);
    for_each_item (fault, field_at(summary, "faults"))
        if (field_is(fault, "server", field_string(server, "id", "")))
            g_string_printf(text, "%s at %s s", field_is_true(fault, "planned") ? "killed" : "died",
                            SHOWN(fault, "time_s"));
    if (seconds > 0 && seconds < 0.999 * field_number(summary, "window.seconds"))
        g_string_append_printf(text, "%srates over %s s", text->len ? "; " : "", readable(seconds).text);
    return json_string(text->str);
}

static json_t *name_cell(const json_t *summary, enum breakdown breakdown, const json_t *subject)
{
    if (subject == summary)
        return json_pack("{ss}", "text", "All");
    if (breakdown != BY_SERVER)
        return json_pack("{ss}", "text", field_string(subject, "name", json_string_value(subject) ?: ""));
    const char *id = field_string(subject, "id", ""), *site = field_string(subject, "site", "");
    const char *host =
        json_array_size(field_at(summary, "hosts")) > 1 ? field_string(subject, "host", "") : "";
    return json_pack("{so so ss}", "text",
                     json_sprintf("%s%s%s%s%s", id, *site ? " in " : "", site, *host ? " on " : "", host),
                     "detail", server_status(summary, subject), "colour",
                     palette_colour(g_ascii_strtoull(id + (*id == 's'), NULL, 10)).text);
}

static bool holds_something(const json_t *summary, enum breakdown breakdown, const GPtrArray *subjects,
                            const struct column *column)
{
    if (column->flags & (results_have_snapshots(summary) ? FORWARD : SNAPSHOTS))
        return false;
    for (guint i = 0; i < subjects->len; i++) {
        const double value = value_of(summary, breakdown, subjects->pdata[i], column);
        if (!isnan(value) && (value != 0 || !(column->flags & UNLESS_0)))
            return true;
    }
    return false;
}

json_t *overview_table(const json_t *summary, enum breakdown breakdown, bool brief)
{
    static const struct {
        const char *title;
        const struct column *columns;
    } TABLES[] = {[BY_SERVER] = {"Server", SERVER_COLUMNS},
                  [BY_SITE] = {"Site", SITE_COLUMNS},
                  [BY_CLASS] = {"Class", CLASS_COLUMNS},
                  [VIEW_BY_CLASS] = {"Class", VIEW_COLUMNS}};
    g_autoptr(GPtrArray) subjects = list_subjects(summary, breakdown);
    if (!subjects->len)
        return NULL;
    json_t *columns = json_pack("[{ss sn}]", "title", TABLES[breakdown].title, "unit"), *rows = json_array();
    for (guint i = 0; i < subjects->len; i++)
        json_array_append_new(rows, json_pack("{sb s[o]}", "total", subjects->pdata[i] == summary, "cells",
                                              name_cell(summary, breakdown, subjects->pdata[i])));
    for (const struct column *column = TABLES[breakdown].columns; column->title; column++) {
        if ((brief && !(column->flags & MAIN)) || !holds_something(summary, breakdown, subjects, column))
            continue;
        json_array_append_new(columns, json_pack("{ss ss}", "title", column->title, "unit", column->unit));
        for_each_numbered (i, row, rows) {
            const double value = column->scale * value_of(summary, breakdown, subjects->pdata[i], column);
            json_array_append_new(field_at(row, "cells"), json_pack("{ss}", "text", readable(value).text));
        }
    }
    return json_pack("{so so}", "columns", columns, "rows", rows);
}
