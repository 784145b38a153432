/* Where an avatar was and how it was moving, as snapshots carry it. Servers and clients predict from a pose
 * with this same code, so a server knows what its client shows. */
#pragma once

#include <stdlib.h>

#include "common/base/nanos.h"
#include "common/base/point.h"

/* What both ends must know to pack poses. */
struct pose_units {
    double precision;    /* world units in a step */
    nanos velocity_time; /* a velocity is the steps covered in this time */
    nanos move_period;   /* of most avatars */
};

struct pose {
    uint32_t position[2]; /* in steps; it wraps, since only differences within a view matter */
    int32_t velocity[2];
    nanos time; /* the move's, and so is the next */
    uint32_t sequence;
};

/* Clamped to where a double still holds every whole number. */
static inline int64_t steps_of(double length, double precision)
{
    const double steps = length / precision;
    return (int64_t)floor((fabs(steps) < 0x1p52 ? steps : copysign(0x1p52, steps)) + 0.5);
}

static inline struct pose pose_of(struct point position, struct point velocity, nanos time, uint32_t sequence,
                                  const struct pose_units *units)
{
    const double precision = units->precision, per = precision / nanos_to_seconds(units->velocity_time);
    const int64_t vx = steps_of(velocity.x, per), vy = steps_of(velocity.y, per);
    /* Only a jump in a trace is this fast, and nobody should extrapolate that. */
    const bool fits = llabs(vx) + llabs(vy) < 1 << 30;
    return (struct pose){
        {(uint32_t)steps_of(position.x, precision), (uint32_t)steps_of(position.y, precision)},
        {fits ? (int32_t)vx : 0, fits ? (int32_t)vy : 0},
        time,
        sequence};
}

/* The position that the pose's velocity leads to by `time`. */
static inline uint32_t pose_predict(const struct pose *pose, int axis, nanos time,
                                    const struct pose_units *units)
{
    const double travel = (double)pose->velocity[axis] * (double)(time - pose->time);
    return pose->position[axis] + (uint32_t)steps_of(travel, (double)units->velocity_time);
}

static inline bool pose_is_at_rest(const struct pose *pose)
{
    return !(pose->velocity[0] | pose->velocity[1]);
}
