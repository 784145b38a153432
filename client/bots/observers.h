/* Records what the observers see, for scoring after the run: every enter and leave, a sample of the updates,
 * and each picture at a sample of instants. It takes pictures from any source. All times are run times. */
#pragma once

#include "client/bots/stalls.h"
#include "client/core/picture.h"
#include "common/base/agenda.h"
#include "common/log/journal.h"
#include "common/movement/sampling.h"

struct observer;

struct observers {
    const struct scenario *scenario;
    struct journal *journal;
    const struct stalls *stalls;
    struct view_sample sample;
    struct slots slots;
    ARRAY(struct observer) present; /* by slot */
    struct agenda instants;         /* slots */
    struct rng rng;
};

/* Borrows all but the population. */
void observers_init(struct observers *observers, const struct scenario *scenario,
                    const struct population *population, struct journal *journal,
                    const struct stalls *stalls);
void observers_clear(struct observers *observers);

/* For an avatar that avatar_observes() names. The picture must last until it leaves. */
void observers_join(struct observers *observers, uint32_t avatar, const struct picture *picture, nanos time);
/* Does nothing for an avatar that is no observer. */
void observers_leave(struct observers *observers, uint32_t avatar, nanos time);

/* Call these once the avatar's picture has changed. */
void observers_saw(struct observers *observers, uint32_t avatar, const struct move *move, bool entered,
                   nanos now);
void observers_lost(struct observers *observers, uint32_t avatar, uint32_t neighbour, nanos now);

/* Records the pictures whose instants have come. Returns the next instant. */
nanos observers_advance(struct observers *observers, nanos now);
