/* A comparison's findings in words. */
#pragma once

#include <jansson.h>

/* By enum finding. */
extern const char *const FINDING_NAMES[];

/* Fills the list "verdict" with sentences, the overall one first, from the rest of the summary. */
void compare_add_verdict(json_t *summary);
