#include "common/io/secret_file.h"

#include <errno.h>
#include <stdio.h>

bool secret_from_file(struct secret *secret, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_input(error, "cannot read the run secret from %s: %s", path, strerror(errno));
    char line[4096];
    const char *text = fgets(line, sizeof line, file) ? line : "";
    fclose(file);
    return secret_from_text(secret, text, error) || error_context(error, "%s", path);
}
