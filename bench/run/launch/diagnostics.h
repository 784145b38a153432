/* What the launcher tells the user during a run, and keeps for its summary. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "bench/support/progress/progress.h"

struct diagnostics {
    GPtrArray *problems, *notes; /* each ends with NULL */
    struct progress *progress;   /* NULL if none is shown */
    bool quiet;                  /* notes are kept but not printed */
    bool running;                /* until then a problem is not printed: it becomes the call's error */
};

void diagnostics_open(struct diagnostics *diagnostics, bool quiet);
void diagnostics_close(struct diagnostics *diagnostics);

/* A line on standard error. */
void diagnostics_say(struct diagnostics *diagnostics, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes the run invalid. */
void diagnostics_problem(struct diagnostics *diagnostics, const char *format, ...) G_GNUC_PRINTF(2, 3);
void diagnostics_note(struct diagnostics *diagnostics, const char *format, ...) G_GNUC_PRINTF(2, 3);
