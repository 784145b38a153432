/* The parts of one run, read and put in order, and what is known of the run so far. */
#pragma once

#include <glib.h>

#include "bench/run/results/results.h"
#include "bench/support/progress/progress.h"
#include "common/base/limits.h"
#include "common/part/reader.h"

struct collection {
    const struct results_request *request;
    ARRAY(struct saved_part *) parts; /* of the daemons that started, by role and then id */
    const struct saved_part *main;    /* NULL if missing */
    struct scenario *scenario;
    json_t *engine; /* the commands of a run of another engine; else NULL */
    bool simulated;
    bool started;
    bool is_under_way;         /* the parts are statuses, and some may be yet to come */
    struct window window;      /* empty if the run never got that far */
    bool window_is_exact;      /* false if the main server did not live to say when the run ended */
    struct measures *merged;   /* the timings and round trips of all parts */
    bool served[SERVER_LIMIT]; /* by id: in the architecture logfile, or with a part */
    json_t *problems, *causes; /* a text, and the name of its cause, for each problem */
    json_t *notes;
    struct progress *progress;
};

/* If `strict`, a part that cannot be read is an error, and not just a problem. Clear it in any case. */
bool collection_read(struct collection *collection, const struct results_request *request, bool strict,
                     struct error *error);
void collection_clear(struct collection *collection);
/* Adds to `merged`, as collection_read() does for each part. */
void collection_merge_part(struct collection *collection, const struct saved_part *part);

/* Makes the run invalid. */
void collection_add_problem(struct collection *collection, enum problem_cause cause, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Adds to a list such as `notes`, unless the text is there already. */
void remark(json_t *list, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct daemon_name {
    char text[24];
};

/* "main", "s0", "bots0" or "dis". */
struct daemon_name daemon_name(enum role role, uint64_t id);
struct daemon_name part_name(const struct saved_part *part);

size_t collection_count(const struct collection *collection, enum role role);
/* The server's death as the main server saw it; NULL if it did not die. */
const struct fault *collection_fault(const struct collection *collection, uint64_t server);
bool collection_lacks_bots(const struct collection *collection);

/* Over the parts of one role, for the measured window. */
uint64_t collection_sum(const struct collection *collection, enum role role, enum counter counter);
/* The highest final value in any part. */
int64_t collection_peak(const struct collection *collection, enum gauge gauge);
