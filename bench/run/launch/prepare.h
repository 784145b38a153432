/* Gives each host what its daemons need: the secret, the scenario's files, and an address. */
#pragma once

#include "bench/run/launch/agent.h"
#include "bench/run/launch/agents.h"
#include "bench/run/launch/placement.h"
#include "bench/run/launch/settings.h"

#define PREPARED_SCENARIO AGENT_INPUTS "/scenario.ini"
#define MAIN_NAME "main"

/* The agents must have its folder. The links then become ready by themselves. */
bool prepare_hosts(struct agents *agents, const struct placement *placement, const struct scenario *scenario,
                   const struct settings *settings, struct error *error);

/* The flags that show a bots process its own host's copies of the inputs. */
json_t *prepared_bots_arguments(const struct agents *agents, const struct scenario *scenario);
