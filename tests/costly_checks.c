/* Linked into every test program. */
#include "common/base/invariants.h"

__attribute__((constructor)) static void turn_costly_checks_on(void)
{
    costly_checks = true;
}
