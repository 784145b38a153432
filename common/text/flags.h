/* Command-line parsing for every program. */
#pragma once

#include <glib.h>

#include "common/base/error.h"

/* g_option_context_parse(), except that --help lists every group and an unknown flag suggests the nearest.
 * Leaves the operands in argv[1] onwards. Prints the help and exits if asked to. */
bool flags_parse(GOptionContext *context, int *argc, char ***argv, struct error *error);
