/* What the usual column names mean. */
#pragma once

#include <stdbool.h>

#include "common/base/nanos.h"

enum {
    HEADING_LENGTH_LIMIT = 64, /* a longer name means nothing */
};

/* Those up to ROLE_EVENT can be given with --columns. */
enum role {
    ROLE_TIME,
    ROLE_X,
    ROLE_Y,
    ROLE_ID,
    ROLE_DATE,
    ROLE_EVENT,
    ROLE_Z,
    ROLE_MAP,   /* each value is a plane of its own */
    ROLE_ZONE,  /* the same, unless there is a map column too */
    ROLE_LEVEL, /* a zone if it has names; numbers are a player's rank */
    ROLE_NONE,
};

struct heading {
    enum role role;
    int rank;           /* among headings of one role, the lowest is the likeliest */
    bool counts_frames; /* a time in steps of unknown length */
    bool in_degrees;    /* a longitude or latitude */
    bool ends_in_id;    /* as "nflId" does */
    bool has_unit;      /* known or not */
    nanos time_unit;    /* as in "time_ms" or "t (s)"; else 0 */
};

struct heading heading_parse(const char *name);

/* Of time, length or steps. */
bool heading_is_unit(const char *text);
/* Of "ms", "(s)", "seconds" and the like; else 0. */
nanos heading_time_unit(const char *text);
