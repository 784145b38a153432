/* The scenario at each size of a capacity search, and the range of sizes. */
#pragma once

#include "bench/study/capacity/capacity.h"
#include "bench/study/capacity/search.h"

/* Sets the search's direction and range around the scenario as it was given, or refuses one that cannot be
 * resized. */
bool steps_plan(const struct capacity_request *request, const struct scenario *given, struct search *search,
                struct error *error);

/* Avatars that share a socket in each step. A simulation shares them only for speed, where that changes no
 * answer. */
uint32_t steps_bots_per_socket(const struct capacity_request *request, const struct scenario *given);

struct scenario *steps_scenario(const struct capacity_request *request, const struct scenario *given,
                                uint32_t size, struct error *error);
