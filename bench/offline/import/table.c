/* Tables. A row has a time and one position, or one for each client if the table is wide. */
#include "bench/offline/import/table.h"

#include <inttypes.h>

#include "bench/offline/import/format.h"
#include "common/text/numbers.h"
#include "common/text/suggest.h"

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
    return row_cell(table->row, table->file.columns.index[role]);
}

static const char *number_in(struct table *table, size_t column, enum role role, char plain[CELL_NUMBER_SIZE])
{
    return cell_plain_number(&table->style, row_cell(table->row, column), role, (uint32_t)table->row->line,
                             plain);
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

/* Files that were joined end to end repeat it. */
static bool is_header(const struct table *table)
{
    char **header = table->file.layout.header;
    const struct track *track = table->file.tracks.items;
    return header && !strcmp(row_cell(table->row, track->x), header[track->x]) &&
           !strcmp(row_cell(table->row, track->y), header[track->y]) && !cell_is_number(header[track->x]);
}

/* Where ids come first, "#17,..." may be a row, and one that starts with a spreadsheet's "#N/A" is one. */
static bool is_comment(struct table *table)
{
    const struct row *row = table->row;
    struct table_file *file = &table->file;
    if (!row->is_comment || row_width(row) != file->layout.width || !layout_is_sample(row))
        return row->is_comment;
    if (g_ascii_isupper(row_cell(row, 0)[1]) && file->columns.index[ROLE_ID] != 0)
        return false;
    file->commented_line = file->commented_line ? file->commented_line : row->line;
    return true;
}

/* A cell too many or too few shifts the others, so that numbers would land in the wrong column. */
static bool check_width(const struct table *table, struct error *error)
{
    const struct row *row = table->row;
    const struct table_file *file = &table->file;
    const struct track *track = file->tracks.items;
    const size_t count = row_width(row), width = file->layout.width;
    bool fits = count >= file->fewest_cells ||
                (!cell_is_number(row_cell(row, track->x)) && !cell_is_number(row_cell(row, track->y)));
    for (size_t i = width; i < count; i++)
        fits &= !*row_cell(row, i);
    if (row->unended && count < file->previous_cells)
        fits = false;
    return fits || error_input(error, "the row has %zu cells where the table has %zu, separated by %s", count,
                               width, separator_name(file->layout.separator));
}

static bool parse_time(struct table *table, nanos *time, struct error *error)
{
    char plain[CELL_NUMBER_SIZE];
    struct table_file *file = &table->file;
    const char *cell = cell_of(table, ROLE_TIME), *date = cell_of(table, ROLE_DATE);
    if (times_is_clock(cell))
        return times_parse_clock(&table->times, date, cell, time, error);
    if (!*file->first_date)
        g_strlcpy(file->first_date, date, sizeof file->first_date);
    file->dates_differ |= strncmp(file->first_date, date, sizeof file->first_date - 1) != 0;
    return times_parse_count(&table->times,
                             number_in(table, file->columns.index[ROLE_TIME], ROLE_TIME, plain), time, error);
}

static bool check_rivals(struct table *table, const char *id, struct error *error)
{
    const struct table_file *file = &table->file;
    for (size_t i = 0; i < file->rivals.count; i++) {
        const struct rival_id *rival = &file->rivals.items[i];
        const char *value = row_cell(table->row, rival->index),
                   *known = g_hash_table_lookup(rival->by_id, id);
        if (known ? strcmp(known, value) != 0 : g_hash_table_contains(rival->ids, value))
            return columns_ask(&file->columns, ROLE_ID, rival->index, error);
        if (known)
            continue;
        char *copy = g_strdup(value);
        g_hash_table_insert(rival->by_id, g_strdup(id), copy);
        g_hash_table_add(rival->ids, copy);
    }
    return true;
}

static void widen(struct range *range, double value)
{
    *range = (struct range){MIN(range->min, value), MAX(range->max, value)};
}

/* For the review, which must tell the height from the ground plane. */
static void observe_height(struct table *table, const struct track *track, double y)
{
    char plain[CELL_NUMBER_SIZE];
    double z;
    if (cell_is_missing(row_cell(table->row, track->z)) ||
        !number_parse(number_in(table, track->z, ROLE_Z, plain), &z))
        return;
    widen(&table->y, y);
    widen(&table->z, z);
    if (!*table->z_name.text) {
        const struct column_name any_y = {"y"}, any_z = {"z"};
        const bool is_wide = table->file.columns.index[ROLE_Y] == NO_COLUMN;
        table->y_name = is_wide ? any_y : columns_name(&table->file.columns, track->y);
        table->z_name = is_wide ? any_z : columns_name(&table->file.columns, track->z);
    }
}

static bool has_position(const struct table *table, const struct track *track)
{
    return row_width(table->row) >= table->file.fewest_cells &&
           !cell_is_missing(row_cell(table->row, track->x)) &&
           !cell_is_missing(row_cell(table->row, track->y));
}

static bool add_sample(struct table *table, const struct track *track, struct sample sample,
                       struct error *error)
{
    char x[CELL_NUMBER_SIZE], y[CELL_NUMBER_SIZE];
    const char *id = track->client ? track->client : cell_of(table, ROLE_ID);
    if (sample.placed &&
        !recording_parse_position(number_in(table, track->x, ROLE_X, x),
                                  number_in(table, track->y, ROLE_Y, y), &sample.position, error))
        return false;
    if (sample.placed && !check_rivals(table, id, error))
        return false;
    if (sample.placed && track->z != NO_COLUMN)
        observe_height(table, track, sample.position.y);
    return recording_add(table->trace, id, sample, error);
}

/* "Nan" and "Na" are people's names too. */
static bool is_missing_id(const char *cell)
{
    return cell_is_missing(cell) && strcmp(cell, "Nan") != 0 && strcmp(cell, "Na") != 0;
}

/* The client has left the map that is kept. Nothing else about such a row matters, so it may be unreadable.
 */
static bool note_elsewhere(struct table *table, struct error *error)
{
    const struct track *track = table->file.tracks.items;
    struct sample sample = {.kind = SAMPLE_ELSEWHERE};
    struct error ignored;
    if ((!track->client && is_missing_id(cell_of(table, ROLE_ID))) ||
        !parse_time(table, &sample.time, &ignored))
        return true;
    return add_sample(table, track, sample, error);
}

static bool take_row(struct table *table, struct error *error)
{
    struct table_file *file = &table->file;
    struct import_summary *summary = table->trace->summary;
    if (!check_width(table, error))
        return false;
    const struct track *tracks = file->tracks.items;
    size_t positions = 0;
    for (size_t i = 0; i < file->tracks.count; i++)
        positions += has_position(table, &tracks[i]);

    const enum row_fate fate = planes_judge(&table->planes, table->row);
    summary->filtered += fate != ROW_KEPT;
    if (fate == ROW_ELSEWHERE && positions && file->tracks.count == 1)
        return note_elsewhere(table, error);
    if (fate >= ROW_ELSEWHERE || (fate == ROW_UNSAID && positions))
        return true;
    if (!tracks->client && is_missing_id(cell_of(table, ROLE_ID))) {
        summary->skipped += fate == ROW_KEPT;
        if (positions && !file->nameless_rows++)
            file->nameless_line = table->row->line;
        return true;
    }

    /* In a wide table an event names nobody. */
    struct sample sample = {.kind = (file->tracks.count == 1 ? kind_of(table) : SAMPLE_MOVE) & 3U};
    if ((positions || sample.kind != SAMPLE_MOVE) && !parse_time(table, &sample.time, error))
        return false;
    for (size_t i = 0; i < file->tracks.count; i++) {
        sample.placed = positions == file->tracks.count || has_position(table, &tracks[i]);
        if ((sample.placed || sample.kind != SAMPLE_MOVE) && !add_sample(table, &tracks[i], sample, error))
            return false;
    }
    summary->skipped += fate == ROW_KEPT ? file->tracks.count - positions : 0;
    if (positions) {
        file->previous_cells = row_width(table->row);
        planes_observe(&table->planes, table->row);
    }
    return true;
}

static bool take_rows(struct table *table, struct rows *rows, struct error *error)
{
    struct input *input = table->input;
    enum read_status status;
    while ((status = rows_next(rows, &table->row, error)) == READ_OK) {
        const struct row *row = table->row;
        if (row->line < table->file.layout.first_line || is_comment(table) || is_header(table))
            continue;
        const size_t before = table->trace->samples.count;
        const bool taken = input_reach(input, row->line, error) && take_row(table, error);
        if (!taken && (!row->unended || table->trace->samples.count > before))
            return error_context(error, "%s:%" PRIu64, input->path, row->line);
        if (row->unended && !(taken && input_looks_whole(row_cell(row, row_width(row) - 1))))
            input_warn_unended(input, taken, error);
    }
    return status == READ_END;
}

/* The head has only the start of a line that is past the limit. Such a line, and not what was made of its
 * start, is the cause to name. */
static bool refuse_head(const struct input *input, struct error *error)
{
    struct line line;
    for (size_t i = 0; input->head[i]; i++)
        if (lines_next(input->lines, &line, error) == READ_FAILED)
            return false;
    return error_context(error, "%s", input->path);
}

static bool read_file(struct table *table, char decimal, struct error *error)
{
    const char *path = table->input->path;
    struct rows *rows = rows_open(table->input->lines, error);
    if (!rows)
        return false;
    table->style = (struct number_style){.decimal = decimal};
    const bool read =
        (table_set_up(table, rows_separator(rows), error) || refuse_head(table->input, error)) &&
        take_rows(table, rows, error) &&
        number_style_check(&table->style, rows_separator(rows), path,
                           "pass --decimal point or --decimal comma", error) &&
        (table_review_file(table, error) || error_context(error, "%s", path));
    table_clear_file(&table->file);
    rows_close(rows);
    return read;
}

static bool read_tables(struct input *input, const struct import_options *options, struct recording *trace,
                        struct error *error)
{
    struct table table = {input, options, trace,
                          options->format && !g_ascii_strcasecmp(options->format, "wide")};
    const char *decimal_name = table.options->decimal;
    const struct decimal_mark *decimal = decimal_name
                                             ? FIND_ROW(DECIMAL_MARKS, "decimal mark", decimal_name, error)
                                             : &(struct decimal_mark){0};
    table.y = table.z = (struct range){INFINITY, -INFINITY};
    times_init(&table.times, table.trace);
    enum read_status status = decimal ? READ_OK : READ_FAILED;
    while (status == READ_OK)
        status = read_file(&table, decimal->mark, error) ? input_next_file(table.input, error) : READ_FAILED;
    const bool read =
        status == READ_END && (table_review(&table, error) || recording_blame(table.trace, error));
    times_free(&table.times);
    planes_free(&table.planes);
    return read;
}

const struct format TABLE_FORMAT = {NULL, SHAPE_VISITS, NULL, read_tables, .reads_several = true};
