#include "bench/offline/import/columns.h"

#include "common/text/numbers.h"
#include "common/text/suggest.h"

enum {
    MOST_LISTED = 24,
};

/* By role. */
static const char *const ROLE_NAMES[] = {"time", "x", "y", "id", "date", "event"};

struct column_name columns_name(const struct columns *columns, size_t index)
{
    struct column_name name;
    char **names = columns->layout->names;
    if (names && *names[index] && strlen(names[index]) < sizeof name.text)
        g_strlcpy(name.text, names[index], sizeof name.text);
    else
        unsigned_write(name.text, index + 1);
    return name;
}

char *columns_describe(const struct columns *columns)
{
    GString *text = g_string_new(NULL);
    for (size_t role = 0; role < COUNT_OF(ROLE_NAMES); role++)
        if (columns->index[role] != NO_COLUMN)
            g_string_append_printf(text, "%s%s=%s", role ? ", " : "", ROLE_NAMES[role],
                                   columns_name(columns, columns->index[role]).text);
    return g_string_free(text, false);
}

char *columns_list(const struct columns *columns)
{
    const struct layout *layout = columns->layout;
    if (!layout->names)
        return g_strdup_printf("the table has %zu columns and no header", layout->width);
    GString *text = g_string_new("the columns are");
    for (size_t i = 0; i < MIN(layout->width, MOST_LISTED); i++)
        g_string_append_printf(text, "%s %zu '%.24s'", i ? "," : "", i + 1, layout->names[i]);
    return g_string_free(g_string_append(text, layout->width > MOST_LISTED ? " and more" : ""), false);
}

/* "x" will do for "x/m" and "x (m)". */
static size_t count_named(const struct layout *layout, const char *name, bool with_unit, size_t *index)
{
    const size_t length = strlen(name);
    size_t count = 0;
    for (size_t i = 0; layout->names && i < layout->width; i++) {
        if (g_ascii_strncasecmp(layout->names[i], name, length))
            continue;
        const char next = layout->names[i][length + strspn(layout->names[i] + length, " ")];
        if (with_unit ? next && strchr("/([", next) : !next) {
            *index = i;
            count++;
        }
    }
    return count;
}

bool columns_look_up(const struct columns *columns, const char *reference, size_t *index, struct error *error)
{
    const struct layout *layout = columns->layout;
    uint64_t number;
    if (unsigned_parse(reference, &number) && number >= 1 && number <= layout->width) {
        *index = number - 1;
        return true;
    }
    size_t count = count_named(layout, reference, false, index);
    if (!count)
        count = count_named(layout, reference, true, index);
    if (count == 1)
        return true;
    g_autofree char *list = columns_list(columns);
    return error_input(error, "there is %s column '%s'; %s", count ? "more than one" : "no", reference, list);
}

static enum role role_of(const struct columns *columns, size_t index)
{
    for (enum role role = 0; role <= ROLE_Z; role++)
        if (columns->index[role] == index)
            return role;
    return ROLE_NONE;
}

size_t columns_spare(const struct columns *columns, enum role role, size_t start)
{
    for (size_t i = start; i < columns->layout->width; i++)
        if (columns->headings[i].role == role && role_of(columns, i) == ROLE_NONE)
            return i;
    return NO_COLUMN;
}

static bool take_choice(struct columns *columns, char *choice, struct error *error)
{
    char *reference = strchr(choice, '=');
    if (!reference)
        return error_input(error, "expected ROLE=COLUMN, such as time=1 or id=player, not '%s'", choice);
    *reference++ = '\0';
    const char *const *name = FIND_ROW(ROLE_NAMES, "role", g_strstrip(choice), error);
    if (!name)
        return false;
    const size_t role = (size_t)(name - ROLE_NAMES);
    if (columns->given[role])
        return error_input(error, "%s is given twice", *name);
    size_t index;
    if (!columns_look_up(columns, g_strstrip(reference), &index, error)) {
        if (role == ROLE_ID && !strcmp(reference, "file"))
            columns->given[role] = true;
        else if (role == ROLE_Y && (!strcmp(reference, "y") || !strcmp(reference, "z")))
            columns->ground_axis = *reference;
        else
            return false;
        return true;
    }
    if (role_of(columns, index) != ROLE_NONE)
        return error_input(error, "column '%s' is given twice", reference);
    columns->index[role] = index;
    columns->given[role] = true;
    return true;
}

static void find_by_heading(struct columns *columns, enum role role)
{
    size_t best = NO_COLUMN;
    for (size_t i = 0; (i = columns_spare(columns, role, i)) != NO_COLUMN; i++)
        if (best == NO_COLUMN || columns->headings[i].rank < columns->headings[best].rank)
            best = i;
    columns->index[role] = best;
}

size_t columns_rival(const struct columns *columns, enum role role, size_t start)
{
    const size_t found = columns->index[role];
    if (found == NO_COLUMN || columns->given[role])
        return NO_COLUMN;
    size_t i = columns_spare(columns, role, start);
    while (i != NO_COLUMN && columns->headings[i].rank != columns->headings[found].rank)
        i = columns_spare(columns, role, i + 1);
    return i;
}

bool columns_ask(const struct columns *columns, enum role role, size_t rival, struct error *error)
{
    const size_t found = columns->index[role];
    return error_input(error, "both '%s' and '%s' could be the %s; pass --columns %s=%zu or %s=%zu",
                       columns_name(columns, found).text, columns_name(columns, rival).text, ROLE_NAMES[role],
                       ROLE_NAMES[role], found + 1, ROLE_NAMES[role], rival + 1);
}

bool columns_require(const struct columns *columns, enum role last, struct error *error)
{
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (enum role role = 0; role <= last; role++) {
        const size_t rival = columns_rival(columns, role, 0);
        if (rival != NO_COLUMN)
            return columns_ask(columns, role, rival, error);
        if (columns->index[role] == NO_COLUMN)
            g_string_append_printf(wanted, "%s%s=COLUMN", wanted->len ? "," : "", ROLE_NAMES[role]);
    }
    if (!wanted->len)
        return true;
    const bool lacks_id =
        last > ROLE_TIME && columns->index[ROLE_ID] == NO_COLUMN && !columns->given[ROLE_ID];
    g_autofree char *list = columns_list(columns);
    return error_input(error, "%s; pass --columns %s, each by name or by number from 1%s", list, wanted->str,
                       lacks_id ? ", and id=COLUMN if a file holds several clients" : "");
}

bool columns_find(struct columns *columns, const struct layout *layout, const char *choice,
                  struct error *error)
{
    *columns =
        (struct columns){.layout = layout, .headings = memory_new(layout->width, sizeof(struct heading))};
    for (size_t i = 0; i < layout->width; i++)
        columns->headings[i] = heading_parse(layout->names ? layout->names[i] : "");
    for (enum role role = 0; role <= ROLE_Z; role++)
        columns->index[role] = NO_COLUMN;

    g_auto(GStrv) choices = g_strsplit(choice ? choice : "", ",", -1);
    for (char **next = choices; *next; next++)
        if (!take_choice(columns, *next, error))
            return error_context(error, "--columns");
    for (enum role role = 0; role <= ROLE_Z; role++)
        if (!columns->given[role])
            find_by_heading(columns, role);
    if (columns->index[ROLE_TIME] == NO_COLUMN) {
        columns->index[ROLE_TIME] = columns->index[ROLE_DATE];
        columns->index[ROLE_DATE] = NO_COLUMN;
    }
    return true;
}
