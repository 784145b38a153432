/* The live driver on a loopback port, with system calls that are slow or fail on demand. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/io/io.h"
#include "tests/support/puppet.h"

static int send_failure, failing_sends;
static bool refuses_runs;
static size_t last_send_size;

int recvmmsg(int fd, struct mmsghdr *vmessages, unsigned vlen, int flags, struct timespec *tmo)
{
    g_usleep(20 * MILLISECOND / MICROSECOND);
    return (int)syscall(SYS_recvmmsg, fd, vmessages, vlen, flags, tmo);
}

int sendmmsg(int fd, struct mmsghdr *vmessages, unsigned vlen, int flags)
{
    last_send_size = vmessages->msg_hdr.msg_iov->iov_len;
    errno = failing_sends ? send_failure : 0;
    failing_sends -= failing_sends > 0;
    if (refuses_runs && last_send_size > PACKET_LIMIT)
        errno = EIO;
    return errno ? -1 : (int)syscall(SYS_sendmmsg, fd, vmessages, vlen, flags);
}

/* A core that answers each datagram with two full ones. */
struct echo {
    struct core core;
    uv_loop_t loop;
    struct io *io;
    int caller, received;
    double busiest;
};

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    (void)now;
    static const uint8_t FULL[PACKET_LIMIT];
    struct echo *echo = (struct echo *)core;
    struct driver *driver = io_driver(echo->io);
    echo->received++;
    for (int i = 0; i < 2; i++)
        driver->send(driver, packet->channel, packet->from, (struct bytes){FULL, sizeof FULL});
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    (void)now;
    struct echo *echo = (struct echo *)core;
    echo->busiest = echo->received ? fmax(echo->busiest, load.busy) : 0;
    return NEVER;
}

static int open_echo(void **state)
{
    struct echo *echo = *state = NEW(struct echo);
    struct error error;
    union address address;
    core_init(&echo->core, ROLE_SERVER, (struct core_calls){receive, NULL, advance});
    uv_loop_init(&echo->loop);
    echo->io = io_new(&echo->loop, &error);
    assert_true(address_resolve("127.0.0.1:0", &address, &error) &&
                io_listen(echo->io, &address, true, &error));
    io_drive(echo->io, &echo->core, NULL, NULL);
    echo->caller = call_port(address_parts(&address).port, TRANSPORT_UDP);
    return 0;
}

static int close_echo(void **state)
{
    struct echo *echo = *state;
    close(echo->caller);
    io_free(echo->io);
    uv_run(&echo->loop, UV_RUN_DEFAULT);
    const int failure = uv_loop_close(&echo->loop);
    free(echo);
    return failure;
}

static void call(struct echo *echo)
{
    const int before = echo->received;
    packet_send(echo->caller, text_bytes("hello"));
    while (echo->received == before)
        uv_run(&echo->loop, UV_RUN_ONCE);
    io_advance(echo->io);
}

/* Shedding depends on it: a server that drops what it reads does little else. */
static void reading_counts_as_work(void **state)
{
    struct echo *echo = *state;
    for (int i = 0; i < 50 && echo->busiest < 0.9; i++)
        call(echo);
    assert_true(echo->busiest >= 0.9);
}

/* However often the answer is tried. */
static void call_with_failure(struct echo *echo, int failure)
{
    send_failure = failure;
    failing_sends = 100;
    call(echo);
    failing_sends = 0;
}

static void failed_sends_are_not_receive_drops(void **state)
{
    struct echo *echo = *state;
    const uint64_t *counts = echo->core.measures.counters.total;
    call_with_failure(echo, EAGAIN);
    call_with_failure(echo, ENOBUFS);
    call(echo);
    assert_int_equal(counts[COUNT_SENDS_REFUSED], 4);
    assert_int_equal(counts[COUNT_DATAGRAMS_OUT], 2);
    assert_int_equal(counts[COUNT_DATAGRAMS_IN], 3);
    assert_int_equal(counts[COUNT_KERNEL_DROPS] + counts[COUNT_SEND_DROPS], 0);
}

/* The answer to the one that has gone comes back as an ICMP error, at the port that both share. */
static void a_client_that_has_gone_costs_the_others_nothing(void **state)
{
    struct echo *echo = *state;
    union address port;
    socklen_t size = sizeof port;
    assert_int_equal(getpeername(echo->caller, &port.any, &size), 0);
    for (int round = 0; round < 5; round++) {
        const int gone = call_port(address_parts(&port).port, TRANSPORT_UDP);
        packet_send(gone, text_bytes("goodbye"));
        close(gone);
        packet_send(echo->caller, text_bytes("hello"));
        while (echo->received < 2 * (round + 1))
            uv_run(&echo->loop, UV_RUN_ONCE);
        io_advance(echo->io);
        for (int i = 0; i < 2; i++)
            assert_int_equal(packet_receive(echo->caller).size, PACKET_LIMIT);
    }
    assert_int_equal(echo->core.measures.counters.total[COUNT_SEND_DROPS], 0);
}

static void runs_are_given_up_only_where_they_are_refused(void **state)
{
    struct echo *echo = *state;
    const uint64_t *counts = echo->core.measures.counters.total;
    call_with_failure(echo, EHOSTUNREACH);
    assert_int_equal(counts[COUNT_SEND_DROPS], 2);

    refuses_runs = true;
    call(echo);
    assert_int_equal(echo->core.measures.gauges[GAUGE_RUN_REFUSAL], RUNS_REFUSED_BY_DEVICE);
    refuses_runs = false;
    call(echo);
    assert_int_equal(last_send_size, PACKET_LIMIT);
    assert_int_equal(counts[COUNT_SEND_DROPS], 2);
    for (int i = 0; i < 4; i++)
        assert_int_equal(packet_receive(echo->caller).size, PACKET_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(reading_counts_as_work, open_echo, close_echo),
        cmocka_unit_test_setup_teardown(failed_sends_are_not_receive_drops, open_echo, close_echo),
        cmocka_unit_test_setup_teardown(a_client_that_has_gone_costs_the_others_nothing, open_echo,
                                        close_echo),
        cmocka_unit_test_setup_teardown(runs_are_given_up_only_where_they_are_refused, open_echo, close_echo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
