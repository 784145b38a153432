/* Dates and times of day, as programs and spreadsheets write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/nanos.h"

#define DAY (86400 * SECOND)
#define NO_DAY INT32_MIN

enum date_order {
    DAY_FIRST,
    MONTH_FIRST,
    YEAR_FIRST,
    DATE_ORDERS,
};

/* Days since 1970 under each order, or NO_DAY. "13 May 2024" and "2024-05-13" are the same under all. */
struct date {
    int32_t days[DATE_ORDERS];
};

/* False if it is a date from 1828 to 2111 under no order. */
bool date_parse(const char *text, struct date *date);

struct time_of_day {
    nanos time; /* since midnight; in UTC if it has a zone */
    bool has_seconds, has_zone;
    bool is_past_midnight; /* as a stopwatch's 25:00:00 is */
};

/* "9:30", "21:30:07,25", "9:30:07 PM", each perhaps with a zone such as "Z", "UTC" or "+02:00". */
bool time_of_day_parse(const char *text, struct time_of_day *parsed);
