/* A server's view and a client's stream, joined by a channel that loses, delays and repeats records. */
#include "client/core/snapshots.h"
#include "common/base/rng.h"
#include "server/snapshot/priorities.h"
#include "server/snapshot/view.h"
#include "tests/support/testing.h"

#define PERIOD (50 * MILLISECOND)
#define PRECISION 0.01

enum {
    MOST_AVATARS = 400,
    MOST_STEPS = 700,
    OVERHEAD = 28,
};

struct transit {
    int due; /* a step */
    size_t size;
    uint8_t bytes[PACKET_LIMIT + BITS_SLACK];
};

struct bench {
    struct views views;
    struct view *view;
    struct snapshot_sink sink;
    struct snapshot_stream stream;
    struct picture picture;
    struct picture_listener listener;

    struct rng rng;
    double loss;
    int longest_delay, step;
    uint32_t avatars; /* avatar 0 is the viewer */
    GArray *transits;
    struct transit open;
    size_t spent, enters, leaves;
    struct move history[MOST_AVATARS][MOST_STEPS];
    size_t state_size[MOST_AVATARS];
    uint8_t state_set[MOST_AVATARS], state_heard[MOST_AVATARS];
};

static void transmit(struct bench *bench, struct transit transit)
{
    for (int copies = 1 + !rng_below(&bench->rng, 50); copies; copies--) {
        transit.due = bench->step + (int)rng_below(&bench->rng, (uint64_t)bench->longest_delay + 1);
        if (rng_uniform(&bench->rng) >= bench->loss)
            g_array_append_val(bench->transits, transit);
    }
}

static uint8_t *reserve(struct snapshot_sink *sink, size_t size)
{
    assert_true(size + LINK_HEAD_SIZE <= PACKET_LIMIT);
    return CONTAINER_OF(sink, struct bench, sink)->open.bytes;
}

static void commit(struct snapshot_sink *sink, uint8_t *end) // NOLINT(readability-non-const-parameter)
{
    struct bench *bench = CONTAINER_OF(sink, struct bench, sink);
    bench->open.size = (size_t)(end - bench->open.bytes);
    bench->spent += OVERHEAD + LINK_HEAD_SIZE + bench->open.size;
    transmit(bench, bench->open);
}

/* Whatever is lost, a client only ever shows a move that was really made, to the precision. */
static void saw(struct picture_listener *listener, const struct move *move, bool entered)
{
    struct bench *bench = CONTAINER_OF(listener, struct bench, listener);
    assert_in_range(move->avatar, 1, bench->avatars - 1);
    const struct move *made = &bench->history[move->avatar][move->sequence];
    assert_int_equal(move->time, made->time);
    assert_true(fabs(move->position.x - made->position.x) <= PRECISION * 0.51);
    assert_true(fabs(move->position.y - made->position.y) <= PRECISION * 0.51);
    assert_true(point_within(move->velocity, made->velocity, 0.02));
    bench->enters += entered;
    if (move->payload.size)
        bench->state_heard[move->avatar] = move->payload.data[move->payload.size - 1];
}

static void lost(struct picture_listener *listener, uint32_t neighbour)
{
    struct bench *bench = CONTAINER_OF(listener, struct bench, listener);
    bench->leaves++;
    bench->state_heard[neighbour] = 0;
}

static void viewed(struct entities *entities, uint32_t slot)
{
    assert_true(entities->table.items[slot].views <= 1);
}

static struct bench *bench_new(uint64_t seed, uint32_t avatars, const char *priority, size_t budget)
{
    struct bench *bench = g_new0(struct bench, 1);
    struct error error;
    bench->views = (struct views){.priority = priority_find(priority, &error),
                                  .radius = 100,
                                  .reach = 110,
                                  .packet_overhead = OVERHEAD,
                                  .period = PERIOD,
                                  .patience = 3 * SECOND};
    bench->views.entities = (struct entities){
        {PRECISION, 10 * PERIOD, PERIOD}, true, bench->views.priority->goes_by_error, viewed};
    entities_init(&bench->views.entities, 100);
    bench->sink = (struct snapshot_sink){reserve, commit};
    bench->listener = (struct picture_listener){saw, lost};
    bench->rng = rng_stream(seed, "snapshots", 0);
    bench->avatars = avatars;
    bench->transits = g_array_new(FALSE, FALSE, sizeof(struct transit));
    for (uint32_t avatar = 0; avatar < avatars; avatar++)
        assert_int_equal(entity_add(&bench->views.entities, avatar, PERIOD), avatar);
    bench->view = view_new(0, 1, budget, 0);
    snapshot_stream_follow(&bench->stream, 1, &bench->picture);
    return bench;
}

static void bench_free(struct bench *bench)
{
    struct entities *entities = &bench->views.entities;
    view_free(&bench->views, bench->view);
    for (uint32_t avatar = 0; avatar < bench->avatars; avatar++)
        entity_remove(entities, avatar);
    assert_int_equal(entities->spare_blocks.count, entities->next_block.count - 1);
    views_clear(&bench->views);
    snapshot_stream_clear(&bench->stream);
    picture_clear(&bench->picture);
    g_array_unref(bench->transits);
    g_free(bench);
}

static double draw(struct bench *bench, double limit)
{
    return (2 * rng_uniform(&bench->rng) - 1) * limit;
}

/* Far from the origin, where positions in steps have long since wrapped. Every seventh is irregular. */
static void move_all(struct bench *bench, bool rests)
{
    for (uint32_t avatar = 0; avatar < bench->avatars; avatar++) {
        struct move *move = &bench->history[avatar][bench->step];
        if (!bench->step || (!rests && !rng_below(&bench->rng, 100))) {
            move->position = (struct point){-3e9 + draw(bench, 100), 21474836 + draw(bench, 100)};
        } else {
            move->position = move_reckon(move - 1, rests ? move[-1].time : move[-1].time + PERIOD);
            move->velocity = rng_below(&bench->rng, 8) ? move[-1].velocity
                                                       : (struct point){draw(bench, 30), draw(bench, 30)};
        }
        move->velocity = rests ? (struct point){0} : move->velocity;
        move->avatar = avatar;
        move->sequence = (uint32_t)bench->step;
        move->time = bench->step * PERIOD + avatar + (avatar % 7 ? 0 : (nanos)rng_below(&bench->rng, 999));
        entity_move(&bench->views.entities, avatar, move);
        if (bench->state_size[avatar] && (!bench->step || (!rests && !rng_below(&bench->rng, 20)))) {
            uint8_t state[MOVE_PAYLOAD_LIMIT];
            bench->state_set[avatar] = bench->state_set[avatar] % 255 + 1;
            memset(state, bench->state_set[avatar], sizeof state);
            entity_set_state(&bench->views.entities, avatar,
                             (struct bytes){state, bench->state_size[avatar]});
        }
    }
}

static void deliver(struct bench *bench, const struct transit *transit)
{
    struct cursor cursor = cursor_over((struct bytes){transit->bytes, transit->size});
    struct record record;
    assert_true(record_next(&cursor, &record));
    if (record_is(record, RECORD_RECEIPT, RECEIPT_FIELDS)) {
        struct receipt receipt;
        assert_true(receipt_read(&cursor, &receipt));
        view_take_receipt(bench->view, &receipt, bench->step * PERIOD);
    } else {
        assert_true(record_is(record, RECORD_SNAPSHOT, SNAPSHOT_FIELDS));
        assert_int_equal(cursor_u32(&cursor), 0);
        const struct bytes bin = cursor_bin(&cursor);
        struct snapshot_head head;
        assert_true(snapshot_read(bin, &head, NULL));
        assert_true(snapshot_stream_take(&bench->stream, &head, bin, &bench->views.entities.units,
                                         &bench->picture, &bench->listener));
    }
    assert_int_equal(cursor_left(&cursor), 0);
}

static void run_until(struct bench *bench, int end, bool rests)
{
    for (; bench->step < end; bench->step++) {
        move_all(bench, rests);
        view_send(&bench->views, bench->view, &bench->sink, bench->step * PERIOD);
        assert_true(bench->view->budget == SIZE_MAX ||
                    bench->spent <= (bench->step + 1U) * bench->view->budget);
        struct transit receipt;
        receipt.size =
            (size_t)(snapshot_stream_put_receipt(&bench->stream, 0, receipt.bytes) - receipt.bytes);
        assert_true(receipt.size <= RECEIPT_SIZE_LIMIT);
        transmit(bench, receipt);
        for (guint i = 0; i < bench->transits->len; i++)
            if (g_array_index(bench->transits, struct transit, i).due <= bench->step) {
                deliver(bench, &g_array_index(bench->transits, struct transit, i));
                g_array_remove_index_fast(bench->transits, i--);
            }
    }
}

static void assert_picture_is_exact(const struct bench *bench)
{
    const struct point centre = bench->history[0][bench->step - 1].position;
    size_t in_range = 0;
    for (uint32_t avatar = 1; avatar < bench->avatars; avatar++) {
        const struct point position = bench->history[avatar][bench->step - 1].position;
        const struct pictured *pictured = picture_find(&bench->picture, avatar);
        in_range += point_within(centre, position, 100);
        assert_true(pictured || bench->views.limit || !point_within(centre, position, 100));
        if (!pictured)
            continue;
        assert_true(point_within(centre, position, 110));
        assert_true(point_within(move_reckon(&pictured->move, 1000 * SECOND), position, PRECISION * 0.72));
        assert_int_equal(bench->state_heard[avatar], bench->state_set[avatar]);
    }
    if (bench->views.limit)
        assert_in_range(bench->picture.neighbours.count, MIN(in_range, bench->views.limit),
                        bench->views.limit);
    assert_int_equal(bench->enters - bench->leaves, bench->picture.neighbours.count);
}

static void every_picture_becomes_exact_whatever_is_lost(void **state)
{
    (void)state;
    static const char *const PRIORITIES[] = {"round-robin", "distance", "error"};
    static const size_t BUDGETS[] = {SIZE_MAX, 160, 400, 1300, 3000};
    for (uint64_t seed = 0; seed < 120; seed++) {
        const size_t budget = BUDGETS[seed % 5];
        const uint32_t avatars = seed % 8 || budget < 1000 ? 30 : MOST_AVATARS;
        struct bench *bench = bench_new(seed, avatars, PRIORITIES[seed % 3], budget);
        bench->loss = 0.1 * (double)rng_below(&bench->rng, 5);
        bench->longest_delay = (int)rng_below(&bench->rng, 4);
        bench->views.limit = rng_below(&bench->rng, 4) ? 0 : 8;
        for (uint32_t avatar = 0; seed % 2 && avatar < avatars; avatar++)
            bench->state_size[avatar] = avatar == 5 ? MOVE_PAYLOAD_LIMIT : avatar % 20;
        run_until(bench, 150, false);
        run_until(bench, 400, true);
        assert_picture_is_exact(bench);
        bench_free(bench);
    }
}

static void neighbours_at_rest_cost_nothing(void **state)
{
    (void)state;
    size_t spent[2];
    for (int crowded = 0; crowded < 2; crowded++) {
        struct bench *bench = bench_new(1, crowded ? MOST_AVATARS : 1, "distance", SIZE_MAX);
        run_until(bench, 20, true);
        bench->spent = 0;
        run_until(bench, 40, true);
        spent[crowded] = bench->spent;
        assert_true(!crowded || bench->picture.neighbours.count > 50);
        bench_free(bench);
    }
    assert_int_equal(spent[0], spent[1]);
}

static void a_silent_client_takes_bounded_memory_and_recovers(void **state)
{
    (void)state;
    struct bench *bench = bench_new(2, 100, "distance", SIZE_MAX);
    run_until(bench, 20, false);
    bench->loss = 1;
    run_until(bench, 100, false);
    const size_t in_flight = bench->view->in_flight.capacity, poses = bench->views.entities.poses.count;
    run_until(bench, 650, false);
    assert_int_equal(bench->view->in_flight.capacity, in_flight);
    assert_true(bench->views.entities.poses.count <= poses + POSES_IN_A_BLOCK);
    assert_true(bench->view->neighbours.count < bench->avatars);
    bench->loss = 0;
    run_until(bench, MOST_STEPS, true);
    assert_picture_is_exact(bench);
    bench_free(bench);
}

static size_t put_alone(uint8_t *bytes, const struct snapshot_head *head, const struct coded_entry *coded)
{
    return (size_t)(snapshot_put(bytes, 0, head, &coded) - bytes);
}

/* The quick way spares a division within a period of the head's time, so the edges of that span matter. */
static void a_plain_entry_has_the_same_bits_either_way(void **state)
{
    (void)state;
    static const nanos PERIODS[] = {1, 2, 3, PERIOD, 33333333, 7 * SECOND};
    const struct pose_units units = {PRECISION, 10 * PERIOD, PERIOD};
    struct rng rng = rng_stream(1, "plain entries", 0);
    size_t plain = 0;
    for (int round = 0; round < 20000; round++) {
        const nanos period = PERIODS[rng_below(&rng, COUNT_OF(PERIODS))];
        const int moves = (int)rng_below(&rng, 9) - 2;
        const bool is_irregular = !rng_below(&rng, 10);
        /* Half of the sequence numbers wrap. */
        const struct pose baseline = {.velocity = {(int32_t)rng_below(&rng, 9), 0},
                                      .time = 1000 * SECOND + (nanos)rng_below(&rng, SECOND),
                                      .sequence = UINT32_MAX - (uint32_t)rng_below(&rng, 6)};
        const struct pose pose = {.position = {(uint32_t)rng_below(&rng, 1U << rng_below(&rng, 24)), 1},
                                  .velocity = {(int32_t)rng_below(&rng, 1U << rng_below(&rng, 16)), -1},
                                  .time = baseline.time + moves * period + is_irregular,
                                  .sequence = baseline.sequence + (uint32_t)moves};
        const nanos edge = pose.time + ((nanos)rng_below(&rng, 9) - 4) * period;
        const nanos past_edge =
            round % 4 ? (nanos)rng_below(&rng, 3) - 1 : (nanos)rng_below(&rng, (uint64_t)period);
        const struct snapshot_head head = {.lead = 1, .time = edge + past_edge, .count = 1};

        struct entry entry = {.index = (uint32_t)rng_below(&rng, 100)};
        entry_from_pose(&entry, &pose, &baseline, period, &head, &units);
        const struct coded_entry slow = entry_code(&entry);
        struct coded_entry quick;
        const bool is_plain = entry_code_plain(
            &quick, entry.index, difference_pack(&pose, &baseline, period, &units), &pose, period, &head);
        assert_int_equal(is_plain, !is_irregular && slow.size <= BITS_AT_ONCE);
        if (!is_plain)
            continue;
        plain++;
        uint8_t expected[PACKET_LIMIT], got[PACKET_LIMIT];
        const size_t size = put_alone(expected, &head, &slow);
        assert_int_equal(quick.size, slow.size);
        assert_int_equal(put_alone(got, &head, &quick), size);
        assert_memory_equal(got, expected, size);
    }
    assert_in_range(plain, 5000, 17000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_picture_becomes_exact_whatever_is_lost),
        cmocka_unit_test(neighbours_at_rest_cost_nothing),
        cmocka_unit_test(a_silent_client_takes_bounded_memory_and_recovers),
        cmocka_unit_test(a_plain_entry_has_the_same_bits_either_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
