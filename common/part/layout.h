/* The files of a part, beside its logfiles. Each only grows or appears whole, so a copy at any moment reads.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "common/log/journal.h"

#define RUN_PARTS "parts" /* the subfolder of a live run's folder that holds them */

#define PART_ORIGIN "part.json" /* version and host */
#define PART_SCENARIO "scenario.ini"
#define PART_ENGINE "engine.json" /* in the main server's, under --driver: the commands */
#define PART_SAMPLES "samples.msgpack"
#define PART_DELIVERIES "deliveries.bin" /* mover, sequence and recipient, each a little-endian uint32 */
#define PART_SIGHTINGS "sightings.bin"   /* the fields of struct sighting, each little-endian */
#define PART_REPORT "report.json"        /* written last, by a daemon that was not killed */

enum {
    PART_FORMAT = 1,
};

/* The final report counts each file's records, so that a copy which stopped short is noticed. */
enum {
    RECORDS_OF_DELIVERIES = LOGFILE_KINDS, /* after those of each logfile */
    RECORDS_OF_SAMPLES,
    RECORDS_OF_SIGHTINGS,
    RECORD_KINDS,
};

/* Its own inverse. */
static inline struct delivery delivery_little_endian(struct delivery delivery)
{
    return (struct delivery){htole32(delivery.mover), htole32(delivery.sequence),
                             htole32(delivery.recipient)};
}

/* Likewise. */
static inline struct sighting sighting_little_endian(struct sighting sighting)
{
    uint64_t value[2];
    memcpy(value, &sighting.position, sizeof value);
    struct sighting turned = {(nanos)htole64((uint64_t)sighting.time), htole32(sighting.observer),
                              htole32(sighting.other), htole64(sighting.kind)};
    memcpy(&turned.position, (uint64_t[]){htole64(value[0]), htole64(value[1])}, sizeof value);
    return turned;
}
