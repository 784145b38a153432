/* Replication as in the papers: each move goes to everyone in range, and each of them acknowledges it. */
#pragma once

#include "server/base/replication.h"

struct replication *forwarding_new(struct server_base *base);
