/* A server's work as one number, which both its load and the strategies go by. */
#pragma once

#include <stdint.h>

#include "common/base/nanos.h"

/* Servers report how busy they were over this long. */
#define CPU_PERIOD (500 * MILLISECOND)

/* The unit is one delivery, or under snapshots one update. A snapshot's other steps weigh what they took
 * beside that on live servers: above all each record, which is a datagram out and a receipt in. */
static inline double work_in_deliveries(uint64_t deliveries, uint64_t records, uint64_t candidates,
                                        uint64_t neighbours)
{
    return (double)deliveries + 650 * (double)records + 1.3 * (double)candidates + 0.3 * (double)neighbours;
}
