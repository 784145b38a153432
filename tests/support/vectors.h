#pragma once

#include "common/earth/geodesy.h"
#include "tests/support/testing.h"

static inline void assert_vector_near(struct vector actual, struct vector expected, double tolerance)
{
    assert_near(actual.x, expected.x, tolerance);
    assert_near(actual.y, expected.y, tolerance);
    assert_near(actual.z, expected.z, tolerance);
}
