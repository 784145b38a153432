/* The parts of a small run, written by hand so that every figure is known. Six still avatars all see each
 * other; the even ones are on s0. Each moves once a second, and the window is [1 s, 11 s). */
#pragma once

#include "common/part/files.h"

enum staged_daemon {
    STAGED_MAIN,
    STAGED_S0,
    STAGED_S1,
    STAGED_BOTS,
    STAGED_DAEMONS,
};

struct staged_part {
    struct files files;
    struct measures measures;
    nanos killed_at; /* NEVER, or the last moment that reaches its files */
    bool missing;
};

struct staged_run {
    const char *name; /* the parts are NAME.parts/N in the scratch folder */
    struct staged_part parts[STAGED_DAEMONS];
};

/* `settings` are further lines for the scenario. Change what the test is about, then finish it. */
struct staged_run *staged_run_new(const char *name, const char *settings);
/* Writes the logs, samples and reports, and frees. */
void staged_run_finish(struct staged_run *run);
