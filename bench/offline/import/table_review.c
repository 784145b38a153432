#include "bench/offline/import/summary.h"
#include "bench/offline/import/table.h"
#include "common/text/units.h"

static const char *const TOTAL_WORDS[] = {"total", "totals", "grandtotal", "sum", "average", "mean", NULL};

static bool check_height(const struct table *table, struct error *error)
{
    if (table->z.min > table->z.max || table->z.max - table->z.min <= table->y.max - table->y.min)
        return true;
    const size_t y = table->columns.index[ROLE_Y], z = table->columns.index[ROLE_Z];
    return error_input(error,
                       "'%s' varies more (%g to %g) than '%s' (%g to %g), so either may be the height; pass "
                       "--columns y=%s for the ground plane, or y=%s",
                       columns_name(&table->columns, z).text, table->z.min, table->z.max,
                       columns_name(&table->columns, y).text, table->y.min, table->y.max,
                       columns_name(&table->columns, z).text, columns_name(&table->columns, y).text);
}

static bool check_ids(const struct table *table, struct error *error)
{
    const struct recording *trace = table->trace;
    const struct columns *columns = &table->columns;
    const size_t count = trace->samples.count, other = columns_spare(columns, ROLE_ID, 0);
    if (count < 2)
        return true;
    if (trace->ids.entries.count == count && !columns->given[ROLE_ID] && other != NO_COLUMN)
        return error_input(
            error,
            "'%s' differs in every row, so it may number the rows; pass --columns id=%zu for '%s', or id=%zu",
            columns_name(columns, columns->index[ROLE_ID]).text, other + 1, columns_name(columns, other).text,
            columns->index[ROLE_ID] + 1);
    const struct sample *last = &trace->samples.items[count - 1];
    for (size_t i = 0; i + 1 < count; i++)
        if (trace->samples.items[i].client == last->client)
            return true;
    char word[CELL_WORD_SIZE];
    const char *name = trace->ids.entries.items[last->client].name;
    return !g_strv_contains(TOTAL_WORDS, cell_word(name, word)) ||
           error_input(error, "line %u, '%s', sums up the table and is no sample; remove it", last->line,
                       name);
}

static void warn(const struct table *table)
{
    struct import_summary *summary = table->trace->summary;
    const char *path = table->input->path;
    const size_t time = table->columns.index[ROLE_TIME];
    if (table->layout.doubtful_title)
        summary_warn(summary, "%s:%u: this line has numbers as a row does, but is taken for a title", path,
                     table->layout.doubtful_title);
    if (table->commented_line)
        summary_warn(summary, "%s:%u: this line and any like it look like rows, but '#' makes them comments",
                     path, table->commented_line);
    if (table->dates_differ)
        summary_warn(summary, "the dates differ, but are not used: the times in '%s' are numbers",
                     columns_name(&table->columns, time).text);
    if (table->columns.headings[time].has_unit && table->times.unit_assumed &&
        table->times.form == TIME_COUNT)
        summary_warn(summary, "the unit of '%s' is unknown and is taken as %s; --time-unit sets another",
                     columns_name(&table->columns, time).text, units_time_text(table->times.unit).text);
}

static void explain(const struct table *table)
{
    const struct input *input = table->input;
    g_autofree char *columns = columns_describe(&table->columns);
    if (table->layout.first_row < input->head.count)
        summary_explain(table->trace->summary, "rows", "from line %u, separated by %s",
                        input->head.items[table->layout.first_row].number,
                        layout_separator_name(&table->layout));
    summary_explain(table->trace->summary, "columns", "%s", columns);
}

bool table_review(struct table *table, const struct import_options *options, struct error *error)
{
    struct import_summary *summary = table->trace->summary;
    const struct input *input = table->input;
    if (table->row.open && !(input->current.unended && input->current.number == table->row_line))
        return error_input(error, UNCLOSED_QUOTE, table->row_line);
    if (options->time_unit && table->times.form > TIME_COUNT)
        return error_input(error, "--time-unit is for numbers, but the times are written as on a clock");
    warn(table);
    explain(table);
    return planes_check(&table->planes, summary, error) && check_height(table, error) &&
           check_ids(table, error) && times_finish(&table->times, table->trace, error);
}
