/* The round trips that the bots' own stalls shaped, and that the latencies therefore leave out. */
#pragma once

#include "bench/run/results/collection.h"

/* Makes the run invalid if leaving them out cannot save its latencies; else notes them. */
void set_aside_judge(struct collection *collection);

/* Adds them to the whole run's `trips`. */
void set_aside_put_back(const struct collection *collection, struct round_trips *trips);
