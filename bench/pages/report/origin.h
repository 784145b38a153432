/* What was run, so that a report says so even when it is mailed alone. */
#pragma once

#include "bench/pages/report/page.h"

/* Both take lines of "name = value", as in a scenario.ini. */
/* Tags the page with the main settings, but for those that are off, tagged already, or keys of `skipped`. */
void page_setting_tags(struct page *page, const char *settings, const json_t *skipped);
json_t *page_listing(struct page *page, const char *title, const char *settings);

/* Each adds tags, and a last section. A folder that has lost the file that they read gets a remark. */
void compare_origin(struct page *page, const json_t *summary, const char *folder);
void capacity_origin(struct page *page, const json_t *summary, const char *folder);
void eval_origin(struct page *page, const json_t *summary, const char *folder);

/* Keeps, in an evaluation's folder, the paths that it read and the scenario that they came from. */
bool eval_origin_write(char *const *paths, const char *folder, struct error *error);
