/* report.html and the figures for print, for any folder of results. docs/reports.md describes them. */
#pragma once

#include "bench/pages/report/page.h"

#define REPORT_PAGE "report.html"

/* Builds the page from the folder alone, and replaces report.html and its figures under figures/. */
bool report_write(const char *folder, struct error *error);

/* Only builds it. Clear the page whatever the result. */
bool report_build(const char *folder, struct page *page, struct error *error);
