#include "bench/offline/import/summary.h"

void import_summary_init(struct import_summary *summary)
{
    *summary = (struct import_summary){.start = NEVER,
                                       .end = -NEVER,
                                       .bounds = EMPTY_BOUNDS,
                                       .understood = g_ptr_array_new_with_free_func(g_free),
                                       .warnings = g_ptr_array_new_with_free_func(g_free)};
}

void import_summary_free(struct import_summary *summary)
{
    g_ptr_array_unref(summary->understood);
    g_ptr_array_unref(summary->warnings);
}

void summary_add_point(struct import_summary *summary, nanos time, struct point position)
{
    summary->samples++;
    summary->start = nanos_min(summary->start, time);
    summary->end = nanos_max(summary->end, time);
    bounds_include(&summary->bounds, position);
}

void summary_explain(struct import_summary *summary, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(summary->understood, g_strdup(label));
    g_ptr_array_add(summary->understood, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void summary_warn(struct import_summary *summary, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(summary->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
