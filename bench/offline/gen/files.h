/* What `dve gen` writes. */
#pragma once

#include "common/log/event.h"
#include "common/scenario/scenario.h"

struct generated {
    uint64_t joins, leaves, servers;
    uint64_t updates; /* all that were made */
    uint64_t logged;  /* the updates that have a line in the log */
};

/* state.log, architecture.log and, once those are whole, scenario.ini. */
bool generate_files(const struct scenario *scenario, const char *folder, struct generated *counts,
                    struct error *error);
