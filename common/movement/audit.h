/* Scoring computes positions again, and skips ahead by the top speed. This tries a plug-in movement before a
 * run, since one that breaks either assumption would give wrong figures and no other sign. */
#pragma once

#include "common/scenario/scenario.h"

/* True at once if all of the scenario's movements are built in. */
bool movements_audit(const struct scenario *scenario, struct error *error);
