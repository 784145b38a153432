/* Command-line parsing that every subcommand shares. */
#pragma once

#include "common/text/flags.h"

/* `example` closes the --help text. */
GOptionContext *args_new(const char *command, const char *operands, const char *summary, const char *example);

/* The items of a flag that repeats and takes "A,B,..."; `given` may be NULL. Release with g_strfreev(). */
char **args_list(char **given);
