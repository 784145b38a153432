/* A table's times: counts of a unit, ISO 8601, or times of day. */
#pragma once

#include "bench/offline/import/recording.h"

enum time_form {
    TIME_UNSEEN,
    TIME_COUNT,
    TIME_OF_DAY,
    TIME_LOCAL, /* a date and time with no zone */
    TIME_ZONED,
};

struct times {
    nanos unit;        /* of counts */
    bool unit_assumed; /* neither the user nor the header gave it */
    enum time_form form;
    GHashTable *minutes; /* from the text of a whole minute to its time, since GLib's parser is slow */
};

/* With a `unit` of 0, counts are seconds, or Unix time in whichever unit their size shows. */
void times_init(struct times *times, nanos unit);
void times_free(struct times *times);

/* Whether the cell is for times_parse_clock(). */
bool times_is_clock(const char *cell);
/* `date` is the row's date cell, which goes with a time of day; it may be empty. */
bool times_parse_clock(struct times *times, const char *date, const char *cell, nanos *time,
                       struct error *error);
bool times_parse_count(struct times *times, const char *number, nanos *time, struct error *error);

/* After the last row: refuses times that could mean something else, and makes clock times start from 0. */
bool times_finish(const struct times *times, struct recording *trace, struct error *error);
