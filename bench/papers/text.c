#include "bench/papers/text.h"

#include "bench/support/output/fields.h"

void paper_append_findings(GString *text, const json_t *summary)
{
    size_t tested = 0, reproduced = 0, open = 0;
    for_each_item (finding, field_at(summary, "findings")) {
        const json_t *verdict = field_at(finding, "reproduces");
        const bool inconclusive = field_is_true(finding, "inconclusive");
        open += inconclusive;
        tested += inconclusive || !json_is_null(verdict);
        reproduced += json_is_true(verdict);
        g_string_append_printf(text, "  %-18s  %s (%s)%s\n  %-18s    %s\n",
                               inconclusive            ? "inconclusive"
                               : json_is_null(verdict) ? "not tested"
                               : json_is_true(verdict) ? "reproduces"
                                                       : "does not reproduce",
                               field_string(finding, "claim", ""), field_string(finding, "source", ""),
                               field_is_true(finding, "calibrated") ? ", calibrated" : "", "",
                               field_string(finding, "measured", ""));
    }
    g_string_append_printf(text, "\n%zu of %zu findings tested reproduce", reproduced, tested);
    if (open)
        g_string_append_printf(text, ", and %zu %s inconclusive", open, open == 1 ? "is" : "are");
    g_string_append(text, ".\n");
}

void paper_append_calibrated(GString *text, const json_t *summary)
{
    g_string_append(text, "\nThe paper does not give these inputs, so they were calibrated:\n");
    for_each_item (input, field_at(summary, "calibrated"))
        g_string_append_printf(text, "  - %s\n", json_string_value(input));
}
