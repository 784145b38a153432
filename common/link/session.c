#include "common/link/session.h"

#include <ctype.h>
#include <sodium.h>

bool secret_from_text(struct secret *secret, const char *text, struct error *error)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length < SECRET_SHORTEST)
        return error_input(error, "the run secret has %zu characters, and needs at least %d", length,
                           SECRET_SHORTEST);
    if (sodium_init() < 0)
        return error_failed(error, "libsodium cannot start");
    crypto_hash_sha256(secret->key, (const uint8_t *)text, length);
    return true;
}

void session_call(struct session *session, struct outbox *outbox, const char *address, enum role role,
                  uint32_t server, void *owner)
{
    struct driver *driver = outbox->driver;
    *session = (struct session){
        .state = SESSION_AWAITS_CHALLENGE, .is_caller = true, .role = role, .server = server};
    session->outlet.transport = TRANSPORT_TCP;
    session->outlet.channel = driver->connect(driver, address, TRANSPORT_TCP, owner);
    driver->random(driver, session->nonces[0], NONCE_SIZE);
    outlet_send(outbox, &session->outlet,
                &(struct message){RECORD_HELLO, .version = PROTOCOL_VERSION, .role = role, .server = server,
                                  .bytes = {session->nonces[0], NONCE_SIZE}});
}

void session_answer(struct session *session, struct outbox *outbox, channel_id channel, void *owner)
{
    *session = (struct session){.outlet = {.transport = TRANSPORT_TCP, .channel = channel}};
    outbox->driver->own(outbox->driver, channel, owner, false);
}

struct proof {
    uint8_t bytes[crypto_auth_hmacsha256_BYTES];
};

/* The first byte keeps either end from passing off the other's proof as its own. */
static struct proof prove(const struct session *session, const struct secret *secret, bool as_caller)
{
    uint8_t input[1 + sizeof session->nonces] = {as_caller ? 'C' : 'A'};
    memcpy(input + 1, session->nonces, sizeof session->nonces);
    struct proof proof;
    crypto_auth_hmacsha256(proof.bytes, input, sizeof input, secret->key);
    return proof;
}

/* A proof travels in a frame of its own, whatever is queued next. */
static void send_proof(struct session *session, struct outbox *outbox, const struct secret *secret, nanos now)
{
    const struct proof proof = prove(session, secret, session->is_caller);
    outlet_send(outbox, &session->outlet,
                &(struct message){RECORD_PROOF, .bytes = {proof.bytes, sizeof proof.bytes}});
    outlet_flush(outbox, &session->outlet, now);
}

static bool check_version(const struct message *message, struct error *error)
{
    return message->version == PROTOCOL_VERSION ||
           error_failed(error, "it speaks protocol %u, and this program %d: install the same dve on both",
                        message->version, PROTOCOL_VERSION);
}

static bool take_hello(struct session *session, struct outbox *outbox, const struct message *hello, nanos now,
                       struct error *error)
{
    session->role = hello->role;
    session->server = hello->server;
    memcpy(session->nonces[0], hello->bytes.data, NONCE_SIZE);
    outbox->driver->random(outbox->driver, session->nonces[1], NONCE_SIZE);
    /* Sent whatever the version, since it tells the caller ours. It is smaller than any HELLO. */
    outlet_send(outbox, &session->outlet,
                &(struct message){RECORD_CHALLENGE, .version = PROTOCOL_VERSION,
                                  .bytes = {session->nonces[1], NONCE_SIZE}});
    outlet_flush(outbox, &session->outlet, now);
    session->state = SESSION_AWAITS_PROOF;
    return check_version(hello, error);
}

static bool take_proof(struct session *session, struct outbox *outbox, const struct secret *secret,
                       const struct packet *packet, struct bytes proof, nanos now)
{
    const struct proof expected = prove(session, secret, !session->is_caller);
    if (proof.size != sizeof expected.bytes || sodium_memcmp(proof.data, expected.bytes, proof.size))
        return false;
    if (!session->is_caller) {
        outbox->driver->own(outbox->driver, packet->channel, packet->owner, true);
        send_proof(session, outbox, secret, now);
    }
    session->state = SESSION_OPEN;
    return true;
}

bool session_shake_hands(struct session *session, struct outbox *outbox, const struct secret *secret,
                         const struct packet *packet, nanos now, struct error *error)
{
    static const enum record_type EXPECTED[] = {
        [SESSION_AWAITS_HELLO] = RECORD_HELLO,
        [SESSION_AWAITS_CHALLENGE] = RECORD_CHALLENGE,
        [SESSION_AWAITS_PROOF] = RECORD_PROOF,
    };
    struct cursor cursor = cursor_over(packet->bytes);
    struct record record;
    struct message message;
    if (!record_next(&cursor, &record) || record.type != EXPECTED[session->state] ||
        !message_read(&cursor, record, &message) || cursor_left(&cursor) ||
        (message.type != RECORD_PROOF && message.bytes.size != NONCE_SIZE))
        return error_failed(error, "it does not speak dve's protocol");

    if (message.type == RECORD_HELLO)
        return take_hello(session, outbox, &message, now, error);
    if (message.type == RECORD_PROOF)
        return take_proof(session, outbox, secret, packet, message.bytes, now) ||
               error_failed(error, "it has a different run secret");
    if (!check_version(&message, error))
        return false;
    memcpy(session->nonces[1], message.bytes.data, NONCE_SIZE);
    send_proof(session, outbox, secret, now);
    session->state = SESSION_AWAITS_PROOF;
    return true;
}
