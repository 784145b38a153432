/* The parts of a run's page. */
#pragma once

#include "bench/pages/report/page.h"
#include "common/scenario/scenario.h"

/* The title and the main settings. */
void run_heading(struct page *page, const char *kind, const struct scenario *scenario);
/* The verdict, the headline numbers, and the servers. */
void run_overview(struct page *page, const json_t *summary);
/* Gives the arena's block the pictures of a few players, if the folder has them. */
bool run_pictures(json_t *arena, const struct scenario *scenario, const char *folder, struct error *error);
/* What players saw and what their links carried, over all and by class. */
bool run_players(struct page *page, const json_t *summary, const struct scenario *scenario,
                 const char *folder, struct error *error);
bool run_sites(struct page *page, const json_t *summary, const char *folder, struct error *error);
/* Under --driver, these take the place of the heading and of the servers' timeline. */
void run_engine_heading(struct page *page, const struct scenario *scenario);
bool run_engine_usage(struct page *page, const json_t *summary, const char *folder, struct error *error);
bool run_latency(struct page *page, const json_t *summary, const char *folder, struct error *error);
/* The lesser figures, and where they all come from. */
void run_details(struct page *page, const json_t *summary, const struct scenario *scenario);
