#include "bench/pages/report/findings.h"

static void add_finding(json_t *table, const json_t *finding)
{
    const json_t *verdict = field_at(finding, "reproduces");
    json_t *row = table_row(table, false);
    row_text(row, "%s", field_string(finding, "source", ""));
    row_text(row, "%s", field_string(finding, "claim", ""));
    json_t *cell = row_text(row, "%s%s",
                            json_is_true(verdict)                    ? "yes"
                            : json_is_false(verdict)                 ? "no"
                            : field_is_true(finding, "inconclusive") ? "inconclusive"
                                                                     : "not tested",
                            field_is_true(finding, "calibrated") ? ", calibrated" : "");
    cell_tone(cell, json_is_true(verdict) ? TONE_GOOD : json_is_false(verdict) ? TONE_BAD : TONE_PLAIN);
    row_text(row, "%s", field_string(finding, "measured", ""));
}

void page_findings(struct page *page, const json_t *summary)
{
    page_section(page, "Findings");
    json_t *table = page_table(page, "");
    table_column(table, "Source", NULL);
    table_column(table, "The paper", NULL);
    table_column(table, "Reproduces", NULL);
    table_column(table, "Here", NULL);
    size_t tested = 0, reproduced = 0, open = 0;
    for_each_item (item, field_at(summary, "findings")) {
        add_finding(table, item);
        open += field_is_true(item, "inconclusive");
        tested += field_is_true(item, "inconclusive") || json_is_boolean(field_at(item, "reproduces"));
        reproduced += field_is_true(item, "reproduces");
    }
    g_autoptr(GString) label = g_string_new(NULL);
    const size_t all = json_array_size(field_at(summary, "findings"));
    g_string_printf(label, "%zu of %zu findings reproduce", reproduced, all);
    if (open)
        g_string_append_printf(label, ", %zu inconclusive", open);
    if (tested < all)
        g_string_append_printf(label, ", %zu not tested", all - tested);
    page_verdict(page,
                 reproduced < tested       ? TONE_WARNING
                 : tested && tested == all ? TONE_GOOD
                                           : TONE_PLAIN,
                 label->str, "The paper leaves some inputs out, so these were calibrated:");
    page_remarks(page, TONE_PLAIN, field_at(summary, "calibrated"));
}
