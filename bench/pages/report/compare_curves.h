/* A comparison's figures in a plane. */
#pragma once

#include "bench/pages/report/page.h"

/* A section with each metric against the axis, unless it is always 0 or missing. */
void draw_curves(struct page *page, const json_t *summary);
/* A section with the plots of one metric against another, if there are any. */
void draw_plots(struct page *page, const json_t *summary);

/* Release with g_free(). */
char *metric_figure_name(const json_t *summary, size_t metric);
