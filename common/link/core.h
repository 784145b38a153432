/* The seam between a core, which is a state machine with no socket, clock or file, and its driver, which
 * is libuv or the simulator. Every `now` is the driver's monotonic clock. */
#pragma once

#include "common/base/error.h"
#include "common/stats/measures.h"
#include "common/wire/message.h"

/* Names a socket. One that has closed stays safe to use: what is sent to it is dropped. */
typedef uint64_t channel_id;
#define NO_CHANNEL ((channel_id)0)

/* The far end of a datagram at a server's port. Cores only copy and compare it. */
struct endpoint {
    uint8_t address[16];
    uint8_t local_address[16]; /* where it arrived, and so where a reply must come from */
    uint32_t scope, port;
};

/* A datagram, or one frame of a stream. */
struct packet {
    channel_id channel;
    void *owner;                 /* NULL on a server's port, and on an accepted stream until own() */
    const struct endpoint *from; /* NULL except on a server's port */
    struct bytes bytes;
};

struct load {
    double busy;    /* share of recent time that the driver did not spend waiting */
    double backlog; /* share of the datagram port's buffer that is in use */
};

struct driver {
    /* Sends may follow at once. A failure arrives later, as closed(). */
    channel_id (*connect)(struct driver *driver, const char *address, enum transport transport, void *owner);
    /* An accepted stream that is never trusted gets only small frames, and is closed before long. */
    void (*own)(struct driver *driver, channel_id channel, void *owner, bool trusted);
    /* Copies the bytes. `to` is for a server's port only. */
    void (*send)(struct driver *driver, channel_id channel, const struct endpoint *to, struct bytes bytes);
    /* Bytes that a stream's far end has yet to take. */
    size_t (*backlog)(struct driver *driver, channel_id channel);
    /* No closed() follows. */
    void (*close)(struct driver *driver, channel_id channel);
    /* Asks for buffers of this size on the datagram port, and returns the size granted. */
    size_t (*size_port)(struct driver *driver, size_t size);
    /* Unguessable bytes. */
    void (*random)(struct driver *driver, void *bytes, size_t size);
    /* Spends CPU time, and returns how long that took: longer, on a shared core. */
    nanos (*work)(struct driver *driver, nanos duration);
    /* The same, for work that the core has really done. NULL where that took real time already. */
    nanos (*charge)(struct driver *driver, nanos duration);
};

enum core_state {
    CORE_RUNNING,
    CORE_FINISHED,
    CORE_FAILED, /* `error` says why */
    CORE_KILLED, /* by an `at` event: the driver ends it with no farewell */
};

struct core;

struct core_calls {
    void (*receive)(struct core *core, const struct packet *packet, nanos now);
    /* A channel with an owner has ended. */
    void (*closed)(struct core *core, void *owner, const char *cause, nanos now);
    /* Follows every batch of packets: does what is due, sends, and returns when it next has work. */
    nanos (*advance)(struct core *core, nanos now, struct load load);
    /* Completes the journal and the measures; nothing but destroy() follows. May be NULL. */
    void (*finish)(struct core *core, nanos now);
    void (*destroy)(struct core *core);
    /* Starts loading what receive() will read for a packet of this owner. May be NULL. */
    void (*prefetch)(const struct core *core, const void *owner);
};

struct core {
    struct core_calls calls;
    /* If set, the driver looks for input at most this often, and so saves a wake-up for each packet. */
    nanos input_interval;
    enum core_state state;
    struct error error;
    struct measures measures;
};

static inline void core_init(struct core *core, enum role role, struct core_calls calls)
{
    core->calls = calls;
    core->measures.role = role;
}

/* Negative until the start. */
static inline nanos core_run_time(const struct core *core, nanos now)
{
    return core->measures.started ? now - core->measures.zero : -1;
}

static inline void core_count(struct core *core, enum counter counter, nanos now, uint64_t amount)
{
    counters_add(&core->measures.counters, counter, core_run_time(core, now), amount);
}

/* Counts one packet of a client link, if it falls in the measured window. */
static inline void core_count_traffic(const struct core *core, struct traffic *traffic,
                                      enum transport transport, size_t size, nanos now)
{
    if (!window_holds(core->measures.counters.window, core_run_time(core, now)))
        return;
    traffic->packets++;
    traffic->bytes += size + packet_overhead(transport);
}

static inline void core_prefetch(const struct core *core, const void *owner)
{
    if (owner && core->calls.prefetch)
        core->calls.prefetch(core, owner);
}

/* Only the first failure is kept. */
#define core_fail(core, ...) \
    ((void)((core)->state == CORE_RUNNING && \
            ((core)->state = CORE_FAILED, error_failed(&(core)->error, __VA_ARGS__))))
