#include "bench/offline/import/degrees.h"

#include "common/earth/geodesy.h"
#include "common/text/units.h"

/* This far from the origin, distances on the plane are 0.1% short. */
#define REACH_LIMIT 300e3
/* Of a position's distance from 0. In degrees that is some kilometres; in a game's units, hardly a move. */
#define TINY_STEP 0.001
/* In degrees a second, about an airliner's speed; in a game's units, hardly any. */
#define CRAWL 0.003

static bool is_on_earth(struct place place)
{
    return fabs(place.latitude) <= 90 && place.longitude >= -180 && place.longitude <= 360;
}

static struct place place_of(const struct sample *sample)
{
    return (struct place){sample->position.y, sample->position.x};
}

/* Degrees change at a crawl, or cover a patch that is small for its distance from 0 in tiny steps. */
bool degrees_rule_out(const struct recording *trace, struct error *error)
{
    struct bounds bounds = EMPTY_BOUNDS;
    g_autofree const struct sample **latest = g_new0(const struct sample *, trace->ids.entries.count);
    size_t steps = 0, tiny_steps = 0, slow_steps = 0;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i], *before = latest[sample->client];
        if (!sample->placed)
            continue;
        if (fmax(fabs(sample->position.x), fabs(sample->position.y)) > 180)
            return true;
        if (before && !point_within(before->position, sample->position, 0)) {
            steps++;
            tiny_steps += point_within(before->position, sample->position,
                                       TINY_STEP * hypot(sample->position.x, sample->position.y));
            slow_steps += point_within(before->position, sample->position,
                                       CRAWL * nanos_to_seconds(sample->time - before->time));
        }
        latest[sample->client] = sample;
        /* A receiver that has no fix reports 0, 0. */
        if (sample->position.x != 0 || sample->position.y != 0)
            bounds_include(&bounds, sample->position);
    }
    const double size = fmax(bounds.max.x - bounds.min.x, bounds.max.y - bounds.min.y);
    const double distance = hypot(bounds.min.x, bounds.min.y);
    const bool tiny = steps ? 2 * tiny_steps > steps : size > 0 && size < TINY_STEP * distance;
    /* Within 1 of 0 lie many game worlds, and only open sea. */
    const bool is_unit_world =
        fmin(bounds.min.x, bounds.min.y) >= -1 && fmax(bounds.max.x, bounds.max.y) <= 1;
    const bool crawls = 2 * slow_steps > steps && !is_unit_world;
    if (!crawls && (!tiny || distance < 2 || distance < 5 * size))
        return true;
    return error_input(
        error,
        "x (%.8g to %.8g) and y (%.8g to %.8g) may be degrees; pass --coordinates degrees if x is "
        "the longitude and y the latitude (--columns can swap them), or --coordinates plane",
        bounds.min.x, bounds.max.x, bounds.min.y, bounds.max.y);
}

/* Longitudes count from one of the samples, since the area may lie across the date line. */
static struct place find_middle(const struct recording *trace)
{
    struct bounds bounds = EMPTY_BOUNDS;
    double meridian = NAN;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct point at = trace->samples.items[i].position;
        if (!trace->samples.items[i].placed)
            continue;
        meridian = isnan(meridian) ? at.x : meridian;
        bounds_include(&bounds, (struct point){meridian + remainder(at.x - meridian, 360), at.y});
    }
    const double longitude = remainder((bounds.min.x + bounds.max.x) / 2, 360);
    return place_rounded((struct place){(bounds.min.y + bounds.max.y) / 2, longitude});
}

static const struct sample *farthest_from(const struct recording *trace, struct place place, double *distance)
{
    const struct vector from = place_location(place);
    const struct sample *farthest = trace->samples.items;
    *distance = -1;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i];
        const double chord = sample->placed ? location_distance(from, place_location(place_of(sample))) : -1;
        if (chord > *distance) {
            *distance = chord;
            farthest = sample;
        }
    }
    return farthest;
}

static bool check_reach(const struct recording *trace, struct place origin, bool is_given,
                        struct error *error)
{
    double distance;
    const struct sample *far = farthest_from(trace, origin, &distance);
    if (distance <= REACH_LIMIT)
        return true;
    if (is_given)
        return error_input(error, "%s (%.8g,%.8g) is over %g km from --origin, too far for one plane",
                           recording_source(trace, far).text, far->position.y, far->position.x,
                           REACH_LIMIT / 1e3);
    const struct sample *other = farthest_from(trace, place_of(far), &distance);
    return error_input(error,
                       "the area is too large for one plane, which reaches %g km from its middle: see %s "
                       "(%.8g,%.8g) and %s (%.8g,%.8g); keep one region, and leave out stray fixes",
                       REACH_LIMIT / 1e3, recording_source(trace, far).text, far->position.y, far->position.x,
                       recording_source(trace, other).text, other->position.y, other->position.x);
}

bool degrees_to_metres(struct recording *trace, const char *given_origin, struct error *error)
{
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i];
        if (sample->placed && !is_on_earth(place_of(sample)))
            return error_input(error,
                               "%s has latitude %.8g and longitude %.8g, which is no place on Earth; if they "
                               "are scaled, as latitudeE7 is, divide them first; if they are a game's own "
                               "units, pass --coordinates plane",
                               recording_source(trace, sample).text, sample->position.y, sample->position.x);
    }
    struct point given = {0};
    if (given_origin && !units_parse_point(given_origin, &given, error))
        return error_context(error, "--origin");
    const struct place origin = given_origin ? (struct place){given.x, given.y} : find_middle(trace);
    if (!is_on_earth(origin))
        return error_input(error,
                           "--origin is a latitude and a longitude in degrees, such as 36.595,-121.877");
    if (!check_reach(trace, origin, given_origin, error))
        return false;

    const struct plane plane = plane_at(origin);
    for (size_t i = 0; i < trace->samples.count; i++) {
        struct sample *sample = &trace->samples.items[i];
        /* Micrometres keep the logfile short, and the same on every machine. Adding 0 turns -0 into 0. */
        const struct point at = plane_position(&plane, place_location(place_of(sample)));
        sample->position = (struct point){round(at.x * 1e6) / 1e6 + 0.0, round(at.y * 1e6) / 1e6 + 0.0};
    }
    struct import_summary *summary = trace->summary;
    summary->has_origin = true;
    summary->origin = (struct point){origin.latitude, origin.longitude};
    summary_explain(summary, "origin", "%s; x is metres east of it, and y metres north",
                    units_point_text(summary->origin).text);
    return true;
}
