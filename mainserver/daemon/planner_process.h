/* The planner as a child process: METIS and plug-ins may call exit(), crash, or take their time. */
#pragma once

#include <sys/types.h>

#include "common/scenario/scenario.h"

struct planner_process {
    pid_t pid;
    int socket; /* this end of a stream to it */
};

/* Call it before any thread or event loop exists. The child ends with this process, however that ends. */
bool planner_process_start(struct planner_process *process, const struct scenario *scenario,
                           struct error *error);
void planner_process_end(const struct planner_process *process);
