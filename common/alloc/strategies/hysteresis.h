/* How far past a border a client goes before it is handed off, so that one on the border does not flap. */
#pragma once

#include <dve/strategy.h>

// clang-format off
#define HYSTERESIS_PARAM(fallback) \
    {"hysteresis", fallback, "How far past a border a client is handed off; auto is a quarter of the radius"}
// clang-format on

/* Reads HYSTERESIS_PARAM. Negative if it is `auto` and the neighbourhood has no radius to go by. */
double hysteresis_read(const struct dve_world *world);

/* The distance in force between regions that are about `side` wide. */
static inline double hysteresis_margin(double hysteresis, double side)
{
    return hysteresis < 0 ? side / 20 : hysteresis;
}

/* The same, where this many regions cover the clients. */
double hysteresis_among(double hysteresis, const struct dve_world *world, size_t regions);
