/* From pictures.csv to the type Player of page/types.d.ts. */
#include "bench/pages/report/columns.h"
#include "bench/pages/report/run.h"
#include "common/scenario/classes.h"

#define STEPS_IN_A_RADIUS 1000

enum {
    TIME,
    OBSERVER,
    OTHERS,
    AVATAR,
    IN_RANGE,
    GHOST,
    TRUE_X,
    TRUE_Y,
    SHOWN_X,
    SHOWN_Y
};

static const char *const COLUMNS[] = {"time_s", "observer", "others",  "avatar",  "in_range", "ghost",
                                      "true_x", "true_y",   "shown_x", "shown_y", NULL};

struct reader {
    const struct scenario *scenario;
    json_t *players;
    json_t *player, *picture; /* the latest; borrowed */
    double observer;
    struct point centre;
};

/* Null for an unknown place. */
static json_t *offset_json(const struct reader *reader, double x, double y)
{
    const double scale = STEPS_IN_A_RADIUS / reader->scenario->aoi;
    const double east = round((x - reader->centre.x) * scale), north = round((y - reader->centre.y) * scale);
    return fabs(east) + fabs(north) < 1e9 ? json_pack("[ii]", (int)east, (int)north) : json_null();
}

static void begin_player(struct reader *reader, uint32_t avatar)
{
    const struct scenario *scenario = reader->scenario;
    json_t *name =
        scenario->class_count
            ? page_text("c%u, %s", avatar, class_name(scenario, avatar_seat(scenario, avatar).class_index))
            : page_text("c%u", avatar);
    reader->player = json_pack("{so sf s[]}", "name", name, "radius", scenario->aoi, "pictures");
    json_array_append_new(reader->players, reader->player);
}

/* A picture begins with its observer's own row. */
static void take_row(void *context, const double *values)
{
    struct reader *reader = context;
    if (values[AVATAR] == values[OBSERVER] && values[OBSERVER] >= 0 && values[OBSERVER] <= UINT32_MAX) {
        if (values[OBSERVER] != reader->observer)
            begin_player(reader, (uint32_t)values[OBSERVER]);
        reader->observer = values[OBSERVER];
        reader->centre = (struct point){values[TRUE_X], values[TRUE_Y]};
        reader->picture = json_pack("{sf s[ff] sf s[]}", "time", values[TIME], "centre", values[TRUE_X],
                                    values[TRUE_Y], "others", values[OTHERS], "avatars");
        json_array_append_new(field_at(reader->player, "pictures"), reader->picture);
        return;
    }
    const char *state = values[GHOST] > 0        ? "ghost"
                        : isnan(values[SHOWN_X]) ? "unseen"
                        : values[IN_RANGE] > 0   ? "seen"
                                                 : "margin";
    json_array_append_new(field_at(reader->picture, "avatars"),
                          json_pack("[soo]", state, offset_json(reader, values[TRUE_X], values[TRUE_Y]),
                                    offset_json(reader, values[SHOWN_X], values[SHOWN_Y])));
}

bool run_pictures(json_t *arena, const struct scenario *scenario, const char *folder, struct error *error)
{
    struct reader reader = {scenario, json_array(), .observer = NAN};
    json_object_set_new(arena, "players", reader.players);
    return columns_read(folder, "?pictures.csv", COLUMNS, take_row, &reader, error);
}
