/* sweep.txt: all that decides a sweep's runs, by which a folder is known again. */
#pragma once

#include "bench/study/compare/variants.h"

/* A folder for the sweep: a new or empty one, as folder_create() makes it, or the one that these same
 * variants used before. Release the path with g_free(). */
char *identity_claim_folder(const struct compare_request *request, const variants *all, struct error *error);
