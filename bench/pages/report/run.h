/* The parts of a run's page. */
#pragma once

#include "bench/pages/report/page.h"
#include "common/scenario/scenario.h"

/* The title and the main settings. */
void run_heading(struct page *page, const char *kind, const struct scenario *scenario);
/* The verdict, the headline numbers and the table of servers. */
void run_overview(struct page *page, const json_t *summary);
void run_view(struct page *page, const json_t *summary);
bool run_latency(struct page *page, const json_t *summary, const char *folder, struct error *error);
/* Awareness, losses, faults, and where the figures come from. */
void run_details(struct page *page, const json_t *summary, const struct scenario *scenario);
