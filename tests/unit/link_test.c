#include "client/bots/tally.h"
#include "common/link/clock_sync.h"
#include "common/link/duplicates.h"
#include "common/link/outbox.h"
#include "common/link/tickets.h"
#include "tests/support/testing.h"

static void each_packet_number_passes_once_across_the_wrap(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "replay", 0);
    struct duplicate_filter window = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t newest = UINT32_MAX - 50000;
    assert_true(duplicate_filter_accept(&window, newest));
    g_hash_table_add(seen, GSIZE_TO_POINTER(newest));
    for (int i = 0; i < 200000; i++) {
        const uint64_t ahead = rng_below(&rng, 1000) ? 3 : 3000;
        const uint64_t number = i % 2 ? newest + rng_below(&rng, ahead) : newest - rng_below(&rng, 1200);
        const bool fresh =
            number + DUPLICATE_REACH >= newest && g_hash_table_add(seen, GSIZE_TO_POINTER(number));
        assert_int_equal(duplicate_filter_accept(&window, (uint32_t)number), fresh);
        newest = MAX(newest, number);
    }
    assert_true(newest > UINT32_MAX);
}

struct entry {
    struct ticket ticket;
    nanos issued;
};

static void tickets_last_their_patience_and_no_longer(void **state)
{
    (void)state;
    struct tickets tickets;
    tickets_init(&tickets, sizeof(struct entry), 3 * SECOND);
    int expired = 0;
    for (nanos now = 0; now < 20 * SECOND; now += MILLISECOND) {
        for (const struct entry *entry; (entry = tickets_expire(&tickets, now)); expired++)
            assert_in_range(now - entry->issued, 3 * SECOND, 4 * SECOND);
        uint32_t number = 0;
        *(struct entry *)tickets_issue(&tickets, &number) = (struct entry){{true}, now};
        assert_null(tickets_find(&tickets, number + 1));
        const struct entry *old = tickets_find(&tickets, number - 2500);
        assert_true(now >= 2500 * MILLISECOND && (number - 1500) % 10 == 0
                        ? old->issued == now - 2500 * MILLISECOND
                        : !old);
        struct entry *earlier = tickets_find(&tickets, number - 1000);
        assert_true(now < SECOND ? !earlier : earlier->issued == now - SECOND);
        if (earlier && number % 10)
            earlier->ticket.open = false;
    }
    assert_int_equal(expired, 1600);
    assert_true(tickets.mask < 2048);
    tickets_clear(&tickets);
}

static void the_largest_ring_sets_tickets_aside_up_to_the_limit(void **state)
{
    (void)state;
    struct tickets tickets;
    tickets_init(&tickets, sizeof(struct entry), 3 * SECOND);
    tickets_expect(&tickets, 1000000, 100 * MILLISECOND, 3 * SECOND);
    const unsigned char *ring = tickets.entries;
    const uint32_t first = tickets.next;
    nanos issued = 0;
    const struct entry *expired = NULL;
    for (uint32_t number = 0; !(expired = tickets_expire(&tickets, 0)); issued++)
        *(struct entry *)tickets_issue(&tickets, &number) = (struct entry){{true}, issued};
    assert_int_equal(issued, TICKET_LIMIT);
    assert_int_equal(expired->issued, 0);
    assert_ptr_equal(tickets.entries, ring);
    for (uint32_t i = 1; i < issued; i += 997)
        assert_int_equal(((struct entry *)tickets_find(&tickets, first + i))->issued, i);
    tickets_clear(&tickets);
}

static void send_nowhere(struct driver *driver, channel_id channel, const struct endpoint *to,
                         struct bytes bytes)
{
    (void)driver, (void)channel, (void)to, (void)bytes;
}

/* Each outlet has its next record at once, so nothing but the pace can part those that left together. */
static void held_outlets_spread_out_again_after_a_stall(void **state)
{
    (void)state;
    enum {
        OUTLETS = 4000,
        HOLD_MS = 40
    };
    g_autofree struct core *core = g_new0(struct core, 1);
    g_autofree struct outlet *outlets = g_new0(struct outlet, OUTLETS);
    struct outbox outbox;
    outbox_init(&outbox, OUTBOX_SESSIONS, core, &(struct driver){.send = send_nowhere});
    outbox.hold = HOLD_MS * MILLISECOND;
    int largest_wave = 0, departures = 0;
    for (int ms = 0; ms < 4000; ms += ms == 1000 ? 25 : 1) {
        const nanos now = ms * MILLISECOND;
        outbox_advance(&outbox, now);
        int wave = 0;
        for (int i = 0; i < OUTLETS; i++) {
            assert_true(!outlets[i].urgency || now - outlets[i].since < outbox.hold);
            if (outlets[i].urgency || i % HOLD_MS > ms)
                continue;
            outlet_post(&outbox, &outlets[i], URGENCY_NORMAL, now);
            wave++;
        }
        largest_wave = ms < 3000 ? 0 : MAX(largest_wave, wave);
        departures += ms < 3000 ? 0 : wave;
    }
    assert_in_range(largest_wave, OUTLETS / HOLD_MS, 4 * OUTLETS / HOLD_MS);
    assert_in_range(departures, 0.95 * OUTLETS * 1000 / HOLD_MS, 1.05 * OUTLETS * 1000 / HOLD_MS);
    outbox_clear(&outbox);
}

static void the_clock_estimate_follows_drift_within_its_bound(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "clock", 0);
    struct clock_sync sync = {0};
    for (nanos now = 0; now < 600 * SECOND; now += 250 * MILLISECOND) {
        const nanos offset = 12345 * SECOND + now / 20000; /* 50 parts in a million */
        const nanos out =
            50 * MICROSECOND + (nanos)(rng_below(&rng, 3) ? 0 : rng_below(&rng, 50 * MILLISECOND));
        const nanos back = 50 * MICROSECOND + (nanos)rng_below(&rng, 100 * MICROSECOND);
        clock_sync_add(&sync, now, now + out + offset, now + out + back);
        assert_true(llabs(sync.offset - offset) <= sync.error);
        assert_true(now < 5 * SECOND || sync.error < 600 * MICROSECOND);
    }
}

static void asr_is_a_mean_of_avatars_own_means(void **state)
{
    (void)state;
    struct measures *measures = NEW(struct measures);
    measures->counters.window = (struct window){10, 20};
    struct tally tally;
    tally_init(&tally, measures, 3);
    /* Avatar 0 moves through s0, s1 and s0 again; avatar 1 through s0. Its move with half of its ACKs
     * weighs half, so its mean is (1000 + 700 / 2) / 1.5 = 900. */
    const struct move_result results[] = {
        {0, 0, 10, true, .acks = 2, 2, 100, 150},
        {0, 1, 11, true, .acks = 1, 1, 800, 800},
        {0, 0, 12, true, .acks = 5, 5, 300, 400},
        {1, 0, 13, true, .acks = 1, 1, 1000, 1000},
        {1, 0, 14, true, .acks = 0},
        {1, 0, 15, false, .acks = 1, 2, 700, NEVER},
        {1, 0, 20, true, .acks = 1, 1, 9999, 9999},
        {2, NO_SERVER, 16, false},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        tally_add(&tally, &results[i]);
    tally_retire(&tally, 0);
    assert_null(tally.current.items[0].next);
    tally_finish(&tally);
    const struct round_trips *first = measures_round_trips(measures, 0);
    assert_near(first->mean.sum / first->mean.avatars, (200 + 900) / 2.0, 0);
    assert_near(measures->asr_mean.sum / measures->asr_mean.avatars, (400 + 900) / 2.0, 0);
    assert_true(first->asr.count == 4 && first->last_ack.endless == 1);
    const uint64_t *counts = measures->counters.measured;
    assert_true(counts[COUNT_MOVES_SENT] == 6 && counts[COUNT_MOVES_COMPLETE] == 5 &&
                counts[COUNT_ACKS] == 10);
    tally_clear(&tally);
    measures_clear(measures);
    free(measures);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_packet_number_passes_once_across_the_wrap),
        cmocka_unit_test(tickets_last_their_patience_and_no_longer),
        cmocka_unit_test(the_largest_ring_sets_tickets_aside_up_to_the_limit),
        cmocka_unit_test(held_outlets_spread_out_again_after_a_stall),
        cmocka_unit_test(the_clock_estimate_follows_drift_within_its_bound),
        cmocka_unit_test(asr_is_a_mean_of_avatars_own_means),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
