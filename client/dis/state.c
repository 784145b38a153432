#include "client/dis/state.h"

#include "common/text/format.h"

void gateway_hint(struct gateway *gateway, enum hint hint, const char *format, ...)
{
    if (gateway->hints_given & 1U << hint)
        return;
    gateway->hints_given |= 1U << hint;
    FORMAT_ARGUMENTS(format, text);
    gateway->network->say(gateway->network, text);
}

const struct entity *entities_find(const struct gateway *gateway, uint32_t avatar)
{
    const uint32_t index = avatar - gateway->outside.first_id;
    return index < gateway->by_avatar.count ? gateway->by_avatar.items[index] : NULL;
}
