#include "bench/run/launch/diagnostics.h"

#include <stdio.h>

#include "common/text/format.h"

void diagnostics_open(struct diagnostics *diagnostics, bool quiet)
{
    *diagnostics = (struct diagnostics){
        .problems = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        .notes = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        .quiet = quiet,
    };
}

void diagnostics_close(struct diagnostics *diagnostics)
{
    g_ptr_array_unref(diagnostics->problems);
    g_ptr_array_unref(diagnostics->notes);
}

void diagnostics_say(struct diagnostics *diagnostics, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    progress_hide(diagnostics->progress);
    fprintf(stderr, "dve: %s\n", text);
}

void diagnostics_problem(struct diagnostics *diagnostics, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    if (diagnostics->running)
        diagnostics_say(diagnostics, "%s", text);
    g_ptr_array_add(diagnostics->problems, g_utf8_make_valid(text, -1));
}

void diagnostics_note(struct diagnostics *diagnostics, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    if (!diagnostics->quiet)
        diagnostics_say(diagnostics, "note: %s", text);
    g_ptr_array_add(diagnostics->notes, g_steal_pointer(&text));
}
