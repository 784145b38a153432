/* The option `autoscale`: adds servers before the busiest saturates, and drains one when the rest can carry
 * it. docs/rebalancing.md gives the rules. */
#pragma once

#include "mainserver/core/state.h"

void autoscale_init(struct main_server *main);
void autoscale_free(struct main_server *main);
/* While the world runs. Returns the run time of its next look. */
nanos autoscale_advance(struct main_server *main);
