/* Tells a cut link to a server from a server that is merely slow, stalled or dead.
 *
 * Silence alone cannot. So the watcher first probes the server directly, and then also makes inquiries
 * through the main server, one at a time. Each answer shows that both ends are running and reading. If
 * several come and the link stays silent, it is cut. */
#pragma once

#include "common/link/core.h"

#define WATCH_INTERVAL (200 * MILLISECOND)

/* Start it with `heard` set and the rest zero. */
struct watch {
    nanos heard;        /* the watcher sets it at each sign that the link works both ways */
    nanos delay;        /* emulated, each way, if probes meet it */
    nanos asked;        /* the time of the last inquiry */
    nanos first_answer; /* in this silence */
    uint32_t evidence;
    uint32_t drops; /* as of the last answer */
    bool is_asking;
};

enum watch_step {
    WATCH_WAIT,
    WATCH_PROBE,
    WATCH_PROBE_AND_INQUIRE,
};

/* Call it every WATCH_INTERVAL. `watched` is how many servers the caller watches. */
enum watch_step watch_next_step(struct watch *watch, size_t watched, nanos now);

/* Takes the answer to an inquiry, and returns whether the link is cut. `drops` counts the datagrams lost to
 * full sockets at either end, and `may_lag` says that probes may be waiting in a saturated server's queue. */
bool watch_take_answer(struct watch *watch, uint32_t drops, bool may_lag, nanos now);

/* On a client link a PROBE or ECHO is a packet by itself, sent past the emulator. The run's number, which
 * only the run's members know, stands in for a key. */
bool probe_is(struct bytes packet, enum record_type type, uint64_t run);

void probe_send(struct driver *driver, channel_id channel, const struct endpoint *to, enum record_type type,
                uint64_t run);
