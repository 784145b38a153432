#include "bench/offline/import/times.h"

#include "common/text/numbers.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define HOUR (DAY / 24)
/* Counts from the year 2000 on are Unix time. */
#define UNIX_TIME_FROM (946684800 * SECOND)
/* 2000 to 2050, as spreadsheets count days. */
#define SERIAL_DATE_FROM (36526 * SECOND)
#define SERIAL_DATE_TO (54789 * SECOND)
/* Milliseconds at 64 Hz or less, taken for seconds, are this far apart or more. */
#define LONG_STEP (15 * SECOND)
/* At up to 500 Hz they are this far apart, and pass 1,000 within the first second. */
#define FAST_STEP (2 * SECOND)
#define SECOND_OF_MILLISECONDS (1000 * SECOND)
/* A spreadsheet's days, taken for seconds, are less far apart than this if the samples are 14 minutes apart
 * or less. */
#define SHORT_STEP (10 * MILLISECOND)

enum {
    DATE_SIZE = 48,
    DATES_KEPT = 100000,
};

/* By date order. */
static const char *const ORDER_NAMES[] = {"dmy", "mdy", "ymd"};

static const char *const FORM_NAMES[] = {[TIME_COUNT] = "a number",
                                         [TIME_OF_DAY] = "a time of day",
                                         [TIME_LOCAL] = "a date with no time zone",
                                         [TIME_ZONED] = "a date with a time zone"};

void times_init(struct times *times, struct recording *trace)
{
    *times = (struct times){.trace = trace,
                            .unit = SECOND,
                            .unit_assumed = true,
                            .dates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void times_free(struct times *times)
{
    free(times->runs.items);
    g_hash_table_unref(times->dates);
    for (size_t order = 0; order < DATE_ORDERS; order++)
        g_free(times->ruled_out[order]);
    g_free(times->doubtful);
}

bool times_set_unit(struct times *times, nanos unit, struct error *error)
{
    if (times->form == TIME_COUNT)
        return unit == (times->unit_assumed ? 0 : times->unit) ||
               error_input(error, "the header gives the time another unit than the first file's does");
    times->unit = unit ? unit : SECOND;
    times->unit_assumed = !unit;
    return true;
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
        return error_input(error,
                           "the time %.60s, in units of %s, is more than %s s from 0; pass the right "
                           "--time-unit or, if its digits are a date, write it as 2024-05-01T12:00:00",
                           number, units_time_text(times->unit).text, seconds_text(TIME_LIMIT).text);
    return error_input(
        error, "the time '%.60s' is neither a number nor a date and time, such as 2024-05-01T12:00:00Z",
        number);
}

bool times_is_clock(const char *cell)
{
    const char *at = cell + strspn(cell, "0123456789");
    if (*at == '.') /* 13.05.2024 has four digits at its end, and 1.234.567 has three */
        return strchr(at, ':') || (at - cell <= 2 && strchr(at + 1, '.') && strcspn(at + 1, ".") <= 2);
    if (*at == ' ' || at == cell) /* 13 May 2024, unlike 1 234 */
        return g_ascii_isalpha(at[*at == ' ']) && strpbrk(at, " -") && strpbrk(at, "0123456789");
    return *at == ':' || *at == '-' || *at == '/' || *at == 'T';
}

static const struct date *look_up_date(struct times *times, const char *text)
{
    struct date date, *known = g_hash_table_lookup(times->dates, text);
    if (known || !date_parse(text, &date))
        return known;
    int32_t day = NO_DAY;
    for (size_t order = 0; order < DATE_ORDERS; order++) {
        if (date.days[order] == NO_DAY && !times->ruled_out[order])
            times->ruled_out[order] = g_strdup(text);
        if (date.days[order] != NO_DAY && day != NO_DAY && date.days[order] != day && !times->doubtful)
            times->doubtful = g_strdup(text);
        day = date.days[order] == NO_DAY ? day : date.days[order];
    }
    if (g_hash_table_size(times->dates) == DATES_KEPT)
        g_hash_table_remove_all(times->dates);
    known = g_memdup2(&date, sizeof date);
    g_hash_table_insert(times->dates, g_strdup(text), known);
    return known;
}

static void begin_run(struct times *times, const struct date *date)
{
    if (!times->runs.count || memcmp(&times->runs.items[times->runs.count - 1].date, date, sizeof *date) != 0)
        ARRAY_PUSH(times->runs) = (struct date_run){(uint32_t)times->trace->samples.count, *date};
}

/* A date, a time of day, or one after the other. */
static enum time_form parse_date_and_time(struct times *times, const char *date_cell, const char *cell,
                                          nanos *time)
{
    const char *colon = strchr(cell, ':'), *clock = colon ? colon : cell + strlen(cell);
    while (colon && clock > cell && g_ascii_isdigit(clock[-1]))
        clock--;
    struct time_of_day of_day = {0};
    if (colon && !time_of_day_parse(clock, &of_day))
        return TIME_UNSEEN;
    *time = of_day.time;
    if (clock == cell && !*date_cell) /* "12:30" could be minutes and seconds */
        return of_day.has_seconds && !of_day.has_zone ? TIME_OF_DAY : TIME_UNSEEN;

    char text[DATE_SIZE];
    size_t length = clock == cell ? strlen(date_cell) : (size_t)(clock - cell);
    if (length >= sizeof text || of_day.is_past_midnight)
        return TIME_UNSEEN;
    memcpy(text, clock == cell ? date_cell : cell, length);
    while (length && strchr("Tt_ ", text[length - 1]))
        length--;
    text[length] = '\0';
    const struct date *date = look_up_date(times, text);
    if (!date)
        return TIME_UNSEEN;
    begin_run(times, date);
    return of_day.has_zone ? TIME_ZONED : TIME_LOCAL;
}

/* The rest of ISO 8601, such as 20240501T120000Z. */
static enum time_form parse_other_iso(struct times *times, const char *cell, nanos *time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) zoned = g_date_time_new_from_iso8601(cell, NULL);
    g_autoptr(GDateTime) local = zoned ? NULL : g_date_time_new_from_iso8601(cell, utc);
    GDateTime *date = zoned ? zoned : local;
    if (!date || llabs(g_date_time_to_unix(date)) >= TIME_LIMIT / SECOND - 60)
        return TIME_UNSEEN;
    *time = g_date_time_to_unix(date) * SECOND + g_date_time_get_microsecond(date) * MICROSECOND;
    begin_run(times, &(struct date){{0}});
    return zoned ? TIME_ZONED : TIME_LOCAL;
}

bool times_parse_clock(struct times *times, const char *date, const char *cell, nanos *time,
                       struct error *error)
{
    enum time_form form = parse_date_and_time(times, date, cell, time);
    if (form == TIME_UNSEEN)
        form = parse_other_iso(times, cell, time);
    if (form == TIME_UNSEEN)
        return error_input(error,
                           "the time '%.30s%s%.60s' is not a date and time from 1828 to 2111, such as "
                           "2024-05-13T12:00:00Z or 13/05/2024 12:00:00",
                           date, *date ? " " : "", cell);
    return keep_form(times, form == TIME_LOCAL && times->always_utc ? TIME_ZONED : form, cell, error);
}

static bool orders_agree(const struct times *times, size_t one, size_t other)
{
    for (size_t i = 0; i < times->runs.count; i++)
        if (times->runs.items[i].date.days[one] != times->runs.items[i].date.days[other])
            return false;
    return true;
}

static bool choose_order(const struct times *times, const char *given, size_t *order, struct error *error)
{
    char *const *ruled_out = times->ruled_out;
    if (given) {
        const char *const *name = FIND_ROW(ORDER_NAMES, "date order", given, error);
        if (!name)
            return false;
        *order = (size_t)(name - ORDER_NAMES);
        return !ruled_out[*order] ||
               error_input(error, "the date '%s' is not in the order %s", ruled_out[*order], *name);
    }
    g_autoptr(GString) choices = g_string_new(NULL);
    bool in_doubt = false;
    for (size_t candidate = 0; candidate < DATE_ORDERS; candidate++) {
        if (ruled_out[candidate])
            continue;
        in_doubt |= choices->len && !orders_agree(times, *order, candidate);
        g_string_append_printf(choices, "%s%s", choices->len ? " or " : "", ORDER_NAMES[candidate]);
        *order = candidate;
    }
    if (!choices->len)
        return error_input(error, "the dates '%s' and '%s' have day and month in different orders",
                           ruled_out[DAY_FIRST], ruled_out[MONTH_FIRST]);
    return !in_doubt ||
           error_input(error, "no date shows the order of day, month and year in '%s'; pass --date-order %s",
                       times->doubtful, choices->str);
}

static bool add_dates(const struct times *times, const char *given_order, struct error *error)
{
    size_t order = 0;
    if (!times->runs.count)
        return !given_order || error_input(error, "--date-order is for dates, but the times have none");
    if (!choose_order(times, given_order, &order, error))
        return false;
    struct recording *trace = times->trace;
    const struct date_run *run = times->runs.items, *last = run + times->runs.count - 1;
    for (size_t i = run->first; i < trace->samples.count; i++) {
        while (run < last && run[1].first <= i)
            run++;
        trace->samples.items[i].time += run->date.days[order] * DAY;
    }
    return true;
}

static bool check_range(const struct times *times, nanos start, nanos end, struct error *error)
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
        summary_explain(summary, "time 0", "%s", times->form == TIME_OF_DAY ? strchr(text, 'T') + 1 : text);
}

bool times_finish(const struct times *times, const char *date_order, struct error *error)
{
    struct recording *trace = times->trace;
    if (!add_dates(times, date_order, error))
        return false;
    nanos start = NEVER, end = -NEVER;
    for (size_t i = 0; i < trace->samples.count; i++) {
        if (trace->samples.items[i].placed) {
            start = nanos_min(start, trace->samples.items[i].time);
            end = nanos_max(end, trace->samples.items[i].time);
        }
    }
    if (start > end)
        return true;
    if (!check_range(times, start, end, error))
        return false;
    if (times->form == TIME_COUNT && times->unit != SECOND)
        summary_explain(trace->summary, "time unit", "%s", units_time_text(times->unit).text);
    trace->time_unit = times->unit;
    if (times->form == TIME_COUNT && times->unit_assumed)
        trace->time_guess = start < UNIX_TIME_FROM ? GUESSED_SECONDS : GUESSED_UNIX_TIME;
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

/* 120059 as 12:00:59; NEVER if the digits are no time of day. */
static nanos digits_as_time_of_day(nanos time)
{
    const nanos hours = time / (10000 * SECOND), minutes = time / (100 * SECOND) % 100,
                seconds = time % (100 * SECOND);
    if (time < 0 || hours >= 24 || minutes >= 60 || seconds >= 60 * SECOND)
        return NEVER;
    return hours * HOUR + minutes * 60 * SECOND + seconds;
}

/* Whether the times, over `divisor`, are all times of day and pass a full minute, where they leap from 59 to
 * 100. A count that starts near 0 may do so by chance, but only with long steps or over a long silence. */
static bool are_digits_of_a_clock(const struct recording *trace, nanos divisor, nanos step)
{
    const struct sample *first = trace->samples.items, *last = first + trace->samples.count - 1;
    const bool is_late = digits_as_time_of_day(first->time / divisor) >= HOUR / 6 ||
                         digits_as_time_of_day(last->time / divisor) >= DAY - HOUR;
    const nanos longest_silence = step < LONG_STEP ? STEPS_IN_GAP * step / divisor : 0;
    bool leaps = false;
    for (const struct sample *sample = first; sample < last; sample++) {
        const nanos before = sample[0].time / divisor, after = sample[1].time / divisor;
        const nanos from = digits_as_time_of_day(before), to = digits_as_time_of_day(after);
        if (from == NEVER || to == NEVER)
            return false;
        leaps |= to - from < after - before && (is_late || to - from <= longest_silence);
    }
    return leaps;
}

static bool check_seconds(const struct recording *trace, nanos step, struct error *error)
{
    const nanos start = trace->samples.items[0].time,
                end = trace->samples.items[trace->samples.count - 1].time;
    /* The digits may go on with milliseconds, as in 120059500. */
    const bool may_be_clock =
        are_digits_of_a_clock(trace, 1, step) || are_digits_of_a_clock(trace, 1000, step);
    if (step && may_be_clock)
        return error_input(error,
                           "times such as %s may be hours, minutes and seconds; write them with colons if "
                           "they are, or pass their unit, such as --time-unit 1ms or --time-unit 1s",
                           seconds_text(end).text);
    if (step >= (end >= SECOND_OF_MILLISECONDS ? FAST_STEP : LONG_STEP))
        return error_input(
            error,
            "a client's times are usually %s apart, so they may not be seconds; pass their unit, "
            "such as --time-unit 1ms or --time-unit 1s",
            seconds_text(step).text);
    if (step && step < SHORT_STEP && start >= SERIAL_DATE_FROM && end <= SERIAL_DATE_TO)
        return error_input(error,
                           "times such as %s may be a spreadsheet's days; pass --time-unit 24h if they "
                           "are, or --time-unit 1s",
                           seconds_text(start).text);
    summary_explain(trace->summary, "time unit", "1s, since neither the header nor --time-unit gives one");
    return true;
}

bool times_check_guess(const struct recording *trace, struct error *error)
{
    if (trace->time_guess == NOT_GUESSED)
        return true;
    const nanos step = recording_usual_step(trace);
    if (trace->time_guess == GUESSED_SECONDS)
        return check_seconds(trace, step, error);
    /* A game's clock in microseconds or nanoseconds reaches the size of Unix time after 16 minutes. */
    return step <= HOUR ||
           error_input(error,
                       "as Unix time, a client's times are usually %s apart, so they may count something "
                       "finer; pass --time-unit %s if they are Unix time, or else their unit, such as "
                       "--time-unit 1us",
                       units_time_text(step).text, units_time_text(trace->time_unit).text);
}
