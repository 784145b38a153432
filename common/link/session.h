/* A stream whose two ends prove to each other that they know the run secret:
 *
 *   caller: HELLO (nonce)   answerer: CHALLENGE (nonce)   caller: PROOF   answerer: PROOF */
#pragma once

#include "common/link/outbox.h"

enum {
    SECRET_KEY_SIZE = 32,
    SECRET_SHORTEST = 16, /* characters */
};

struct secret {
    uint8_t key[SECRET_KEY_SIZE];
};

/* White space around the text does not count. */
bool secret_from_text(struct secret *secret, const char *text, struct error *error);

enum session_state {
    SESSION_AWAITS_HELLO,
    SESSION_AWAITS_CHALLENGE,
    SESSION_AWAITS_PROOF,
    SESSION_OPEN,
};

struct session {
    struct outlet outlet;
    enum session_state state;
    bool is_caller;
    uint32_t role, server; /* the id of the server that called */
    uint8_t nonces[2][NONCE_SIZE];
};

/* `server` is the caller's id if it is a region server that has or wants one, else NO_SERVER. */
void session_call(struct session *session, struct outbox *outbox, const char *address, enum role role,
                  uint32_t server, void *owner);
void session_answer(struct session *session, struct outbox *outbox, channel_id channel, void *owner);

/* Takes a packet of a session that is not open yet. After a failure the caller closes the outlet. */
bool session_shake_hands(struct session *session, struct outbox *outbox, const struct secret *secret,
                         const struct packet *packet, nanos now, struct error *error);
