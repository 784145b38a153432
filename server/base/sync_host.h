#pragma once

#include "server/base/replication.h"

/* Starts the scenario's sync technique on the server with this id. */
bool sync_host_open(struct server_base *base, uint32_t id, struct error *error);
/* Lets the technique do what is due, and returns when more is. */
nanos sync_host_advance(struct host *host);
