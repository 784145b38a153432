#pragma once

#include "common/scenario/scenario.h"

/* `options` is NAME=VALUE pairs, separated by spaces. */
struct scenario *scenario_of(const char *options);
