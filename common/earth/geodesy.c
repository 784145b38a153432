#include "common/earth/geodesy.h"

#define EQUATORIAL_RADIUS 6378137.0
#define FLATTENING (1 / 298.257223563)
#define ECCENTRICITY_SQUARED (FLATTENING * (2 - FLATTENING))
#define DEGREE (M_PI / 180)

static double dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static double vector_length(struct vector vector)
{
    return sqrt(dot(vector, vector));
}

static struct vector difference(struct vector a, struct vector b)
{
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

double location_distance(struct vector a, struct vector b)
{
    return vector_length(difference(a, b));
}

/* Along the normal, from the ellipsoid to the polar axis. */
static double normal_radius(double sin_latitude)
{
    return EQUATORIAL_RADIUS / sqrt(1 - ECCENTRICITY_SQUARED * sin_latitude * sin_latitude);
}

struct vector place_location(struct place place)
{
    const double latitude = place.latitude * DEGREE, longitude = place.longitude * DEGREE;
    const double radius = normal_radius(sin(latitude)), from_axis = radius * cos(latitude);
    return (struct vector){from_axis * cos(longitude), from_axis * sin(longitude),
                           radius * (1 - ECCENTRICITY_SQUARED) * sin(latitude)};
}

struct place place_rounded(struct place place)
{
    return (struct place){round(place.latitude * 1e7) / 1e7, round(place.longitude * 1e7) / 1e7};
}

struct plane plane_at(struct place origin)
{
    const double sin_latitude = sin(origin.latitude * DEGREE), cos_latitude = cos(origin.latitude * DEGREE);
    const double sin_longitude = sin(origin.longitude * DEGREE),
                 cos_longitude = cos(origin.longitude * DEGREE);
    const struct vector up = {cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude};
    return (struct plane){
        .origin = place_location(origin),
        .east = {-sin_longitude, cos_longitude, 0},
        .north = {-sin_latitude * cos_longitude, -sin_latitude * sin_longitude, cos_latitude},
        .up = up,
    };
}

struct point plane_velocity(const struct plane *plane, struct vector velocity)
{
    return (struct point){dot(velocity, plane->east), dot(velocity, plane->north)};
}

struct point plane_position(const struct plane *plane, struct vector location)
{
    return plane_velocity(plane, difference(location, plane->origin));
}

bool plane_is_opposite(const struct plane *plane, struct vector location)
{
    return dot(location, plane->up) < -cos(10 * DEGREE) * vector_length(location);
}

struct vector geocentric_velocity(const struct plane *plane, struct point velocity)
{
    const struct vector east = plane->east, north = plane->north;
    return (struct vector){velocity.x * east.x + velocity.y * north.x,
                           velocity.x * east.y + velocity.y * north.y,
                           velocity.x * east.z + velocity.y * north.z};
}

struct vector geocentric_location(const struct plane *plane, struct point position)
{
    const struct vector origin = plane->origin, offset = geocentric_velocity(plane, position);
    return (struct vector){origin.x + offset.x, origin.y + offset.y, origin.z + offset.z};
}

struct euler_angles geocentric_orientation(const struct plane *plane, struct point velocity)
{
    const double speed = hypot(velocity.x, velocity.y);
    const struct point heading =
        speed > 0 ? (struct point){velocity.x / speed, velocity.y / speed} : (struct point){0, 1};
    const struct vector forward = geocentric_velocity(plane, heading);
    const struct vector right = geocentric_velocity(plane, (struct point){heading.y, -heading.x});
    const double psi = atan2(forward.y, forward.x), theta = atan2(-forward.z, hypot(forward.x, forward.y));
    /* Measured from the axes after the first two turns, the roll is right even when forward is the polar
     * axis. */
    const struct euler_angles unrolled = {psi, theta, 0};
    const double phi = atan2(dot(right, vector_from_body(unrolled, (struct vector){0, 0, 1})),
                             dot(right, vector_from_body(unrolled, (struct vector){0, 1, 0})));
    return (struct euler_angles){psi, theta, phi};
}

static void turn(double *from, double *toward, double angle)
{
    const double along = *from, across = *toward;
    *from = along * cos(angle) - across * sin(angle);
    *toward = along * sin(angle) + across * cos(angle);
}

struct vector vector_from_body(struct euler_angles orientation, struct vector in_body_axes)
{
    struct vector vector = in_body_axes;
    turn(&vector.y, &vector.z, orientation.phi);
    turn(&vector.z, &vector.x, orientation.theta);
    turn(&vector.x, &vector.y, orientation.psi);
    return vector;
}

bool location_is_plausible(struct vector location)
{
    const double distance = vector_length(location);
    return distance >= EQUATORIAL_RADIUS / 2 && distance <= COORDINATE_LIMIT / 2;
}

struct place location_place(struct vector location)
{
    const double from_axis = hypot(location.x, location.y);
    double latitude = atan2(location.z, from_axis);
    /* Each round gains two digits. */
    for (int round = 0; round < 8; round++)
        latitude = atan2(location.z + ECCENTRICITY_SQUARED * normal_radius(sin(latitude)) * sin(latitude),
                         from_axis);
    return (struct place){latitude / DEGREE, atan2(location.y, location.x) / DEGREE};
}
