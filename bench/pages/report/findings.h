/* What the pages of both papers share. */
#pragma once

#include "bench/pages/report/page.h"

/* The verdict and the table of the summary's "findings", and its list of "calibrated" inputs. */
void page_findings(struct page *page, const json_t *summary);
