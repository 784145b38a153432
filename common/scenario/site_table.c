#include "common/scenario/site_table.h"

#include <math.h>

#include "common/text/cells.h"
#include "common/text/numbers.h"
#include "common/text/rows.h"
#include "common/text/suggest.h"

#define LONGEST_ROUND_TRIP_MS 20000

enum {
    LINE_LIMIT = 1 << 20,
    NAME_LIMIT = 100,
};

static const char AZURE[] =
#include "azure.inc"
    ;

/* A row as the file has it, with its first cell apart, since that may be a name. */
struct table_row {
    char *first;
    GArray *values; /* of double: each cell in milliseconds, or NAN if it has no number */
    uint32_t line;
};

struct reader {
    const char *source;
    struct number_style style;
    GPtrArray *header; /* the last row of words above the figures; NULL if there is none */
    GPtrArray *top;    /* the first row of figures, as text, since it may be a header of numbers */
    ARRAY(struct table_row) rows;
};

/* NAN for a cell that is not a number, with or without "ms" after it. */
static double milliseconds_in(const char *cell, struct number_style *style, uint32_t line)
{
    char bare[CELL_NUMBER_SIZE], plain[CELL_NUMBER_SIZE];
    const size_t length = strlen(cell);
    if (length > 2 && length < sizeof bare && !g_ascii_strcasecmp(cell + length - 2, "ms")) {
        g_strlcpy(bare, cell, length - 1);
        cell = g_strchomp(bare);
    }
    double value;
    return number_parse(cell_plain_number(style, cell, 0, line, plain), &value) ? value : NAN;
}

static bool is_figure(const char *cell)
{
    return !isnan(milliseconds_in(cell, &(struct number_style){0}, 0));
}

static bool is_gap(const char *cell)
{
    return cell_is_missing(cell) || !strcmp(cell, "—") || !strcmp(cell, "–");
}

static bool is_word(const char *cell)
{
    return !is_gap(cell) && !is_figure(cell);
}

static GPtrArray *copy_cells(const struct row *row)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < row_width(row); i++)
        g_ptr_array_add(cells, g_strdup(row_cell(row, i)));
    while (cells->len && !*(char *)cells->pdata[cells->len - 1])
        g_ptr_array_set_size(cells, (int)cells->len - 1);
    return cells;
}

/* In a title, a comment or the header's corner: "RTT (s)", "rtt_us", "Round trips in microseconds". */
static bool names_another_unit(const struct row *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < row_width(row); i++)
        g_string_append_printf(text, "%s ", row_cell(row, i));
    return g_regex_match_simple("([(\\[]|(?i:\\bin |(rtt|latency|ping)_))"
                                "(s|secs?|(n|u|µ|μ)s|(micro|nano)?seconds)[]) ,.]",
                                text->str, G_REGEX_RAW, 0);
}

static bool take_row(struct reader *reader, const struct row *row, struct error *error)
{
    const size_t words = row_count_if(row, is_word), figures = row_count_if(row, is_figure);
    const bool has_more_words = words > is_word(row_cell(row, 0));
    const bool is_under_header = reader->header && reader->header->len > 1 && row_width(row) > 1;
    if (!reader->rows.count && names_another_unit(row))
        return error_input(error, "%s:%u: this line names another unit; round trips must be in milliseconds",
                           reader->source, (uint32_t)row->line);
    if (row->is_comment || (!words && !figures))
        return true;
    /* Titles and the header, and notes under the table. A name with nothing after it is a row of gaps. */
    const bool is_text =
        figures ? has_more_words && words > figures && !is_under_header : has_more_words || !is_under_header;
    if (!reader->rows.count && is_text) {
        g_clear_pointer(&reader->header, g_ptr_array_unref);
        reader->header = copy_cells(row);
        return true;
    }
    if ((!figures && (has_more_words || row_width(row) == 1)) || cell_names_total(row_cell(row, 0)))
        return true;
    if (reader->rows.count > SITE_LIMIT || row_width(row) > SITE_LIMIT + 2)
        return error_input(error, "%s has more than %d sites, which is the limit", reader->source,
                           SITE_LIMIT);

    if (!reader->rows.count)
        reader->top = copy_cells(row);
    const struct table_row taken = {g_strdup(row_cell(row, 0)),
                                    g_array_sized_new(FALSE, FALSE, sizeof(double), (guint)row_width(row)),
                                    (uint32_t)row->line};
    ARRAY_PUSH(reader->rows) = taken;
    for (size_t i = 0; i < row_width(row); i++) {
        const double value = milliseconds_in(row_cell(row, i), &reader->style, taken.line);
        if (i && isnan(value) && !is_gap(row_cell(row, i)))
            return error_input(error, "%s:%u: '%.40s' is not a round trip in milliseconds", reader->source,
                               taken.line, row_cell(row, i));
        g_array_append_val(taken.values, value);
    }
    return true;
}

static bool read_built_in(struct reader *reader, struct error *error)
{
    g_auto(GStrv) lines = g_strsplit(AZURE, "\n", -1);
    struct row row = {0};
    bool sound = true;
    for (GStrv line = lines; sound && *line; line++) {
        row_split(&row, *line, ',');
        sound = **line == '#' || take_row(reader, &row, error);
    }
    row_free(&row);
    return sound;
}

static bool read_file(struct reader *reader, struct error *error)
{
    struct lines *lines = lines_open(reader->source, LINE_LIMIT, error);
    struct rows *rows = lines ? rows_open(lines, error) : NULL;
    enum read_status status = rows ? READ_OK : READ_FAILED;
    const struct row *row;
    while (status == READ_OK && (status = rows_next(rows, &row, error)) == READ_OK)
        status = take_row(reader, row, error) ? READ_OK : READ_FAILED;
    const bool sound =
        status == READ_END &&
        number_style_check(&reader->style, rows_separator(rows), reader->source,
                           "leave out thousands separators, and write decimals to one or two places", error);
    rows_close(rows);
    lines_close(lines);
    return sound;
}

static char *key_of(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    g_autofree char *normal = g_utf8_normalize(folded, -1, G_NORMALIZE_ALL);
    GString *key = g_string_new(normal);
    g_string_replace(key, " ", "", 0);
    return g_string_free(key, FALSE);
}

static bool same_name(const char *a, const char *b)
{
    g_autofree char *first = key_of(a), *second = key_of(b);
    return !strcmp(first, second);
}

/* Where the names are. */
struct layout {
    size_t first_row;    /* of figures */
    size_t first_column; /* 1 if the rows have names */
    char **columns;      /* their names; NULL if they have none */
    size_t width;
    size_t totals; /* how many of the last columns only sum up the others */
};

static size_t filled_width(const struct table_row *row)
{
    size_t width = row->values->len;
    while (width > 1 && isnan(g_array_index(row->values, double, width - 1)))
        width--;
    return width;
}

/* Sites may be named by numbers, as a data frame's are. The top row then counts up from 0 or 1, and has one
 * for each of the other rows, with no figure in the corner. */
static bool top_is_header(const struct reader *reader)
{
    const size_t sites = reader->rows.count - 1;
    const GPtrArray *top = reader->top;
    if (sites < 2 || top->len < sites || top->len > sites + 1 ||
        (top->len > sites && is_figure(top->pdata[0])))
        return false;
    char **names = (char **)top->pdata + (top->len - sites);
    const double first = g_ascii_strtod(names[0], NULL);
    for (size_t i = 0; i < sites; i++)
        if (g_ascii_strtod(names[i], NULL) != first + (double)i)
            return false;
    return first == 0 || (first == 1 && (top->len == sites || !strcmp(reader->rows.items[1].first, "1")) &&
                          (sites > 2 || is_word(top->pdata[0])));
}

static struct layout find_layout(const struct reader *reader)
{
    struct layout layout = {.first_row = top_is_header(reader)};
    const GPtrArray *header = layout.first_row ? reader->top : reader->header;
    const size_t rows = reader->rows.count - layout.first_row;
    size_t widest = 0;
    for (size_t i = layout.first_row; i < reader->rows.count; i++) {
        layout.first_column |= (layout.first_row && reader->rows.items[i].values->len > rows) ||
                               is_word(reader->rows.items[i].first);
        widest = MAX(widest, filled_width(&reader->rows.items[i]));
    }
    layout.width = rows;
    if (!header || header->len < widest - layout.first_column || header->len < MIN(rows, 2))
        return layout;
    /* The corner above the rows' names may have a word, be empty, or be left out. */
    bool has_corner = layout.first_column, names_a_row = false;
    for (size_t i = layout.first_row; layout.first_column && i < reader->rows.count; i++) {
        has_corner &= header->len > rows || !same_name(header->pdata[0], reader->rows.items[i].first);
        names_a_row |= same_name(header->pdata[header->len - 1], reader->rows.items[i].first) ||
                       same_name(header->pdata[MIN(1, header->len - 1)], reader->rows.items[i].first);
    }
    /* Otherwise it is a title that the separator has cut into words. */
    if (layout.first_column ? names_a_row || header->len == widest : header->len == rows) {
        layout.columns = (char **)header->pdata + has_corner;
        layout.width = header->len - has_corner;
    }
    while (layout.columns && layout.totals < layout.width &&
           cell_names_total(layout.columns[layout.width - 1 - layout.totals]))
        layout.totals++;
    return layout;
}

/* Adds the site if it is new. `seen` holds the sites of the rows, or of the columns, so far. */
static bool enter_name(struct site_table *table, const char *name, GArray *seen, struct error *error)
{
    if (!*name || strlen(name) > NAME_LIMIT || !g_utf8_validate(name, -1, NULL) ||
        g_regex_match_simple("[[:cntrl:]]", name, 0, 0))
        return error_input(error, "a site's name must be 1 to %d bytes of plain UTF-8 text", NAME_LIMIT);
    g_autofree char *key = key_of(name);
    uint32_t site = GPOINTER_TO_UINT(g_hash_table_lookup(table->by_name, key)) - 1;
    if (site == UINT32_MAX) {
        if (table->count == SITE_LIMIT)
            return error_input(error, "there are more than %d sites, which is the limit", SITE_LIMIT);
        site = table->count++;
        table->names[site] = g_strdup(name);
        g_hash_table_insert(table->by_name, g_steal_pointer(&key), GUINT_TO_POINTER(site + 1));
    }
    for (guint i = 0; i < seen->len; i++)
        if (g_array_index(seen, uint32_t, i) == site)
            return error_input(error, "the site '%s' is there twice", name);
    g_array_append_val(seen, site);
    return true;
}

static bool name_sites(struct site_table *table, const struct reader *reader, struct layout layout,
                       GArray *rows, GArray *columns, struct error *error)
{
    for (size_t i = layout.first_row; i < reader->rows.count; i++) {
        g_autofree char *number = g_strdup_printf("%zu", i - layout.first_row);
        const char *name = layout.first_column ? reader->rows.items[i].first
                           : layout.columns    ? layout.columns[i - layout.first_row]
                                               : number;
        if (!enter_name(table, name, rows, error))
            return error_context(error, "%s:%u", reader->source, reader->rows.items[i].line);
    }
    for (size_t i = 0; i < layout.width - layout.totals; i++)
        if (!enter_name(table, layout.columns ? layout.columns[i] : table->names[i], columns, error))
            return error_context(error, "%s: the header", reader->source);
    return true;
}

static bool fill_row(struct site_table *table, const struct table_row *row, struct layout layout,
                     uint32_t from, const GArray *columns, struct error *error)
{
    if (filled_width(row) > layout.first_column + layout.width)
        return error_input(error, "this row has %zu round trips, but the table has %zu %s",
                           filled_width(row) - layout.first_column, layout.width,
                           layout.columns ? "names in its header" : "rows, and must be square");
    for (size_t i = layout.first_column; i < MIN(filled_width(row), layout.first_column + columns->len);
         i++) {
        const double value = g_array_index(row->values, double, i);
        if (value > LONGEST_ROUND_TRIP_MS)
            return error_input(error, "a round trip of %g ms is over the limit of %d; is the table in µs?",
                               value, LONGEST_ROUND_TRIP_MS);
        /* Published tables also write 0 or -1 for what they did not measure. */
        const uint32_t to = g_array_index(columns, uint32_t, i - layout.first_column);
        if (value > 0)
            table->one_way[(size_t)from * table->count + to] = llround(value * MILLISECOND / 2);
    }
    return true;
}

/* A table that gives each pair once, all on one side of the diagonal, means both ways. */
static void mirror_triangle(struct site_table *table)
{
    const size_t count = table->count;
    bool has_side[2] = {false, false};
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++)
            has_side[from < to] |= from != to && table->one_way[from * count + to] != NOT_MEASURED;
    for (size_t from = 0; count > 2 && has_side[0] != has_side[1] && from < count; from++)
        for (size_t to = 0; to < count; to++)
            if (table->one_way[from * count + to] == NOT_MEASURED)
                table->one_way[from * count + to] = table->one_way[to * count + from];
}

/* Spaces cannot mark an empty cell, so in a short row nobody knows which one is missing. */
static bool check_widths(const struct reader *reader, struct layout layout, struct error *error)
{
    const struct table_row *rows = reader->rows.items + layout.first_row;
    const size_t count = reader->rows.count - layout.first_row, full = layout.first_column + layout.width;
    bool is_lower_triangle = true;
    for (size_t i = 0; i < count; i++)
        is_lower_triangle &= rows[i].values->len == rows[count - 1].values->len - (count - 1 - i);
    is_lower_triangle &= rows[count - 1].values->len + 1 >= full;
    for (size_t i = 0; !is_lower_triangle && i < count; i++)
        if (rows[i].values->len + (i == count - 1) < full)
            return error_input(
                error, "%s:%u: this row has %zu of %zu round trips; write - for one that is missing",
                reader->source, rows[i].line, rows[i].values->len - layout.first_column, layout.width);
    return true;
}

static bool fill_table(struct site_table *table, const struct reader *reader, struct error *error)
{
    if (!reader->rows.count)
        return error_input(error, "%s has no round trips; it needs a row of milliseconds for each site",
                           reader->source);
    const struct layout layout = find_layout(reader);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!name_sites(table, reader, layout, rows, columns, error) || !check_widths(reader, layout, error))
        return false;
    const size_t cells = (size_t)table->count * table->count;
    table->one_way = g_new(nanos, cells);
    for (size_t cell = 0; cell < cells; cell++)
        table->one_way[cell] = cell % (table->count + 1) ? NOT_MEASURED : 0;
    for (guint i = 0; i < rows->len; i++) {
        const struct table_row *row = &reader->rows.items[layout.first_row + i];
        if (!fill_row(table, row, layout, g_array_index(rows, uint32_t, i), columns, error))
            return error_context(error, "%s:%u", reader->source, row->line);
    }
    mirror_triangle(table);
    return true;
}

struct site_table *site_table_read(const char *source, struct error *error)
{
    struct reader reader = {.source = source};
    struct site_table *table = g_new0(struct site_table, 1);
    table->names = g_new0(char *, SITE_LIMIT + 1);
    table->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!(strcmp(source, BUILT_IN_SITES) ? read_file : read_built_in)(&reader, error) ||
        !fill_table(table, &reader, error))
        g_clear_pointer(&table, site_table_free);
    for (size_t i = 0; i < reader.rows.count; i++) {
        g_free(reader.rows.items[i].first);
        g_array_unref(reader.rows.items[i].values);
    }
    free(reader.rows.items);
    g_clear_pointer(&reader.header, g_ptr_array_unref);
    g_clear_pointer(&reader.top, g_ptr_array_unref);
    return table;
}

void site_table_free(struct site_table *table)
{
    if (!table)
        return;
    g_strfreev(table->names);
    g_free(table->one_way);
    g_hash_table_unref(table->by_name);
    g_free(table);
}

bool site_table_find(const struct site_table *table, const char *name, uint32_t *site, struct error *error)
{
    g_autofree char *key = key_of(name);
    *site = GPOINTER_TO_UINT(g_hash_table_lookup(table->by_name, key)) - 1;
    return *site != UINT32_MAX || error_unknown(error, "site", name, (const char *const *)table->names);
}
