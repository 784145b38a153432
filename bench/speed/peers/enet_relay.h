/* A relay on ENet, for avatars with a socket each. A client gives its avatar's number when it connects. */
#pragma once

#include <enet/enet.h>
#include <sys/types.h>

#include "bench/speed/peers/records.h"

enum relay_channel {
    CHANNEL_MOVES, /* moves, end to end */
    CHANNEL_ACKS,  /* to the relay, the move_id of each move received; from it, complete ack_sets */
    CHANNEL_COUNT,
};

/* One ENet host takes no more peers than this, so the relay opens as many hosts as it needs. */
enum {
    AVATARS_PER_HOST = ENET_PROTOCOL_MAXIMUM_PEER_ID,
};

/* Returns its process, or 0. Appends the ENetAddress of each host, all on loopback, to `addresses`. */
pid_t relay_start(const struct trial *trial, const struct workload *workload, GArray *addresses,
                  struct error *error);

/* A host on a free loopback port. */
ENetHost *relay_host_new(size_t peers, struct error *error);
/* Stops ENet from sending traffic of its own, and from dropping packets when round trips grow. */
void relay_tune_peer(ENetPeer *peer);
/* Queues a copy as an unsequenced packet. */
void relay_send(ENetPeer *peer, enum relay_channel channel, const void *bytes, size_t size);
