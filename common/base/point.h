/* Positions on the world's plane. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* Coordinates and radii beyond this are refused wherever they enter. */
#define COORDINATE_LIMIT 1e15

struct point {
    double x, y;
};

struct bounds {
    struct point min, max;
};

static inline double point_distance_squared(struct point a, struct point b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* The one definition of a neighbour: the circle includes its edge. */
static inline bool point_within(struct point a, struct point b, double radius)
{
    return point_distance_squared(a, b) <= radius * radius;
}

/* False for NaN too. */
static inline bool point_is_valid(struct point point)
{
    return fabs(point.x) <= COORDINATE_LIMIT && fabs(point.y) <= COORDINATE_LIMIT;
}

#define EMPTY_BOUNDS ((struct bounds){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}})

static inline void bounds_include(struct bounds *bounds, struct point point)
{
    bounds->min.x = point.x < bounds->min.x ? point.x : bounds->min.x;
    bounds->min.y = point.y < bounds->min.y ? point.y : bounds->min.y;
    bounds->max.x = point.x > bounds->max.x ? point.x : bounds->max.x;
    bounds->max.y = point.y > bounds->max.y ? point.y : bounds->max.y;
}

static inline struct point bounds_size(struct bounds bounds)
{
    return (struct point){bounds.max.x - bounds.min.x, bounds.max.y - bounds.min.y};
}
