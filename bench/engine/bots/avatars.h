/* One process's avatars in another engine: the lines that tell a driver of their steps, and what its lines
 * say of them. */
#pragma once

#include <glib.h>

#include "bench/engine/bots/lines.h"
#include "client/bots/meters.h"
#include "client/bots/observers.h"
#include "client/bots/schedule.h"
#include "client/bots/tally.h"

struct engine_avatar;

struct engine_avatars {
    const struct scenario *scenario;
    struct core *core;
    struct journal *journal;
    struct schedule schedule;
    struct tally tally;
    struct meters meters;
    struct observers observers;
    struct idmap everyone;     /* a set: the avatars of all processes */
    struct engine_avatar *all; /* by bot */
    uint32_t present, observing, joining;
};

/* Takes the core's share of the scenario's avatars. Clear them whatever the result. */
bool engine_avatars_init(struct engine_avatars *avatars, const struct scenario *scenario, struct core *core,
                         uint32_t shares, struct journal *journal, struct error *error);
void engine_avatars_clear(struct engine_avatars *avatars);

/* Each `now` is the core's clock. This records the step, and appends its line. */
void engine_avatars_step(struct engine_avatars *avatars, struct step step, nanos now, GString *lines);
/* Takes a line that names an avatar. Fails if it cannot be true. */
bool engine_avatars_hear(struct engine_avatars *avatars, const struct engine_line *line, nanos now,
                         struct error *error);
void engine_avatars_finish(struct engine_avatars *avatars, nanos now);
