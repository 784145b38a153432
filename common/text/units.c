#include "common/text/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text/numbers.h"

/* About 146 years. Below it a long double holds a number times its unit to within half a nanosecond. */
#define LARGEST_AMOUNT 0x1p62L

struct unit {
    const char *name;
    int64_t size;
};

static const struct unit TIME_UNITS[] = {
    {"ns", 1},     {"us", MICROSECOND}, {"\u00b5s", MICROSECOND}, {"ms", MILLISECOND},
    {"s", SECOND}, {"sec", SECOND},     {"min", 60 * SECOND},     {"h", 3600 * SECOND},
    {0},
};

static const struct unit BYTE_UNITS[] = {
    {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10},   {"", 1}, {"B", 1},
    {"kB", 1000},     {"MB", 1000000},  {"GB", 1000000000}, {0},
};

/* What follows the decimal number at the start of `text`; NULL if there is none. */
static const char *split_number(const char *text, long double *number)
{
    char *end;
    *number = strtold(text, &end);
    if (end == text || (size_t)(end - text) > strspn(text, "0123456789+-.eE ") || !isfinite(*number))
        return NULL;
    return end + strspn(end, " ");
}

static const struct unit *find_unit(const struct unit *units, const char *name)
{
    for (; name && units->name; units++)
        if (!g_ascii_strcasecmp(units->name, name))
            return units;
    return NULL;
}

static const char *comma_advice(const char *text)
{
    return strchr(text, ',') ? " (write a decimal point, and no thousands separator)" : "";
}

bool units_parse_instant(const char *text, nanos *time, struct error *error)
{
    long double number;
    const char *suffix = split_number(text, &number);
    const bool is_bare = suffix && !*suffix;
    if (is_bare && number != 0)
        return error_input(error, "the time '%.60s' needs a unit, as in %.60ss or %.60sms", text, text, text);
    const struct unit *unit = is_bare ? TIME_UNITS : find_unit(TIME_UNITS, suffix);
    if (!unit)
        return error_input(error, "'%.60s' is not a time such as 750ms, 2s or 1.5min%s", text,
                           comma_advice(text));
    const long double amount = number * (long double)unit->size;
    if (fabsl(amount) > LARGEST_AMOUNT)
        return error_input(error, "the time '%.60s' is too long", text);
    *time = llroundl(amount);
    if (!*time && number != 0)
        return error_input(error, "the time '%.60s' is shorter than a nanosecond", text);
    return true;
}

bool units_parse_time(const char *text, nanos *time, struct error *error)
{
    if (!units_parse_instant(text, time, error))
        return false;
    return *time >= 0 || error_input(error, "the time '%.60s' is negative", text);
}

struct quantity units_time_text(nanos time)
{
    static const struct unit WRITTEN[] = {{"s", SECOND}, {"ms", MILLISECOND}, {"us", MICROSECOND}, {"ns", 1}};
    if (!time)
        return (struct quantity){"0"};
    const struct unit *unit = WRITTEN;
    while (time / unit->size == 0)
        unit++;
    struct quantity result;
    snprintf(result.text, sizeof result.text, "%s%s", seconds_text(time * (SECOND / unit->size)).text,
             unit->name);
    return result;
}

bool units_parse_share(const char *text, double *share, struct error *error)
{
    long double number;
    const char *suffix = split_number(text, &number);
    if (!suffix || (*suffix && strcmp(suffix, "%") != 0))
        return error_input(error, "'%.60s' is not a share such as 1%% or 0.01%s", text, comma_advice(text));
    *share = *suffix ? (double)(number / 100) : g_ascii_strtod(text, NULL);
    if (*share < 0 || *share > 1)
        return error_input(error, "the share '%.60s' is not from 0 to 1, or 0%% to 100%%", text);
    return true;
}

struct quantity units_share_text(double share)
{
    struct quantity result;
    struct error ignored;
    double read_back;
    snprintf(result.text, sizeof result.text, "%.12g%%", share * 100);
    if (share == 0 || !units_parse_share(result.text, &read_back, &ignored) || read_back != share)
        number_write(result.text, share);
    return result;
}

bool units_parse_bytes(const char *text, uint64_t *bytes, struct error *error)
{
    long double number;
    const struct unit *unit = find_unit(BYTE_UNITS, split_number(text, &number));
    if (!unit || number < 0 || number * (long double)unit->size > LARGEST_AMOUNT ||
        (unit->size == 1 && number != floorl(number)))
        return error_input(error, "'%.60s' is not a size such as 1500, 64KiB or 4MiB%s", text,
                           comma_advice(text));
    *bytes = (uint64_t)llroundl(number * (long double)unit->size);
    return true;
}

struct quantity units_bytes_text(uint64_t bytes)
{
    struct quantity result;
    const struct unit *unit = BYTE_UNITS;
    while (unit->size > 1 && (!bytes || bytes % (uint64_t)unit->size))
        unit++;
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", bytes / (uint64_t)unit->size, unit->name);
    return result;
}

/* Units of bytes, such as MBps, are refused rather than taken for bits. */
static const struct unit RATE_UNITS[] = {{"Gbit", 1000000000},
                                         {"Mbit", 1000000},
                                         {"kbit", 1000},
                                         {"bit", 1},
                                         {"Gbit/s", 1000000000},
                                         {"Mbit/s", 1000000},
                                         {"kbit/s", 1000},
                                         {"bit/s", 1},
                                         {"Gbps", 1000000000},
                                         {"Mbps", 1000000},
                                         {"kbps", 1000},
                                         {"bps", 1},
                                         {0}};

bool units_parse_rate(const char *text, uint64_t *rate, struct error *error)
{
    long double number;
    const char *suffix = split_number(text, &number);
    const struct unit *unit = suffix && !strstr(suffix, "Bps") ? find_unit(RATE_UNITS, suffix) : NULL;
    if (!unit || number * (long double)unit->size < 1 || number * (long double)unit->size > 1e15L)
        return error_input(error,
                           "'%.60s' is not a rate in bits a second, such as 256kbit, 10Mbit or 1Gbit%s", text,
                           comma_advice(text));
    *rate = (uint64_t)llroundl(number * (long double)unit->size);
    return true;
}

struct quantity units_rate_text(uint64_t rate)
{
    struct quantity result;
    const struct unit *unit = RATE_UNITS;
    while (rate % (uint64_t)unit->size)
        unit++;
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", rate / (uint64_t)unit->size, unit->name);
    return result;
}

bool units_parse_number(const char *text, double min, double max, double *number, struct error *error)
{
    long double wide;
    const char *suffix = split_number(text, &wide);
    if (!suffix || *suffix)
        return error_input(error, "'%.60s' is not a number%s", text, comma_advice(text));
    /* Read again, since rounding twice can change the last bit. */
    *number = g_ascii_strtod(text, NULL);
    if (*number < min || *number > max)
        return error_input(error, "%.60s is not from %g to %g", text, min, max);
    return true;
}

bool units_parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *count, struct error *error)
{
    long double number;
    const char *suffix = split_number(text, &number);
    /* "1.000" is a thousand in much of the world. */
    if (!suffix || *suffix || number != floorl(number) || (strchr(text, '.') && !strpbrk(text, "eE")))
        return error_input(error, "'%.60s' is not a whole number%s", text,
                           strpbrk(text, ",. ") ? " (write digits only)" : "");
    if (number < (long double)min || number > (long double)max)
        return error_input(error, "%.60s is not from %" PRIu64 " to %" PRIu64, text, min, max);
    *count = (uint64_t)number;
    return true;
}

bool units_parse_point(const char *text, struct point *point, struct error *error)
{
    g_auto(GStrv) halves = g_strsplit(text, ",", 3);
    if (g_strv_length(halves) != 2)
        return error_input(error, "'%.60s' is not a point such as 0.5,0.25", text);
    return units_parse_number(halves[0], -COORDINATE_LIMIT, COORDINATE_LIMIT, &point->x, error) &&
           units_parse_number(halves[1], -COORDINATE_LIMIT, COORDINATE_LIMIT, &point->y, error);
}

struct quantity units_point_text(struct point point)
{
    struct quantity result;
    snprintf(result.text, sizeof result.text, "%s,%s", number_text(point.x).text, number_text(point.y).text);
    return result;
}
