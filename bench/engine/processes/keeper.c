#include "bench/engine/processes/keeper.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/engine/processes/process_tree.h"
#include "bench/support/process/process.h"

#define GRACE_TIME (500 * MILLISECOND)
#define SWEEP_INTERVAL (5 * MILLISECOND)

enum {
    CANNOT_RUN = 127,
    BY_SIGNAL = 128,
};

struct keeper {
    pid_t shell; /* 0 once it has been reaped */
    int status;
};

/* Returns whether any child is left. */
static bool reap(struct keeper *keeper)
{
    pid_t child;
    int status = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0)
        if (child == keeper->shell)
            *keeper =
                (struct keeper){0, WIFEXITED(status) ? WEXITSTATUS(status) : BY_SIGNAL + WTERMSIG(status)};
    return child == 0;
}

/* Until we reap a child, neither its id nor that of its group can pass to a stranger. Returns whether any
 * child took the signal: one that has become another user, as under sudo, does not. Its group is no guide,
 * since a zombie there takes signals for ever. */
static bool signal_children(const struct keeper *keeper, int number)
{
    g_autoptr(GArray) children = process_children(getpid());
    bool reached = false;
    for (guint i = 0; i < children->len; i++) {
        const pid_t child = g_array_index(children, pid_t, i);
        reached |= !kill(child, 0);
        if (child != keeper->shell || kill(-child, number))
            kill(child, number);
    }
    return reached;
}

static void sweep(struct keeper *keeper)
{
    const nanos deadline = monotonic_now() + GRACE_TIME;
    signal_children(keeper, SIGTERM);
    for (; reap(keeper); g_usleep(SWEEP_INTERVAL / MICROSECOND))
        if (monotonic_now() >= deadline && !signal_children(keeper, SIGKILL))
            return;
}

static _Noreturn void become_shell(const char *command)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", command, NULL);
    perror("/bin/sh");
    _exit(CANNOT_RUN);
}

int keeper_run(const char *command, bool is_server)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGHUP);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    prctl(PR_SET_NAME, "dve-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (is_server)
        dup2(nothing, STDOUT_FILENO);
    struct keeper keeper = {fork()};
    if (keeper.shell < 0) {
        perror("cannot start a process");
        return CANNOT_RUN;
    }
    if (!keeper.shell)
        become_shell(command);
    /* Our copies would keep the pipes open when the command closes them. */
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);

    while (reap(&keeper) && (keeper.shell || (is_server && !keeper.status))) {
        const int number = sigwaitinfo(&awaited, NULL);
        if (number > 0 && number != SIGCHLD)
            break;
    }
    sweep(&keeper);
    return keeper.status;
}
