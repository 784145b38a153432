/* Outside clients against a live run with snapshots: the Node example, and some that misbehave. */
#include <unistd.h>

#include "common/movement/population.h"
#include "common/snapshot/format.h"
#include "common/stats/measures.h"
#include "tests/support/open_run.h"
#include "tests/support/puppet.h"
#include "tests/support/scenarios.h"

#define SECRET "a secret of the tests"
#define AOI 0.3
#define PRECISION (AOI / 10000)

enum {
    BOTS = 60,
};

static unsigned main_port(void)
{
    return (unsigned)g_ascii_strtoull(strrchr(run.address, ':') + 1, NULL, 10);
}

static struct dve_motion truth_at(const struct population *population, uint32_t bot, double time)
{
    struct path path;
    population_start(population, bot, &path);
    return population_locate(population, &path, (nanos)time);
}

static struct point point_of(json_t *event)
{
    return (struct point){number_at(event, "x"), number_at(event, "y")};
}

/* Whether it has everyone well in range, nobody well out of it, and each about in its place. */
static bool is_true_picture(const struct population *population, json_t *picture, struct point viewer)
{
    const double time = number_at(picture, "time"), slack = 0.1;
    json_t *neighbours = json_at(picture, "neighbours");
    bool is_known[BOTS] = {0}, is_true = true;
    for (size_t i = 0; i < json_array_size(neighbours); i++) {
        json_t *neighbour = json_array_get(neighbours, i);
        const uint32_t bot = (uint32_t)number_at(neighbour, "avatar");
        const struct point truth = truth_at(population, bot, time).position;
        is_true &= point_within(truth, point_of(neighbour), slack / 2) &&
                   point_within(truth, viewer, 1.1 * AOI + slack);
        is_known[bot] = true;
    }
    for (uint32_t bot = 0; bot < BOTS; bot++)
        is_true &=
            is_known[bot] || !point_within(truth_at(population, bot, time).position, viewer, AOI - slack);
    return is_true;
}

static void the_node_client_pictures_the_truth_through_loss_and_handoffs(void **state)
{
    (void)state;
    need_node_module("@msgpack/msgpack");
    shell("seq 0 %d | awk '{print 0, \"c\" $1, \"assign s\" $1 %% 3}' >hops.log", BOTS - 1);
    shell("seq 0 600 | awk '{print $1 / 2, \"c2147483648 assign s\" $1 %% 3}' >>hops.log");
    start_run(
        text_printf("--replication snapshot --servers 3 --partition hops.log --sync interest --avatars %d "
                    "--movement roam --speed 0.04 --aoi %g --snapshot-period 20ms --state-bytes 5 "
                    "--state-period 2s --loss 10%% --delay 10ms --jitter 40ms",
                    BOTS, AOI));
    await_run_time(run.folder, 0);
    json_t *events = json_lines(output_of(shell(
        "node '" DVE_SOURCE_DIR "/deploy/examples/client.mjs' %s secret 0.2,0.3 0.8,0.7 60", run.address)));
    assert_int_equal(number_at(stop_run(), "drops.bad_packets"), 0);

    struct error error;
    struct scenario *scenario = scenario_of(text_printf(
        "avatars=%d movement=roam speed=0.04 aoi=%g warmup=0 duration=5min move-period=100ms", BOTS, AOI));
    struct population *population = population_new(scenario, &error);
    size_t attaches = 0, updates = 0, leaves = 0, states = 0, pictures = 0, true_pictures = 0;
    struct point viewer = {0};
    double now = 0;
    for (size_t i = 0; i + 1 < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        const char *kind = json_string_value(json_at(event, "event"));
        const uint32_t bot = (uint32_t)json_number_value(json_object_get(event, "avatar"));
        attaches += !strcmp(kind, "attached");
        if (!strcmp(kind, "moved")) {
            viewer = point_of(event);
        } else if (!strcmp(kind, "entered") || !strcmp(kind, "seen")) {
            updates++;
            assert_true(point_within(point_of(event),
                                     truth_at(population, bot, number_at(event, "time")).position,
                                     0.71 * PRECISION));
        } else if (!strcmp(kind, "state")) {
            states++;
            assert_int_equal(json_array_size(json_at(event, "bytes")), 5);
            assert_int_equal(number_at(event, "bytes.0"), number_at(event, "bytes.4"));
        } else if (!strcmp(kind, "left")) {
            leaves++;
            assert_false(point_within(truth_at(population, bot, now).position, viewer, AOI / 2));
        } else if (!strcmp(kind, "picture")) {
            now = number_at(event, "time");
            pictures++;
            true_pictures += is_true_picture(population, event, viewer);
        }
    }
    print_message("%zu servers in turn, %zu updates, %zu leaves, %zu of %zu pictures true\n", attaches,
                  updates, leaves, true_pictures, pictures);
    assert_true(attaches >= 3 && updates > 100 && leaves && states);
    /* The first are empty, and a busy machine makes others late. */
    assert_true(true_pictures > pictures / 2);
    population_free(population);
    scenario_free(scenario);
}

/* Reads a session up to the packet that holds this text. */
static void await_text(int session, const char *text)
{
    for (;;) {
        const struct bytes packet = packet_receive(session);
        assert_non_null(packet.data);
        if (memmem(packet.data, packet.size, text, strlen(text)))
            return;
    }
}

static void a_client_that_cannot_read_snapshots_is_told_so(void **state)
{
    (void)state;
    start_run("--replication snapshot --servers 1 --avatars 2");
    await_run_time(run.folder, 0);
    const struct handshake handshake = handshake_begin(call_port(main_port(), TRANSPORT_TCP), ROLE_CLIENT);
    assert_true(handshake_finish(&handshake, SECRET));
    /* 0.2.0's library reads no further in a frame than a record that it does not know. */
    for (struct message message = {0}; message.type != RECORD_END;) {
        struct cursor cursor = cursor_over(packet_receive(handshake.socket));
        assert_true(cursor_left(&cursor));
        while (message_next(&cursor, &message))
            assert_true(message.type != RECORD_SNAPSHOT_RULES || !cursor_left(&cursor));
    }
    message_send(handshake.socket, &(struct message){RECORD_JOIN, .avatar = 100});
    await_text(handshake.socket, "replicates by snapshots, and this client cannot read them");
    close(handshake.socket);
    assert_int_equal(number_at(stop_run(), "outside_avatars"), 0);
}

static struct snapshot_head next_snapshot(const struct puppet *puppet)
{
    struct cursor cursor = puppet_await(puppet, RECORD_SNAPSHOT);
    struct snapshot_head head;
    cursor_u32(&cursor);
    assert_true(snapshot_read(cursor_bin(&cursor), &head, NULL));
    return head;
}

/* Numbers that are stale, right, ahead or wild, with records missing at random. */
static void send_nonsense(struct puppet *puppet, const struct snapshot_head *head, struct rng *rng)
{
    uint8_t missing[SNAPSHOT_WINDOW / 8], record[RECEIPT_SIZE_LIMIT];
    for (size_t i = 0; i < sizeof missing; i++)
        missing[i] = (uint8_t)rng_next(rng);
    const uint64_t through = rng_below(rng, 4) ? head->number + rng_below(rng, 40) - 30 : rng_next(rng);
    const uint8_t *end = receipt_put(record, &(struct receipt){puppet->avatar,
                                                               head->epoch,
                                                               (uint16_t)through,
                                                               rng_below(rng, 2),
                                                               {missing, rng_below(rng, sizeof missing)}});
    draft_send(puppet->link, puppet_packet(puppet, (struct bytes){record, (size_t)(end - record)}));
}

static double server_kilobytes(void)
{
    const char *status = file_text(text_printf("/proc/%d/status", process_find("dve-server", NULL)));
    return g_ascii_strtod(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL);
}

/* Were it kept, each entry would take 16 bytes, and its pose twice that. */
static void clients_that_never_acknowledge_or_lie_cost_bounded_memory(void **state)
{
    (void)state;
    enum {
        ENTRIES = 30000,
    };
    start_run(
        "--replication snapshot --servers 1 --avatars 200 --class 'npc share=1 sees=off' --movement roam "
        "--aoi 2 "
        "--priority round-robin --move-period 20ms --snapshot-period 2ms");
    await_run_time(run.folder, 0);
    const struct point middle = {0.5, 0.5};
    struct puppet mute = puppet_join(main_port(), SECRET, middle),
                  liar = puppet_join(main_port(), SECRET, middle);
    struct rng rng = {1};
    double kilobytes[2];
    for (int half = 0; half < 2; half++) {
        for (size_t entries = 0, records = 0; entries < ENTRIES; records++) {
            const struct snapshot_head head = next_snapshot(&liar);
            send_nonsense(&liar, &head, &rng);
            entries += head.count;
            if (records % 100 == 0) {
                puppet_run_time(&mute);
                puppet_run_time(&liar);
            }
        }
        kilobytes[half] = server_kilobytes();
    }
    print_message("the server had %.0f KiB, and then %.0f\n", kilobytes[0], kilobytes[1]);
#ifndef __SANITIZE_ADDRESS__ /* which holds on to freed memory */
    assert_true(kilobytes[1] - kilobytes[0] < ENTRIES * 16 / 1024.0);
#endif
    struct snapshot_head head = {0};
    while (head.lead < SNAPSHOT_WINDOW)
        head = next_snapshot(&mute);
    assert_true(head.number == SNAPSHOT_WINDOW && !head.count);
    puppet_close(&mute);
    puppet_close(&liar);
    stop_run();
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        job_test(the_node_client_pictures_the_truth_through_loss_and_handoffs),
        job_test(a_client_that_cannot_read_snapshots_is_told_so),
        job_test(clients_that_never_acknowledge_or_lie_cost_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
