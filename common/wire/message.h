/* Every record that is off the move path, through msgpack-c. A table in message.c gives each type's fields.
 */
#pragma once

#include "common/wire/net_path.h"
#include "common/wire/records.h"

#define NO_LOAD (-1.0)

struct message {
    enum record_type type;
    uint32_t version, role, run, id, count;
    uint32_t avatar, epoch;
    uint32_t server, previous; /* NO_SERVER is nil on the wire */
    nanos time, clock;
    struct point position;
    double load; /* an avatar's work or a server's CPU; NO_LOAD if it was not measured */
    bool clean, with_load;
    struct bytes bytes; /* a token, nonce, proof or set of servers */
    struct bytes text;  /* not terminated */
    struct rules {
        uint32_t transport;
        nanos move_period, delay, jitter, patience;
        double aoi, loss;
        nanos snapshot_period, velocity_time; /* 0 under forwarding, as is the next */
        double precision;
    } rules;
    struct net_path path;
};

/* Reads the record that record_next() opened. Bytes and text point into the packet. */
bool message_read(struct cursor *cursor, struct record record, struct message *message);

/* Opens and reads the next record of a packet that holds only messages. */
static inline bool message_next(struct cursor *cursor, struct message *message)
{
    struct record record;
    return record_next(cursor, &record) && message_read(cursor, record, message);
}

size_t message_size_limit(const struct message *message);
uint8_t *message_put(uint8_t *at, const struct message *message);

static inline struct bytes text_bytes(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* A terminated copy of the message's text; release with free(). */
char *message_text(const struct message *message);
