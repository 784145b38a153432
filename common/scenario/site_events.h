/* A scenario's sites as lines of the architecture logfile. Each call needs a scenario that has them. */
#pragma once

#include <glib.h>

#include "common/log/event.h"
#include "common/scenario/scenario.h"

/* For time 0: the price of a path, the latencies that the run may need, and the site of every server that it
 * plans. Release with g_array_unref(). */
GArray *site_events_of_servers(const struct scenario *scenario);
struct event site_event_of_server(const struct scenario *scenario, nanos time, uint32_t server);
/* `place` is the avatar whose site and link the client has. */
struct event site_event_of_client(const struct scenario *scenario, nanos time, uint32_t client,
                                  uint32_t place);
