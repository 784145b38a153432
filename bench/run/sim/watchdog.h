/* A simulation calls its plug-ins in its own thread, so nothing there can notice a plug-in that never
 * returns. This ends the process, with a message and the status of an invalid run. */
#pragma once

#include "common/base/nanos.h"

struct watchdog;

/* `limit` is the real time that one step may take. */
struct watchdog *watchdog_start(const char *plugin, nanos limit);
/* Call before each step and again after it. These two take NULL. */
void watchdog_toggle(struct watchdog *watchdog);
void watchdog_stop(struct watchdog *watchdog);
