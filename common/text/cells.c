#include "common/text/cells.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/text/numbers.h"

#define DIGITS "0123456789"
#define MICRO_SIGN "\xc2\xb5"
#define GREEK_MU "\xce\xbc"
#define MINUS_SIGN "\xe2\x88\x92"

enum {
    GROUP_DIGITS = 3,
    /* Among this many true decimals, some would have fewer or more than three places, or start with 0. */
    TOO_MANY_FOR_CHANCE = 20,
};

bool cell_is_missing(const char *cell)
{
    static const char *const WORDS[] = {"na",   "n/a",  "#n/a", "<na>", "nan", "-nan",
                                        "null", "none", "nil",  "\\n",  "?"};
    if (g_ascii_isdigit(cell[*cell == '-']))
        return false;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (!g_ascii_strcasecmp(cell, WORDS[i]))
            return true;
    return !cell[strspn(cell, "-=")];
}

bool cell_names_total(const char *cell)
{
    static const char *const WORDS[] = {"total", "totals", "grandtotal", "sum", "average", "mean", NULL};
    char word[CELL_WORD_SIZE];
    return g_strv_contains(WORDS, cell_word(cell, word));
}

bool cell_is_number(const char *cell)
{
    struct number_style style = {0};
    char plain[CELL_NUMBER_SIZE];
    double value;
    return number_parse(cell_plain_number(&style, cell, 0, 0, plain), &value);
}

const char *cell_word(const char *cell, char word[CELL_WORD_SIZE])
{
    size_t length = 0;
    for (; *cell && length + 1 < CELL_WORD_SIZE; cell++) {
        if (g_ascii_isalnum(*cell))
            word[length++] = g_ascii_tolower(*cell);
        else if (g_str_has_prefix(cell, MICRO_SIGN) || g_str_has_prefix(cell, GREEK_MU))
            word[length++] = 'u';
    }
    word[length] = '\0';
    return word;
}

/* "1,000" is left alone: it may be a thousand. */
size_t cell_whole_length(const char *cell)
{
    const char *digits = cell + (*cell == '-'), *mark = digits + strspn(digits, DIGITS);
    const size_t zeros = mark > digits && (*mark == '.' || *mark == ',') ? strspn(mark + 1, "0") : 0;
    const bool whole = zeros && !mark[1 + zeros] && (*mark == '.' || zeros != GROUP_DIGITS);
    return whole ? (size_t)(mark - cell) : strlen(cell);
}

bool cell_equals(const char *a, const char *b)
{
    if (!g_ascii_strcasecmp(a, b))
        return true;
    if (!g_ascii_isdigit(a[*a == '-']))
        return false;
    const size_t length = cell_whole_length(a);
    return length == cell_whole_length(b) && !memcmp(a, b, length);
}

/* Whether the mark at `at` stands where a thousands separator could. */
static bool could_group(const char *text, const char *at)
{
    const char *start = at;
    while (start > text && g_ascii_isdigit(start[-1]))
        start--;
    const bool leading = start == text || start[-1] == '-' || start[-1] == '+';
    const bool fits_before =
        leading ? at > start && at - start <= GROUP_DIGITS && *start != '0' : at - start == GROUP_DIGITS;
    return fits_before && strspn(at + 1, DIGITS) == GROUP_DIGITS;
}

static struct mark_use *use_of(struct number_style *style, char mark)
{
    return mark == '.' ? &style->point : &style->comma;
}

static void observe_lone_mark(struct number_style *style, const char *text, const char *mark, unsigned series,
                              uint32_t line)
{
    struct mark_use *use = use_of(style, *mark);
    if (use->decimal)
        return;
    use->decimal = !could_group(text, mark) || mark[1 + GROUP_DIGITS] || strpbrk(text, " '");
    use->doubtful_series |= 1U << series;
    if (!use->doubtful++) {
        g_strlcpy(use->example, text, sizeof use->example);
        use->example_line = line;
    }
}

/* Returns the decimal mark that this number has, or would have. */
static char observe(struct number_style *style, const char *text, unsigned series, uint32_t line)
{
    const char *first = NULL, *last = NULL;
    for (const char *at = text; *at; at++) {
        if (*at == '.' || *at == ',') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!first) {
        style->whole_series |= (unsigned)(strcmp(text, "0") != 0) << series;
        return '.';
    }
    const char other = *first == '.' ? ',' : '.';
    struct mark_use *use = use_of(style, *first);
    if (first == last && !(use->groups && !use->decimal && could_group(text, first))) {
        observe_lone_mark(style, text, first, series, line);
        return *first;
    }
    use->groups = true;
    use_of(style, other)->decimal = true;
    return other;
}

static bool make_plain(const char *text, char decimal, char plain[CELL_NUMBER_SIZE])
{
    size_t length = 0;
    bool in_fraction = false;
    for (const char *at = text; *at; at++) {
        const bool groups = *at != decimal && strchr("., '", *at);
        if (length + 1 == CELL_NUMBER_SIZE || (groups && (in_fraction || !could_group(text, at))))
            return false;
        in_fraction |= *at == decimal;
        if (!groups)
            plain[length++] = (char)(*at == decimal ? '.' : *at);
    }
    plain[length] = '\0';
    return true;
}

/* Typeset minus signs, no-break spaces and full-width digits. */
static char *to_ascii(const char *cell)
{
    g_autofree char *valid = g_utf8_make_valid(cell, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    GString *text = g_string_new(normal);
    g_string_replace(text, MINUS_SIGN, "-", 0);
    return g_string_free(text, false);
}

const char *cell_plain_number(struct number_style *style, const char *cell, unsigned series, uint32_t line,
                              char plain[CELL_NUMBER_SIZE])
{
    const char *at = cell + (*cell == '-');
    size_t points = 0;
    for (; g_ascii_isdigit(*at) || *at == '.'; at++)
        points += *at == '.';
    if (!*at && points <= 1 && (style->decimal ? style->decimal == '.' : style->point.decimal && points))
        return cell;

    g_autofree char *ascii = g_str_is_ascii(at) ? NULL : to_ascii(cell);
    const char *text = ascii ? ascii : cell;
    const char decimal = (char)(style->decimal ? style->decimal : observe(style, text, series, line));
    if (make_plain(text, decimal, plain))
        return plain;
    /* As it is, "1.5" would pass for a number although the user said that commas are decimal. */
    g_snprintf(plain, CELL_NUMBER_SIZE, "%.60s (with a decimal %s)", cell,
               decimal == '.' ? "point" : "comma");
    return style->decimal ? plain : cell;
}

static bool is_ambiguous(const struct number_style *style, char mark, char separator)
{
    const struct mark_use *use = mark == '.' ? &style->point : &style->comma;
    const struct mark_use *other = mark == '.' ? &style->comma : &style->point;
    if (use->decimal || !use->doubtful)
        return false;
    if (other->decimal || other->doubtful)
        return true;
    /* Semicolons separate cells where commas are decimal. A column of 987 and 1,234 speaks for thousands. */
    const bool beside_whole = use->doubtful_series & style->whole_series;
    if (mark == ',')
        return separator != ';' || beside_whole;
    return beside_whole && (separator == ';' || use->doubtful >= TOO_MANY_FOR_CHANCE);
}

bool number_style_check(const struct number_style *style, char separator, const char *path,
                        const char *remedy, struct error *error)
{
    const struct mark_use *use = is_ambiguous(style, ',', separator)   ? &style->comma
                                 : is_ambiguous(style, '.', separator) ? &style->point
                                                                       : NULL;
    return !use || error_input(error, "%s:%u: '%s' may have a decimal mark or a thousands separator; %s",
                               path, use->example_line, use->example, remedy);
}
