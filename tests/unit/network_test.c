/* The emulator against the definitions of its parts, and tables of sites as people save them. */
#include "tests/support/testing.h"

#include "common/link/emulator.h"
#include "common/scenario/site_table.h"

struct receiver {
    struct driver driver;
    nanos now, last_due;
    uint64_t packets, bytes, last_order;
};

struct stamp {
    nanos due;
    uint64_t order;
};

static void take_stamped(struct driver *driver, channel_id channel, const struct endpoint *to,
                         struct bytes bytes)
{
    (void)channel, (void)to;
    struct receiver *receiver = (struct receiver *)driver;
    struct stamp stamp;
    memcpy(&stamp, bytes.data, sizeof stamp);
    assert_int_equal(stamp.due, receiver->now);
    assert_true(stamp.due > receiver->last_due || stamp.order > receiver->last_order);
    assert_int_equal(bytes.data[bytes.size - 1], (uint8_t)bytes.size);
    receiver->last_due = stamp.due;
    receiver->last_order = stamp.order;
    receiver->packets++;
}

static void delayed_packets_leave_on_time_and_in_order(void **state)
{
    (void)state;
    static const nanos SPANS[] = {1, 3 * MILLISECOND, 200 * MILLISECOND, 5 * SECOND};
    struct rng rng = rng_stream(1, "delay line", 0);
    struct receiver receiver = {{.send = take_stamped}, .last_due = -1};
    struct delay_line line = {0};
    uint8_t packet[5000] = {0};
    uint64_t sent = 0;
    for (nanos next_send = 0, next_due = NEVER; next_send != NEVER || next_due != NEVER;) {
        receiver.now = nanos_min(next_send, next_due);
        if (receiver.now == next_send) {
            const nanos wait = (nanos)rng_below(&rng, (uint64_t)SPANS[rng_below(&rng, 1 + sent / 999 % 4)]);
            const struct stamp stamp = {(receiver.now + wait + 99999) / 100000 * 100000, ++sent};
            const size_t size = sizeof stamp + 1 + rng_below(&rng, sizeof packet - sizeof stamp);
            memcpy(packet, &stamp, sizeof stamp);
            packet[size - 1] = (uint8_t)size;
            delay_line_add(&line, (struct destination){0}, (struct bytes){packet, size}, stamp.due, NULL);
            next_send = sent < 20000 ? next_send + (nanos)rng_below(&rng, MILLISECOND) : NEVER;
        }
        next_due = delay_line_advance(&line, &receiver.driver, receiver.now);
    }
    assert_int_equal(receiver.packets, sent);
    delay_line_clear(&line);
}

static void count_packet(struct driver *driver, channel_id channel, const struct endpoint *to,
                         struct bytes bytes)
{
    (void)channel, (void)to;
    ((struct receiver *)driver)->bytes += bytes.size + 28;
}

static void a_full_link_carries_its_rate_behind_a_bounded_queue(void **state)
{
    (void)state;
    static const uint8_t PACKET[472];
    for (int is_card = 0; is_card < 2; is_card++) {
        struct card card = {.rate = 1000000};
        struct emulator emulator = {.card = is_card ? &card : NULL};
        struct shaper shapers[2] = {{{.rate = is_card ? 0 : 1000000}}};
        struct receiver receiver = {{.send = count_packet}};
        uint64_t dropped = 0;
        for (int i = 0; i <= 10000; i++) {
            const enum packet_fate fate = emulator_send(
                &emulator, &shapers[is_card ? i % 2 : 0], PACKET_DATAGRAM, (struct destination){0},
                (struct bytes){PACKET, sizeof PACKET}, i * MILLISECOND);
            dropped += fate == (is_card ? FATE_CARD_FULL : FATE_LINK_FULL);
            delay_line_advance(&emulator.line, &receiver.driver, i * MILLISECOND);
        }
        assert_int_equal(receiver.bytes, 10 * 1000000 / 8);
        assert_int_equal(emulator.longest_wait, 200 * MILLISECOND);
        assert_int_equal(dropped, 10001 - 2500 - 50);
        delay_line_clear(&emulator.line);
    }
}

static void loss_and_its_bursts_match_their_settings(void **state)
{
    (void)state;
    static const double CASES[][2] = {{0.05, 0}, {0.05, 4}, {0.3, 1}, {0.5, 20}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct emulator emulator = {.rng = rng_stream(1, "loss", i)};
        struct shaper shaper = {{.loss = CASES[i][0], .loss_burst = CASES[i][1]}};
        struct receiver receiver = {{.send = count_packet}};
        const int packets = 1000000;
        double lost = 0, bursts = 0;
        bool was_lost = false;
        for (int k = 0; k < packets; k++) {
            const bool is_lost = emulator_send(&emulator, &shaper, PACKET_DATAGRAM, (struct destination){0},
                                               text_bytes("x"), 0) == FATE_LOST;
            lost += is_lost;
            bursts += is_lost && !was_lost;
            was_lost = is_lost;
            delay_line_advance(&emulator.line, &receiver.driver, 0);
        }
        const double length = CASES[i][1] > 0 ? CASES[i][1] : 1 / (1 - CASES[i][0]);
        print_message("loss %.5f, bursts of %.3f\n", lost / packets, lost / bursts);
        assert_near(lost / packets, CASES[i][0], 0.03 * CASES[i][0]);
        assert_near(lost / bursts, length, 0.03 * length);
        delay_line_clear(&emulator.line);
    }
}

static double round_trip(const struct site_table *table, const char *from, const char *to)
{
    struct error error;
    uint32_t first = 0, second = 0;
    if (!site_table_find(table, from, &first, &error) || !site_table_find(table, to, &second, &error))
        fail_msg("%s", error.message);
    const nanos time = site_table_one_way(table, first, second);
    return time == NOT_MEASURED ? -1 : 2 * nanos_to_ms(time);
}

static struct site_table *table_at(const char *source)
{
    struct error error;
    struct site_table *table = site_table_read(source, &error);
    if (!table)
        fail_msg("%s", error.message);
    return table;
}

static void tables_read_alike_however_they_are_saved(void **state)
{
    (void)state;
    static const char *const CASES[][4] = {
        {"a", "b", "c", "Source,a,b,c\na,,10.5,20\nb,10.5,,30\nc,20,30,\n"},
        {"a", "b", "c",
         "Round trips, in ms\r\n\r\n;A;B;C\r\nA;0;10,5;20\r\nB;10,5;0;30\r\nC;20;30;0\r\nFrom ping\r\n"},
        {"a", "b", "c", "a b c\na - 10.5 20\nb 10.5 - 30\nc 20 30 -\n"},
        {"a", "b", "c", "a,b,c\n0,10.5,20\n10.5,0,30\n20,30,0\n"},
        {"a", "b", "c", "a,0,10.5,20\nb,10.5,0,30\nc,20,30,0\n"},
        {"a", "b", "c", ",c,a,b\na,20,,10.5\nb,30,10.5,\nc,,20,30\n"},
        {"a", "b", "c", ",a,b,c\na,,10.5 ms,20ms\nb,,,30 ms\nc,,,\n"},
        {"a", "b", "c", ",a,b,c\na,,,\nb,10.5,,\nc,20,30,\n"},
        {"a", "b", "c", ",a,b,c\na,,10.5,20\nb,10.5,,30\nc,20,30,\nTotal,30.5,40.5,50\n"},
        {"a", "b", "c", ",a,b,c,Mean\na,,10.5,20,15.25\nb,10.5,,30,20.25\nc,20,30,,25\n"},
        {"a", "b", "c", ",a,b,c,Grand Total\na,,10.5,20,30.5\nb,,,30,30\nc,,,,\nGrand Total,,10.5,50,60.5\n"},
        {"0", "1", "2", "0\t10.5\t20\n10.5\t0\t30\n20\t30\t0\n"},
        {"0", "1", "2", ",10.5,20\n10.5,,30\n20,30,\n"},
        {"0", "1", "2", "# ms\n0\n10.5 0\n20 30 0\n"},
        {"0", "1", "2", ",0,1,2\n0,0,10.5,20\n1,10.5,0,30\n2,20,30,0\n"},
        {"0", "1", "2", "0,1,2\n0,10.5,20\n10.5,0,30\n20,30,0\n"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *const *name = CASES[i];
        struct site_table *table = table_at(scratch_file(text_printf("table%zu", i), CASES[i][3]));
        assert_int_equal(table->count, 3);
        for (int from = 0; from < 3; from++)
            for (int to = 0; to < 3; to++)
                assert_near(round_trip(table, name[from], name[to]),
                            from == to       ? 0
                            : from + to == 1 ? 10.5
                                             : 10 * (from + to),
                            0);
        site_table_free(table);
    }
}

static void bad_tables_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "no round trips"},
        {",a,b\na,0,fast\nb,1,0\n", ":2: 'fast' is not a round trip"},
        {",a,b\na,0,1\nA,1,0\n", "twice"},
        {"0 1 2\n1 0 3\n", "must be square"},
        {"0 1 2\n1 3\n2 3 0\n", "has 2 of 3"},
        {"RTT (us),a,b\na,0,850\nb,870,0\n", ":1: this line names another unit"},
        {"# Round trips in seconds\n0 0.085\n0.087 0\n", "another unit"},
        {",a,b\na,0,\"1,234\"\nb,987,0\n", "leave out thousands separators"},
        {"0 85000\n85000 0\n", "over the limit"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct error error;
        assert_null(site_table_read(scratch_file(text_printf("bad%zu", i), CASES[i][0]), &error));
        assert_contains(error.message, CASES[i][1]);
    }
}

static void published_tables_have_their_figures(void **state)
{
    (void)state;
    struct site_table *planetlab = table_at(sample_path("latency/planetlab_490.txt.gz"));
    struct site_table *azure = table_at(BUILT_IN_SITES),
                      *eight = table_at(sample_path("latency/azure_8.csv"));
    assert_int_equal(planetlab->count, 490);
    assert_near(round_trip(planetlab, "0", "3"), 121.42, 1e-9);
    assert_int_equal(azure->count, 47);
    assert_near(round_trip(eight, "westeurope", "East US"), 87, 0);
    for (GStrv from = eight->names; *from; from++)
        for (GStrv to = eight->names; *to; to++)
            assert_near(round_trip(azure, *from, *to), round_trip(eight, *from, *to), 0);
    site_table_free(planetlab);
    site_table_free(azure);
    site_table_free(eight);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delayed_packets_leave_on_time_and_in_order),
        cmocka_unit_test(a_full_link_carries_its_rate_behind_a_bounded_queue),
        cmocka_unit_test(loss_and_its_bursts_match_their_settings),
        cmocka_unit_test(tables_read_alike_however_they_are_saved),
        cmocka_unit_test(bad_tables_are_refused_with_the_cause),
        cmocka_unit_test(published_tables_have_their_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
