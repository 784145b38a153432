/* Between places on Earth, the WGS 84 geocentric axes that DIS uses, and the world, which is the plane that
 * touches the ellipsoid at an origin: x is metres east and y metres north. */
#pragma once

#include "common/base/point.h"

struct vector {
    double x, y, z;
};

/* Geodetic, in degrees. */
struct place {
    double latitude, longitude;
};

/* DIS's orientation, in radians: turns about z, then y, then x take the geocentric axes to the body's, which
 * point forward, right and down. */
struct euler_angles {
    double psi, theta, phi;
};

struct plane {
    struct vector origin, east, north, up;
};

struct plane plane_at(struct place origin);

/* Height above the plane is dropped. */
struct point plane_position(const struct plane *plane, struct vector location);
struct point plane_velocity(const struct plane *plane, struct vector velocity);
/* Whether a location is near the far end of the Earth's axis through the origin, from where it would drop
 * onto the middle of the world. */
bool plane_is_opposite(const struct plane *plane, struct vector location);

struct vector geocentric_location(const struct plane *plane, struct point position);
struct vector geocentric_velocity(const struct plane *plane, struct point velocity);
/* Upright and facing along the velocity, or north if there is none. */
struct euler_angles geocentric_orientation(const struct plane *plane, struct point velocity);

struct vector vector_from_body(struct euler_angles orientation, struct vector in_body_axes);

/* False deep within the Earth, where a location that was never set lies, and for what is no number. */
bool location_is_plausible(struct vector location);
struct place location_place(struct vector location);
/* On the ellipsoid. */
struct vector place_location(struct place place);
/* In a straight line. */
double location_distance(struct vector a, struct vector b);
/* To seven decimals, about a centimetre, so that an origin that is printed gives the same world again. */
struct place place_rounded(struct place place);
