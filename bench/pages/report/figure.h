/* The one description of a figure, from which its chart, its CSV file and its gnuplot script are all made:
 * the type Figure of page/types.d.ts. A value that is NAN is missing, and leaves a gap. */
#pragma once

#include "bench/pages/report/page.h"

struct axis {
    const char *label, *unit; /* the unit may be NULL */
    bool log;
    bool loose;      /* it need not include 0 */
    double min, max; /* fixed, if they differ */
};

enum layout {
    LAYOUT_PLANE, /* y against x */
    LAYOUT_ROWS,  /* a row for each category, with values along x */
    LAYOUT_MAP,   /* a plane with equal scales; only printed, since the page has its own view */
};

struct figure {
    const char *name; /* of its files: ours, never a user's */
    const char *title;
    enum layout layout;
    struct axis x, y;
};

enum stroke {
    STROKE_LINE,
    STROKE_DASHED,
    STROKE_HAIRLINE, /* left out of the legend */
    STROKE_AREA,
    STROKE_DOTS,
    STROKE_RINGS, /* open dots, for published values */
    STROKE_BARS,  /* only in rows */
    STROKE_CURVE, /* dots, joined by a line */
};

/* Where each number is in a point of a series. */
enum {
    POINT_X,
    POINT_VALUE,
    POINT_LOW,
    POINT_HIGH,
    POINT_LEFT,
    POINT_RIGHT,
};

/* The figure and its series are borrowed from the page. */
json_t *page_figure(struct page *page, const struct figure *figure);
json_t *figure_series(json_t *figure, const char *name, struct colour colour, enum stroke stroke);

void series_point(json_t *series, double x, double y);
/* With a whisker along y. */
void series_interval(json_t *series, double x, double y, double low, double high);
/* Gives the latest point a whisker along x too, if it has one along y. */
void series_widen(json_t *series, double left, double right);

/* Whether some point has a number in that place. */
bool series_has(const json_t *series, size_t place);

/* In rows, each series has one value for each category, in order, with a whisker from `low` to `high`. */
void figure_category(json_t *figure, const char *name);
void series_value(json_t *series, double value, double low, double high);

/* A line across the figure at `x`. */
void figure_mark(json_t *figure, double x, const char *label);
/* The same in red, with first claim to the room for labels. */
void figure_alarm(json_t *figure, double x, const char *label);
/* Greys what lies before `x`. */
void figure_shade(json_t *figure, double x, const char *label);
/* Text at a place on a map. */
void figure_label(json_t *figure, double x, double y, const char *label);
