#include "common/scenario/params.h"

#include <string.h>

#include "common/scenario/options.h"
#include "common/text/units.h"

const char *param_text(char *const *params, const struct param *param)
{
    const size_t length = strlen(param->name);
    const char *text = param->fallback;
    for (; params && *params; params++)
        if (!strncmp(*params, param->name, length) && (*params)[length] == '=')
            text = *params + length + 1;
    return text;
}

bool param_number(char *const *params, const struct param *param, double min, double max, double *value,
                  struct error *error)
{
    return units_parse_number(param_text(params, param), min, max, value, error) ||
           error_context(error, "param %s", param->name);
}

bool param_time(char *const *params, const struct param *param, nanos *value, struct error *error)
{
    return units_parse_time(param_text(params, param), value, error) ||
           error_context(error, "param %s", param->name);
}

bool param_period(char *const *params, const struct param *param, nanos *value, struct error *error)
{
    return param_time(params, param, value, error) &&
           ((*value >= MILLISECOND && *value <= LONGEST_RUN) ||
            error_input(error, "param %s: give a time from 1ms to a year", param->name));
}
