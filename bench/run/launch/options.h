/* Where and how a live world's processes are started. None of it is part of the scenario. */
#pragma once

#include <glib.h>

#include "common/base/error.h"

/* As the user gave them; all zero is "on this machine". launch_run() checks them. */
struct launch_options {
    char *hosts;    /* the hosts file */
    char *launcher; /* local, ssh or slurm; NULL for ssh with a hosts file, else local */
    char *ssh_config;
    char *remote_bin; /* the folder of dve and its daemons on every host; NULL for that of the running program
                       */
    int bots_processes;
    char *listen;      /* ADDR:PORT of the main server, for outside clients */
    char *secret_file; /* read if it exists, else written */
    char *start_timeout, *host_timeout;
    /* For a run of another engine. Commands are never part of a scenario, so that no file can start one. */
    char *driver, *target, *target_pid;
};

static inline bool launch_has_target(const struct launch_options *options)
{
    return options->target || options->target_pid;
}

/* Flags that fill `options`, for g_option_context_add_group(). */
GOptionGroup *launch_options_group(struct launch_options *options);
/* For a command that is about dve's own servers. */
GOptionGroup *launch_options_group_without_driver(struct launch_options *options);
/* For a command that never starts a daemon: the same flags, unlisted, and each an error that says so. */
GOptionGroup *launch_options_refused_group(void);
/* For one that will start none this time: fails if any option was given. */
bool launch_options_refuse(const struct launch_options *options, struct error *error);
