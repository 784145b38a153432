/* The region server: owns avatars, forwards their moves by area of interest, and routes the ACKs back. */
#pragma once

#include "common/link/session.h"
#include "common/log/journal.h"

struct server_settings {
    const char *main_address;
    const char *address; /* at which clients and other servers reach this one */
    uint32_t id;         /* NO_SERVER lets the main server choose */
    struct secret secret;
    struct journal *journal;
};

struct core *server_new(const struct server_settings *settings, struct driver *driver);

/* Calls `visit` for each avatar that the server acts as the owner of at `now`. For checking invariants. */
void server_visit_owned(const struct core *core, nanos now, void (*visit)(void *context, uint32_t avatar),
                        void *context);
/* How many avatars it holds in any state, but for those that have left and are about to be forgotten. */
size_t server_stay_count(const struct core *core);
