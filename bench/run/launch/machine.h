/* Facts about the machine that this process runs on. Release strings with g_free(). */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The folder of the running program, and the path of another program there. */
char *machine_program_folder(void);
char *machine_program(const char *name);

/* The cores that we may use, each as the list of its hardware threads: ["0,4", "1,5"]. */
json_t *machine_cores(void);

/* What the daemons must bind, and what they must tell others, to be reached at `wanted`, which is a name or
 * an address. Both come in brackets if IPv6. With `exact` they may bind nothing else. */
void machine_choose_address(const char *wanted, bool exact, char **listen, char **advertise);

bool address_is_loopback(const char *address);
