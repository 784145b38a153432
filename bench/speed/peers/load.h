/* The peers' load generator: sends moves as planned whatever comes back, and times their last ACKs. */
#pragma once

#include <sys/types.h>

#include "bench/speed/peers/records.h"
#include "common/stats/histogram.h"

enum {
    LONGEST_PASS = 4096,
};

struct load;

/* How a peer's clients talk to it. */
struct load_calls {
    void (*send_move)(struct load *load, uint32_t socket, const uint8_t move[MOVE_SIZE]);
    /* Reads all that has arrived: there is no further call until more does. */
    void (*receive)(struct load *load, uint32_t socket);
    /* Called after each pass over the sockets that have input; may be NULL. */
    void (*flush)(struct load *load);
    int sockets_per_pass; /* up to LONGEST_PASS */
    bool naps; /* until the next tick when it has read all, as the bots do, which spares the relay its
                  wake-ups */
};

struct open_move {
    uint32_t round, missing_acks;
};

/* The first member of a peer's own state. */
struct load {
    struct workload workload;
    const struct load_calls *calls;
    const char *failure; /* set by the calls, to end the trial */

    int epoll, timer;
    nanos origin, latest_ack;
    struct open_move *open;
    uint64_t moves, alone, deliveries, acks;
    struct histogram last_ack;
};

/* Clear it even if this fails. */
bool load_init(struct load *load, const struct trial *trial, const struct load_calls *calls,
               struct error *error);
void load_clear(struct load *load);

bool load_watch(struct load *load, uint32_t socket, int descriptor, struct error *error);
/* One pass, which waits up to `timeout_ms` (or -1) for input. False if it may have left some. */
bool load_receive(struct load *load, int timeout_ms);

/* Moves leave on the first tick after their planned time, and their latency includes that wait. */
bool load_run(struct load *load, nanos tick, pid_t relay, struct trial_result *reading, struct error *error);

void load_take_move(struct load *load, struct move_id move, uint32_t recipients);
/* Whole `struct ack_set` records with their ids, which have just reached the movers' socket. */
void load_take_acks(struct load *load, const uint8_t *bytes, size_t size);
