/* Commands in the background, and the processes that they leave. Only this test program's own processes are
 * seen: they carry its tag in their environment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "tests/support/testing.h"

/* Options for a live run in which no timeout is under test. */
#define PATIENT "--start-timeout 2min --host-timeout 2min "

/* Call first. A program that runs itself again keeps its tag. */
void jobs_tag_processes(void);
/* A cmocka teardown: kills what a failed test left running. */
int jobs_clean_up(void **state);
#define job_test(test) cmocka_unit_test_teardown(test, jobs_clean_up)

/* Runs one simple command as shell() would. Its output goes to NAME.out and NAME.err. */
pid_t job_start(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
struct outcome job_wait(const char *name);

/* Polls until a shell command succeeds. */
void await_success(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* For a command that must run into a timeout, which is its last option and lacks only the value. On a slow
 * machine an earlier step may time out instead, so the value doubles until standard error has `expected`. */
struct outcome shell_until_timeout(const char *command, const char *expected);
/* Until the run that writes to `folder` has logged a move at or after that run time. */
void await_run_time(const char *folder, double seconds);

/* The oldest process of that name that has `argument`, which may be NULL. Fails the test if there is none. */
pid_t process_find(const char *name, const char *argument);
/* The names of the launcher's and daemons' processes that exist now; "" if none. */
const char *processes_left(void);
void await_no_processes(void);

/* The summary of a run that printed it, and was valid, or invalid only because the bots were late. */
json_t *sound_summary(struct outcome outcome);
const char *summary_problems(json_t *summary);

/* Another each time, free for TCP and UDP, and below those that the kernel gives to the bots' sockets. */
unsigned free_port(void);

/* Presses Ctrl-C on a `dve run --json`. The status is the one that a run ending there by itself would have.
 */
struct outcome job_interrupt(const char *name, pid_t dve);
