/* Command-line parsing and printing that every subcommand shares. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#include "common/base/error.h"

/* `example` closes the --help text. */
GOptionContext *args_new(const char *command, const char *operands, const char *summary, const char *example);

/* Leaves the operands in argv[1] onwards. Prints --help and exits if asked to. */
bool args_parse(GOptionContext *context, int *argc, char ***argv, struct error *error);

/* A flag's whole number. Leaves `count` as it is if `text` is NULL, since the flag was not given. */
bool args_count(const char *flag, const char *text, uint64_t min, uint64_t max, uint64_t *count,
                struct error *error);

void print_json(const json_t *document);

/* Writes the folder's report, and says where it is. */
bool report_and_tell(const char *folder, struct error *error);
