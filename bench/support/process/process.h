/* Child processes, each in a session of its own. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/nanos.h"

/* Keeps this process, and the children that it then starts, to two CPUs, which may be the same. */
void process_pin(unsigned cpu, unsigned other_cpu);

/* Looks for argv[0] on PATH; returns 0 if it cannot start. The child gets `orphan_signal` when we end. It has
 * new pipes for its three streams or, if `pipes` is NULL, `files` for its output and errors. */
pid_t process_spawn(const char *const *argv, int orphan_signal, int pipes[3], const int files[2],
                    struct error *error);
/* A child that cannot outlive us, and writes its two streams to these files. */
pid_t process_spawn_to_files(const char *const *argv, const char *output, const char *complaints,
                             struct error *error);
/* What is in such a file so far; release with g_free(). */
char *process_output(const char *path);
/* Calls `serve`, which never returns, in a copy of this process. Returns 0 if it cannot start. */
pid_t process_fork(void (*serve)(void *context), void *context, struct error *error);

/* Leaves it unreaped, so that its id cannot yet be anyone else's. */
bool process_has_ended(pid_t process);
/* Passes our interrupts on to the child meanwhile. */
void process_await(pid_t process);
void process_kill(pid_t process);

/* User and system time; 0 stands for this process. */
nanos process_cpu_time(pid_t process);
nanos monotonic_now(void);

/* False, with that error, once we have been interrupted. */
bool process_may_go_on(struct error *error);
