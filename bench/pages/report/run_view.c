/* What the observers saw, over all and by class. */
#include "bench/pages/report/run.h"
#include "bench/run/verdict/verdict.h"

static const struct column {
    const char *title, *unit, *path;
    double scale;
} COLUMNS[] = {
    {"Observers", "", "view.observers", 1},
    {"Error, mean", "world units", "view.position_error.mean", 1},
    {"Error, p99", "world units", "view.position_error.p99", 1},
    {"Weighted error", "mrad", "view.weighted_error", 1000},
    {"Known", "%", "view.known_share", 100},
    {"Ghosts", "%", "view.ghost_share", 100},
    {"Discovery, mean", "ms", "view.discovery_ms.mean", 1},
    {"Discovery, p99", "ms", "view.discovery_ms.p99", 1},
    {"Never seen", "", "view.discovery_ms.never", 1},
    {"Delay, mean", "ms", "view.delay_ms.mean", 1},
    {"Delay, p99", "ms", "view.delay_ms.p99", 1},
};

static void add_row(json_t *table, const char *name, const json_t *owner, bool is_total)
{
    json_t *row = table_row(table, is_total);
    row_text(row, "%s", name);
    for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
        row_number(row, column->scale * field_number(owner, column->path));
}

void run_view(struct page *page, const json_t *summary)
{
    if (!json_is_object(field_at(summary, "view")))
        return;
    page_section(page, "What a player sees");
    json_t *table = page_table(page, "");
    table_column(table, "Class", NULL);
    for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
        table_column(table, column->title, column->unit);
    for_each_item (class, field_at(summary, "classes"))
        if (field_is_true(class, "sees"))
            add_row(table, field_string(class, "name", ""), class, false);
    add_row(table, "All", summary, true);
    block_caption(table,
                  "%s pictures were scored against true positions, with %s neighbours in range on average. "
                  "Errors and delays are over the neighbours that a picture has.",
                  SHOWN(summary, "view.pictures"), SHOWN(summary, "view.mean_neighbours"));
    const char *objection = verdict_objection(summary, "view.position_error.mean");
    if (objection && verdict_read(summary).valid)
        block_caption(table, "They are too low to go by: %s.", objection);
}
