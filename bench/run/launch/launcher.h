/* A way to start an agent on each host of a run: local, ssh or slurm. */
#pragma once

#include "bench/run/launch/hosts.h"
#include "bench/run/launch/options.h"

struct launcher {
    const char *name;
    const char *carrier; /* what messages call the process that it starts */
    bool remote;         /* its hosts may not see our files, and may fall silent */
    bool (*list_hosts)(const struct launch_options *options, GPtrArray *hosts, struct error *error);
    /* Adds the command whose standard streams become those of the host's agent. */
    void (*add_command)(GStrvBuilder *command, const struct launch_options *options, const struct host *host);
};

const struct launcher *launcher_choose(const struct launch_options *options, struct error *error);
