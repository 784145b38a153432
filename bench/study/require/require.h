/* Thresholds on a result: --require 'last_ack_ms.p99<50'. docs/experiments.md gives the syntax. */
#pragma once

#include <stdio.h>

#include "bench/study/require/readings.h"
#include "common/base/memory.h"

struct requirement {
    char *rule; /* as it was given, in UTF-8 */
    char *path;
    bool below, at, above; /* where the figure may lie */
    double limit;
};

/* All zero is none. */
typedef ARRAY(struct requirement) requirements;

/* The flag, which adds to `all`; for g_option_context_add_group(). */
GOptionGroup *requirements_flag(requirements *all);
bool requirements_add(requirements *all, const char *rule, struct error *error);
void requirements_clear(requirements *all);

/* Refuses a path that `outline` lacks, as path_check() does. */
bool requirements_check(const requirements *all, const json_t *outline, struct error *error);

struct verdict {
    bool met;
    bool is_empty; /* a run had no move in its window, or an evaluation nothing to charge; never met */
    const char *objection; /* why lost work or an invalid run keeps the figure from counting; else NULL */
    double markup; /* the factor by which lost work may have lowered it, and by which it was judged; or 0 */
    struct reading worst; /* the reading that is farthest over the limit, or else nearest to it */
};

/* `result` may be a list of results, for each of which the requirement must hold. */
struct verdict requirement_judge(const struct requirement *requirement, const json_t *result);

/* An item of "requirements". */
json_t *requirement_json(const struct requirement *requirement, struct verdict verdict);

/* Gives `target` the keys "requirements" and "passed", if there are any requirements. True if all are met. */
bool requirements_record(const requirements *all, const json_t *result, json_t *target);

/* One item of "requirements" in words: "servers.cpu_percent<80 is missed: 93.1 on s2". Release with g_free().
 */
char *verdict_text(const json_t *verdict);
/* Prints what requirements_record() put in `document`, after an empty line; or nothing. */
void requirements_print(const json_t *document, FILE *out);

/* STATUS_THRESHOLD_MISSED if the document has not passed, and `status` is STATUS_DONE; else `status`. */
enum status requirements_status(const json_t *document, enum status status);
