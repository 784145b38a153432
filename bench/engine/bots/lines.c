#include "bench/engine/bots/lines.h"

#include <glib.h>
#include <jansson.h>

#include "common/base/memory.h"

#define LARGEST_WHOLE 0x1p53

enum {
    QUOTED_LENGTH = 160,
};

static bool read_number(const json_t *object, const char *key, double least, double most, double *value,
                        struct error *error)
{
    const json_t *number = json_object_get(object, key);
    if (!json_is_number(number))
        return error_failed(error, "it needs a number as \"%s\"", key);
    *value = json_number_value(number);
    return (*value >= least && *value <= most) || error_failed(error, "its \"%s\" is out of range", key);
}

/* Many languages print an absent value as null. */
static bool has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

static bool read_whole(const json_t *object, const char *key, double most, uint64_t *whole,
                       struct error *error)
{
    double value = 0;
    if (!read_number(object, key, 0, most, &value, error))
        return false;
    *whole = (uint64_t)value;
    return (double)*whole == value || error_failed(error, "its \"%s\" is not a whole number", key);
}

static bool read_avatar(const json_t *object, const char *key, uint32_t *avatar, struct error *error)
{
    uint64_t whole = 0;
    const bool read = read_whole(object, key, UINT32_MAX, &whole, error);
    *avatar = (uint32_t)whole;
    return read;
}

static bool read_point(const json_t *object, const char *x, const char *y, struct point *point,
                       struct error *error)
{
    return read_number(object, x, -COORDINATE_LIMIT, COORDINATE_LIMIT, &point->x, error) &&
           read_number(object, y, -COORDINATE_LIMIT, COORDINATE_LIMIT, &point->y, error);
}

static bool read_sight(const json_t *object, struct move *other, struct error *error)
{
    double seconds = 0;
    if (has(object, "time") && !read_number(object, "time", 0, 4e9, &seconds, error))
        return false;
    other->time = has(object, "time") ? llround(seconds * 1e9) : NEVER;
    const bool has_velocity = has(object, "vx") || has(object, "vy");
    return read_point(object, "x", "y", &other->position, error) &&
           (!has_velocity || read_point(object, "vx", "vy", &other->velocity, error));
}

static bool read_totals(const json_t *object, uint64_t *totals, struct error *error)
{
    static const char *const KEYS[TRAFFIC_FIGURES] = {[DOWN_BYTES] = "down",
                                                      [UP_BYTES] = "up",
                                                      [DOWN_PACKETS] = "down_packets",
                                                      [UP_PACKETS] = "up_packets"};
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++) {
        const bool is_needed = figure == DOWN_BYTES || figure == UP_BYTES;
        if ((is_needed || has(object, KEYS[figure])) &&
            !read_whole(object, KEYS[figure], LARGEST_WHOLE, &totals[figure], error))
            return false;
    }
    return true;
}

bool engine_line_read(const char *text, size_t length, struct engine_line *line, struct error *error)
{
    static const char *const OPS[] = {[LINE_READY] = "ready", [LINE_JOINED] = "joined", [LINE_SEE] = "see",
                                      [LINE_LOSE] = "lose",   [LINE_BYTES] = "bytes",   [LINE_PONG] = "pong"};
    json_auto_t *object = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, NULL);
    if (!json_is_object(object))
        return error_failed(error, "it is not a JSON object; %s",
                            length && *text == '{' ? "check its quotes, and that no number is NaN or infinite"
                                                   : "logs belong on standard error");
    const char *name = json_string_value(json_object_get(object, "op"));
    size_t op = 0;
    while (op < COUNT_OF(OPS) && g_strcmp0(name, OPS[op]))
        op++;
    if (op == COUNT_OF(OPS))
        return error_failed(error, "its \"op\" is not ready, joined, see, lose, bytes or pong");

    *line = (struct engine_line){.op = (enum line_op)op};
    if (op == LINE_READY)
        return true;
    if (op == LINE_PONG)
        return read_whole(object, "id", LARGEST_WHOLE, &line->id, error);
    if (!read_avatar(object, "avatar", &line->avatar, error))
        return false;
    if (op == LINE_JOINED)
        return true;
    if (op == LINE_BYTES)
        return read_totals(object, line->totals, error);
    return read_avatar(object, "other", &line->other.avatar, error) &&
           (op == LINE_LOSE || read_sight(object, &line->other, error));
}

char *engine_line_quote(const char *text, size_t length)
{
    GString *quoted = g_string_new("");
    size_t at = 0;
    for (; at < length && quoted->len < QUOTED_LENGTH; at++)
        if (g_ascii_isprint(text[at]))
            g_string_append_c(quoted, text[at]);
        else
            g_string_append_printf(quoted, "\\x%02x", (unsigned char)text[at]);
    if (at < length)
        g_string_append(quoted, "...");
    return g_string_free(quoted, FALSE);
}
