/* The command line that all daemons share, and what it sets up in the process. */
#pragma once

#include <glib.h>

#include "common/link/session.h"

struct daemon_flags {
    char *main_address, *folder, *secret_file, *cpus, *plugins;
    gboolean supervised, watched, version;
    bool calls_main;
    struct secret secret;
    uint64_t descriptor_limit;
};

/* Add the daemon's own entries to it. `calls_main` adds --main. */
GOptionContext *daemon_flags_context(struct daemon_flags *flags, bool calls_main, const char *summary,
                                     const char *example);

/* Parses, reads the secret, applies --cpus and raises the descriptor limit. Exits after --help or --version.
 */
bool daemon_flags_apply(struct daemon_flags *flags, GOptionContext *context, int argc, char **argv,
                        struct error *error);
void daemon_flags_clear(struct daemon_flags *flags);
