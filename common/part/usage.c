#include "common/part/usage.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clocks.h"

static int64_t resident_bytes(void)
{
    /* Kept open: a process that has run out of descriptors must still be measured. */
    static int statm = -1;
    if (statm < 0)
        statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    char text[128] = "";
    const char *second = pread(statm, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return second ? g_ascii_strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

struct usage usage_now(void)
{
    return (struct usage){clock_read(CLOCK_PROCESS_CPUTIME_ID), resident_bytes()};
}
