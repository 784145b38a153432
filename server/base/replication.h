/* A replication mode is how clients learn of their neighbours. It takes the moves, and it alone writes to
 * clients about other avatars. The rest of the server is the same in every mode. */
#pragma once

#include "server/base/links.h"
#include "server/base/logic.h"
#include "server/base/mesh.h"
#include "server/base/stays.h"

/* What a mode is built on. */
struct server_base {
    struct host host;
    struct links links;
    struct mesh mesh;
    struct stays stays;
    struct logic *logic; /* NULL if the scenario has none */
};

/* A mode's own state begins with this. */
struct replication {
    /* Each takes the record that record_next() opened, and may go on through the rest of its batch. False if
     * the record is none of the mode's. */
    bool (*take_from_client)(struct replication *replication, struct link *link, struct cursor *cursor,
                             struct record record);
    bool (*take_from_peer)(struct replication *replication, struct peer *peer, struct cursor *cursor,
                           struct record record);
    /* The stay began, ended, took a step of a handoff, or was placed by something other than a move. */
    void (*stay_changed)(struct replication *replication, uint32_t slot);
    /* May be NULL. */
    void (*peer_down)(struct replication *replication, uint32_t id);
    /* Does what is due, and returns when more is. */
    nanos (*advance)(struct replication *replication);
    void (*destroy)(struct replication *replication);
};
