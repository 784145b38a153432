/* The words that a reader may not know. */
#pragma once

#include "bench/pages/report/page.h"

/* Adds a last section that explains those that the page's headings use. */
void page_terms(struct page *page);
