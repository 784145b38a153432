#include "bench/run/launch/child.h"

#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/process/process.h"

struct child {
    GPid pid;
    struct writer *input;
    struct reader *output, *complaints;
    const struct child_handlers *handlers;
    void *owner;
};

static void reap(struct child *child)
{
    if (child->handlers->sweep)
        child_kill(child);
    /* A grandchild, such as ssh's shared connection, may hold the pipes open for long after. */
    reader_drain(child->output);
    reader_drain(child->complaints);
    reader_close(child->output);
    reader_close(child->complaints);
    g_clear_pointer(&child->input, writer_close);
    int status = 0;
    waitpid(child->pid, &status, 0);
    child->handlers->exited(child->owner, status);
    g_free(child);
}

static void on_exits(uv_signal_t *handle, int number)
{
    (void)number;
    struct children *children = handle->data;
    for (guint i = children->alive->len; i-- > 0;)
        if (process_has_ended(((struct child *)children->alive->pdata[i])->pid))
            reap(g_ptr_array_steal_index(children->alive, i));
}

void children_open(struct children *children, uv_loop_t *loop)
{
    children->alive = g_ptr_array_new();
    uv_signal_init(loop, &children->exits);
    children->exits.data = children;
    uv_signal_start(&children->exits, on_exits, SIGCHLD);
    /* libuv sets only a handler, and whatever started us may have left the signal blocked. */
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    pthread_sigmask(SIG_UNBLOCK, &exits, NULL);
}

void children_close(struct children *children)
{
    g_ptr_array_unref(children->alive);
    uv_close((uv_handle_t *)&children->exits, NULL);
}

static void on_output(void *owner, const char *line)
{
    struct child *child = owner;
    if (line)
        child->handlers->output(child->owner, line);
}

static void on_complaint(void *owner, const char *line)
{
    struct child *child = owner;
    if (line && *line)
        child->handlers->complaint(child->owner, line);
}

struct child *child_start(struct children *children, char **argv, const struct child_handlers *handlers,
                          void *owner, struct error *error)
{
    /* If we are killed, the child ends at the end of its input, which it can only see if it is not stopped.
     */
    int pipes[3];
    const pid_t pid = process_spawn((const char *const *)argv, SIGCONT, pipes, NULL, error);
    if (!pid)
        return NULL;
    uv_loop_t *loop = children->exits.loop;
    struct child *child = g_new(struct child, 1);
    *child = (struct child){
        .pid = pid,
        .input = writer_open(loop, pipes[0], handlers->drained, owner),
        .output = reader_open(loop, pipes[1], on_output, child),
        .complaints = reader_open(loop, pipes[2], on_complaint, child),
        .handlers = handlers,
        .owner = owner,
    };
    g_ptr_array_add(children->alive, child);
    return child;
}

struct writer *child_input(const struct child *child)
{
    return child->input;
}

void child_dismiss(struct child *child)
{
    g_clear_pointer(&child->input, writer_close);
    /* Only if it is stopped: SIGCONT hangs a process that LeakSanitizer is checking at its exit. */
    siginfo_t stop = {0};
    if (!waitid(P_PID, (id_t)child->pid, &stop, WSTOPPED | WNOHANG | WNOWAIT) && stop.si_pid)
        kill(-child->pid, SIGCONT);
}

void child_kill(struct child *child)
{
    kill(-child->pid, SIGKILL);
}

char *wait_status_text(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return g_strdup_printf("was ended by signal %d (%s)", WTERMSIG(wait_status),
                               g_strsignal(WTERMSIG(wait_status)));
    return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
}
