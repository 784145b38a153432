/* Replication as games do it: a server keeps each avatar's latest state, and once a period sends each client
 * what has changed in its view. */
#pragma once

#include "server/base/replication.h"

/* NULL if the scenario's priority cannot be had. */
struct replication *snapshots_new(struct server_base *base, struct error *error);
