/* Filling in what an import reports. */
#pragma once

#include "bench/offline/import/import.h"

void import_summary_init(struct import_summary *summary);

/* Counts one of the source's points. */
void summary_add_point(struct import_summary *summary, nanos time, struct point position);

void summary_explain(struct import_summary *summary, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void summary_warn(struct import_summary *summary, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
