/* Reads what a daemon left in its part, however it ended. sample.h reads the samples, and log/reader.h the
 * logs. */
#pragma once

#include <jansson.h>

#include "common/log/journal.h"
#include "common/part/layout.h"
#include "common/part/sample.h"

struct saved_part {
    char *folder;
    json_t *origin;  /* as origin_of_this_process() made it */
    GArray *columns; /* for sample_reader_open() */
    bool simulated;
    bool reported;                   /* it has a final report; without one, `measures` is empty */
    char *failure;                   /* why records are missing; NULL if the part is sound */
    uint64_t promised[RECORD_KINDS]; /* by the final report */
    uint64_t sample_count;
    struct window sampled;    /* the times of the first sample and the last */
    struct sample final;      /* role, id, counters and gauges: from the report, else from the last sample */
    struct measures measures; /* what samples do not hold */
};

/* Whether `folder` looks like a part at all. */
bool saved_part_exists(const char *folder);
struct saved_part *saved_part_read(const char *folder, struct error *error);
void saved_part_free(struct saved_part *part);

/* False if the part is of a release that lacked that counter, and so reads as 0. */
bool saved_part_counts(const struct saved_part *part, enum counter counter);

/* NULL if the part has none; release with g_free(). */
char *saved_part_scenario(const struct saved_part *part);

/* Tells `journal` each recorded delivery, each sighting, or each event of one logfile, in the order written.
 */
bool saved_part_read_deliveries(const struct saved_part *part, struct journal *journal, struct error *error);
bool saved_part_read_sightings(const struct saved_part *part, struct journal *journal, struct error *error);
bool saved_part_read_log(const struct saved_part *part, enum logfile kind, struct journal *journal,
                         struct error *error);
