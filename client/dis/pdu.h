/* The Entity State PDU of IEEE 1278.1, which is laid out alike in versions 5, 6 and 7. */
#pragma once

#include "common/base/nanos.h"
#include "common/earth/geodesy.h"
#include "common/wire/cursor.h"

#define DIS_HEARTBEAT (5 * SECOND)
#define DIS_TIMEOUT (12 * SECOND)
/* Version 7 lets an entity at rest report once a minute (HBT_STATIONARY), and the timeout is 2.4 times that.
 */
#define DIS_STATIONARY_TIMEOUT (144 * SECOND)

enum {
    ENTITY_STATE_SIZE = 144, /* without variable parameters */
    MARKING_SIZE = 11,
};

struct entity_id {
    uint16_t site, application, entity;
};

struct entity_state {
    uint8_t version, exercise;
    struct entity_id id;
    nanos past_hour;
    struct vector location, velocity; /* both geocentric, whichever axes the PDU's velocity had */
    struct euler_angles orientation;
    bool deactivated;
    bool reckoned; /* it asks receivers to move it along its velocity between PDUs */
    char marking[MARKING_SIZE + 1];
};

enum pdu_kind {
    PDU_ENTITY_STATE,
    PDU_OTHER,  /* another type or version */
    PDU_BROKEN, /* cut off, or at odds with its own length */
};

/* Takes the next PDU off a datagram, which is empty after its last. */
enum pdu_kind pdu_read(struct bytes *datagram, struct entity_state *state);
/* As a neutral person. */
void pdu_write(uint8_t pdu[ENTITY_STATE_SIZE], const struct entity_state *state);

/* False for the numbers that stand for none, for all, or for a request. */
bool entity_id_is_valid(struct entity_id id);
