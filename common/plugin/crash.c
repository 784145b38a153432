#include "common/plugin/crash.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/memory.h"

enum {
    MOST_FRAMES = 64,
    HANDLER_STACK_SIZE = 1 << 17,
};

static const struct {
    int number;
    const char *meaning;
} SIGNALS[] = {{SIGSEGV, "segmentation fault"},
               {SIGBUS, "bus error"},
               {SIGFPE, "arithmetic fault"},
               {SIGILL, "illegal instruction"},
               {SIGABRT, "abort"}};

struct library {
    const void *base;
    char *label;
    const struct library *next;
};

static const struct library *_Atomic libraries;
static struct sigaction earlier[COUNT_OF(SIGNALS)];

/* Where the file that holds this address is mapped. */
static const void *base_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

static const struct library *library_at(const void *address)
{
    const void *base = base_of(address);
    const struct library *library = libraries;
    while (library && library->base != base)
        library = library->next;
    return library;
}

/* One write, and no allocation: the heap may be damaged. */
static void say(const char *label, const char *what, const char *cause)
{
    char line[2048] = CRASH_PREFIX;
    const char *const parts[] = {label, what, cause};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        g_strlcat(line, parts[i], sizeof line - 1);
    const ssize_t ignored = write(STDERR_FILENO, line, g_strlcat(line, "\n", sizeof line));
    (void)ignored;
}

static void on_crash(int number)
{
    size_t which = 0;
    while (SIGNALS[which].number != number)
        which++;
    sigaction(number, &earlier[which], NULL);
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    for (int i = 0; i < count; i++) {
        const struct library *library = library_at(frames[i]);
        if (library) {
            say(library->label, " crashed: ", SIGNALS[which].meaning);
            _exit(STATUS_FAILED);
        }
    }
    for (const struct library *library = libraries; library; library = library->next)
        say(library->label, " may have caused a crash outside its own code: ", SIGNALS[which].meaning);
    raise(number);
}

static void catch_crashes(void)
{
    /* The first backtrace loads the unwinder, which a handler must not do. */
    void *frame;
    backtrace(&frame, 1);
    /* The handler needs a stack of its own after endless recursion. */
    static char stack[HANDLER_STACK_SIZE];
    stack_t present;
    if (!sigaltstack(NULL, &present) && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaction(SIGNALS[i].number, &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  &earlier[i]);
}

void crash_watch(const void *definition, const char *name)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    (void)locker;
    Dl_info info;
    if (library_at(definition) || !dladdr(definition, &info))
        return;
    if (!libraries)
        catch_crashes();
    struct library *library = NEW(struct library);
    *library = (struct library){info.dli_fbase, g_strdup_printf("%s (%s)", name, info.dli_fname), libraries};
    libraries = library;
}

void crash_now(const void *definition, const char *name, const char *cause)
{
    const struct library *library = library_at(definition);
    fflush(stdout);
    say(library ? library->label : name, " failed: ", cause);
    _exit(STATUS_FAILED);
}
