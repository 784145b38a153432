#include "bench/pages/report/figure.h"
#include "bench/pages/report/run.h"
#include "bench/run/results/results.h"
#include "common/text/json.h"

static void draw_awareness(struct page *page, const json_t *awareness)
{
    static const char *const FAULTS[] = {"missed", "spurious", "doubled", "racing"};
    json_t *figure = page_figure(
        page, &(struct figure){"awareness", "Awareness", LAYOUT_ROWS, {"Share of expected deliveries", "%"}});
    json_t *series = figure_series(figure, "pairs", palette_colour(0), STROKE_BARS);
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++) {
        g_autofree char *name = g_strdup_printf("%s (%s)", FAULTS[i], SHOWN(awareness, FAULTS[i]));
        figure_category(figure, name);
        series_value(series, 100 * field_number(awareness, FAULTS[i]) / field_number(awareness, "expected"),
                     NAN, NAN);
    }
    block_caption(figure,
                  "Scored against true positions: %s deliveries expected of %s moves, %s%% of all. A racing "
                  "pair crossed the radius within %s ms of the move, so either outcome is right.",
                  SHOWN(awareness, "expected"), SHOWN(awareness, "scored_moves"),
                  readable(100 * field_number(awareness, "scored_share")).text, SHOWN(awareness, "race_ms"));
}

static void add_drops(json_t *facts, const json_t *summary)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *cause;
    json_t *count;
    json_object_foreach (field_at(summary, "drops"), cause, count)
        if (json_number_value(count) > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
                                   readable(json_number_value(count)).text, cause);
    facts_add(facts, "Drops", "%s", text->len ? g_strdelimit(text->str, "_", ' ') : "none counted");
}

static void add_counts(struct page *page, const json_t *summary)
{
    json_t *facts = page_facts(page, "Counts");
    facts_add(facts, "Moves", "%s planned, %s sent, %s complete", SHOWN(summary, "moves.planned"),
              SHOWN(summary, "moves.sent"), SHOWN(summary, "moves.complete"));
    if (results_have_snapshots(summary))
        facts_add(facts, "Snapshots", "%s, with %s neighbours each and %s updates in all",
                  SHOWN(summary, "snapshots.sent"), SHOWN(summary, "snapshots.mean_neighbours"),
                  SHOWN(summary, "snapshots.updates"));
    else
        facts_add(facts, "Deliveries", "%s, and %s ACKs", SHOWN(summary, "deliveries"),
                  SHOWN(summary, "acks"));
    if (json_is_object(field_at(summary, "prediction")))
        facts_add(facts, "Predicted", "%s from the logs; servers counted %s",
                  SHOWN(summary, "prediction.deliveries.predicted"),
                  SHOWN(summary, "prediction.deliveries.measured"));
    facts_add(facts, "Sync", "%s updates and %s requests a period", SHOWN(summary, "sync.updates_per_period"),
              SHOWN(summary, "sync.requests_per_period"));
    if (field_number(summary, "sync.replica_age_ms.samples") > 0)
        facts_add(facts, "Replica age", "mean %s ms, p99 %s ms", SHOWN(summary, "sync.replica_age_ms.mean"),
                  SHOWN(summary, "sync.replica_age_ms.p99"));
    if (field_number(summary, "migrations") > 0)
        facts_add(facts, "Migrations",
                  "%s; handoff p50 %s ms, p99 %s ms; %s of the moves sent in mid-handoff lost",
                  SHOWN(summary, "migrations"), SHOWN(summary, "handoff.time_ms.p50"),
                  SHOWN(summary, "handoff.time_ms.p99"), SHOWN(summary, "handoff.moves_lost"));
    if (field_number(summary, "join_ms.samples") > 0)
        facts_add(facts, "Joins", "%s after the start, taking a mean of %s ms and a p99 of %s ms",
                  SHOWN(summary, "join_ms.samples"), SHOWN(summary, "join_ms.mean"),
                  SHOWN(summary, "join_ms.p99"));
    if (field_number(summary, "decision_ms.samples") > 0)
        facts_add(facts, "Strategy", "%s decisions; p50 %s ms, longest %s ms",
                  SHOWN(summary, "decision_ms.samples"), SHOWN(summary, "decision_ms.p50"),
                  SHOWN(summary, "decision_ms.max"));
    add_drops(facts, summary);
    if (json_is_object(field_at(summary, "dis")))
        facts_add(facts, "DIS", "%s entities; %s PDUs in, %s out, %s skipped", SHOWN(summary, "dis.entities"),
                  SHOWN(summary, "dis.pdus_in"), SHOWN(summary, "dis.pdus_out"),
                  SHOWN(summary, "dis.skipped"));
    if (!field_is_true(summary, "simulated"))
        facts_add(facts, "Bots", "%s%% CPU; p99 send lateness %s ms", SHOWN(summary, "bots.cpu_percent"),
                  SHOWN(summary, "bots.lateness_ms.p99"));
}

static void add_faults(struct page *page, const json_t *faults)
{
    static const char *const COLUMNS[][3] = {{"At", "s", "time_s"},
                                             {"Avatars", "", "avatars"},
                                             {"Noticed after", "ms", "detection_ms"},
                                             {"All served again after", "ms", "recovery_ms"}};
    json_t *table = page_table(page, "Servers that died");
    table_column(table, "Server", NULL);
    table_column(table, "Cause", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        table_column(table, COLUMNS[i][0], COLUMNS[i][1]);
    for_each_item (fault, faults) {
        json_t *row = table_row(table, false);
        row_text(row, "%s", field_string(fault, "server", ""));
        row_text(row, "%s", field_is_true(fault, "planned") ? "killed as planned" : "failed");
        for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
            row_number(row, field_number(fault, COLUMNS[i][2]));
    }
}

static void add_classes(struct page *page, const json_t *classes)
{
    static const char *const COLUMNS[][3] = {
        {"Avatars", "", "avatars"},
        {"Moves", "", "moves.planned"},
        {"ASR mean", "ms", "asr_ms.mean"},
        {"ASR p99", "ms", "asr_ms.p99"},
        {"Last ACK p99", "ms", "last_ack_ms.p99"},
        {"Unanswered", "", "asr_ms.unanswered"},
        {"Response mean", "ms", "response_ms.mean"},
        {"Response p99", "ms", "response_ms.p99"},
        {"Unanswered", "", "response_ms.unanswered"},
        {"Received", "", "deliveries"},
        {"Down", "B per s", "per_client.down_bytes_per_s.mean"},
        {"Up", "B per s", "per_client.up_bytes_per_s.mean"},
    };
    json_t *table = page_table(page, "By class");
    table_column(table, "Class", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        if (field_in_any(classes, COLUMNS[i][2]))
            table_column(table, COLUMNS[i][0], COLUMNS[i][1]);
    for_each_item (class, classes) {
        json_t *row = table_row(table, false);
        row_text(row, "%s", field_string(class, "name", ""));
        for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
            if (field_in_any(classes, COLUMNS[i][2]))
                row_number(row, field_number(class, COLUMNS[i][2]));
    }
}

static void add_origin(struct page *page, const json_t *summary)
{
    json_t *facts = page_facts(page, "Origin");
    facts_add(facts, "Measured by", "dve %s", field_string(summary, "version", ""));
    for_each_item (item, field_at(summary, "hosts"))
        facts_add(facts, "Host", "%s: %s, %s cores", field_string(item, "name", ""),
                  field_string(item, "cpu", "unknown CPU"), SHOWN(item, "cores"));
    for_each_item (item, field_at(summary, "inputs"))
        facts_add(facts, field_string(item, "role", ""), "%s, SHA-256 %.16s\u2026",
                  field_string(item, "path", ""), field_string(item, "sha256", "unknown"));
    block_caption(facts, "dve %s scenario.ini repeats this run.",
                  field_is_true(summary, "simulated") ? "sim" : "run");
}

static void add_scenario(struct page *page, const struct scenario *scenario)
{
    g_autofree char *text = scenario_to_text(scenario);
    json_object_set_new(page_block(page, "listing", "scenario.ini"), "text", json_text(text));
}

void run_details(struct page *page, const json_t *summary, const struct scenario *scenario)
{
    if (json_array_size(field_at(summary, "classes"))) {
        page_section(page, "Classes");
        add_classes(page, field_at(summary, "classes"));
    }
    page_section(page, "Correctness");
    if (field_number(summary, "awareness.expected") > 0)
        draw_awareness(page, field_at(summary, "awareness"));
    add_counts(page, summary);
    if (json_array_size(field_at(summary, "faults")))
        add_faults(page, field_at(summary, "faults"));
    page_section(page, "Reproducing it");
    add_origin(page, summary);
    add_scenario(page, scenario);
}
