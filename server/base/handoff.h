/* While an avatar changes hands, its client is attached to both servers. The new one sends every peer a
 * CLAIM, and each peer answers both with a MARK, in the same stream as its moves. The old server delivers a
 * peer's moves up to its mark and the new one after it, so each move reaches the avatar exactly once. The old
 * server stops being the owner when the claim arrives, and the new one starts at the old one's mark. */
#pragma once

#include "server/base/mesh.h"
#include "server/base/stays.h"

/* For an old server that this one, being new itself, may not have reached yet. */
struct owed_mark {
    uint32_t server, avatar, epoch;
};

struct handoffs {
    struct stays *stays;
    struct mesh *mesh;
    ARRAY(struct owed_mark) owed_marks;
};

void handoff_claim(struct handoffs *handoffs, uint32_t slot);
void handoff_take_claim(struct handoffs *handoffs, const struct peer *peer, const struct message *claim);
void handoff_take_mark(struct handoffs *handoffs, const struct peer *peer, const struct message *mark);
void handoffs_send_owed_marks(struct handoffs *handoffs);
/* Ends those that were waiting only for a peer that has gone. */
void handoffs_forget_peer(struct handoffs *handoffs);
