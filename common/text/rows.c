#include "common/text/rows.h"

#include <csv.h>
#include <glib.h>
#include <inttypes.h>

#include "common/text/cells.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    ROW_LINE_LIMIT = 100, /* of a row with line ends inside quotes */
};

/* In order of preference. */
static const struct {
    char character;
    const char *name;
} SEPARATORS[] = {{'\t', "tabs"}, {';', "semicolons"}, {',', "commas"}, {'|', "bars"}, {' ', "spaces"}};

struct rows {
    struct lines *lines;
    char separator;
    struct csv_parser parser;
    struct row row;
    bool in_quotes; /* so the row goes on in the next line */
};

/* Where spaces separate, "2024-05-01 12:00:00 PM", its heading "date time", and "x (m)" are still one cell.
 */
static bool continues_cell(const char *previous, const char *text, size_t length)
{
    if (length > 2 && g_ascii_isdigit(text[0]) && (text[1] == ':' || text[2] == ':')) {
        const char *mark = previous + strspn(previous, "0123456789");
        return mark > previous && *mark && strchr("-/.", *mark) && strchr(mark + 1, *mark);
    }
    if (length > 2 && (text[0] == '(' || text[0] == '['))
        return g_ascii_isalpha(text[1]) && g_ascii_isalpha(previous[0]);
    if (length == 2 && (!g_ascii_strncasecmp(text, "am", 2) || !g_ascii_strncasecmp(text, "pm", 2)))
        return strchr(previous, ':');
    return length == 4 && !g_ascii_strncasecmp(text, "time", 4) && !g_ascii_strcasecmp(previous, "date");
}

static size_t blank_length(const char *text, size_t length, bool at_end)
{
    if (length && g_ascii_isspace(text[at_end ? length - 1 : 0]))
        return 1;
    return length >= 2 && !memcmp(text + (at_end ? length - 2 : 0), NO_BREAK_SPACE, 2) ? 2 : 0;
}

static void add_cell(void *cell, size_t length, void *context)
{
    struct rows *rows = context;
    struct row *row = &rows->row;
    const size_t count = row_width(row);
    /* One cell past the limit is enough to refuse the row. */
    if ((!cell && rows->separator == ' ') || count > ROW_WIDTH_LIMIT)
        return;
    const char *text = cell ? cell : "";
    for (size_t blank; (blank = blank_length(text, length, false)); length -= blank)
        text += blank;
    for (size_t blank; (blank = blank_length(text, length, true));)
        length -= blank;
    const size_t previous_size = count ? row->text.count - row->starts.items[count - 1] : 0;
    if (rows->separator == ' ' && count && previous_size < CELL_WORD_SIZE &&
        continues_cell(row_cell(row, count - 1), text, length))
        row->text.items[row->text.count - 1] = ' ';
    else
        ARRAY_PUSH(row->starts) = row->text.count;
    ARRAY_RESERVE(row->text, row->text.count + length + 1);
    *(char *)mempcpy(row->text.items + row->text.count, text, length) = '\0';
    row->text.count += length + 1;
}

static void end_row(G_GNUC_UNUSED int terminator, void *context)
{
    ((struct rows *)context)->in_quotes = false;
}

static void start_parser(struct rows *rows)
{
    csv_init(&rows->parser, 0);
    csv_set_delim(&rows->parser, (unsigned char)rows->separator);
}

/* It may change the line. A line that goes on with a quoted cell must keep the rules of quoting, so that one
 * stray quote does not swallow the rows that follow it. */
static bool feed(struct rows *rows, char *line)
{
    if (!rows->in_quotes) {
        rows->row.text.count = rows->row.starts.count = 0;
        rows->row.is_comment = line_comment(line);
    }
    csv_set_opts(&rows->parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL | (rows->in_quotes ? CSV_STRICT : 0));
    rows->in_quotes = true;
    const size_t length = strlen(rows->separator == ' ' ? g_strdelimit(line, "\t", ' ') : line);
    return csv_parse(&rows->parser, line, length, add_cell, end_row, rows) == length &&
           csv_parse(&rows->parser, "\n", 1, add_cell, end_row, rows) == 1;
}

static void close_quotes(struct rows *rows)
{
    csv_fini(&rows->parser, add_cell, end_row, rows);
    rows->in_quotes = false;
}

void row_split(struct row *row, const char *line, char separator)
{
    struct rows rows = {.separator = separator, .row = *row};
    g_autofree char *copy = g_strdup(line);
    start_parser(&rows);
    feed(&rows, copy);
    close_quotes(&rows);
    csv_free(&rows.parser);
    *row = rows.row;
}

void row_free(struct row *row)
{
    free(row->text.items);
    free(row->starts.items);
}

size_t row_count_if(const struct row *row, bool (*test)(const char *cell))
{
    size_t count = 0;
    for (size_t i = 0; i < row_width(row); i++)
        count += test(row_cell(row, i));
    return count;
}

/* Such as "5 2", which splitting "1,5 2,5" at its commas gives. */
static bool is_run_of_numbers(const char *cell)
{
    return g_ascii_isdigit(*cell) && strpbrk(cell, BLANKS) &&
           !cell[strspn(cell, "0123456789+-.,eE" BLANKS)] && !cell_is_number(cell);
}

/* The right separator gives many lines of one width, with numbers in them. */
static size_t count_votes(char *const *head, char separator)
{
    g_autofree size_t *votes_by_width = g_new0(size_t, ROW_WIDTH_LIMIT + 2);
    size_t most = 0;
    struct row row = {0};
    for (; *head; head++) {
        row_split(&row, *head, separator);
        if (row.is_comment || row_width(&row) < 2 || row_count_if(&row, is_run_of_numbers))
            continue;
        const size_t numbers = row_count_if(&row, cell_is_number);
        votes_by_width[row_width(&row)] += numbers < 2 ? 1 + numbers : row_width(&row) == 2 ? 3 : 10;
        most = MAX(most, votes_by_width[row_width(&row)]);
    }
    row_free(&row);
    return most;
}

/* By Excel's first line "sep=;", or else 0. */
static char declared_separator(const char *line)
{
    line += *line == '"';
    return (char)(g_ascii_strncasecmp(line, "sep=", 4) ? '\0' : line[4]);
}

static char find_separator(char *const *head)
{
    if (*head && declared_separator(*head))
        return declared_separator(*head);
    char best = ',';
    size_t most = 0;
    for (size_t i = 0; i < COUNT_OF(SEPARATORS); i++) {
        const size_t votes = count_votes(head, SEPARATORS[i].character);
        if (votes > most) {
            most = votes;
            best = SEPARATORS[i].character;
        }
    }
    return best;
}

struct rows *rows_open(struct lines *lines, struct error *error)
{
    char *const *head = lines_head(lines, error);
    if (!head)
        return NULL;
    struct rows *rows = NEW(struct rows);
    rows->lines = lines;
    rows->separator = find_separator(head);
    start_parser(rows);
    return rows;
}

void rows_close(struct rows *rows)
{
    if (!rows)
        return;
    csv_free(&rows->parser);
    row_free(&rows->row);
    free(rows);
}

enum read_status rows_next(struct rows *rows, const struct row **result, struct error *error)
{
    struct row *row = &rows->row;
    *result = row;
    struct line line;
    enum read_status status;
    while ((status = lines_next(rows->lines, &line, error)) == READ_OK) {
        const uint64_t number = lines_number(rows->lines);
        if (number == 1 && declared_separator(line.text))
            continue;
        if (!rows->in_quotes)
            row->line = number;
        row->unended = line.unended;
        if (number - row->line >= ROW_LINE_LIMIT || !feed(rows, line.text)) {
            rows->in_quotes = true;
            break;
        }
        if (rows->in_quotes && (row->is_comment || (line.unended && number == row->line)))
            close_quotes(rows);
        if (row_width(row) > ROW_WIDTH_LIMIT && !row->is_comment) {
            lines_error(rows->lines, error, "the row is past the limit of %d cells", ROW_WIDTH_LIMIT);
            return READ_FAILED;
        }
        /* Empty cells hold only their terminators. */
        if (!rows->in_quotes && row->text.count > row_width(row))
            return READ_OK;
    }
    if (status == READ_FAILED || !rows->in_quotes)
        return status;
    lines_error(rows->lines, error, "the quote that opens in line %" PRIu64 " is not closed", row->line);
    return READ_FAILED;
}

char rows_separator(const struct rows *rows)
{
    return rows->separator;
}

const char *separator_name(char separator)
{
    for (size_t i = 0; i < COUNT_OF(SEPARATORS); i++)
        if (SEPARATORS[i].character == separator)
            return SEPARATORS[i].name;
    return "a separator of its own";
}
