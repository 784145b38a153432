/* The simulated driver: runs any number of cores in one thread, under a virtual clock and network.
 * Packets take no time unless a core's own emulator delays them, and a core is busy only with `work` or
 * under a meter. */
#pragma once

#include "common/link/core.h"

struct meter;
struct network;
struct node;

/* With `stream_lag`, each frame of each stream is late by up to that long, in order: for protocol tests. */
struct network *network_new(uint64_t seed, nanos stream_lag);
/* Call node_end() on its nodes first. */
void network_free(struct network *network);

nanos network_now(const struct network *network);
/* When the next turn is; NEVER if there is none. */
nanos network_next(const struct network *network);
/* Gives one node its turn, and returns it; NULL if only time passed. */
struct node *network_step(struct network *network);

/* Others connect to it by `address`. Each node's clock has an offset of its own. */
struct node *node_new(struct network *network, const char *address, void *context);
struct driver *node_driver(struct node *node);
void node_start(struct node *node, struct core *core);
/* The node takes the meter over, and its turns then take as long as that says. */
void node_set_meter(struct node *node, struct meter *meter);
const struct meter *node_meter(const struct node *node);
void *node_context(const struct node *node);
nanos node_now(const struct node *node);

/* Gives it a turn at that time on its clock, or now if that has passed. */
void node_wake(struct node *node, nanos time);
/* It does nothing for that long, as if stopped, while its input waits. */
void node_pause(struct node *node, nanos duration);
/* Closes its channels, as a process's death does. Its core is the caller's to destroy. */
void node_end(struct node *node);
/* Resets the streams between two nodes. */
void node_cut(struct node *node, struct node *other);
/* Silently drops all that `from` sends to `to`, as a firewall would. Datagrams are lost. Streams between the
 * two stall in both directions, since TCP needs both, and catch up after node_unblock(), which must
 * come at least `stream_lag` later to keep their order. */
void node_block(struct node *from, struct node *to);
void node_unblock(struct node *from, struct node *to);
