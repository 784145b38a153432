#include "common/daemon/daemon.h"

#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>

#include "common/part/status.h"
#include "common/text/format.h"

void daemon_say(const struct daemon *daemon, const char *format, ...)
{
    if (daemon->flags.supervised)
        return;
    FORMAT_ARGUMENTS(format, text);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), text);
}

static void end_now(struct daemon *daemon, const char *reason)
{
    if (!daemon->ending)
        daemon->ending = reason;
    uv_stop(&daemon->loop);
}

static void on_supervisor(struct supervisor *supervisor, const char *line)
{
    struct daemon *daemon = CONTAINER_OF(supervisor, struct daemon, supervisor);
    if (!line)
        end_now(daemon, "its supervisor went away");
    else if (daemon->command && *line)
        daemon->command(daemon, line);
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct daemon *daemon = handle->data;
    const nanos now = (nanos)uv_now(&daemon->loop) * MILLISECOND;
    if (daemon->signalled && now - daemon->signalled < SIGNAL_ECHO_TIME)
        return;
    if (daemon->command && !daemon->signalled)
        daemon->command(daemon, "stop");
    else
        end_now(daemon, "a signal stopped it");
    daemon->signalled = now;
}

bool daemon_open(struct daemon *daemon, struct error *error)
{
    /* Left to itself, glibc moves large arrays to the heap once one has been freed. They then start out in
     * small pages, and the process stalls in mid-run while the kernel gathers those into huge ones. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    const int failure = uv_loop_init(&daemon->loop);
    if (failure)
        return error_failed(error, "cannot make an event loop: %s", uv_strerror(failure));
    daemon->io = io_new(&daemon->loop, error);
    if (!daemon->io)
        return false;
    const int numbers[COUNT_OF(daemon->signals)] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        if (numbers[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* nohup */
            uv_signal_start(&daemon->signals[i], on_signal, numbers[i]);
    }
    daemon->supervisor.heard = on_supervisor;
    if (daemon->flags.supervised)
        supervisor_start(&daemon->supervisor, &daemon->loop);
    return true;
}

bool daemon_listen(struct daemon *daemon, const char *listen, bool datagrams, union address *bound,
                   struct error *error)
{
    if (!address_resolve(listen ? listen : "127.0.0.1", bound, error))
        return error_context(error, "--listen");
    if (!io_listen(daemon->io, bound, datagrams, error))
        return false;
    char text[ADDRESS_TEXT_SIZE];
    const struct host_port parts = address_parts(bound);
    address_join(&parts, text);
    supervisor_tell(&daemon->supervisor, json_pack("{ss ss}", "event", "listening", "address", text));
    daemon_say(daemon, "listening on %s", text);
    return true;
}

struct journal *daemon_open_part(struct daemon *daemon, struct error *error)
{
    daemon->part = part_open(daemon->flags.folder, PART_LIVE, error);
    return daemon->part ? part_journal(daemon->part) : NULL;
}

static nanos observe(void *context, nanos now)
{
    struct daemon *daemon = context;
    struct core *core = daemon->core;
    struct error error;
    /* The run can no longer be valid, and might have hours to go. */
    if (!part_is_sound(daemon->part, &error))
        core_fail(core, "%s", error.message);
    if (core->state != CORE_RUNNING)
        uv_stop(&daemon->loop);
    if (!daemon->announced && core->measures.run && core->measures.role != ROLE_MAIN) {
        daemon->announced = true;
        supervisor_tell(&daemon->supervisor, json_pack("{ss}", "event", "connected"));
        daemon_say(daemon, "connected to the main server");
    }
    const nanos run_time = core_run_time(core, now);
    if (daemon->flags.watched && run_time >= daemon->next_status) {
        daemon->next_status = (run_time / STATUS_INTERVAL + 1) * STATUS_INTERVAL;
        supervisor_tell(&daemon->supervisor,
                        status_take(&core->measures, &daemon->recent, run_time, usage_now()));
    }
    supervisor_flush(&daemon->supervisor);
    return part_sample_when_due(daemon->part, &core->measures, now, &daemon->next_sample);
}

static void note_early_end(struct daemon *daemon)
{
    static const char *const NAMES[] = {[ROLE_MAIN] = "the main server",
                                        [ROLE_SERVER] = "a server",
                                        [ROLE_BOTS] = "a bots process",
                                        [ROLE_CLIENT] = "the gateway"};
    struct core *core = daemon->core;
    struct measures *measures = &core->measures;
    const char *reason = core->state == CORE_FAILED ? core->error.message : daemon->ending;
    /* The main server records its own reasons as it finds them. */
    if (core->state == CORE_FINISHED || (core->state == CORE_FAILED && measures->problems.count))
        return;
    if (measures->role == ROLE_SERVER)
        measures_add_problem(measures, PROBLEM_PROCESS, "server s%u ended early: %s", measures->id, reason);
    else
        measures_add_problem(measures, PROBLEM_PROCESS, "%s ended early: %s", NAMES[measures->role], reason);
}

bool daemon_run(struct daemon *daemon, struct core *core, struct error *error)
{
    daemon->core = core;
    io_drive(daemon->io, core, observe, daemon);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    const nanos now = io_now(daemon->io);
    if (core_run_time(core, now) >= 0)
        part_sample(daemon->part, &core->measures, core_run_time(core, now));
    if (core->state == CORE_KILLED) {
        part_close(daemon->part, NULL, error);
        raise(SIGKILL);
    }
    io_count_kernel_drops(daemon->io);
    if (core->calls.finish)
        core->calls.finish(core, now);
    note_early_end(daemon);
    bool done = part_close(daemon->part, &core->measures, error);
    if (core->state == CORE_FAILED) {
        *error = core->error;
        done = false;
    }
    core->calls.destroy(core);
    return done;
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void daemon_close(struct daemon *daemon)
{
    /* A dying agent's SIGCONT has done its job by now, and would hang LeakSanitizer's check at exit. */
    prctl(PR_SET_PDEATHSIG, 0);
    if (daemon->io) {
        io_free(daemon->io);
        uv_walk(&daemon->loop, close_handle, NULL);
        while (uv_run(&daemon->loop, UV_RUN_DEFAULT)) {
        }
        uv_loop_close(&daemon->loop);
    }
    recent_clear(&daemon->recent);
    supervisor_clear(&daemon->supervisor);
    daemon_flags_clear(&daemon->flags);
}
