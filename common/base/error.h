/* A failure on its way to the user: the cause, and the exit status that it calls for. */
#pragma once

#include <stdbool.h>

enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_THRESHOLD_MISSED = 3,
    STATUS_INTERRUPTED = 130,
};

struct error {
    enum status status;
    char message[1024];
};

void error_set(struct error *error, enum status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "CONTEXT: " before the message. */
void error_prefix(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints "PROGRAM: MESSAGE" to standard error and returns the exit status. */
int error_report(const struct error *error);

static inline bool error_result(void)
{
    return false;
}

/* Each is false, so that a caller can write `return error_input(...)`. */
#define error_input(error, ...) (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), error_result())
#define error_failed(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), error_result())
#define error_context(error, ...) (error_prefix(error, __VA_ARGS__), error_result())
