/* assert() is on in every build. Checks that would slow a run are made only in test programs, each of which
 * sets `costly_checks` before it starts. */
#pragma once

#include <assert.h>
#include <stdbool.h>

extern bool costly_checks __attribute__((visibility("hidden")));
