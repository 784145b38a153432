#include "bench/offline/import/dates.h"

#include <glib.h>
#include <time.h>

#include "common/base/memory.h"
#include "common/text/numbers.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define ANY_ORDER DATE_ORDERS

enum {
    FIRST_YEAR = 1828,
    LAST_YEAR = 2111,
};

/* For strptime(), with a space for any punctuation. */
static const struct {
    enum date_order order;
    const char *pattern;
} PATTERNS[] = {
    {ANY_ORDER, "%Y %m %d"},  {ANY_ORDER, "%Y %b %d"},    {ANY_ORDER, "%d %b %Y"},
    {ANY_ORDER, "%b %d %Y"},  {ANY_ORDER, "%a %d %b %Y"}, {ANY_ORDER, "%a %b %d %Y"},
    {ANY_ORDER, "%d %b %y"},  {ANY_ORDER, "%b %d %y"},    {DAY_FIRST, "%d %m %Y"},
    {DAY_FIRST, "%d %m %y"},  {MONTH_FIRST, "%m %d %Y"},  {MONTH_FIRST, "%m %d %y"},
    {YEAR_FIRST, "%y %m %d"},
};

static int32_t day_by_pattern(const char *text, const char *pattern)
{
    struct tm parts = {0};
    const char *rest = strptime(text, pattern, &parts);
    const int year = parts.tm_year + 1900, day = parts.tm_mday;
    if (!rest || *rest || year < FIRST_YEAR || year > LAST_YEAR)
        return NO_DAY;
    /* timegm() turns 30 February into a day in March. */
    const time_t midnight = timegm(&parts);
    return parts.tm_mday == day ? (int32_t)(midnight / (DAY / SECOND)) : NO_DAY;
}

bool date_parse(const char *text, struct date *date)
{
    g_autofree char *spaced = g_strstrip(g_strdelimit(g_strdup(text), "-/.,", ' '));
    /* strptime() would cut a number such as 130524 or 45425 into a date, and read ISO 8601's 2024-123, the
     * year's 123rd day, as 3 December. */
    if (!spaced[strspn(spaced, "0123456789 ")] &&
        !g_regex_match_simple("^(\\d{8}|\\d+ +\\d+ +\\d+)$", spaced, 0, 0))
        return false;
    *date = (struct date){{NO_DAY, NO_DAY, NO_DAY}};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        const int32_t day = day_by_pattern(spaced, PATTERNS[i].pattern);
        if (day == NO_DAY)
            continue;
        if (PATTERNS[i].order == ANY_ORDER) {
            *date = (struct date){{day, day, day}};
            return true;
        }
        date->days[PATTERNS[i].order] = day;
        found = true;
    }
    return found;
}

/* Spreadsheets put a narrow no-break space before "PM". */
static const char *skip_spaces(const char *at)
{
    at += strspn(at, " ");
    return g_str_has_prefix(at, "\u202f") ? at + strlen("\u202f") : at;
}

static bool parse_zone(const char *at, struct time_of_day *parsed)
{
    parsed->has_zone = *at;
    if (!g_ascii_strncasecmp(at, "UTC", 3) || !g_ascii_strncasecmp(at, "GMT", 3))
        at += 3;
    if (!*at || !g_ascii_strcasecmp(at, "Z"))
        return true;
    struct tm parts = {0};
    const char *rest = strptime(at, "%z", &parts);
    parsed->time -= parts.tm_gmtoff * SECOND;
    return rest && !*rest;
}

bool time_of_day_parse(const char *text, struct time_of_day *parsed)
{
    char copy[64];
    uint64_t hours, minutes;
    nanos seconds = 0;
    if (g_strlcpy(copy, text, sizeof copy) >= sizeof copy)
        return false;
    const char *at = unsigned_scan(g_strdelimit(copy, ",", '.'), &hours);
    at = at && *at == ':' ? unsigned_scan(at + 1, &minutes) : NULL;
    parsed->has_seconds = at && *at == ':';
    if (parsed->has_seconds)
        at = g_ascii_isdigit(at[1]) ? seconds_scan(at + 1, &seconds) : NULL;
    /* A leap second is the 61st. */
    if (!at || hours >= 10000 || minutes >= 60 || seconds >= MINUTE + SECOND)
        return false;
    at = skip_spaces(at);
    const bool is_pm = !g_ascii_strncasecmp(at, "PM", 2);
    if (is_pm || !g_ascii_strncasecmp(at, "AM", 2)) {
        if (hours > 12)
            return false;
        hours = hours % 12 + (is_pm ? 12 : 0);
        at = skip_spaces(at + 2);
    }
    parsed->time = (nanos)hours * HOUR + (nanos)minutes * MINUTE + seconds;
    parsed->is_past_midnight = hours >= 24;
    return parse_zone(at, parsed);
}
