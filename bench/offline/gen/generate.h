/* A scenario's movement and servers as logfile events, with no servers running. */
#pragma once

#include "common/log/event.h"
#include "common/scenario/scenario.h"

/* Returns false, having set `error`, to stop. */
typedef bool event_sink(void *context, const struct event *event, struct error *error);

/* The avatars that the events are about. Unlike a run's, they include those who join at the last instant. */
struct population *generate_population(const struct scenario *scenario, struct error *error);

/* Both emit in time order, from time 0 to `duration` inclusive; `warmup` plays no part. */

/* Every avatar moves at whole multiples of the move period. Updates are thinned to the log resolution. */
bool generate_state(const struct scenario *scenario, event_sink *sink, void *context, struct error *error);
/* The default costs, the servers, and what `at` events do to them. */
bool generate_architecture(const struct scenario *scenario, event_sink *sink, void *context,
                           struct error *error);
