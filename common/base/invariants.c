#include "common/base/invariants.h"

bool costly_checks;
