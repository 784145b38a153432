/* The one child that a trial has at a time. It cannot outlive us, however we end. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/nanos.h"

/* Keeps this process, and the children that it then starts, to two CPUs, which may be the same. */
void process_pin(unsigned cpu, unsigned other_cpu);

/* Looks for argv[0] on PATH, and writes its two streams to these files. Returns 0 if it cannot start. */
pid_t process_spawn(const char *const *argv, const char *output, const char *complaints, struct error *error);
/* What is in such a file so far; release with g_free(). */
char *process_output(const char *path);
/* Calls `serve`, which never returns, in a copy of this process. Returns 0 if it cannot start. */
pid_t process_fork(void (*serve)(void *context), void *context, struct error *error);

bool process_has_ended(pid_t process);
/* Passes our interrupts on to the child meanwhile. */
void process_await(pid_t process);
void process_kill(pid_t process);

/* User and system time; 0 stands for this process. */
nanos process_cpu_time(pid_t process);
nanos monotonic_now(void);

/* False, with that error, once we have been interrupted. */
bool process_may_go_on(struct error *error);
