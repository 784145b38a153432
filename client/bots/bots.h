/* Drives one share of a scenario's avatars through the client core, on an open-loop schedule. */
#pragma once

#include "common/link/session.h"
#include "common/log/journal.h"
#include "common/stats/recent.h"

struct bots_settings {
    const char *main_address;
    struct secret secret;
    struct journal *journal;
    const char *trace, *stations; /* where those files are on this host; NULL for where the scenario says */
    uint64_t socket_limit;        /* 0 for none */
};

/* The settings' strings must outlive the core. */
struct core *bots_new(const struct bots_settings *settings, struct driver *driver);
/* From now on they also add each round trip to `recent`, in the warm-up too. */
void bots_watch(struct core *core, struct recent *recent);
