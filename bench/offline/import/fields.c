#include "bench/offline/import/fields.h"

#define NO_BREAK_SPACE "\xc2\xa0"

void fields_init(struct fields *fields, char separator)
{
    *fields = (struct fields){.separator = separator};
    csv_init(&fields->parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&fields->parser, (unsigned char)separator);
}

void fields_free(struct fields *fields)
{
    csv_free(&fields->parser);
    free(fields->text.items);
    free(fields->starts.items);
}

/* Where spaces separate, "2024-05-01 12:00:00", its heading "date time", and "x (m)" are still one cell. */
static bool continues_cell(const char *previous, const char *text, size_t length)
{
    if (length > 2 && text[2] == ':')
        return strlen(previous) == strlen("2024-05-01") && previous[4] == previous[7] &&
               g_ascii_ispunct(previous[4]);
    if (length > 2 && (text[0] == '(' || text[0] == '['))
        return g_ascii_isalpha(text[1]) && g_ascii_isalpha(previous[0]);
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
    struct fields *fields = context;
    if (!cell && fields->separator == ' ')
        return;
    const char *text = cell ? cell : "";
    for (size_t blank; (blank = blank_length(text, length, false)); length -= blank)
        text += blank;
    for (size_t blank; (blank = blank_length(text, length, true));)
        length -= blank;
    const size_t count = fields_count(fields);
    if (fields->separator == ' ' && count && continues_cell(fields_cell(fields, count - 1), text, length))
        fields->text.items[fields->text.count - 1] = ' ';
    else
        ARRAY_PUSH(fields->starts) = fields->text.count;
    ARRAY_RESERVE(fields->text, fields->text.count + length + 1);
    *(char *)mempcpy(fields->text.items + fields->text.count, text, length) = '\0';
    fields->text.count += length + 1;
}

static void end_row(G_GNUC_UNUSED int terminator, void *context)
{
    ((struct fields *)context)->open = false;
}

bool fields_feed(struct fields *fields, char *line)
{
    if (!fields->open)
        fields->text.count = fields->starts.count = 0;
    csv_set_opts(&fields->parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL | (fields->open ? CSV_STRICT : 0));
    fields->open = true;
    const size_t length = strlen(line);
    for (size_t i = 0; fields->separator == ' ' && i < length; i++)
        if (line[i] == '\t')
            line[i] = ' ';
    return csv_parse(&fields->parser, line, length, add_cell, end_row, fields) == length &&
           csv_parse(&fields->parser, "\n", 1, add_cell, end_row, fields) == 1;
}

void fields_split(struct fields *fields, const char *line)
{
    g_autofree char *copy = g_strdup(line);
    fields_feed(fields, copy);
    if (fields->open) {
        csv_set_opts(&fields->parser, CSV_EMPTY_IS_NULL);
        csv_fini(&fields->parser, add_cell, end_row, fields);
        fields->open = false;
    }
}

size_t fields_count_if(const struct fields *fields, bool (*test)(const char *cell))
{
    size_t count = 0;
    for (size_t i = 0; i < fields_count(fields); i++)
        count += test(fields_cell(fields, i));
    return count;
}
