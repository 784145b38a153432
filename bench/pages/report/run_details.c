#include "bench/pages/report/figure.h"
#include "bench/pages/report/origin.h"
#include "bench/pages/report/run.h"
#include "bench/run/results/overview.h"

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
    if (field_at(summary, "engine")) {
        facts_add(facts, "--driver", "%s", field_string(summary, "engine.driver", ""));
        facts_add(facts, "--target", "%s", field_string(summary, "engine.target", "none"));
        block_caption(facts, "dve run scenario.ini, with these two flags, repeats this run.");
        return;
    }
    block_caption(facts, "dve %s scenario.ini repeats this run.",
                  field_is_true(summary, "simulated") ? "sim" : "run");
}

void run_details(struct page *page, const json_t *summary, const struct scenario *scenario)
{
    page_section(page, "Other figures");
    json_object_set_new(page_facts(page, ""), "items", overview_details(summary));
    const json_t *awareness = field_at(summary, "awareness");
    if (field_number(awareness, "expected") > 0 && field_number(awareness, "missed") +
                                                           field_number(awareness, "spurious") +
                                                           field_number(awareness, "doubled") >
                                                       0)
        draw_awareness(page, awareness);
    page_section(page, "What was run");
    add_origin(page, summary);
    g_autofree char *settings = scenario_to_text(scenario);
    page_listing(page, "scenario.ini", settings);
}
