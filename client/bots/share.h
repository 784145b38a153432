/* What every process that plays a share of the avatars does alike, whatever it plays them into. */
#pragma once

#include "client/bots/bots.h"
#include "client/bots/schedule.h"
#include "client/bots/tally.h"

/* The scenario in the main server's welcome, with the paths of this host. */
struct scenario *share_scenario(const struct bots_settings *settings, const struct message *welcome,
                                struct error *error);
/* Sets up a tally for the schedule's bots, each in its class. */
void share_init_tally(struct tally *tally, struct measures *measures, const struct scenario *scenario,
                      const struct schedule *schedule);
/* For a CROWD message. `reached` is the time of the last step taken. */
void share_add_crowd(struct uplink *uplink, struct population *population, nanos reached,
                     const struct message *message);

/* A trace that jumps can have any speed; the wire takes only those that a coordinate could be. */
static inline struct point velocity_within_limits(struct point velocity)
{
    return fabs(velocity.x) + fabs(velocity.y) < COORDINATE_LIMIT / 2 ? velocity : (struct point){0};
}
