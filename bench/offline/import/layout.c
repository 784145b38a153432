#include "bench/offline/import/layout.h"

#include "bench/offline/import/headings.h"
#include "common/text/cells.h"

enum {
    FEWEST_CELLS = 3,
    FEWEST_NUMBERS = 2,
    HEADER_LINES = 200, /* the header is among the first so many */
    SURE_ROLES = 3,     /* known names that prove a line the header */
    SAMPLES_ABOVE = 3,  /* titles may look like samples, but not more of them than this */
};

/* The first lines, without the empty ones. */
typedef ARRAY(struct row) row_list;

void layout_free(struct layout *layout)
{
    g_strfreev(layout->names);
    g_strfreev(layout->header);
    g_strfreev(layout->units);
}

bool layout_is_sample(const struct row *row)
{
    return row_width(row) >= FEWEST_CELLS && row_count_if(row, cell_is_number) >= FEWEST_NUMBERS;
}

/* A number, date or time, unlike "1st" or "7_x". */
static bool is_value(const char *cell)
{
    return g_ascii_isdigit(cell[*cell == '-']) && (cell_is_number(cell) || strpbrk(cell, ":-/"));
}

static bool is_filled(const char *cell)
{
    return !cell_is_missing(cell);
}

static bool is_name(const char *cell)
{
    return is_filled(cell) && !heading_is_unit(cell);
}

static bool is_data(const struct row *row, size_t width)
{
    return !row->is_comment && row_width(row) == width && layout_is_sample(row);
}

/* Of the lines that could be samples; 0 if there is none. */
static size_t usual_width(const row_list *head)
{
    g_autofree size_t *votes = g_new0(size_t, ROW_WIDTH_LIMIT + 2);
    size_t width = 0;
    for (const struct row *row = head->items; row < head->items + head->count; row++)
        if (is_data(row, row_width(row)) && ++votes[row_width(row)] >= votes[width])
            width = row_width(row);
    return width;
}

/* pandas calls a column that has no name "Unnamed: 4". */
static char **copy_cells(const struct row *row, size_t count)
{
    char **cells = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        cells[i] = g_strdup(g_str_has_prefix(row_cell(row, i), "Unnamed: ") ? "" : row_cell(row, i));
    return cells;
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
    struct row row = {0};
    for (size_t i = 0; i < COUNT_OF(separators) && !names && layout->width; i++) {
        row_split(&row, text, separators[i]);
        if (row_width(&row) == layout->width)
            names = copy_cells(&row, layout->width);
    }
    row_free(&row);
    return names;
}

/* The line's cells, or NULL if it cannot be the header. */
static char **names_in(const struct row *row, const char *text, const struct layout *layout)
{
    if (row->is_comment) {
        /* A first column may be named "#". */
        const bool is_column = text[0] == '#' && text[1] == layout->separator && layout->separator != ' ';
        char **names = names_in_comment(is_column ? text + 2 : line_comment(text), layout);
        if (names || !is_column)
            return names;
    }
    return row_width(row) < FEWEST_CELLS || layout_is_sample(row) ? NULL : copy_cells(row, row_width(row));
}

/* Whether a line that has few known names still looks like a header, and not like a title or units. */
static bool looks_like_header(const struct row *row, const struct layout *layout)
{
    const size_t slack = layout->separator == ' ' ? 0 : 2; /* empty names at the end may be left off */
    return row_count_if(row, is_name) >= FEWEST_CELLS - 1 && row_count_if(row, is_filled) >= FEWEST_CELLS &&
           !row_count_if(row, is_value) && row_width(row) + slack >= layout->width && layout->width;
}

/* Takes the line with the most known names, and returns it; or NULL. */
static const struct row *find_known_header(struct layout *layout, const row_list *head, char *const *lines)
{
    const struct row *best = NULL;
    int best_score = 0;
    size_t samples = 0;
    for (size_t i = 0; i < MIN(head->count, HEADER_LINES) && samples <= SAMPLES_ABOVE; i++) {
        const struct row *row = &head->items[i];
        if (is_data(row, layout->width)) {
            if (best_score >= SURE_ROLES)
                break;
            samples++;
            continue;
        }
        g_auto(GStrv) names = names_in(row, lines[row->line - 1], layout);
        const int roles = count_roles(names);
        const bool is_comment = row->is_comment && !(names && !g_strcmp0(names[0], "#"));
        const bool may_be = is_comment ? roles >= 2 && !samples
                                       : roles >= SURE_ROLES || (roles && looks_like_header(row, layout));
        /* A sure line beats any comment. Of equals the last wins, unless it repeats the header among the
         * rows. */
        const int score = roles + (!is_comment && roles >= SURE_ROLES ? ROLE_NONE : 0);
        if (may_be && (score > best_score || (score == best_score && !samples))) {
            best = row;
            best_score = score;
            g_strfreev(layout->names);
            layout->names = g_steal_pointer(&names);
        }
    }
    return best;
}

/* The rows start at the first sample, or with rows just above it that lack only a position. Any full line of
 * words above them is the header. Returns the first row. */
static const struct row *find_unknown_header(struct layout *layout, const row_list *head, char *const *lines)
{
    const struct row *first = head->items;
    while (!is_data(first, layout->width))
        first++;
    while (first > head->items && !first[-1].is_comment && row_width(first - 1) == layout->width &&
           row_count_if(first - 1, is_value))
        first--;
    const struct row *above = first > head->items ? first - 1 : NULL;
    if (above && above->is_comment)
        layout->names = names_in_comment(line_comment(lines[above->line - 1]), layout);
    else if (above && looks_like_header(above, layout))
        layout->names = copy_cells(above, MAX(layout->width, row_width(above)));
    return first;
}

/* Under "time,ann,,bo," the header ",x,y,x,y" stands for "time,ann x,ann y,bo x,bo y". False if the line
 * above is no part of the header. */
static bool complete_names(struct layout *layout, const struct row *above)
{
    size_t xs = 0;
    for (size_t i = 0; i < layout->width; i++)
        xs += heading_parse(layout->header[i]).role == ROLE_X;
    if (xs < 2 || above->is_comment || row_count_if(above, is_filled) < 2)
        return false;
    g_auto(GStrv) owners = copy_cells(above, layout->width);
    const char *owner = "";
    for (size_t i = 0; i < layout->width; i++) {
        const enum role role = heading_parse(layout->header[i]).role;
        owner = *owners[i] ? owners[i] : owner;
        if (*layout->header[i] && role != ROLE_X && role != ROLE_Y && role != ROLE_Z)
            continue;
        g_free(layout->names[i]);
        layout->names[i] = *layout->header[i] ? g_strstrip(g_strconcat(owner, " ", layout->header[i], NULL))
                                              : g_strdup(owners[i]);
    }
    return true;
}

/* A header that leaves names empty, as in "time,ann,,bo,", may have lost the last ones. */
static void take_width_of_names(struct layout *layout)
{
    const size_t count = g_strv_length(layout->names);
    const bool is_short =
        count < layout->width && g_strv_contains((const char *const *)layout->names + 1, "");
    layout->width = is_short ? layout->width : count;
    layout->names = g_renew(char *, layout->names, layout->width + 1);
    for (size_t i = count; i < layout->width; i++)
        layout->names[i] = g_strdup("");
    layout->names[layout->width] = NULL;
    layout->header = g_strdupv(layout->names);
}

static bool arrange(struct layout *layout, const row_list *head, char *const *lines)
{
    layout->width = usual_width(head);
    const struct row *end = head->items + head->count, *header = find_known_header(layout, head, lines);
    if (!header && !layout->width)
        return false;
    const struct row *first = header ? header + 1 : find_unknown_header(layout, head, lines);
    if (layout->names)
        take_width_of_names(layout);
    const bool has_two_lines = header && header > head->items && complete_names(layout, header - 1);
    const struct row *titles_end = has_two_lines ? header - 1 : first;
    if (header && first < end && !first->is_comment && !row_count_if(first, is_value))
        layout->units = copy_cells(first++, layout->width);
    layout->first_line = first < end ? first->line : end[-1].line + 1;
    /* Half-empty lines of numbers belong to a header, as the shirt numbers over a team's columns do. */
    for (const struct row *row = head->items; row < titles_end; row++)
        if (!row->is_comment && layout_is_sample(row) && 2 * row_count_if(row, is_filled) > row_width(row))
            layout->doubtful_title = row->line;
    return true;
}

bool layout_find(struct layout *layout, const struct input *input, char separator, struct error *error)
{
    *layout = (struct layout){.separator = separator};
    row_list head = {0};
    for (size_t i = 0; input->head[i]; i++) {
        struct row row = {.line = i + 1};
        row_split(&row, input->head[i], separator);
        if (row_count_if(&row, is_filled))
            ARRAY_PUSH(head) = row;
        else
            row_free(&row);
    }
    const bool found = head.count && arrange(layout, &head, input->head);
    for (size_t i = 0; i < head.count; i++)
        row_free(&head.items[i]);
    free(head.items);
    return found ||
           error_input(error, "found no rows with a time, x and y, separated by commas, semicolons, tabs or "
                              "spaces; `dve import --help` lists the formats that are read");
}
