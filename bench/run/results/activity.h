/* What each daemon's samples say: its figures for the measured window, and the servers' series.csv. */
#pragma once

#include "bench/run/results/collection.h"

/* A figure that was not measured is NAN. */
struct activity {
    double seconds; /* of the window during which the daemon was there */
    double cpu_seconds, cpu_percent, cpu_peak_percent;
    double busy_percent;
    double rss_bytes;                /* the most */
    double avatars, mean_avatars;    /* as the window ends, and over time */
    double hold_ms, longest_hold_ms; /* mean over time, and the most */
    uint64_t kernel_drops;           /* since the window began: a drop has no planned time */
    bool lacked_buffer;              /* some were for want of the buffer that it had asked for */
    struct window present;           /* what `seconds` is the length of; empty if it was never there */
};

/* Writes series.csv, and fills one activity for each part. */
bool activity_survey(struct collection *collection, struct activity *activities, struct error *error);
