/* A trace's times: counts of a unit, dates, or times of day. */
#pragma once

#include "bench/offline/import/dates.h"
#include "bench/offline/import/recording.h"

enum time_form {
    TIME_UNSEEN,
    TIME_COUNT,
    TIME_OF_DAY,
    TIME_LOCAL, /* a date and time with no zone */
    TIME_ZONED,
};

/* The date of the samples from `first` on. */
struct date_run {
    uint32_t first;
    struct date date;
};

/* The very last row may be the one that shows the order of day and month. So until times_finish(), a sample
 * has only its time of day, and its date waits here. */
struct times {
    struct recording *trace;
    nanos unit;        /* of counts */
    bool unit_assumed; /* neither the user nor the header gave it */
    bool always_utc;   /* a time with no zone is in UTC */
    enum time_form form;
    ARRAY(struct date_run) runs;
    GHashTable *dates;            /* by their text, since parsing one is slow */
    char *ruled_out[DATE_ORDERS]; /* the first date that cannot be in this order */
    char *doubtful;               /* the first that depends on the order */
};

/* Counts are seconds, or Unix time in whichever unit their size shows, until a unit is set. */
void times_init(struct times *times, struct recording *trace);
void times_free(struct times *times);
/* For each file; 0 if it has none. */
bool times_set_unit(struct times *times, nanos unit, struct error *error);

/* Each parses the time of the samples that are added next. */
bool times_is_clock(const char *cell);
/* `date` is the row's date cell, which goes with a time of day; it may be empty. */
bool times_parse_clock(struct times *times, const char *date, const char *cell, nanos *time,
                       struct error *error);
bool times_parse_count(struct times *times, const char *number, nanos *time, struct error *error);

/* After the last sample: refuses times that could mean something else, and makes clock times start from 0.
 * `date_order` is the user's, or NULL. */
bool times_finish(const struct times *times, const char *date_order, struct error *error);

/* Once the trace is sorted: asks for the unit if it was guessed, and the steps speak against it. */
bool times_check_guess(const struct recording *trace, struct error *error);
