/* The parts of a terminal report that both papers' summaries have. */
#pragma once

#include <glib.h>
#include <jansson.h>

void paper_append_findings(GString *text, const json_t *summary);
void paper_append_calibrated(GString *text, const json_t *summary);
