#include <stdio.h>
#include <string.h>

#include "bench/cli/commands.h"
#include "common/base/memory.h"
#include "common/text/suggest.h"

static const struct paper {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} PAPERS[] = {
    {"sync", command_paper_sync, "Morillo, Orduna and Duato: what sync techniques send, and what that costs"},
    {"allocation", command_paper_allocation,
     "Pulo and Houle: what allocation strategies cost, in 600 scenarios"},
};

static void print_usage(FILE *out)
{
    fputs("Usage:\n  dve paper NAME [options]\n\nRepeats a paper's experiment, beside its published "
          "findings.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(PAPERS); i++)
        fprintf(out, "  %-11s %s\n", PAPERS[i].name, PAPERS[i].summary);
    fputs("\nExample:\n  dve paper allocation --alloc capped\n\n`dve paper NAME --help` lists the options.\n",
          out);
}

int command_paper(int argc, char **argv)
{
    if (argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
        print_usage(stdout);
        return STATUS_DONE;
    }
    if (argc < 2 || argv[1][0] == '-') {
        print_usage(stderr);
        return STATUS_BAD_INPUT;
    }
    struct error error;
    const struct paper *paper = FIND_ROW(PAPERS, "paper", argv[1], &error);
    return paper ? paper->run(argc - 1, argv + 1) : error_report(&error);
}
