/* The parts of the page for Morillo, Orduña and Duato. */
#pragma once

#include "bench/pages/report/page.h"

/* Release with g_free(). */
char *sync_case_name(const json_t *row);

/* A figure in rows, with a series for each technique: the mean and deviation of the scatter at `path`. If
 * `published` is the path of the paper's value, that is drawn beside it. */
void sync_draw_cases(json_t *figure, const json_t *rows, const char *path, const char *published);
void row_scatter(json_t *row, const json_t *scatter);

/* Tables 2 and 3, and Figures 3 and 4. */
void sync_live_sections(struct page *page, const json_t *live);
