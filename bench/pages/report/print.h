/* Figures for print. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "common/base/error.h"

/* Writes FOLDER/figures/NAME.csv and NAME.gp for each. */
bool print_figures(const json_t *figures, const char *folder, struct error *error);

/* The script that draws a figure from its CSV file, whose rows are the points of each series in turn: name, x
 * or category, value, low and high. Release with g_free(). */
char *gnuplot_script(const json_t *figure);
