#pragma once

#include <glib.h>

/* Declares `text`, until the end of a function that takes `format, ...` as printf() does. */
#define FORMAT_ARGUMENTS(format, text) \
    va_list arguments; \
    va_start(arguments, format); \
    g_autofree char *text = g_strdup_vprintf(format, arguments); \
    va_end(arguments)
