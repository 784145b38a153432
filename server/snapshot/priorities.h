/* The built-in snapshot priorities. To add one, write a function and a row in priorities.c. */
#pragma once

#include <dve/priority.h>

#include "common/base/error.h"

/* NULL, with a suggestion, if there is none of that name. */
const struct dve_priority *priority_find(const char *name, struct error *error);
