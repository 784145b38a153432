/* A client whose avatars are steered from outside the scenario, at any moment: by a program through the
 * library, or by the DIS gateway. It gives their moves times and numbers, and fills pauses with heartbeats.
 */
#pragma once

#include "client/core/client.h"

struct outside_avatar {
    struct move last; /* without its payload */
    uint32_t join;    /* the number of its join, counted from 1 over all avatars; 0 once it has left */
    uint32_t moves;
    bool glides;
    nanos heartbeat;
    nanos on_agenda; /* at or before the heartbeat */

    /* Under snapshots its latest payload is its game state, which every move carries until the server has it.
     */
    ARRAY(uint8_t) state;
    bool repeats_state;
    nanos state_sent; /* the time of the first of those moves, or NEVER */
};

/* Embed it, as a client. A move_result's tag is its avatar. */
struct outside_client {
    struct client client;
    struct client_handlers handlers;      /* of what embeds it; `settled` may be NULL */
    uint32_t first_id, id_count, next_id; /* the ids that the main server offered; the last is an index */
    uint32_t joins;
    nanos longest_period; /* between two moves of any class of avatars */
    nanos last_time;
    ARRAY(struct outside_avatar) avatars; /* by the client's slots */
    struct agenda heartbeats;             /* slots */
};

void outside_init(struct outside_client *outside, struct client_handlers handlers, struct driver *driver,
                  const char *main_address, const struct secret *secret);
void outside_clear(struct outside_client *outside);
/* Serves as the core's call. */
nanos outside_advance(struct core *core, nanos now, struct load load);

/* Whether the world has started and avatars may join. */
bool outside_is_welcome(const struct outside_client *outside);
/* After this time moves stop, but ACKs go on until the main server ends the session. */
nanos outside_closing_time(const struct outside_client *outside);

/* NULL unless it is ours. It is good until the next join. */
struct outside_avatar *outside_find(const struct outside_client *outside, uint32_t avatar);
/* An offered id that is not in use, or AVATAR_ID_LIMIT. One that was used comes round again last. */
uint32_t outside_free_id(struct outside_client *outside);

/* The avatar must not be ours; for the other two it must. Returns its slot. */
uint32_t outside_join(struct outside_client *outside, uint32_t avatar, struct point position, nanos now);
/* Sets the move's sequence and time. Heartbeats follow its velocity if it `glides`, and else stand still. */
void outside_move(struct outside_client *outside, struct move *move, bool glides, nanos now);
void outside_leave(struct outside_client *outside, uint32_t avatar, nanos now);
