#include "bench/offline/eval/neighbourhood.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/text/numbers.h"

static const struct neighbourhood_kind *const KINDS[] = {
    &NEIGHBOURHOOD_CIRCLE,
    &NEIGHBOURHOOD_NEAREST,
    &NEIGHBOURHOOD_HYBRID,
};

static bool read_arguments(char **arguments, struct neighbourhood *neighbourhood)
{
    const struct neighbourhood_kind *kind = neighbourhood->kind;
    if (g_strv_length(arguments) != (guint)(kind->takes_nearest + kind->takes_radius))
        return false;
    if (kind->takes_nearest) {
        uint64_t nearest;
        if (!unsigned_parse(*arguments++, &nearest) || !nearest || nearest > UINT32_MAX)
            return false;
        neighbourhood->nearest = (uint32_t)nearest;
    }
    return !kind->takes_radius || (number_parse(*arguments, &neighbourhood->radius) &&
                                   neighbourhood->radius >= 0 && neighbourhood->radius <= COORDINATE_LIMIT);
}

bool neighbourhood_parse(const char *text, struct neighbourhood *neighbourhood, struct error *error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    g_autoptr(GString) forms = g_string_new(NULL);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        const struct neighbourhood_kind *kind = KINDS[i];
        *neighbourhood = (struct neighbourhood){kind, INFINITY, 0};
        if (parts[0] && !g_ascii_strcasecmp(parts[0], kind->name) && read_arguments(parts + 1, neighbourhood))
            return true;
        g_string_append_printf(forms, "%s%s%s, ", kind->name, kind->takes_nearest ? ":U" : "",
                               kind->takes_radius ? ":R" : "");
    }
    return error_input(error, "'%s' is not one of %swith a count U from 1 and a radius R from 0 to %g", text,
                       forms->str, COORDINATE_LIMIT);
}

char *neighbourhood_to_text(const struct neighbourhood *neighbourhood)
{
    GString *text = g_string_new(neighbourhood->kind->name);
    if (neighbourhood->kind->takes_nearest)
        g_string_append_printf(text, ":%u", neighbourhood->nearest);
    if (neighbourhood->kind->takes_radius)
        g_string_append_printf(text, ":%s", number_text(neighbourhood->radius).text);
    return g_string_free(text, FALSE);
}
