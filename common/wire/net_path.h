/* One direction of an emulated path between two processes. All zero passes everything at once. */
#pragma once

#include "common/base/nanos.h"

/* Linux's least retransmission timeout. */
#define RETRANSMISSION (200 * MILLISECOND)

struct net_path {
    nanos delay, jitter; /* a packet's delay is uniform in delay ± jitter, less any part below zero */
    double loss;
};
