/* The causes that make a run invalid, declared once. */
#pragma once

/* X(CONSTANT, name in files, meaning). A cause can bring about those below it, as a dead process loses
 * moves, so the first of a run's causes is the one to put right. */
#define PROBLEM_CAUSES(X) \
    X(PROCESS, "process", "a process died, stalled or never started") \
    X(RECORDS, "records", "a part of the results is missing, unreadable or could not be written") \
    X(WINDOW, "window", "the measured window is empty, or not the steady state") \
    X(FULL_LINK, "full link", "a host's own link could not carry what was sent") \
    X(SMALL_BUFFER, "small buffer", "datagrams were lost at a socket that was granted too little room") \
    X(CUT_LINK, "cut link", "two running processes could not reach each other") \
    X(STRATEGY, "strategy", "the named strategy did not make the decisions") \
    X(BOTS, "bots", "the bots did not keep up") \
    X(UNEXPLAINED_LOSS, "unexplained loss", "work was lost, and nothing that was counted says why")

enum problem_cause {
#define X(constant, name, meaning) PROBLEM_##constant,
    PROBLEM_CAUSES(X)
#undef X
    PROBLEM_KINDS
};

struct problem {
    enum problem_cause cause;
    char *text;
};

extern const char *const PROBLEM_NAMES[PROBLEM_KINDS];

/* PROBLEM_PROCESS for NULL or an unknown name, as in the files of a release that named no causes. */
enum problem_cause problem_cause_named(const char *name);
