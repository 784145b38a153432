#include "bench/offline/import/planes.h"

#include "common/text/cells.h"

static bool bind_filter(struct planes *planes, size_t number, const struct columns *columns,
                        const char *where, struct error *error)
{
    const char *equals = strchr(where, '=');
    if (!equals)
        return error_input(error, "expected COLUMN=VALUE, not '%s'", where);
    ARRAY_COVER(planes->filters, number);
    struct watched_column *filter = &planes->filters.items[number];
    g_autofree char *column = g_strstrip(g_strndup(where, (size_t)(equals - where)));
    if (!columns_look_up(columns, column, &filter->index, error))
        return false;
    filter->name = columns_name(columns, filter->index);
    /* A client walks from one map or zone to another, but not into another match, which may reuse its id. */
    filter->role = strcasestr(filter->name.text, "match") ? ROLE_NONE : columns->headings[filter->index].role;
    filter->wanted = equals + 1 + strspn(equals + 1, BLANKS);
    for (size_t i = 0; i < number; i++)
        if (planes->filters.items[i].index == filter->index)
            return error_input(error, "column '%s' is given twice, but a row has only one value in it",
                               column);
    return true;
}

/* Columns of one name are watched together, so that files from different maps are noticed too. */
static void bind_map(struct planes *planes, const struct columns *columns, size_t index)
{
    const struct column_name name = columns_name(columns, index);
    for (size_t i = 0; i < planes->maps.count; i++) {
        struct watched_column *map = &planes->maps.items[i];
        if (map->index == NO_COLUMN && !g_ascii_strcasecmp(map->name.text, name.text)) {
            map->index = index;
            return;
        }
    }
    ARRAY_PUSH(planes->maps) = (struct watched_column){index, name, columns->headings[index].role};
}

bool planes_bind(struct planes *planes, const struct columns *columns, const struct import_options *options,
                 struct error *error)
{
    for (size_t i = 0; options->where && options->where[i]; i++)
        if (!bind_filter(planes, i, columns, options->where[i], error))
            return error_context(error, "--where");
    g_autofree bool *merged = g_new0(bool, columns->layout->width);
    for (char **merge = options->merge; merge && *merge; merge++) {
        size_t index;
        if (!columns_look_up(columns, *merge, &index, error))
            return error_context(error, "--merge");
        merged[index] = true;
    }
    for (size_t i = 0; i < planes->maps.count; i++)
        planes->maps.items[i].index = NO_COLUMN;
    for (enum role role = ROLE_MAP; role <= ROLE_LEVEL; role++)
        for (size_t i = 0; (i = columns_spare(columns, role, i)) != NO_COLUMN; i++)
            if (!merged[i])
                bind_map(planes, columns, i);
    planes->has_map_column |= columns_spare(columns, ROLE_MAP, 0) != NO_COLUMN;
    return true;
}

static void free_watched(struct watched_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t value = 0; value < columns[i].value_count; value++)
            g_free(columns[i].values[value]);
    free(columns);
}

void planes_free(struct planes *planes)
{
    free_watched(planes->filters.items, planes->filters.count);
    free_watched(planes->maps.items, planes->maps.count);
}

static void note_value(struct watched_column *column, const char *cell)
{
    if (column->value_count > VALUES_LISTED)
        return;
    for (size_t i = 0; i < column->value_count; i++)
        if (cell_equals(column->values[i], cell))
            return;
    if (!cell_is_missing(cell))
        column->values[column->value_count++] = g_strdup(cell);
}

enum row_fate planes_judge(struct planes *planes, const struct row *row)
{
    enum row_fate fate = ROW_KEPT;
    for (size_t i = 0; i < planes->filters.count; i++) {
        struct watched_column *filter = &planes->filters.items[i];
        const char *cell = row_cell(row, filter->index);
        const bool matches = cell_equals(filter->wanted, cell);
        filter->found |= matches;
        if (!filter->found)
            note_value(filter, cell);
        if (matches)
            continue;
        const bool is_place = filter->role >= ROLE_MAP && filter->role <= ROLE_LEVEL;
        const enum row_fate own = cell_is_missing(cell) ? ROW_UNSAID
                                  : is_place            ? ROW_ELSEWHERE
                                                        : ROW_LEFT_OUT;
        fate = MAX(fate, own);
    }
    return fate;
}

void planes_observe(struct planes *planes, const struct row *row)
{
    for (size_t i = 0; i < planes->maps.count; i++)
        note_value(&planes->maps.items[i], row_cell(row, planes->maps.items[i].index));
}

static char *list_values(const struct watched_column *column)
{
    GString *text = g_string_new(column->value_count ? NULL : "no values");
    for (size_t i = 0; i < MIN(column->value_count, VALUES_LISTED); i++)
        g_string_append_printf(text, "%s'%.40s'", i ? ", " : "", column->values[i]);
    return g_string_free(g_string_append(text, column->value_count > VALUES_LISTED ? " and more" : ""),
                         false);
}

static bool check_map(const struct planes *planes, const struct watched_column *map,
                      struct import_summary *summary, struct error *error)
{
    const enum role role = map->role;
    if (map->value_count < 2 || (role == ROLE_LEVEL && cell_is_number(map->values[0])))
        return true;
    const struct column_name name = map->name;
    g_autofree char *values = list_values(map);
    if (role != ROLE_MAP && planes->has_map_column) {
        summary_warn(summary, "column '%s' has %s, which are taken as parts of one map", name.text, values);
        return true;
    }
    g_autofree char *choice = g_strdup_printf("%s=%.80s", name.text, map->values[0]);
    g_autofree char *quoted_choice = g_shell_quote(choice);
    g_autofree char *quoted_name = g_shell_quote(name.text);
    return error_input(error,
                       "column '%s' has %s, and players on different maps are no neighbours; keep one with "
                       "--where %s or, if they share one plane, pass --merge %s",
                       name.text, values, quoted_choice, quoted_name);
}

bool planes_check(const struct planes *planes, struct import_summary *summary, struct error *error)
{
    for (size_t i = 0; i < planes->filters.count; i++) {
        const struct watched_column *filter = &planes->filters.items[i];
        g_autofree char *values = list_values(filter);
        if (!filter->found)
            return error_input(error, "--where: no row has '%s' in column '%s', which has %s", filter->wanted,
                               filter->name.text, values);
    }
    for (size_t i = 0; i < planes->maps.count; i++)
        if (!check_map(planes, &planes->maps.items[i], summary, error))
            return false;
    return true;
}
