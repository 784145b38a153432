/* Command-line parsing for every program. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "common/base/error.h"

/* `example` closes the --help text. */
GOptionContext *flags_context_new(const char *operands, const char *summary, const char *example);

/* g_option_context_parse(), except that --help lists every group and an unknown flag suggests the nearest.
 * Leaves the operands in argv[1] onwards. Prints the help and exits if asked to. */
bool flags_parse(GOptionContext *context, int *argc, char ***argv, struct error *error);

/* flags_parse(), for a command that takes no operand. */
bool flags_parse_alone(GOptionContext *context, int argc, char **argv, struct error *error);

/* A flag's whole number. Leaves `count` as it is if `text` is NULL, since the flag was not given. */
bool flags_count(const char *flag, const char *text, uint64_t min, uint64_t max, uint64_t *count,
                 struct error *error);
