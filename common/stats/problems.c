#include "common/stats/problems.h"

#include <string.h>

#define X(constant, name, meaning) name,
const char *const PROBLEM_NAMES[PROBLEM_KINDS] = {PROBLEM_CAUSES(X)};
#undef X

enum problem_cause problem_cause_named(const char *name)
{
    for (enum problem_cause cause = 0; name && cause < PROBLEM_KINDS; cause++)
        if (!strcmp(PROBLEM_NAMES[cause], name))
            return cause;
    return PROBLEM_PROCESS;
}
