/* The live driver: runs one core on a libuv loop, over real sockets and the monotonic clock. */
#pragma once

#include <uv.h>

#include "common/io/address.h"
#include "common/link/core.h"

struct io;

/* Follows each advance of the core. Returns when it next wants to be called. */
typedef nanos io_observer(void *context, nanos now);

/* NULL if the process has no descriptor left. */
struct io *io_new(uv_loop_t *loop, struct error *error);
/* Sends what waits and closes every socket. The loop must run once more to free them. */
void io_free(struct io *io);

struct driver *io_driver(struct io *io);
nanos io_now(const struct io *io);

/* From now on the loop drives `core`, for as long as it is running. `observer` may be NULL. */
void io_drive(struct io *io, struct core *core, io_observer *observer, void *context);
/* Advances the core and sends at once, for callers that changed it from outside the loop. */
void io_advance(struct io *io);

/* Accepts streams, and with `datagrams` also opens a datagram port of the same number. Port 0 picks a free
 * one, which is written back. */
bool io_listen(struct io *io, union address *address, bool datagrams, struct error *error);

/* Makes a trusted stream of a connected socket. */
channel_id io_adopt(struct io *io, int descriptor, void *owner);

/* Adds to the core's counters what the kernel has dropped at sockets that are still open. */
void io_count_kernel_drops(struct io *io);
