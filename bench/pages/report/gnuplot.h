/* A figure as a gnuplot script. */
#pragma once

#include <jansson.h>

/* The script that draws a figure from its CSV file, whose rows are the points of each series in turn: name, x
 * or category, value, low and high, and for whiskers along x, left and right. Release with g_free(). */
char *gnuplot_script(const json_t *figure);
