/* Quantities as people write them in options. Each text that is written here reads back exactly. */
#pragma once

#include "common/base/error.h"
#include "common/base/nanos.h"
#include "common/base/point.h"

/* Returned by value, so that `units_time_text(time).text` can be an argument. */
struct quantity {
    char text[64];
};

/* "750ms", "2s", "1.5min": a unit (ns, us, ms, s, min, h) is needed, except for 0. Never negative. */
bool units_parse_time(const char *text, nanos *time, struct error *error);
/* The same for a point on a logfile's clock, which may be negative. */
bool units_parse_instant(const char *text, nanos *time, struct error *error);
struct quantity units_time_text(nanos time);

/* "1%" or "0.01", from 0 to 1. */
bool units_parse_share(const char *text, double *share, struct error *error);
struct quantity units_share_text(double share);

/* "1500", "64KiB", "4MiB", "1MB". */
bool units_parse_bytes(const char *text, uint64_t *bytes, struct error *error);
struct quantity units_bytes_text(uint64_t bytes);

/* "256kbit", "1.5Mbit", "1Gbit/s", "10Mbps": bits a second, above 0. */
bool units_parse_rate(const char *text, uint64_t *rate, struct error *error);
struct quantity units_rate_text(uint64_t rate);

/* A plain decimal number from `min` to `max`. */
bool units_parse_number(const char *text, double min, double max, double *number, struct error *error);

/* A whole number from `min` to `max`. */
bool units_parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *count, struct error *error);

/* "0.5,-2". */
bool units_parse_point(const char *text, struct point *point, struct error *error);
struct quantity units_point_text(struct point point);
