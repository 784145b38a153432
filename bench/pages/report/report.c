#include "bench/pages/report/report.h"

#include <glib.h>

#include "bench/pages/report/html.h"
#include "bench/pages/report/kinds.h"
#include "bench/pages/report/origin.h"
#include "bench/pages/report/print.h"
#include "bench/pages/report/terms.h"
#include "bench/study/require/require.h"
#include "bench/support/output/folder.h"
#include "common/text/save.h"

static const struct kind {
    const char *name;
    page_filler *fill;
    void (*add_origin)(struct page *page, const json_t *summary, const char *folder); /* or NULL */
} KINDS[] = {
    {"run", run_page},
    {"eval", eval_page, eval_origin},
    {"compare", compare_page, compare_origin},
    {"capacity", capacity_page, capacity_origin},
    {"paper-allocation", paper_allocation_page},
    {"paper-sync", paper_sync_page},
};

static bool fill_page(struct page *page, const struct kind *kind, const json_t *summary, const char *folder,
                      struct error *error)
{
    if (!kind->fill(page, summary, folder, error))
        return false;
    if (kind->add_origin)
        kind->add_origin(page, summary, folder);
    page_terms(page);
    for_each_item (requirement, field_at(summary, "requirements")) {
        g_autofree char *text = verdict_text(requirement);
        const bool met = field_is_true(requirement, "met");
        page_remark(page, met ? TONE_GOOD : TONE_BAD, "%s", text);
        if (!met)
            page_overrule(page, "A requirement was missed");
    }
    return true;
}

bool report_build(const char *folder, struct page *page, struct error *error)
{
    page_open(page);
    json_auto_t *summary = folder_read_summary(folder, error);
    if (!summary)
        return false;
    for (const struct kind *kind = KINDS; kind < KINDS + G_N_ELEMENTS(KINDS); kind++)
        if (!strcmp(kind->name, summary_kind(summary)))
            return fill_page(page, kind, summary, folder, error);
    return error_input(error, "the summary.json in %s is of no kind that this release has a report for",
                       folder);
}

bool report_write(const char *folder, struct error *error)
{
    struct page page;
    const bool ready = report_build(folder, &page, error) && print_figures(page.figures, folder, error);
    g_autofree char *html = ready ? html_of_page(page.document) : NULL;
    page_clear(&page);
    return ready && text_save(folder, REPORT_PAGE, html, error);
}
