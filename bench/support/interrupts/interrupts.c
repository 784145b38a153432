#include "bench/support/interrupts/interrupts.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/base/clocks.h"
#include "common/base/error.h"
#include "common/base/memory.h"

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static struct sigaction found[COUNT_OF(SIGNALS)];
static int depth;
static atomic_int count;
static _Atomic nanos latest;

static void on_signal(int number)
{
    (void)number;
    const nanos now = clock_read(CLOCK_MONOTONIC);
    if (count && now - latest < SIGNAL_ECHO_TIME)
        return;
    latest = now;
    if (++count == INTERRUPTS_TO_QUIT)
        _exit(STATUS_INTERRUPTED);
}

void interrupts_catch(void)
{
    if (depth++)
        return;
    count = 0;
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        sigaction(SIGNALS[i], NULL, &found[i]);
        const bool under_nohup = SIGNALS[i] == SIGHUP && found[i].sa_handler == SIG_IGN;
        const struct sigaction action = {
            .sa_handler = SIGNALS[i] == SIGPIPE || under_nohup ? SIG_IGN : on_signal,
            .sa_flags = SA_RESTART,
        };
        sigaction(SIGNALS[i], &action, NULL);
    }
}

void interrupts_release(void)
{
    if (--depth)
        return;
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaction(SIGNALS[i], &found[i], NULL);
}

int interrupts_count(void)
{
    return count;
}
