#include "tests/support/scenarios.h"

#include "common/movement/resolve.h"
#include "tests/support/testing.h"

struct scenario *scenario_of(const char *options)
{
    g_autoptr(scenario_draft) draft = draft_new();
    g_auto(GStrv) pairs = g_strsplit(options, " ", -1);
    struct error error;
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (**pair && !draft_set(draft, parts[0], parts[1], &error))
            fail_msg("%s", error.message);
    }
    struct scenario *scenario = scenario_resolve(draft, &error);
    if (!scenario)
        fail_msg("%s", error.message);
    return scenario;
}
