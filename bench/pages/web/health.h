/* Is the world healthy now, and if not, where? */
#pragma once

#include "bench/pages/web/monitor.h"

/* What a server is doing now, in a word or two. */
struct condition {
    const char *word;
    enum tone tone;
    bool has_figures; /* its last two samples are current */
};

struct condition server_condition(const struct monitor *monitor, const struct sample_pair *server);

/* The page's verdict, and a remark for each thing that is wrong. */
void health_describe(struct page *page, const struct monitor *monitor);
