/* One direction of an emulated path between two processes. All zero passes everything at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/nanos.h"
#include "common/wire/protocol.h"

/* Linux's least retransmission timeout. */
#define RETRANSMISSION (200 * MILLISECOND)
#define USUAL_QUEUE_TIME (200 * MILLISECOND)

struct net_path {
    nanos delay, jitter; /* a packet's delay is uniform in delay ± jitter, less any part below zero */
    double loss;
    double loss_burst; /* the mean length of a run of lost packets; 0 if each is lost by itself */
    uint64_t rate;     /* bits a second, headers included; 0 for no limit */
};

static inline bool net_path_equals(const struct net_path *a, const struct net_path *b)
{
    return a->delay == b->delay && a->jitter == b->jitter && a->loss == b->loss &&
           a->loss_burst == b->loss_burst && a->rate == b->rate;
}

static inline nanos transmission_time(uint64_t rate, uint64_t bytes)
{
    return (nanos)((bytes * 8 * SECOND + rate / 2) / rate);
}

/* How long a full queue takes to drain. However slow the link, it holds two packets. */
static inline nanos queue_time(uint64_t rate)
{
    const uint64_t two_packets = 2 * (uint64_t)(PACKET_LIMIT + packet_overhead(TRANSPORT_TCP));
    return rate ? nanos_max(USUAL_QUEUE_TIME, transmission_time(rate, two_packets)) : 0;
}
