/* What the gateway's files share:
 *
 *   gateway.c     the core's entry points, and its settings
 *   entities.c    DIS entities, into the world
 *   neighbours.c  their neighbours, out to DIS */
#pragma once

#include "client/dis/aging.h"
#include "client/dis/gateway.h"
#include "client/dis/pdu.h"
#include "client/outside/outside.h"
#include "common/scenario/scenario.h"

struct entity {
    struct aging_entry entry;
    uint32_t avatar;
    uint8_t version, exercise;
    nanos stays_until; /* without another PDU */
};

struct neighbour {
    struct aging_entry entry;
    struct move latest; /* without its payload */
    nanos heartbeat;    /* the run time in its last one */
    uint32_t viewers;   /* entities that have it in their picture */
    uint8_t version, exercise;
};

/* Each is said once. */
enum hint {
    HINT_ORIGIN,
    HINT_FAR,
    HINT_RESERVED,
    HINT_LOCATION,
    HINT_FULL,
    HINT_SILENT,
    HINT_NOTHING_YET,
    HINT_NOTHING,
    HINT_TOTALS,
};

struct gateway {
    struct outside_client outside;
    struct dis_network *network;
    struct dis_options options;
    struct scenario *scenario; /* NULL until the welcome */
    bool open, has_plane, says_totals;
    struct plane plane;
    uint32_t hints_given;
    nanos opened;

    struct aging_table entities;      /* by exercise and DIS id */
    ARRAY(struct entity *) by_avatar; /* from the first id that we were offered */
    struct aging_table neighbours;    /* by exercise and avatar; one expires when its heartbeat is due */
};

/* state.c */
void gateway_hint(struct gateway *gateway, enum hint hint, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* NULL unless that avatar is an entity's. */
const struct entity *entities_find(const struct gateway *gateway, uint32_t avatar);

/* entities.c */
/* False if it was skipped. */
bool entities_take(struct gateway *gateway, const struct entity_state *state, nanos now);
void entities_remove(struct gateway *gateway, const struct entity *entity, nanos now);
nanos entities_advance(struct gateway *gateway, nanos now);

/* neighbours.c */
/* Whether a gateway wrote this PDU. */
bool neighbours_sent(const struct entity_state *state);
/* These three serve as the client's handlers `saw`, `lost` and `dropping`. */
void neighbours_saw(struct client *client, uint32_t tag, const struct move *move, bool entered, nanos now);
void neighbours_lost(struct client *client, uint32_t tag, uint32_t avatar, nanos now);
void neighbours_lose_all(struct client *client, uint32_t tag, nanos now);
nanos neighbours_advance(struct gateway *gateway, nanos now);
/* Deactivates them all. */
void neighbours_finish(struct gateway *gateway, nanos now);
