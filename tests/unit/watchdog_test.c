/* The simulator's watchdog thread, beside the signals of its process. */
#include "tests/support/testing.h"

#include <sys/wait.h>
#include <unistd.h>

#include "bench/run/sim/watchdog.h"
#include "common/alloc/graph/partition.h"

static void it_takes_no_signal_that_is_held_back_for_metis(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (!child) {
        watchdog_start("quick.so", SECOND);
        partition_block_termination();
        kill(getpid(), SIGTERM);
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_takes_no_signal_that_is_held_back_for_metis)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
