/* libuv writes to streams without MSG_NOSIGNAL, and a library must not change how its program handles a
 * signal. So SIGPIPE is blocked in this thread while the library writes, and any that it raised is taken
 * back. */
#pragma once

#include <stdbool.h>

struct sigpipe_guard {
    bool was_blocked, was_pending;
};

struct sigpipe_guard sigpipe_block(void);
void sigpipe_restore(struct sigpipe_guard guard);
