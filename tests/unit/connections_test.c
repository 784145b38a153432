/* How many connections the live driver lets wait, and how many it keeps that have proved nothing. */
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/io/sockets.h"
#include "tests/support/testing.h"

enum {
    CALLERS = 400,
    LOW_LIMIT = 100, /* on descriptors; the callers' own lie above it */
};

/* A core that trusts nobody, and callers that connected before its loop ever ran. */
struct listener {
    struct core core;
    uv_loop_t loop;
    struct io *io;
    union address address;
    int callers[CALLERS];
    struct rlimit limit;
};

static nanos advance(struct core *core, nanos now, struct load load)
{
    (void)core, (void)now, (void)load;
    return NEVER;
}

static int call_while_busy(void **state)
{
    struct listener *listener = *state = NEW(struct listener);
    struct error error;
    getrlimit(RLIMIT_NOFILE, &listener->limit);
    core_init(&listener->core, ROLE_SERVER, (struct core_calls){NULL, NULL, advance});
    uv_loop_init(&listener->loop);
    listener->io = io_new(&listener->loop, &error);
    assert_true(address_resolve("127.0.0.1:0", &listener->address, &error) &&
                io_listen(listener->io, &listener->address, false, &error));
    io_drive(listener->io, &listener->core, NULL, NULL);
    for (int i = 0; i < CALLERS; i++) {
        const int caller = socket(AF_INET, SOCK_STREAM, 0);
        /* Past the backlog, connect() would wait for an accept() that is not coming. */
        setsockopt(caller, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 5}, sizeof(struct timeval));
        assert_int_equal(connect(caller, &listener->address.any, sizeof(struct sockaddr_in)), 0);
        listener->callers[i] = fcntl(caller, F_DUPFD, LOW_LIMIT);
        close(caller);
    }
    return 0;
}

static int close_listener(void **state)
{
    struct listener *listener = *state;
    setrlimit(RLIMIT_NOFILE, &listener->limit);
    for (int i = 0; i < CALLERS; i++)
        close(listener->callers[i]);
    io_free(listener->io);
    uv_run(&listener->loop, UV_RUN_DEFAULT);
    const int failure = uv_loop_close(&listener->loop);
    free(listener);
    return failure;
}

/* Accepts all who wait, and returns how many are still connected. Those must be the newest. */
static int accept_all(struct listener *listener)
{
    for (int pass = 0; pass < 2 * CALLERS; pass++)
        uv_run(&listener->loop, UV_RUN_NOWAIT);
    int kept = 0;
    for (int i = 0; i < CALLERS; i++) {
        const bool was_closed = poll(&(struct pollfd){listener->callers[i], POLLIN}, 1, 0);
        assert_false(was_closed && kept);
        kept += !was_closed;
    }
    return kept;
}

static void the_backlog_keeps_all_who_call_while_the_loop_is_busy(void **state)
{
    struct listener *listener = *state;
    assert_int_equal(accept_all(listener), CALLERS);
    assert_int_equal(listener->io->silent.count, CALLERS);
}

static void unproved_connections_leave_descriptors_for_the_rest(void **state)
{
    struct listener *listener = *state;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LOW_LIMIT, listener->limit.rlim_max}), 0);
    assert_in_range(accept_all(listener), LOW_LIMIT / 2, LOW_LIMIT - 32);
    const int spare = dup(STDERR_FILENO);
    assert_true(spare >= 0);
    close(spare);
}

/* Few machines allow a test 65,536 connections, so those that fill the cap are only counted. */
static void unproved_connections_are_capped_whatever_the_limit(void **state)
{
    struct listener *listener = *state;
    assert_int_equal(accept_all(listener), CALLERS);
    const size_t counted = 65536 - CALLERS;
    listener->io->silent.count += counted;
    const int late = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(late, &listener->address.any, sizeof(struct sockaddr_in)), 0);
    const int kept = accept_all(listener);
    listener->io->silent.count -= counted;
    close(late);
    assert_int_equal(kept, CALLERS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_backlog_keeps_all_who_call_while_the_loop_is_busy,
                                        call_while_busy, close_listener),
        cmocka_unit_test_setup_teardown(unproved_connections_leave_descriptors_for_the_rest, call_while_busy,
                                        close_listener),
        cmocka_unit_test_setup_teardown(unproved_connections_are_capped_whatever_the_limit, call_while_busy,
                                        close_listener),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
