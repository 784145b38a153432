/* The launcher's one process on each host. It starts and ends the host's daemons, takes in the scenario's
 * files and sends back the parts, all over its standard input and output, one JSON object a line:
 *
 *   to the agent                           from the agent
 *   alive   {patience}                     hello     {versions, cores, descriptors, connection}
 *   open    {secret, folder?}              alive
 *   pieces of files (mirror.h)             ready     {listen, advertise}
 *   address {wanted, exact}, for a ready   event     {daemon, event}
 *   start   {daemon, program, arguments}   complaint {daemon, text}
 *   tell    {daemon, line}                 exit      {daemon, status}
 *   finish  {hurry}, answered by done      pieces of files, failed {text}, done
 *
 * Given a `folder`, it works in the run folder itself; else in a temporary one, whose parts it mirrors. When
 * its input ends, or stays silent for `patience` ticks, it ends its daemons, removes what it made, and exits.
 */
#pragma once

#include "common/part/layout.h"

#define AGENT_INPUTS "inputs"

enum {
    AGENT_TICK_MS = 500, /* both sides say "alive" this often */
};

/* Returns the exit status. */
int agent_run(void);
