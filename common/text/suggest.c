#include "common/text/suggest.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    MOST_LISTED = 16,
};

/* Insertions, deletions, replacements and swaps of neighbours, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t a_length = strnlen(a, LONGEST_NAME), b_length = strnlen(b, LONGEST_NAME);
    size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                edits[i][j] = i + j;
                continue;
            }
            const size_t replaced =
                edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            const size_t resized = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            edits[i][j] = MIN(replaced, resized);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    return edits[a_length][b_length];
}

const char *suggest_nearest(const char *given, const char *const *names)
{
    const size_t length = strnlen(given, LONGEST_NAME), tolerated = 1 + length / 4;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        const size_t distance = edit_distance(given, *names);
        const bool is_part =
            length >= 3 && strlen(*names) >= 3 && (strstr(*names, given) || strstr(given, *names));
        if (distance < least && (distance <= tolerated || is_part)) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

void suggest_set_error(struct error *error, const char *what, const char *given, const char *const *names)
{
    g_autoptr(GString) advice = g_string_new(NULL);
    const char *nearest = suggest_nearest(given, names);
    if (nearest)
        g_string_append_printf(advice, "; did you mean '%s'?", nearest);
    if (*names && g_strv_length((char **)names) <= MOST_LISTED) {
        g_autofree char *list = g_strjoinv(", ", (char **)names);
        g_string_append_printf(advice, " (choices: %s)", list);
    }
    error_set(error, STATUS_BAD_INPUT, "unknown %s '%.200s'%s", what, given, advice->str);
}

const void *suggest_find_row(const void *rows, size_t count, size_t row_size, const char *what,
                             const char *given, struct error *error)
{
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const void *row = (const char *)rows + i * row_size;
        names[i] = *(const char *const *)row;
        if (names[i] && !g_ascii_strcasecmp(names[i], given))
            return row;
    }
    suggest_set_error(error, what, given, names);
    return NULL;
}
