#include "client/io/sigpipe.h"

#include <signal.h>
#include <stddef.h>

static sigset_t only_sigpipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

struct sigpipe_guard sigpipe_block(void)
{
    const sigset_t set = only_sigpipe();
    sigset_t before, pending;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    const bool blocked = sigismember(&before, SIGPIPE);
    return (struct sigpipe_guard){blocked,
                                  blocked && !sigpending(&pending) && sigismember(&pending, SIGPIPE)};
}

void sigpipe_restore(struct sigpipe_guard guard)
{
    const sigset_t set = only_sigpipe();
    if (!guard.was_pending)
        sigtimedwait(&set, NULL, &(struct timespec){0});
    if (!guard.was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}
