#include "bench/offline/import/layout.h"

#include "bench/offline/import/headings.h"
#include "common/text/cells.h"

enum {
    FEWEST_CELLS = 4,
    FEWEST_NUMBERS = 2,
    FEWEST_ROLES = 2,
    WIDTH_LIMIT = 4096,
    HEADER_LINES = 200, /* the header is among the first so many */
    SURE_ROLES = 3,     /* known names that prove a line the header */
    HEADER_VOTES = 10,  /* what such a header counts for, against one for each sample */
    SAMPLES_ABOVE = 3,  /* titles may look like samples, but not more of them than this */
};

/* In order of preference. */
static const struct {
    char character;
    const char *name;
} SEPARATORS[] = {{'\t', "tabs"}, {';', "semicolons"}, {',', "commas"}, {'|', "bars"}, {' ', "spaces"}};

/* The first lines as one separator splits them. */
struct reading {
    struct layout layout;
    size_t votes;
};

void layout_free(struct layout *layout)
{
    g_strfreev(layout->names);
    g_strfreev(layout->units);
}

const char *layout_separator_name(const struct layout *layout)
{
    for (size_t i = 0; i < COUNT_OF(SEPARATORS); i++)
        if (SEPARATORS[i].character == layout->separator)
            return SEPARATORS[i].name;
    return "a separator of its own";
}

bool layout_is_sample(const struct fields *fields)
{
    return fields_count(fields) >= FEWEST_CELLS && fields_count(fields) <= WIDTH_LIMIT &&
           fields_count_if(fields, cell_is_number) >= FEWEST_NUMBERS;
}

/* Such as "5 2", which splitting "1,5 2,5" at its commas gives. */
static bool is_run_of_numbers(const char *cell)
{
    return strpbrk(cell, BLANKS) && !cell[strspn(cell, "0123456789+-.,eE" BLANKS)] &&
           g_ascii_isdigit(*cell) && !cell_is_number(cell);
}

static bool starts_with_digit(const char *cell)
{
    return g_ascii_isdigit(cell[*cell == '-']);
}

static bool is_filled(const char *cell)
{
    return !cell_is_missing(cell);
}

static char **copy_cells(const struct fields *fields, size_t first, size_t count)
{
    char **cells = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        cells[i] = g_strdup(fields_cell(fields, first + i));
    return cells;
}

/* Each line's number of cells if it is a sample, and else 0. Sets the usual width, and its votes. */
static size_t *measure_samples(struct reading *reading, struct fields *fields, const struct input *input)
{
    size_t *widths = memory_new(input->head.count, sizeof *widths);
    size_t *votes = memory_new(WIDTH_LIMIT + 1, sizeof *votes);
    for (size_t i = 0; i < input->head.count; i++) {
        if (input_comment(input->head.items[i].text))
            continue;
        fields_split(fields, input->head.items[i].text);
        if (!layout_is_sample(fields) || fields_count_if(fields, is_run_of_numbers))
            continue;
        widths[i] = fields_count(fields);
        if (++votes[widths[i]] > reading->votes) {
            reading->votes = votes[widths[i]];
            reading->layout.width = widths[i];
        }
    }
    free(votes);
    return widths;
}

static int count_roles(char **names)
{
    unsigned roles = 0;
    for (; names && *names; names++)
        roles |= 1U << heading_parse(*names).role;
    return __builtin_popcount(roles & ~(1U << ROLE_NONE));
}

/* A comment's names need not be separated as the rows are, and may follow a label such as "columns:". */
static char **names_in_comment(const char *comment, const struct layout *layout)
{
    const char *colon = strchr(comment, ':');
    const char *text = colon ? colon + 1 : comment + strspn(comment, "#");
    const char separators[] = {layout->separator, ',', ';', ' '};
    char **names = NULL;
    for (size_t i = 0; i < COUNT_OF(separators) && !names; i++) {
        struct fields fields;
        fields_init(&fields, separators[i]);
        fields_split(&fields, text);
        const size_t count = fields_count(&fields);
        if (layout->width ? count == layout->width : count >= FEWEST_CELLS && count <= WIDTH_LIMIT && !i)
            names = copy_cells(&fields, 0, count);
        fields_free(&fields);
    }
    return names;
}

/* The line's cells, or NULL if it cannot be the header. */
static char **names_in_line(const char *text, const struct layout *layout, struct fields *fields)
{
    if (input_comment(text)) {
        /* A first column may be named "#". */
        if (text[0] != '#' || text[1] != layout->separator || layout->separator == ' ')
            return names_in_comment(input_comment(text), layout);
        char **names = names_in_comment(text + 2, layout);
        if (names)
            return names;
    }
    fields_split(fields, text);
    const size_t count = fields_count(fields);
    return count < FEWEST_CELLS - 1 || count > WIDTH_LIMIT || layout_is_sample(fields)
               ? NULL
               : copy_cells(fields, 0, count);
}

/* The line with the most known names. Returns how many it has. */
static int find_known_header(struct layout *layout, struct fields *fields, const struct input *input,
                             const size_t *widths)
{
    int most = 0;
    bool settled = false; /* on a line that is no comment */
    size_t samples = 0;
    for (size_t i = 0; i < MIN(input->head.count, HEADER_LINES) && samples <= SAMPLES_ABOVE; i++) {
        if (widths[i] && widths[i] == layout->width) {
            if (most >= SURE_ROLES)
                break;
            samples++;
            continue;
        }
        const char *text = input->head.items[i].text;
        g_auto(GStrv) names = names_in_line(text, layout, fields);
        const int roles = count_roles(names);
        const bool sure = roles >= SURE_ROLES && !input_comment(text);
        if (sure ? !settled || roles >= most : !settled && !samples && roles >= MAX(most, FEWEST_ROLES)) {
            settled = sure;
            g_strfreev(layout->names);
            layout->names = g_steal_pointer(&names);
            layout->first_row = i + 1;
            most = roles;
        }
    }
    return most;
}

/* The rows start at the first sample, or with rows just above it that lack only a position. Any full line of
 * words above them is the header. */
static void find_unknown_header(struct layout *layout, struct fields *fields, const struct input *input,
                                const size_t *widths)
{
    while (widths[layout->first_row] != layout->width)
        layout->first_row++;
    for (size_t i = layout->first_row; i-- > 0;) {
        const char *text = input->head.items[i].text;
        fields_split(fields, text);
        if (input_comment(text)) {
            layout->names = names_in_comment(input_comment(text), layout);
            return;
        }
        if (!fields_count_if(fields, is_filled))
            continue;
        if (fields_count_if(fields, starts_with_digit) && fields_count(fields) == layout->width) {
            layout->first_row = i;
            continue;
        }
        if (fields_count(fields) == layout->width && fields_count_if(fields, is_filled) >= FEWEST_CELLS)
            layout->names = copy_cells(fields, 0, layout->width);
        return;
    }
}

static void find_units(struct layout *layout, struct fields *fields, const struct input *input)
{
    if (layout->first_row == input->head.count || input_comment(input->head.items[layout->first_row].text))
        return;
    fields_split(fields, input->head.items[layout->first_row].text);
    if (fields_count_if(fields, is_filled) && !fields_count_if(fields, starts_with_digit)) {
        layout->units = copy_cells(fields, 0, layout->width);
        layout->first_row++;
    }
}

static struct reading read_with(char separator, const struct input *input)
{
    struct reading reading = {.layout.separator = separator};
    struct layout *layout = &reading.layout;
    struct fields fields;
    fields_init(&fields, separator);
    size_t *widths = measure_samples(&reading, &fields, input);
    const int roles = find_known_header(layout, &fields, input, widths);
    if (roles) {
        const bool commented = input_comment(input->head.items[layout->first_row - 1].text);
        reading.votes += roles >= SURE_ROLES && !commented ? HEADER_VOTES : 1;
        layout->width = g_strv_length(layout->names);
        find_units(layout, &fields, input);
    } else if (reading.votes) {
        find_unknown_header(layout, &fields, input, widths);
    }
    for (size_t i = 0; i < layout->first_row; i++)
        if (widths[i])
            layout->doubtful_title = input->head.items[i].number;
    free(widths);
    fields_free(&fields);
    return reading;
}

/* Excel's first line "sep=;". */
static char declared_separator(const struct input *input)
{
    const char *text = input->head.items[0].text;
    text += *text == '"';
    return (char)(g_ascii_strncasecmp(text, "sep=", 4) ? '\0' : text[4]);
}

bool layout_find(struct layout *layout, const struct input *input, struct error *error)
{
    const char declared = declared_separator(input);
    struct reading best = declared ? read_with(declared, input) : (struct reading){0};
    for (size_t i = 0; i < COUNT_OF(SEPARATORS) && !declared; i++) {
        struct reading reading = read_with(SEPARATORS[i].character, input);
        const bool better = reading.votes > best.votes;
        layout_free(better ? &best.layout : &reading.layout);
        if (better)
            best = reading;
    }
    *layout = best.layout;
    return best.votes ||
           error_input(
               error,
               "%s: found no rows with a time, an id, x and y among at most %d cells, separated by commas, "
               "semicolons, tabs or spaces; if this is no table, pass --format",
               input->path, WIDTH_LIMIT);
}
