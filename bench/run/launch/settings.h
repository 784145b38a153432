/* The launch options, checked and in the form that the launcher uses. */
#pragma once

#include "bench/run/launch/launcher.h"
#include "common/base/nanos.h"
#include "common/io/address.h"

struct settings {
    const struct launcher *launcher;
    GPtrArray *hosts;
    nanos start_timeout, host_timeout;
    struct host_port listen; /* all zero if not given */
    char *secret;
    const char *secret_file; /* NULL unless it is still to be written */
};

/* Clear the settings whatever the result. */
bool settings_read(struct settings *settings, const struct launch_options *options, struct error *error);
void settings_clear(struct settings *settings);

/* Writes a new secret to the file that --secret-file names, for the user's eyes only. */
bool settings_save_secret(const struct settings *settings, const char *run_folder, struct error *error);
