/* One function for each kind of folder. Each fills the page from the summary and the files beside it. */
#pragma once

#include "bench/pages/report/page.h"

typedef bool page_filler(struct page *page, const json_t *summary, const char *folder, struct error *error);

page_filler run_page, eval_page, compare_page, capacity_page, paper_allocation_page, paper_sync_page;
