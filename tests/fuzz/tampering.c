/* Packets from peers that know the secret. A small simulated world runs, with handoffs and a kill, while the
 * input edits the packets that reach the cores of one role. Starting from real packets, edits have valid
 * keys, tokens, tickets and epochs. */
#include "common/snapshot/format.h"
#include "tests/fuzz/targets.h"
#include "tests/support/world.h"

struct recipe {
    const char *options;
    const char *events[3]; /* the input picks one */
    unsigned packets;      /* about as many as a role takes in */
};

static const struct recipe FORWARDING = {
    "servers=3 avatars=6 aoi=0.5 speed=0.3 lifetime=1s move-period=200ms duration=800ms",
    {"at=200ms:add-server at=300ms:drain:s1 at=600ms:kill:s2"},
    256,
};

/* Snapshots take more steps, so their world is smaller, and has one kind of event at a time. */
static const struct recipe SNAPSHOTS = {
    "servers=2 avatars=4 aoi=0.7 speed=0.6 lifetime=600ms move-period=100ms duration=300ms "
    "replication=snapshot snapshot-period=75ms state-bytes=8 state-period=150ms",
    {"at=100ms:drain:s1", "at=150ms:kill:s1", "at=50ms:add-server at=150ms:drain:s0"},
    96,
};

static const char *const VARIANTS[] = {
    "sync=t1 bots-per-socket=3",
    "sync=t2 transport=tcp",
    "sync=interest param=interest-sweep=200ms hold=5ms",
    "sync=t2 delay=5ms jitter=5ms server-delay=10ms",
};

enum {
    MOST_STEPS = 5000, /* an edit may ask for something every nanosecond */
    MOST_GROWTH = 300,
};

enum edit {
    EDIT_OVERWRITE,
    EDIT_OVERWRITE_BYTE,
    EDIT_APPEND,
    EDIT_APPEND_MESSAGE,
    EDIT_APPEND_RECEIPT,
    EDIT_APPEND_ENTITY,
    EDIT_REPLACE,
    EDIT_KINDS,
};

static struct {
    enum role role;
    struct bytes script; /* for each edit: the packets to let pass first, its kind, and its arguments */
    unsigned to_pass, edits;
    void (*receive)(struct core *core, const struct packet *packet, nanos now);
} tampering;

/* Small numbers, so that it often names an avatar, epoch and server that exist. */
static struct message message_from(struct bytes *script)
{
    static const uint8_t BITS[TOKEN_SIZE] = {0x0b};
    struct message message = {.type = input_byte(script) % RECORD_TYPES, .text = text_bytes("s1")};
    const uint8_t avatar = input_byte(script), servers = input_byte(script);
    message.avatar = avatar % 16;
    message.count = avatar / 16;
    message.epoch = input_byte(script) % 32;
    message.server = servers % 6 - 1U;
    message.previous = servers / 6 % 6 - 1U;
    message.clean = servers > 127;
    message.clock = message.time = input_byte(script) * 10 * MILLISECOND;
    message.bytes = (struct bytes){BITS, sizeof BITS};
    return message;
}

static uint8_t *put_receipt(uint8_t *at, struct bytes *script)
{
    const struct message about = message_from(script);
    const uint16_t through = input_byte(script) % 16;
    return receipt_put(at, &(struct receipt){about.avatar, about.epoch, through, about.clean,
                                             input_take(script, about.count % 4)});
}

static uint8_t *put_entity(uint8_t *at, struct bytes *script)
{
    enum {
        ENTITY_FIELDS = 11
    };
    const struct message about = message_from(script);
    const struct move move = {about.avatar, .time = about.time, .position = {about.clean, 0.5},
                              .payload = input_take(script, about.type % 4)};
    at = put_short_uint(put_record(at, RECORD_ENTITY, ENTITY_FIELDS), about.count);
    at = put_u64(put_short_uint(at, about.epoch), (uint64_t)input_byte(script) * 10 * MILLISECOND);
    return move_body_put(at, &move);
}

/* Returns the packet's new size. */
static size_t apply_edit(uint8_t *packet, size_t size, struct bytes *script)
{
    const enum edit edit = input_byte(script) % EDIT_KINDS;
    if (edit == EDIT_APPEND_MESSAGE) {
        const struct message message = message_from(script);
        return (size_t)(message_put(packet + size, &message) - packet);
    }
    if (edit == EDIT_APPEND_RECEIPT)
        return (size_t)(put_receipt(packet + size, script) - packet);
    if (edit == EDIT_APPEND_ENTITY)
        return (size_t)(put_entity(packet + size, script) - packet);
    size_t at = edit == EDIT_APPEND ? size : 0;
    if (edit == EDIT_OVERWRITE || edit == EDIT_OVERWRITE_BYTE)
        at = size - input_byte(script) % (size + 1);
    const struct bytes bytes = input_take(script, edit == EDIT_OVERWRITE_BYTE ? 1 : input_byte(script) % 64);
    put_raw(packet + at, bytes);
    return edit == EDIT_REPLACE ? bytes.size : MAX(size, at + bytes.size);
}

/* An edited scenario could name any file of this machine, and has a target of its own. */
static bool holds_scenario(struct bytes packet)
{
    return memmem(packet.data, packet.size, "move-period", strlen("move-period"));
}

static void receive_edited(struct core *core, const struct packet *packet, nanos now)
{
    if (!tampering.script.size || holds_scenario(packet->bytes) || tampering.to_pass--) {
        tampering.receive(core, packet, now);
        return;
    }
    uint8_t *bytes = memory_new(packet->bytes.size + MOST_GROWTH, 1);
    put_raw(bytes, packet->bytes);
    struct packet edited = *packet;
    edited.bytes.size = apply_edit(bytes, packet->bytes.size, &tampering.script);
    /* An exact fit, so that a sanitizer sees any read past its end. */
    edited.bytes.data = bytes = realloc(bytes, MAX(edited.bytes.size, 1));
    tampering.to_pass = input_byte(&tampering.script) % 64;
    tampering.edits++;
    tampering.receive(core, &edited, now);
    free(bytes);
}

/* It takes the place of the check of owners, which cannot hold among liars. */
static void step_between(struct cluster_hooks *hooks, struct process *process)
{
    (void)hooks;
    struct core *core = process->core;
    if (core->measures.role != tampering.role || core->calls.receive == receive_edited)
        return;
    tampering.receive = core->calls.receive;
    core->calls.receive = receive_edited;
}

static bool tamper_with(enum role role, const struct recipe *recipe, struct bytes input)
{
    const uint8_t choice = input_byte(&input);
    const char *events = recipe->events[choice / COUNT_OF(VARIANTS) % COUNT_OF(recipe->events)];
    g_autofree char *options =
        g_strjoin(" ", "sync-period=300ms warmup=0 alloc=capped", recipe->options,
                  events ? events : *recipe->events, VARIANTS[choice % COUNT_OF(VARIANTS)], NULL);
    g_autoptr(test_world) world = world_new(options, 1, 0);
    world->hooks.turn = step_between;
    tampering.role = role;
    tampering.to_pass = input_byte(&input) % recipe->packets;
    tampering.script = input;
    tampering.edits = 0;
    for (int steps = 0; steps < MOST_STEPS && cluster_step(world->cluster); steps++) {
    }
    return tampering.edits;
}

bool fuzz_server(struct bytes input)
{
    return tamper_with(ROLE_SERVER, &FORWARDING, input);
}

bool fuzz_main_server(struct bytes input)
{
    return tamper_with(ROLE_MAIN, &FORWARDING, input);
}

bool fuzz_client(struct bytes input)
{
    return tamper_with(ROLE_BOTS, &FORWARDING, input);
}

bool fuzz_snapshot_server(struct bytes input)
{
    return tamper_with(ROLE_SERVER, &SNAPSHOTS, input);
}

bool fuzz_snapshot_client(struct bytes input)
{
    return tamper_with(ROLE_BOTS, &SNAPSHOTS, input);
}
