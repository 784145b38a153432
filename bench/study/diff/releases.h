/* Setting a run of 0.2.0 beside a later one, though some figures have been defined anew since. */
#pragma once

#include "bench/study/diff/result.h"

/* Rewrites the summaries so that as many figures as possible mean the same. Returns the one that is of 0.2.0,
 * if just one is; otherwise NULL. */
const struct subject *releases_align(const struct subject *one, const struct subject *other);

/* Why that figure of 0.2.0 cannot be held against a later release's; NULL if it can, or if `early` is NULL.
 */
const char *releases_redefinition(const struct subject *early, const char *path);
