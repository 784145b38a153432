/* The verdict on a run that is under way: the final verdict's own checks, on its daemons' latest statuses. */
#pragma once

#include "bench/run/results/collection.h"

struct so_far;

struct so_far *so_far_new(void);
void so_far_free(struct so_far *so_far);

/* Takes over a part from status_part(), in place of that daemon's last. */
void so_far_take(struct so_far *so_far, struct saved_part *part);
/* The latest of a daemon, until the next is taken; NULL if there is none. */
const struct saved_part *so_far_part(const struct so_far *so_far, enum role role, uint64_t id);

/* Has "valid", "problems", "notes" and "verdict" as a summary does, and so suits verdict_read(), but that the
 * shares count work that is still on its way as lost. Every running daemon must have been heard from since
 * the run time `heard`. */
json_t *so_far_judge(struct so_far *so_far, struct scenario *scenario, nanos heard);

/* Whether a server dropped work for want of time between two of its samples. */
bool so_far_is_overloaded(const struct sample *earlier, const struct sample *latest);
/* Whether a bots process was late between two of its parts, by the rule for the whole window. */
bool so_far_is_late(const struct saved_part *earlier, const struct saved_part *latest);
