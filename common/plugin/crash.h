/* Names the plug-in that ends a process, in one line on standard error. */
#pragma once

/* That line begins with this, so that a launcher can make it the run's problem. */
#define CRASH_PREFIX "dve: the plug-in "

/* From now on, a crash is laid to the library that holds `definition` if its code is on the stack. */
void crash_watch(const void *definition, const char *name);
/* Ends the process with status 1. */
_Noreturn void crash_now(const void *definition, const char *name, const char *cause);
