/* What the launcher tells the user during a run, and keeps for its summary. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "bench/support/progress/progress.h"

struct remarks {
    GPtrArray *problems, *notes; /* each ends with NULL */
    struct progress *progress;   /* NULL if none is shown */
    bool quiet;                  /* notes are kept but not printed */
    bool running;                /* until then a problem is not printed: it becomes the call's error */
};

void remarks_open(struct remarks *remarks, bool quiet);
void remarks_close(struct remarks *remarks);

/* A line on standard error. */
void remarks_say(struct remarks *remarks, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes the run invalid. */
void remarks_problem(struct remarks *remarks, const char *format, ...) G_GNUC_PRINTF(2, 3);
void remarks_note(struct remarks *remarks, const char *format, ...) G_GNUC_PRINTF(2, 3);
