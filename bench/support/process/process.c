#include "bench/support/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/interrupts/interrupts.h"
#include "common/base/clocks.h"

void process_pin(unsigned cpu, unsigned other_cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    CPU_SET(other_cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

/* A session of its own keeps the terminal's Ctrl-C away. uv_spawn() has no place for the second step. */
static void detach(void *orphan_signal)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, GPOINTER_TO_INT(orphan_signal));
}

pid_t process_spawn(const char *const *argv, int orphan_signal, int pipes[3], const int files[2],
                    struct error *error)
{
    g_autoptr(GError) failure = NULL;
    GPid process = 0;
    if (!g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                          detach, GINT_TO_POINTER(orphan_signal), -1, pipes ? -1 : files[0],
                                          pipes ? -1 : files[1], NULL, NULL, 0, &process, pipes,
                                          pipes ? pipes + 1 : NULL, pipes ? pipes + 2 : NULL, &failure))
        error_set(error, STATUS_FAILED, "%s", failure->message);
    return process;
}

pid_t process_spawn_to_files(const char *const *argv, const char *output, const char *complaints,
                             struct error *error)
{
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    const int out = open(output, flags, 0600), err = open(complaints, flags, 0600);
    pid_t process = 0;
    if (out < 0 || err < 0)
        error_set(error, STATUS_FAILED, "cannot create %s: %s", out < 0 ? output : complaints,
                  strerror(errno));
    else
        process = process_spawn(argv, SIGKILL, NULL, (int[]){out, err}, error);
    close(out);
    close(err);
    return process;
}

char *process_output(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

pid_t process_fork(void (*serve)(void *context), void *context, struct error *error)
{
    const pid_t process = fork();
    if (process < 0) {
        error_set(error, STATUS_FAILED, "cannot start a process: %s", strerror(errno));
        return 0;
    }
    if (!process) {
        detach(GINT_TO_POINTER(SIGKILL));
        serve(context);
    }
    return process;
}

bool process_has_ended(pid_t process)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

void process_await(pid_t process)
{
    for (int passed_on = 0; !waitpid(process, NULL, WNOHANG); g_usleep(20000)) {
        if (passed_on < interrupts_count()) {
            kill(process, SIGTERM);
            passed_on++;
        }
    }
}

void process_kill(pid_t process)
{
    kill(process, SIGKILL);
    waitpid(process, NULL, 0);
}

nanos process_cpu_time(pid_t process)
{
    clockid_t clock;
    return clock_getcpuclockid(process, &clock) ? 0 : clock_read(clock);
}

nanos monotonic_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

bool process_may_go_on(struct error *error)
{
    if (interrupts_count())
        error_set(error, STATUS_INTERRUPTED, "interrupted");
    return !interrupts_count();
}
