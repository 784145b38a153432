/* Tables with a row for each sample. */
#include "bench/offline/import/table.h"

#include "bench/offline/import/format.h"
#include "common/text/numbers.h"
#include "common/text/suggest.h"

enum {
    ROW_LINE_LIMIT = 100, /* of a row with line ends inside quotes */
};

static const struct decimal_mark {
    const char *name;
    char mark;
} DECIMAL_MARKS[] = {{"point", '.'}, {"comma", ','}};

static const char *const LOGIN_WORDS[] = {"login",     "logon", "loggedin", "signin", "connect",
                                          "connected", "join",  "joined",   NULL};
static const char *const LOGOUT_WORDS[] = {"logout",       "logoff", "loggedout", "signout", "disconnect",
                                           "disconnected", "leave",  "quit",      NULL};

static const char *cell_of(const struct table *table, enum role role)
{
    return fields_cell(&table->row, table->columns.index[role]);
}

static const char *number_of(struct table *table, enum role role, char plain[CELL_NUMBER_SIZE])
{
    return cell_plain_number(&table->style, cell_of(table, role), role, table->row_line, plain);
}

static enum sample_kind kind_of(const struct table *table)
{
    char buffer[CELL_WORD_SIZE];
    const char *word = cell_word(cell_of(table, ROLE_EVENT), buffer);
    if (!strncmp(word, "player", strlen("player")))
        word += strlen("player");
    if (!*word)
        return SAMPLE_MOVE;
    if (g_strv_contains(LOGIN_WORDS, word))
        return SAMPLE_LOGIN;
    return g_strv_contains(LOGOUT_WORDS, word) ? SAMPLE_LOGOUT : SAMPLE_MOVE;
}

static bool is_filled(const char *cell)
{
    return *cell;
}

/* Files that were joined end to end repeat it. */
static bool is_header(const struct table *table)
{
    char **names = table->layout.names;
    const size_t *index = table->columns.index;
    return names && !strcmp(cell_of(table, ROLE_X), names[index[ROLE_X]]) &&
           !strcmp(cell_of(table, ROLE_Y), names[index[ROLE_Y]]) && !cell_is_number(names[index[ROLE_X]]);
}

/* A cell too many or too few shifts the others, so that numbers would land in the wrong column. */
static bool check_width(const struct table *table, struct error *error)
{
    const size_t count = fields_count(&table->row), width = table->layout.width;
    bool fits = count >= table->fewest_cells ||
                (!cell_is_number(cell_of(table, ROLE_X)) && !cell_is_number(cell_of(table, ROLE_Y)));
    for (size_t i = width; i < count; i++)
        fits &= !*fields_cell(&table->row, i);
    if (table->input->current.unended && count < table->previous_cells)
        fits = false;
    return fits || error_input(error, "the row has %zu cells where the table has %zu, separated by %s", count,
                               width, layout_separator_name(&table->layout));
}

static bool parse_time(struct table *table, nanos *time, struct error *error)
{
    char plain[CELL_NUMBER_SIZE];
    const char *cell = cell_of(table, ROLE_TIME);
    if (times_is_clock(cell))
        return times_parse_clock(&table->times, cell_of(table, ROLE_DATE), cell, time, error);
    const char *date = cell_of(table, ROLE_DATE);
    if (!*table->first_date)
        g_strlcpy(table->first_date, date, sizeof table->first_date);
    table->dates_differ |= strncmp(table->first_date, date, sizeof table->first_date - 1) != 0;
    return times_parse_count(&table->times, number_of(table, ROLE_TIME, plain), time, error);
}

static void widen(struct range *range, double value)
{
    *range = (struct range){MIN(range->min, value), MAX(range->max, value)};
}

static void observe_sample(struct table *table, struct point position)
{
    char plain[CELL_NUMBER_SIZE];
    double z;
    table->previous_cells = fields_count(&table->row);
    planes_observe(&table->planes, &table->row);
    if (table->columns.given[ROLE_Y] || cell_is_missing(cell_of(table, ROLE_Z)))
        return;
    widen(&table->y, position.y);
    if (number_parse(number_of(table, ROLE_Z, plain), &z))
        widen(&table->z, z);
}

static bool add_sample(struct table *table, struct sample sample, struct error *error)
{
    char x[CELL_NUMBER_SIZE], y[CELL_NUMBER_SIZE];
    const char *id = cell_of(table, ROLE_ID);
    if (!parse_time(table, &sample.time, error))
        return false;
    if (!*id)
        return error_input(error, "the row has no id");
    if (sample.placed && !recording_parse_position(number_of(table, ROLE_X, x), number_of(table, ROLE_Y, y),
                                                   &sample.position, error))
        return false;
    if (!recording_add(table->trace, id, sample, error))
        return false;
    if (sample.placed)
        observe_sample(table, sample.position);
    return true;
}

static bool take_row(struct table *table, struct error *error)
{
    struct import_summary *summary = table->trace->summary;
    if (is_header(table) || (!*cell_of(table, ROLE_X) && !fields_count_if(&table->row, is_filled)))
        return true;
    if (!check_width(table, error))
        return false;
    const bool placed = fields_count(&table->row) >= table->fewest_cells &&
                        !cell_is_missing(cell_of(table, ROLE_X)) && !cell_is_missing(cell_of(table, ROLE_Y));
    const enum verdict verdict = planes_judge(&table->planes, &table->row);
    if (verdict == ROW_KEPT || (verdict == ROW_UNSAID && !placed)) {
        const struct sample sample = {.line = table->row_line, .kind = kind_of(table) & 3U, .placed = placed};
        if ((placed || sample.kind != SAMPLE_MOVE) && !add_sample(table, sample, error))
            return false;
    }
    summary->filtered += verdict != ROW_KEPT;
    summary->skipped += verdict == ROW_KEPT && !placed;
    return true;
}

/* Where ids come first, "#17,..." is a row and no comment; so is one that starts with a spreadsheet's error.
 */
static bool is_comment(struct table *table, const char *text)
{
    const char *comment = input_comment(text);
    if (!comment)
        return false;
    fields_split(&table->row, comment);
    if (fields_count(&table->row) != table->layout.width || !layout_is_sample(&table->row))
        return true;
    if (g_ascii_isupper(*comment) && table->columns.index[ROLE_ID] != 0)
        return false;
    if (!table->commented_line)
        table->commented_line = table->input->current.number;
    return true;
}

static bool take_line(void *context, char *text, struct error *error)
{
    struct table *table = context;
    const struct input_line *line = &table->input->current;
    if (!table->row.open) {
        if (is_comment(table, text))
            return true;
        table->row_line = line->number;
    }
    if (!fields_feed(&table->row, text) || line->number - table->row_line >= ROW_LINE_LIMIT)
        return error_input(error, UNCLOSED_QUOTE, table->row_line);
    if (table->row.open)
        return !line->unended || error_input(error, UNCLOSED_QUOTE, table->row_line);
    return take_row(table, error);
}

static bool choose_time_unit(struct table *table, nanos given, struct error *error)
{
    const struct columns *columns = &table->columns;
    const size_t index = columns->index[ROLE_TIME];
    const struct heading heading = columns->headings[index];
    for (size_t i = 0; i < table->layout.width && given && !columns->given[ROLE_TIME]; i++)
        if (columns->headings[i].role == ROLE_TIME && columns->headings[i].counts_frames && i != index)
            return error_input(
                error, "--time-unit could be meant for '%s' or '%s'; pass --columns time=%zu or time=%zu",
                columns_name(columns, index).text, columns_name(columns, i).text, index + 1, i + 1);
    nanos unit = given ? given : heading.time_unit;
    if (!unit && table->layout.units)
        unit = heading_time_unit(table->layout.units[index]);
    if (!unit && heading.counts_frames)
        return error_input(
            error, "column '%s' counts steps; pass their length, such as --time-unit 40ms for 25 a second",
            columns_name(columns, index).text);
    times_init(&table->times, unit);
    return true;
}

/* With spaces an empty cell leaves no mark, so only a full row is safe. Else unused last cells may be left
 * off. */
static size_t count_fewest_cells(const struct table *table)
{
    size_t count = 0;
    for (enum role role = 0; role <= ROLE_Z; role++)
        if (role != ROLE_EVENT && table->columns.index[role] != NO_COLUMN)
            count = MAX(count, table->columns.index[role] + 1);
    return table->layout.separator == ' ' ? table->layout.width : count;
}

static bool prepare(struct table *table, const struct import_options *options, struct error *error)
{
    if (options->decimal) {
        const struct decimal_mark *decimal = FIND_ROW(DECIMAL_MARKS, "decimal mark", options->decimal, error);
        if (!decimal)
            return false;
        table->style.decimal = decimal->mark;
    }
    if (!layout_find(&table->layout, table->input, error))
        return false;
    fields_init(&table->row, table->layout.separator);
    if (!columns_find(&table->columns, &table->layout, options->columns, error) ||
        !planes_init(&table->planes, &table->columns, options, error) ||
        !choose_time_unit(table, options->time_unit, error))
        return error_context(error, "%s", options->input);
    table->fewest_cells = count_fewest_cells(table);
    return true;
}

static bool read_table(struct input *input, const struct import_options *options, struct recording *trace,
                       struct error *error)
{
    struct table table = {
        .input = input, .trace = trace, .y = {INFINITY, -INFINITY}, .z = {INFINITY, -INFINITY}};
    const bool read = prepare(&table, options, error) &&
                      input_read(input, table.layout.first_row, take_line, &table, trace->summary, error) &&
                      number_style_check(&table.style, table.layout.separator, input->path, error) &&
                      (table_review(&table, options, error) || error_context(error, "%s", input->path));
    fields_free(&table.row);
    times_free(&table.times);
    planes_free(&table.planes);
    columns_free(&table.columns);
    layout_free(&table.layout);
    return read;
}

const struct format TABLE_FORMAT = {NULL, SHAPE_VISITS, NULL, read_table};
