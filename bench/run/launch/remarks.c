#include "bench/run/launch/remarks.h"

#include <stdio.h>

#define FORMAT_ARGUMENTS(format, text) \
    va_list arguments; \
    va_start(arguments, format); \
    g_autofree char *text = g_strdup_vprintf(format, arguments); \
    va_end(arguments)

void remarks_open(struct remarks *remarks, bool quiet)
{
    *remarks = (struct remarks){
        .problems = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        .notes = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        .quiet = quiet,
    };
}

void remarks_close(struct remarks *remarks)
{
    g_ptr_array_unref(remarks->problems);
    g_ptr_array_unref(remarks->notes);
}

void remarks_say(struct remarks *remarks, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    progress_hide(remarks->progress);
    fprintf(stderr, "dve: %s\n", text);
}

void remarks_problem(struct remarks *remarks, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    if (remarks->running)
        remarks_say(remarks, "%s", text);
    g_ptr_array_add(remarks->problems, g_utf8_make_valid(text, -1));
}

void remarks_note(struct remarks *remarks, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    if (!remarks->quiet)
        remarks_say(remarks, "note: %s", text);
    g_ptr_array_add(remarks->notes, g_steal_pointer(&text));
}
