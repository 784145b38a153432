#include <inttypes.h>

#include "bench/offline/import/table.h"
#include "common/text/units.h"

/* An id that differs in every row, as time goes by, may be the row's number. */
static bool check_row_numbers(const struct table *table, struct error *error)
{
    const struct recording *trace = table->trace;
    const struct table_file *file = &table->file;
    const struct columns *columns = &file->columns;
    const size_t count = trace->samples.count - file->first_sample, id = columns->index[ROLE_ID];
    if (columns->given[ROLE_ID] || count < 2 || trace->ids.entries.count - file->first_client < count ||
        trace->samples.items[file->first_sample].time == trace->samples.items[trace->samples.count - 1].time)
        return true;
    g_autofree char *list = columns_list(columns);
    return error_input(error,
                       "'%s' differs in every row, so it may number the rows; pass --columns id=COLUMN, or "
                       "id=file if a file holds only one client; %s",
                       columns_name(columns, id).text, list);
}

static bool check_totals(const struct table *table, struct error *error)
{
    const struct recording *trace = table->trace;
    if (trace->samples.count < table->file.first_sample + 2)
        return true;
    const struct sample *last = &trace->samples.items[trace->samples.count - 1];
    for (const struct sample *sample = &trace->samples.items[table->file.first_sample]; sample < last;
         sample++)
        if (sample->client == last->client)
            return true;
    const char *name = trace->ids.entries.items[last->client].name;
    return !cell_names_total(name) ||
           error_input(error, "the last row, '%s', sums up the table and is no sample; remove it", name);
}

/* A few rows without an id are a ball or a referee. Many are a table that names each client only once. */
static bool check_nameless(const struct table *table, struct error *error)
{
    const struct table_file *file = &table->file;
    if (!file->nameless_rows)
        return true;
    if (file->nameless_rows >= table->trace->samples.count - file->first_sample)
        return error_input(error,
                           "half of the rows or more have no id, from line %" PRIu64
                           " on; fill them in, or pass --columns id=COLUMN",
                           file->nameless_line);
    summary_warn(table->trace->summary, "%s:%" PRIu64 ": rows with no id were skipped, %" PRIu64 " in all",
                 table->input->path, file->nameless_line, file->nameless_rows);
    return true;
}

/* Numbers beside dates may be the seconds of each day, which would lay the days over each other. */
static bool check_dates(const struct table *table, struct error *error)
{
    const struct table_file *file = &table->file;
    if (!file->dates_differ || file->columns.given[ROLE_TIME])
        return true;
    for (size_t i = file->first_sample; i < table->trace->samples.count; i++)
        if (table->trace->samples.items[i].time > DAY)
            return true;
    const size_t time = file->columns.index[ROLE_TIME];
    return error_input(error,
                       "the dates differ, so '%s' may start again each day; if so, keep one day with --where "
                       "%zu=DATE; if it runs on, pass --columns time=%zu",
                       columns_name(&file->columns, time).text, file->columns.index[ROLE_DATE] + 1, time + 1);
}

static void warn(const struct table *table)
{
    struct import_summary *summary = table->trace->summary;
    const struct table_file *file = &table->file;
    const char *path = table->input->path;
    const size_t time = file->columns.index[ROLE_TIME];
    if (file->layout.doubtful_title)
        summary_warn(summary, "%s:%zu: this line has numbers as a row does, but is taken for a title", path,
                     file->layout.doubtful_title);
    if (file->commented_line)
        summary_warn(summary,
                     "%s:%" PRIu64 ": this line and any like it look like rows, but '#' makes them comments",
                     path, file->commented_line);
    if (file->dates_differ)
        summary_warn(summary, "%s: the dates differ, but are not used: the times in '%s' are numbers", path,
                     columns_name(&file->columns, time).text);
    if (!table->input->index && file->columns.headings[time].has_unit && table->times.unit_assumed &&
        table->times.form == TIME_COUNT)
        summary_warn(summary, "the unit of '%s' is unknown and is taken as %s; --time-unit sets another",
                     columns_name(&file->columns, time).text, units_time_text(table->times.unit).text);
}

static void explain(const struct table *table)
{
    struct import_summary *summary = table->trace->summary;
    const struct table_file *file = &table->file;
    const struct track *first = file->tracks.items, *last = first + file->tracks.count - 1;
    g_autofree char *columns = columns_describe(&file->columns);
    summary_explain(summary, "rows", "from line %zu, separated by %s", file->layout.first_line,
                    separator_name(file->layout.separator));
    summary_explain(summary, "columns", "%s", columns);
    if (file->columns.index[ROLE_X] == NO_COLUMN)
        summary_explain(summary, "pairs", "%zu, from '%s' to '%s'", file->tracks.count, first->client,
                        last->client);
    else if (first->client)
        summary_explain(summary, "ids", "each file is a client");
}

bool table_review_file(const struct table *table, struct error *error)
{
    warn(table);
    if (!table->input->index)
        explain(table);
    if (!check_dates(table, error))
        return false;
    return table->file.tracks.items[0].client ||
           (check_nameless(table, error) && check_row_numbers(table, error) && check_totals(table, error));
}

static bool check_height(const struct table *table, struct error *error)
{
    if (table->z.min > table->z.max || table->z.max - table->z.min <= table->y.max - table->y.min)
        return true;
    const char *y = table->y_name.text, *z = table->z_name.text;
    return error_input(error,
                       "'%s' varies more (%g to %g) than '%s' (%g to %g), so either may be the height; pass "
                       "--columns y=%s for the ground plane, or y=%s",
                       z, table->z.min, table->z.max, y, table->y.min, table->y.max, z, y);
}

bool table_review(const struct table *table, struct error *error)
{
    if (table->options->time_unit && table->times.form > TIME_COUNT)
        return error_input(error, "--time-unit is for numbers, but the times are written as on a clock");
    return planes_check(&table->planes, table->trace->summary, error) && check_height(table, error) &&
           times_finish(&table->times, table->options->date_order, error);
}
