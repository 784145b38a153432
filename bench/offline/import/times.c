#include "bench/offline/import/times.h"

#include "bench/offline/import/summary.h"
#include "common/text/numbers.h"
#include "common/text/units.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Counts from the year 2000 on are Unix time. */
#define UNIX_TIME_FROM (946684800 * SECOND)
/* 2000 to 2050, as spreadsheets count days. */
#define SERIAL_DATE_FROM (36526 * SECOND)
#define SERIAL_DATE_TO (54789 * SECOND)

enum {
    DATE_LENGTH = sizeof "2024-05-01" - 1,
    MINUTE_LENGTH = sizeof "2024-05-01T12:00" - 1,
    CLOCK_SIZE = 80,
    MINUTES_KEPT = 1000000,
};

struct minute {
    nanos time;
    enum time_form form;
};

static const char *const FORM_NAMES[] = {[TIME_COUNT] = "a number",
                                         [TIME_OF_DAY] = "a time of day",
                                         [TIME_LOCAL] = "a date with no time zone",
                                         [TIME_ZONED] = "a date with a time zone"};

void times_init(struct times *times, nanos unit)
{
    *times = (struct times){.unit = unit ? unit : SECOND,
                            .unit_assumed = !unit,
                            .minutes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void times_free(struct times *times)
{
    g_clear_pointer(&times->minutes, g_hash_table_unref);
}

static bool keep_form(struct times *times, enum time_form form, const char *cell, struct error *error)
{
    if (times->form != TIME_UNSEEN && times->form != form)
        return error_input(error, "the time '%.60s' is %s, but the first was %s", cell, FORM_NAMES[form],
                           FORM_NAMES[times->form]);
    times->form = form;
    return true;
}

/* Exact for whole numbers of any size that fits, such as Unix time in nanoseconds. */
static bool scale_count(const char *number, nanos unit, nanos *time)
{
    if (unit == SECOND)
        return seconds_parse(number, time);
    uint64_t whole;
    double value;
    const bool is_whole = unsigned_parse(number, &whole);
    if (!is_whole && !number_parse(number, &value))
        return false;
    const long double product = (is_whole ? whole : strtold(number, NULL)) * unit;
    if (fabsl(product) > TIME_LIMIT)
        return false;
    *time = llrintl(product);
    return true;
}

bool times_parse_count(struct times *times, const char *number, nanos *time, struct error *error)
{
    if (!*number)
        return error_input(error, "the row has no time");
    for (nanos unit = MILLISECOND; unit && times->form == TIME_UNSEEN && times->unit_assumed; unit /= 1000)
        if (scale_count(number, unit, time) && *time >= UNIX_TIME_FROM)
            times->unit = unit;
    if (scale_count(number, times->unit, time))
        return keep_form(times, TIME_COUNT, number, error);
    double value;
    if (number_parse(number, &value))
        return error_input(
            error, "the time %.60s, in units of %s, is more than %s s from 0; pass the right --time-unit",
            number, units_time_text(times->unit).text, seconds_text(TIME_LIMIT).text);
    return error_input(
        error, "the time '%.60s' is neither a number nor ISO 8601, such as 2024-05-01T12:00:00Z", number);
}

bool times_is_clock(const char *cell)
{
    const char *at = cell;
    while (g_ascii_isdigit(*at))
        at++;
    return at > cell && (*at == ':' || *at == '-' || *at == '/' || *at == 'T');
}

/* "H:MM:SS", with any number of hours. */
static bool parse_time_of_day(char *text, nanos *time)
{
    uint64_t hours, minutes;
    nanos seconds;
    const char *at = unsigned_scan(g_strdelimit(text, ",", '.'), &hours);
    at = at && *at == ':' ? unsigned_scan(at + 1, &minutes) : NULL;
    if (!at || *at != ':' || !g_ascii_isdigit(at[1]) || !seconds_parse(at + 1, &seconds) ||
        hours >= TIME_LIMIT / HOUR || minutes >= 60 || seconds > MINUTE)
        return false;
    *time = (nanos)hours * HOUR + (nanos)minutes * MINUTE + seconds;
    return true;
}

static bool parse_iso(const char *text, struct minute *parsed)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) zoned = g_date_time_new_from_iso8601(text, NULL);
    g_autoptr(GDateTime) local = zoned ? NULL : g_date_time_new_from_iso8601(text, utc);
    GDateTime *date = zoned ? zoned : local;
    if (!date || llabs(g_date_time_to_unix(date)) >= TIME_LIMIT / SECOND - 60)
        return false;
    parsed->time = g_date_time_to_unix(date) * SECOND + g_date_time_get_microsecond(date) * MICROSECOND;
    parsed->form = zoned ? TIME_ZONED : TIME_LOCAL;
    return true;
}

/* Rewrites "2024/05/01 12:00:07.25 UTC" as "2024-05-01 12:00:00Z", and gives the seconds that it took out. */
static bool cut_seconds(char *text, nanos *seconds)
{
    char *at = text + MINUTE_LENGTH, zone[CLOCK_SIZE];
    const char *rest = at;
    *seconds = 0;
    if (*at == ':') {
        if (!g_ascii_isdigit(at[1]) || !g_ascii_isdigit(at[2]))
            return false;
        at[3] = (char)(at[3] == ',' ? '.' : at[3]);
        rest = seconds_scan(at + 1, seconds);
        if (!rest || *seconds >= MINUTE + SECOND)
            return false;
    }
    rest += *rest == ' ';
    stpcpy(zone, strcmp(rest, "UTC") && strcmp(rest, "GMT") && strcmp(rest, "z") ? rest : "Z");
    stpcpy(stpcpy(at, ":00"), zone);
    if (text[4] == '/' && text[7] == '/')
        text[4] = text[7] = '-';
    return true;
}

/* `text` has room to grow by a time of day. */
static bool parse_date(struct times *times, char *text, struct minute *parsed)
{
    if (strlen(text) == DATE_LENGTH)
        stpcpy(text + DATE_LENGTH, "T00:00");
    if (strlen(text) < MINUTE_LENGTH || text[MINUTE_LENGTH - 3] != ':' || g_ascii_isdigit(text[4]))
        return parse_iso(text, parsed);
    nanos seconds;
    if (!cut_seconds(text, &seconds))
        return false;
    const struct minute *known = g_hash_table_lookup(times->minutes, text);
    if (known)
        *parsed = *known;
    else if (!parse_iso(text, parsed))
        return false;
    else if (g_hash_table_size(times->minutes) < MINUTES_KEPT)
        g_hash_table_insert(times->minutes, g_strdup(text), g_memdup2(parsed, sizeof *parsed));
    parsed->time += seconds;
    return true;
}

bool times_parse_clock(struct times *times, const char *date, const char *cell, nanos *time,
                       struct error *error)
{
    char text[2 * CLOCK_SIZE];
    const bool of_day = cell[1] == ':' || cell[2] == ':', dated = of_day && *date;
    struct minute parsed = {.form = TIME_OF_DAY};
    bool valid = strlen(cell) + (dated ? strlen(date) : 0) < CLOCK_SIZE;
    if (valid) {
        stpcpy(dated ? stpcpy(stpcpy(text, date), cell[1] == ':' ? " 0" : " ") : text, cell);
        valid = of_day && !dated ? parse_time_of_day(text, &parsed.time) : parse_date(times, text, &parsed);
    }
    if (!valid)
        return error_input(
            error,
            "the time '%.30s%s%.60s' is not ISO 8601 from 1828 to 2111; write it with the year "
            "first, such as 2024-05-01T12:00:00Z",
            dated ? date : "", dated ? " " : "", cell);
    *time = parsed.time;
    return keep_form(times, parsed.form, cell, error);
}

/* Days put samples a few seconds apart at odd fractions, of a size that hardly a sampler in seconds gives. */
static bool look_like_serial_dates(const struct recording *trace, nanos start, nanos end)
{
    if (start < SERIAL_DATE_FROM || end > SERIAL_DATE_TO)
        return false;
    nanos *latest = memory_new(trace->ids.entries.count, sizeof *latest);
    size_t steps = 0, tiny_steps = 0;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i];
        const nanos step = latest[sample->client] ? llabs(sample->time - latest[sample->client]) : 0;
        steps += step > 0;
        tiny_steps += step > 0 && step < 4 * MILLISECOND;
        latest[sample->client] = sample->time;
    }
    free(latest);
    return tiny_steps * 2 > steps || (steps && end - start < 100 * MILLISECOND && start % MILLISECOND);
}

static bool check_range(const struct times *times, const struct recording *trace, nanos start, nanos end,
                        struct error *error)
{
    if (times->form == TIME_OF_DAY && start < HOUR && end >= DAY - HOUR && end < DAY)
        return error_input(error,
                           "the times of day lie on both sides of midnight, so their order is unknown; "
                           "add a date column");
    if (times->form != TIME_COUNT || !times->unit_assumed)
        return true;
    if (end >= UNIX_TIME_FROM && start < end / 2)
        return error_input(error,
                           "the times run from %s to %s s, so only some are Unix time; if that is right, "
                           "pass --time-unit %s",
                           seconds_text(start).text, seconds_text(end).text,
                           units_time_text(times->unit).text);
    if (look_like_serial_dates(trace, start, end))
        return error_input(error,
                           "times such as %s may be a spreadsheet's days; pass --time-unit 24h if they "
                           "are, or --time-unit 1s",
                           seconds_text(start).text);
    return true;
}

static void explain_origin(const struct times *times, nanos origin, struct import_summary *summary)
{
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) date = g_date_time_add(epoch, origin / MICROSECOND);
    g_autofree char *text = g_date_time_format_iso8601(date);
    if (times->form == TIME_LOCAL || times->form == TIME_OF_DAY)
        text[strlen(text) - 1] = '\0'; /* the Z */
    if (times->form == TIME_COUNT && times->unit > SECOND)
        summary_explain(summary, "time 0", "the first sample");
    else
        summary_explain(summary, "time 0", "%s", times->form == TIME_OF_DAY ? text + DATE_LENGTH + 1 : text);
}

bool times_finish(const struct times *times, struct recording *trace, struct error *error)
{
    nanos start = NEVER, end = -NEVER;
    for (size_t i = 0; i < trace->samples.count; i++) {
        if (trace->samples.items[i].placed) {
            start = nanos_min(start, trace->samples.items[i].time);
            end = nanos_max(end, trace->samples.items[i].time);
        }
    }
    if (start > end)
        return true;
    if (!check_range(times, trace, start, end, error))
        return false;
    if (times->form == TIME_COUNT && times->unit != SECOND)
        summary_explain(trace->summary, "time unit", "%s", units_time_text(times->unit).text);
    if (times->form == TIME_COUNT && start < UNIX_TIME_FROM)
        return true;
    if (end - start > TIME_LIMIT)
        return error_input(error, "the trace is longer than the limit of %s s",
                           seconds_text(TIME_LIMIT).text);
    for (size_t i = 0; i < trace->samples.count; i++)
        trace->samples.items[i].time -= start;
    explain_origin(times, start, trace->summary);
    return true;
}
