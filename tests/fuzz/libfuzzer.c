/* dve-fuzz --target=NAME CORPUS|INPUT [libFuzzer's options]. With no target, it lists their names. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/targets.h"

static const struct fuzz_target *target = FUZZ_TARGETS;

// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *flag = *argc > 2 ? (*argv)[1] : "";
    while (target->name && strcmp(flag, text_printf("--target=%s", target->name)) != 0)
        target++;
    if (!target->name) {
        for (target = FUZZ_TARGETS; target->name; target++)
            puts(target->name);
        exit(*argc > 1);
    }
    const char *corpus = (*argv)[2];
    for (size_t i = 0; target->seeds[i] && g_file_test(corpus, G_FILE_TEST_IS_DIR); i++)
        g_file_set_contents(text_printf("%s/seed%zu", corpus, i), target->seeds[i], -1, NULL);
    return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((struct bytes){data, size});
    return 0;
}
