/* Figures for print. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "common/base/error.h"

/* Writes FOLDER/figures/NAME.csv and NAME.gp for each. */
bool print_figures(const json_t *figures, const char *folder, struct error *error);

/* Where each number is in a point of a series. */
enum {
    POINT_X,
    POINT_VALUE,
    POINT_LOW,
    POINT_HIGH,
    POINT_LEFT,
    POINT_RIGHT,
};

bool series_has(const json_t *series, size_t place);

/* The script that draws a figure from its CSV file, whose rows are the points of each series in turn: name, x
 * or category, value, low and high, and for whiskers along x, left and right. Release with g_free(). */
char *gnuplot_script(const json_t *figure);
