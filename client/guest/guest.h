/* A client whose avatars are steered from outside the scenario, at any moment: by a program through the
 * library, or by the DIS gateway. It gives their moves times and numbers, and fills pauses with heartbeats.
 */
#pragma once

#include "client/core/client.h"
#include "client/core/picture.h"

struct guest_avatar {
    struct move last; /* without its payload */
    uint32_t stay;    /* tells this join from all others of this guest; 0 once it has left */
    uint32_t moves;
    bool glides;
    nanos heartbeat;
    nanos on_agenda; /* at or before the heartbeat */
};

/* Embed it, as a client. A move_result's tag is its avatar. */
struct guest {
    struct client client;
    void (*told)(struct client *client, const struct message *message, nanos now);
    uint32_t first_id, id_count, next_id; /* the ids that the main server offered; the last is an index */
    uint32_t stays;
    nanos last_time;
    ARRAY(struct guest_avatar) avatars; /* by the client's slots */
    struct agenda heartbeats;           /* slots */
};

void guest_init(struct guest *guest, struct client_handlers handlers, struct driver *driver,
                const char *main_address, const struct secret *secret);
void guest_clear(struct guest *guest);
/* Serves as the core's call. */
nanos guest_advance(struct core *core, nanos now, struct load load);

/* Whether the world has started and avatars may join. */
bool guest_is_welcome(const struct guest *guest);
/* After this time moves stop, but ACKs go on until the main server ends the session. */
nanos guest_closing_time(const struct guest *guest);

/* NULL unless it is ours. It is good until the next join. */
struct guest_avatar *guest_find(const struct guest *guest, uint32_t avatar);
/* An offered id that is not in use, or AVATAR_ID_LIMIT. One that was used comes round again last. */
uint32_t guest_free_id(struct guest *guest);

/* The avatar must not be ours; for the other two it must. */
void guest_join(struct guest *guest, uint32_t avatar, struct point position, nanos now);
/* Sets the move's sequence and time. Heartbeats follow its velocity if it `glides`, and else stand still. */
void guest_move(struct guest *guest, struct move *move, bool glides, nanos now);
void guest_leave(struct guest *guest, uint32_t avatar, nanos now);
