/* Figures for print. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "common/base/error.h"

/* Writes FOLDER/figures/NAME.csv and NAME.gp for each. */
bool print_figures(const json_t *figures, const char *folder, struct error *error);
