#include "bench/pages/report/origin.h"
#include "bench/pages/report/run.h"
#include "bench/run/results/overview.h"
#include "bench/run/results/results.h"

void run_heading(struct page *page, const char *kind, const struct scenario *scenario)
{
    page_title(page, kind, "%s on %s", readable_count(scenario->avatars, "avatar").text,
               readable_count(scenario->servers, "server").text);
    g_autofree char *settings = scenario_to_text(scenario);
    json_auto_t *in_title = json_pack("{sn sn}", "avatars", "servers");
    page_setting_tags(page, settings, in_title);
}

static void add_servers(struct page *page, const json_t *summary)
{
    json_t *table = page_table_of(page, "", overview_table(summary, BY_SERVER, false));
    block_caption(table, "Measured from %g s to %g s.", field_number(summary, "window.start_s"),
                  field_number(summary, "window.end_s"));
    bool has_part_timers = false;
    for_each_item (server, field_at(summary, "servers"))
        has_part_timers |= field_number(server, "seconds") < 0.999 * field_number(summary, "window.seconds");
    if (has_part_timers)
        block_caption(table,
                      "A server's rates cover the time that it ran. Those of All cover the whole window, "
                      "so the rows add up to more.");
    if (field_at(summary, "machine"))
        block_caption(table, "CPU is predicted.");
    if (!isnan(results_overall(summary, "cpu_percent", OVERALL_MOST)))
        block_caption(table, "100%% CPU is one core, and All has the mean.");
    block_caption(table, "A dash is a figure that was not measured.");
}

static void add_faults(struct page *page, const json_t *faults)
{
    json_t *table = page_table(page, "Servers that died");
    table_column(table, "Server", NULL);
    table_column(table, "Cause", NULL);
    table_column(table, "At", "s");
    table_column(table, "Avatars", "");
    table_column(table, "Noticed after", "ms");
    table_column(table, "All served again after", "ms");
    for_each_item (fault, faults) {
        json_t *row = table_row(table, false);
        row_text(row, "%s", field_string(fault, "server", ""));
        row_text(row, "%s", field_is_true(fault, "planned") ? "killed as planned" : "failed");
        row_number(row, field_number(fault, "time_s"));
        row_number(row, field_number(fault, "avatars"));
        row_number(row, field_number(fault, "detection_ms"));
        if (isnan(field_number(fault, "recovery_ms")))
            cell_tone(row_text(row, "never"), TONE_BAD);
        else
            row_number(row, field_number(fault, "recovery_ms"));
    }
}

void run_overview(struct page *page, const json_t *summary)
{
    json_object_update_new(page->document, json_pack("{so so ss}", "verdict", overview_verdict(summary),
                                                     "tiles", overview_headlines(summary), "explanation",
                                                     overview_explanation(summary)));
    page_section(page, "Servers");
    add_servers(page, summary);
    if (json_array_size(field_at(summary, "faults")))
        add_faults(page, field_at(summary, "faults"));
}
