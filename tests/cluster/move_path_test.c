/* One server's move path against brute force. Its clients write and read with msgpack-c alone, in any form
 * that the protocol allows. */
#include <msgpack.h>

#include "server/base/replication.h"
#include "server/core/server.h"
#include "tests/support/scenarios.h"
#include "tests/support/testing.h"

#define AOI 3

enum {
    AVATARS = 300,
    STEPS = 1200,
    MOST_MOVES = 40 * STEPS,
    MOST_LINKS = 100,
};

struct avatar {
    bool is_present;
    uint32_t link, epoch;
    nanos since, time;
    struct point position;
};

/* Its index is its sequence number, and its client's ticket. */
struct expected_move {
    uint64_t key;
    uint32_t recipients, acks;
    bool is_counted;
    uint16_t payload;
    GHashTable *due; /* recipient's id to its link's key */
};

struct stage {
    struct driver driver;
    struct journal journal;
    struct server_base *server;
    struct rng rng;
    nanos now;
    uint32_t links, epoch, packets, keys_used;
    uint32_t keys[MOST_LINKS], crowds[MOST_LINKS];
    struct avatar avatars[AVATARS];
    struct expected_move moves[MOST_MOVES];
    uint32_t move_count;
    GQueue received; /* of GBytes */
    msgpack_sbuffer buffer;
    msgpack_packer packer;
};

/* Ids of every width. */
static uint32_t id_of(uint32_t avatar)
{
    return avatar % 3 ? avatar : avatar << 23;
}

static void keep_packet(struct driver *driver, channel_id channel, const struct endpoint *to,
                        struct bytes bytes)
{
    (void)channel, (void)to;
    assert_true(bytes.size <= PACKET_LIMIT);
    g_queue_push_tail(&((struct stage *)driver)->received, g_bytes_new(bytes.data, bytes.size));
}

static size_t grant_size(struct driver *driver, size_t size)
{
    (void)driver;
    return size;
}

static void ignore_event(struct journal *journal, const struct event *event)
{
    (void)journal, (void)event;
}

static void order(struct stage *stage, struct message message)
{
    stage->server->host.uplink.handle(&stage->server->host.uplink, &message, stage->now);
}

static void pack_whole(struct stage *stage, uint64_t value)
{
    const uint64_t form = rng_below(&stage->rng, 6);
    if (form == 0)
        msgpack_pack_fix_int64(&stage->packer, (int64_t)value);
    else if (form == 1)
        msgpack_pack_double(&stage->packer, (double)value);
    else if (form == 2 && value <= UINT32_MAX)
        msgpack_pack_fix_uint32(&stage->packer, value);
    else
        msgpack_pack_uint64(&stage->packer, value);
}

static void pack_record(struct stage *stage, enum record_type type, unsigned fields)
{
    if (!rng_below(&stage->rng, 20))
        msgpack_pack_nil(&stage->packer);
    msgpack_pack_array(&stage->packer, 1 + fields);
    rng_below(&stage->rng, 10) ? (void)msgpack_pack_int(&stage->packer, type) : pack_whole(stage, type);
}

static void open_packet(struct stage *stage, uint64_t key)
{
    msgpack_sbuffer_clear(&stage->buffer);
    pack_record(stage, RECORD_LINK, LINK_FIELDS);
    pack_whole(stage, PROTOCOL_VERSION);
    msgpack_pack_bin_with_body(&stage->packer, &key, sizeof key);
    pack_whole(stage, ++stage->packets);
}

static void send_packet(struct stage *stage)
{
    struct core *core = &stage->server->host.core;
    g_autofree uint8_t *exact = g_memdup2(stage->buffer.data, stage->buffer.size);
    const struct endpoint from = {.port = 1};
    core->calls.receive(core, &(struct packet){1, NULL, &from, {exact, stage->buffer.size}}, stage->now);
    assert_int_equal(core->measures.counters.total[COUNT_BAD_PACKETS], 0);
}

/* On a lattice, so that many are exactly a radius apart. */
static struct point draw_position(struct stage *stage)
{
    const uint64_t side = stage->links == 1 ? 3 : 12;
    return (struct point){(double)rng_below(&stage->rng, side), (double)rng_below(&stage->rng, side)};
}

static void join(struct stage *stage, uint32_t index)
{
    const uint32_t link = rng_below(&stage->rng, stage->links);
    if (!stage->crowds[link]++)
        stage->keys[link] = ++stage->keys_used;
    struct avatar *avatar = &stage->avatars[index];
    *avatar = (struct avatar){true, link, ++stage->epoch, stage->now, stage->now, draw_position(stage)};
    const uint32_t token[TOKEN_SIZE / sizeof(uint32_t)] = {avatar->epoch};
    order(stage, (struct message){RECORD_ADOPT, .avatar = id_of(index), .epoch = avatar->epoch,
                                  .previous = NO_SERVER, .time = stage->now,
                                  .bytes = {(const uint8_t *)token, TOKEN_SIZE}});
    open_packet(stage, stage->keys[link]);
    pack_record(stage, RECORD_ATTACH, 5);
    pack_whole(stage, id_of(index));
    msgpack_pack_bin_with_body(&stage->packer, token, TOKEN_SIZE);
    pack_whole(stage, stage->now);
    pack_whole(stage, (uint64_t)avatar->position.x);
    pack_whole(stage, (uint64_t)avatar->position.y);
    send_packet(stage);
}

static void leave(struct stage *stage, uint32_t index)
{
    struct avatar *avatar = &stage->avatars[index];
    avatar->is_present = false;
    stage->crowds[avatar->link]--;
    order(stage, (struct message){RECORD_DROP, .avatar = id_of(index), .epoch = avatar->epoch,
                                  .clean = rng_below(&stage->rng, 2)});
}

static void expect(struct stage *stage, uint32_t index, const struct move *move)
{
    struct avatar *mover = &stage->avatars[index];
    GHashTable *due = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < AVATARS; i++) {
        const struct avatar *other = &stage->avatars[i];
        if (i != index && other->is_present && move->time >= other->since &&
            hypot(other->position.x - move->position.x, other->position.y - move->position.y) <= AOI)
            g_hash_table_insert(due, GUINT_TO_POINTER(id_of(i)), GUINT_TO_POINTER(stage->keys[other->link]));
    }
    stage->moves[stage->move_count++] = (struct expected_move){
        stage->keys[mover->link], g_hash_table_size(due), .payload = move->payload.size, .due = due};
    if (move->time >= mover->time) {
        mover->time = move->time;
        mover->position = move->position;
    }
}

/* False if the packet has no room for it. */
static bool add_move(struct stage *stage, uint32_t index, size_t longest_payload)
{
    uint8_t payload[MOVE_PAYLOAD_LIMIT], body[MOVE_BODY_SIZE + MOVE_PAYLOAD_LIMIT];
    const nanos age = rng_below(&stage->rng, 8) ? 0 : (nanos)rng_below(&stage->rng, 3 * SECOND);
    const size_t size =
        rng_below(&stage->rng, 4) ? rng_below(&stage->rng, longest_payload + 1) : longest_payload;
    const struct move move = {id_of(index), stage->move_count, nanos_max(stage->now - age, 0),
                              draw_position(stage), .payload = {payload, size}};
    const size_t before = stage->buffer.size;
    memset(payload, (uint8_t)move.sequence, size);
    pack_record(stage, RECORD_MOVE, MOVE_FIELDS);
    pack_whole(stage, move.sequence);
    if (rng_below(&stage->rng, 2)) {
        msgpack_sbuffer_write(&stage->buffer, (char *)body, move_body_put(body, &move) - body);
    } else {
        const uint64_t fields[] = {move.avatar,
                                   move.sequence,
                                   move.time,
                                   (uint64_t)move.position.x,
                                   (uint64_t)move.position.y,
                                   0,
                                   0};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            pack_whole(stage, fields[i]);
        msgpack_pack_bin_with_body(&stage->packer, payload, size);
    }
    const bool fits = stage->buffer.size <= PACKET_LIMIT;
    if (fits)
        expect(stage, index, &move);
    else
        stage->buffer.size = before;
    return fits;
}

/* A run of moves from one link. Every seventh avatar never moves, and so stays a newcomer. */
static void send_moves(struct stage *stage, uint32_t first)
{
    static const size_t LONGEST_PAYLOADS[] = {0, 0, 8, 200, MOVE_PAYLOAD_LIMIT};
    const size_t longest = LONGEST_PAYLOADS[rng_below(&stage->rng, COUNT_OF(LONGEST_PAYLOADS))];
    const uint32_t link = stage->avatars[first].link;
    uint64_t left = rng_below(&stage->rng, 20) ? 2 : 40;
    open_packet(stage, stage->keys[link]);
    for (uint32_t i = first; i < AVATARS && left; i++)
        if (i % 7 && stage->avatars[i].is_present && stage->avatars[i].link == link)
            left = add_move(stage, i, longest) ? left - 1 : 0;
    send_packet(stage);
}

static void take_delivery(struct stage *stage, uint64_t key, const msgpack_object *fields)
{
    const msgpack_object *sequence = &fields[3];
    const uint64_t index =
        sequence->type == MSGPACK_OBJECT_FLOAT64 ? (uint64_t)sequence->via.f64 : sequence->via.u64;
    assert_true(index < stage->move_count);
    const struct expected_move *move = &stage->moves[index];
    const msgpack_object_bin payload = fields[9].via.bin;
    assert_int_equal(payload.size, move->payload);
    assert_true(!payload.size || (uint8_t)payload.ptr[payload.size - 1] == (uint8_t)index);
    const msgpack_object_array recipients = fields[10].via.array;
    assert_true(recipients.size > 0);
    for (uint32_t done = 0; done < recipients.size;) {
        const uint32_t count = MIN(recipients.size - done, 100);
        open_packet(stage, key);
        pack_record(stage, RECORD_ACK, ACK_FIELDS);
        pack_whole(stage, fields[1].via.u64);
        msgpack_pack_nil(&stage->packer);
        msgpack_pack_array(&stage->packer, count);
        for (const uint32_t end = done + count; done < end; done++) {
            void *id = GSIZE_TO_POINTER(recipients.ptr[done].via.u64);
            assert_int_equal(GPOINTER_TO_SIZE(g_hash_table_lookup(move->due, id)), key);
            g_hash_table_remove(move->due, id);
            pack_whole(stage, GPOINTER_TO_SIZE(id));
        }
        send_packet(stage);
    }
}

static void take_ack(struct stage *stage, uint64_t key, const msgpack_object *fields)
{
    assert_true(fields[1].via.u64 < stage->move_count);
    struct expected_move *move = &stage->moves[fields[1].via.u64];
    assert_int_equal(key, move->key);
    assert_int_equal(fields[2].via.u64, move->recipients);
    move->is_counted = true;
    move->acks += fields[3].via.array.size;
}

static void read_packet(struct stage *stage, GBytes *packet)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(packet, &size);
    uint64_t key = 0;
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    for (size_t used = 0; used < size;) {
        assert_int_equal(msgpack_unpack_next(&unpacked, data, size, &used), MSGPACK_UNPACK_SUCCESS);
        if (unpacked.data.type == MSGPACK_OBJECT_NIL)
            continue;
        assert_int_equal(unpacked.data.type, MSGPACK_OBJECT_ARRAY);
        const msgpack_object *fields = unpacked.data.via.array.ptr;
        if (fields[0].via.u64 == RECORD_LINK)
            memcpy(&key, fields[2].via.bin.ptr, sizeof key);
        else if (fields[0].via.u64 == RECORD_DELIVER)
            take_delivery(stage, key, fields);
        else if (fields[0].via.u64 == RECORD_ACK)
            take_ack(stage, key, fields);
    }
    msgpack_unpacked_destroy(&unpacked);
    g_bytes_unref(packet);
}

static void pass_time(struct stage *stage, nanos time)
{
    struct core *core = &stage->server->host.core;
    core->calls.advance(core, stage->now += time, (struct load){0});
    while (stage->received.length)
        read_packet(stage, g_queue_pop_head(&stage->received));
}

static struct stage *stage_new(uint64_t seed, uint32_t links, const char *options)
{
    struct stage *stage = NEW(struct stage);
    stage->driver = (struct driver){.send = keep_packet, .size_port = grant_size};
    stage->journal.event = ignore_event;
    stage->rng = rng_stream(seed, "move path", 0);
    stage->links = links;
    msgpack_packer_init(&stage->packer, &stage->buffer, msgpack_sbuffer_write);
    const struct server_settings settings = {.main_address = "", .address = "", .journal = &stage->journal};
    struct server_base *server = stage->server =
        CONTAINER_OF(server_new(&settings, &stage->driver), struct server_base, host.core);
    server->host.uplink.lease_end = server->host.uplink.next_call = NEVER;
    server->host.core.measures.started = true;
    struct scenario *scenario = scenario_of(text_printf("aoi=%d %s", AOI, options));
    g_autofree char *text = scenario_to_text(scenario);
    scenario_free(scenario);
    order(stage, (struct message){RECORD_WELCOME, .text = text_bytes(text)});
    return stage;
}

static void stage_finish(struct stage *stage)
{
    for (int i = 0; i < 3; i++)
        pass_time(stage, 200 * MILLISECOND);
    assert_true(stage->move_count > STEPS / 2);
    for (const struct expected_move *move = stage->moves; move < stage->moves + stage->move_count; move++) {
        assert_int_equal(g_hash_table_size(move->due), 0);
        assert_true(move->is_counted);
        assert_int_equal(move->acks, move->recipients);
        g_hash_table_unref(move->due);
    }
    assert_true(tickets_are_empty(stage->server->links.pending));
    stage->server->host.core.calls.destroy(&stage->server->host.core);
    msgpack_sbuffer_destroy(&stage->buffer);
    free(stage);
}

/* Ids leave and rejoin on other links, while links expire and others take their slots. */
static void each_move_reaches_its_neighbours_once_and_their_acks_return(void **state)
{
    (void)state;
    const uint32_t links[] = {1, 5, 40, MOST_LINKS};
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(links); seed++) {
        struct stage *stage = stage_new(seed, links[seed / 2], seed % 2 ? "hold=60ms" : "hold=0");
        for (uint32_t i = 0; i < AVATARS; i++)
            join(stage, i);
        for (int step = 0; step < STEPS; step++) {
            const uint32_t index = rng_below(&stage->rng, AVATARS);
            if (!stage->avatars[index].is_present) {
                join(stage, index);
            } else if (rng_below(&stage->rng, 3)) {
                send_moves(stage, index);
            } else {
                leave(stage, index);
                if (rng_below(&stage->rng, 2))
                    join(stage, index);
            }
            if (!rng_below(&stage->rng, 3))
                pass_time(stage, (nanos)rng_below(&stage->rng, 100 * MILLISECOND));
        }
        assert_true(stage->links < MOST_LINKS || stage->server->links.all.count < stage->keys_used);
        stage_finish(stage);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_move_reaches_its_neighbours_once_and_their_acks_return),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
