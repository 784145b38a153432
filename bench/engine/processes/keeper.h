/* A keeper is the process between dve and a user's command. Whatever the command starts falls to the keeper
 * when its own parent ends, so the keeper can end it all, even after dve has been killed. */
#pragma once

#include <stdbool.h>

/* Makes this process the keeper of a shell command, until that ends or SIGTERM comes. A server's output is
 * dropped, and it may put itself in the background. Returns the command's exit status, as a shell gives it.
 */
int keeper_run(const char *command, bool is_server);
