#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void error_prefix(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set(error, cause.status, "%s: %s", context, cause.message);
}

int error_report(const struct error *error)
{
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, error->message);
    return (int)error->status;
}
