/* Tables with a row for each sample. */
#include <inttypes.h>

#include "bench/import/cells.h"
#include "bench/import/format.h"
#include "bench/import/planes.h"
#include "bench/import/summary.h"
#include "bench/import/times.h"
#include "common/text/numbers.h"
#include "common/text/suggest.h"

enum {
    ROW_LINE_LIMIT = 100, /* of a row with line ends inside quotes */
    EVENT_WORD_SIZE = 24,
};

static const struct decimal_mark {
    const char *name;
    char mark;
} DECIMAL_MARKS[] = {{"point", '.'}, {"comma", ','}};

static const char *const LOGIN_WORDS[] = {"login",     "logon", "loggedin", "signin", "connect",
                                          "connected", "join",  "joined",   NULL};
static const char *const LOGOUT_WORDS[] = {"logout",       "logoff", "loggedout", "signout", "disconnect",
                                           "disconnected", "leave",  "quit",      NULL};
static const char *const TOTAL_WORDS[] = {"total", "totals", "grandtotal", "sum", "average", "mean", NULL};

struct range {
    double min, max;
};

struct table {
    const struct input *input;
    struct recording *trace;
    struct layout layout;
    struct columns columns;
    struct planes planes;
    struct times times;
    struct number_style style;
    struct fields row;
    uint32_t row_line;     /* where the row starts */
    size_t fewest_cells;   /* of a row with a position */
    size_t previous_cells; /* of the last such row */
    struct range y, z;
    uint32_t commented_line; /* the first comment that looks like a row */
};

static const char *cell_of(const struct table *table, enum role role)
{
    return fields_cell(&table->row, table->columns.index[role]);
}

static const char *number_of(struct table *table, enum role role, char plain[CELL_NUMBER_SIZE])
{
    return cell_plain_number(&table->style, cell_of(table, role), role, table->row_line, plain);
}

/* So that "Log in", "LOG_IN" and "player_login" are all "login". */
static const char *word_of(const char *cell, char word[EVENT_WORD_SIZE])
{
    size_t length = 0;
    for (; *cell && length + 1 < EVENT_WORD_SIZE; cell++)
        if (g_ascii_isalnum(*cell))
            word[length++] = g_ascii_tolower(*cell);
    word[length] = '\0';
    return strncmp(word, "player", strlen("player")) ? word : word + strlen("player");
}

static enum sample_kind kind_of(const struct table *table)
{
    char buffer[EVENT_WORD_SIZE];
    const char *word = word_of(cell_of(table, ROLE_EVENT), buffer);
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
    if (!planes_keeps(&table->planes, &table->row, !placed)) {
        summary->filtered++;
        return true;
    }
    const struct sample sample = {.line = table->row_line, .kind = kind_of(table) & 3U, .placed = placed};
    if ((placed || sample.kind != SAMPLE_MOVE) && !add_sample(table, sample, error))
        return false;
    summary->skipped += !placed;
    return true;
}

static bool refuse_open_quote(const struct table *table, struct error *error)
{
    return error_input(error, "the quote that opens in line %u is not closed", table->row_line);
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
        return refuse_open_quote(table, error);
    if (table->row.open)
        return !line->unended || refuse_open_quote(table, error);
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
    char word[EVENT_WORD_SIZE];
    const char *name = trace->ids.entries.items[last->client].name;
    return !g_strv_contains(TOTAL_WORDS, word_of(name, word)) ||
           error_input(error, "line %u, '%s', sums up the table and is no sample; remove it", last->line,
                       name);
}

static bool finish(struct table *table, const struct import_options *options, struct error *error)
{
    struct import_summary *summary = table->trace->summary;
    const struct input *input = table->input;
    if (table->row.open && !(input->current.unended && input->current.number == table->row_line))
        return refuse_open_quote(table, error);
    if (options->time_unit && table->times.form > TIME_COUNT)
        return error_input(error, "--time-unit is for numbers, but the times are written as on a clock");
    if (table->commented_line)
        summary_warn(summary, "%s:%u: this line and any like it look like rows, but '#' makes them comments",
                     input->path, table->commented_line);
    g_autofree char *columns = columns_describe(&table->columns);
    if (table->layout.first_row < input->head.count)
        summary_explain(summary, "rows", "from line %u, separated by %s",
                        input->head.items[table->layout.first_row].number,
                        layout_separator_name(&table->layout));
    summary_explain(summary, "columns", "%s", columns);
    return planes_check(&table->planes, summary, error) && check_height(table, error) &&
           check_ids(table, error) && times_finish(&table->times, table->trace, error);
}

static bool read_table(struct input *input, const struct import_options *options, struct recording *trace,
                       struct error *error)
{
    struct table table = {
        .input = input, .trace = trace, .y = {INFINITY, -INFINITY}, .z = {INFINITY, -INFINITY}};
    const bool read = prepare(&table, options, error) &&
                      input_read(input, table.layout.first_row, take_line, &table, trace->summary, error) &&
                      number_style_check(&table.style, table.layout.separator, input->path, error) &&
                      (finish(&table, options, error) || error_context(error, "%s", input->path));
    fields_free(&table.row);
    times_free(&table.times);
    planes_free(&table.planes);
    columns_free(&table.columns);
    layout_free(&table.layout);
    return read;
}

const struct format TABLE_FORMAT = {NULL, SHAPE_VISITS, NULL, read_table};
