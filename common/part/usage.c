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

static struct usage (*stand_in)(void *context);
static void *stand_in_context;

void usage_stand_in(struct usage (*read)(void *context), void *context)
{
    stand_in = read;
    stand_in_context = context;
}

struct usage usage_now(void)
{
    if (stand_in)
        return stand_in(stand_in_context);
    return (struct usage){clock_read(CLOCK_PROCESS_CPUTIME_ID), resident_bytes()};
}
