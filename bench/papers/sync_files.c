/* The summary of the sync experiment as files. */
#include "bench/papers/sync.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "bench/support/output/sheet.h"
#include "common/text/save.h"

/* Columns are paths in the summary's rows. */
#define CASE_COLUMNS "avatars", "servers", "distribution", "sync"
#define SCATTER(name) name ".mean", name ".deviation"

/* Takes each value from `row`, or else from `parent`. */
static void add_row(sheet *cells, const char *const *columns, const json_t *row, const json_t *parent)
{
    sheet_row(cells);
    for (; *columns; columns++) {
        const json_t *source = field_at(row, *columns) ? row : parent;
        const char *text = field_string(source, *columns, NULL);
        if (text)
            sheet_cell(cells, "%s", text);
        else
            sheet_number(cells, field_number(source, *columns));
    }
}

static bool write_sheet(const sheet *cells, const char *folder, const char *kind, int number,
                        struct error *error)
{
    g_autofree char *text = sheet_csv(cells);
    g_autofree char *name = g_strdup_printf("%s%d.csv", kind, number);
    return text_save(folder, name, text, error);
}

static bool write_table1(const json_t *table, const char *folder, struct error *error)
{
    static const char *const COLUMNS[] = {
        CASE_COLUMNS,        "published",      "off_by",           SCATTER("updates"),
        SCATTER("requests"), SCATTER("moves"), SCATTER("records"), SCATTER("bytes"),
        "expected",          "missed",         "racing",           NULL};
    g_autoptr(sheet) cells = sheet_new(0);
    sheet_cells(cells, COLUMNS);
    for_each_item (row, field_at(table, "rows"))
        add_row(cells, COLUMNS, row, NULL);
    return write_sheet(cells, folder, "table", 1, error);
}

static bool write_live_table(const json_t *live, int table, const char *folder, struct error *error)
{
    static const char *const COLUMNS[] = {"load",
                                          CASE_COLUMNS,
                                          "id",
                                          SCATTER("cpu_percent"),
                                          SCATTER("asr_ms"),
                                          "published.cpu_percent",
                                          "published.asr_ms",
                                          NULL};
    g_autoptr(sheet) cells = sheet_new(0);
    sheet_cells(cells, COLUMNS);
    json_auto_t *all = json_pack("{ss}", "id", "all");
    for_each_item (row, field_at(live, "cases")) {
        if (field_number(row, "table") != table)
            continue;
        json_auto_t *unpublished = json_copy(row);
        json_object_del(unpublished, "published");
        for_each_item (server, field_at(row, "by_server"))
            add_row(cells, COLUMNS, server, unpublished);
        add_row(cells, COLUMNS, all, row);
    }
    return write_sheet(cells, folder, "table", table, error);
}

static bool write_figure(const json_t *live, int number, const char *folder, struct error *error)
{
    static const char *const COLUMNS[] = {"load", "pacing", "server", "time_s", "cpu_percent", NULL};
    g_autoptr(sheet) cells = sheet_new(0);
    sheet_cells(cells, COLUMNS);
    for_each_item (figure, field_at(live, "figures")) {
        if (field_number(figure, "figure") != number)
            continue;
        for_each_numbered (at, time, field_at(figure, "series.time_s")) {
            json_auto_t *sample = json_pack("{sO sO}", "time_s", time, "cpu_percent",
                                            json_array_get(field_at(figure, "series.cpu_percent"), at));
            add_row(cells, COLUMNS, sample, figure);
        }
    }
    return write_sheet(cells, folder, "figure", number, error);
}

bool paper_sync_write(const json_t *summary, const char *folder, struct error *error)
{
    const json_t *live = field_at(summary, "live");
    return write_table1(field_at(summary, "table1"), folder, error) &&
           (json_is_null(live) ||
            (write_live_table(live, 2, folder, error) && write_live_table(live, 3, folder, error) &&
             write_figure(live, 3, folder, error) && write_figure(live, 4, folder, error))) &&
           folder_write_json(folder, "summary.json", summary, error);
}
