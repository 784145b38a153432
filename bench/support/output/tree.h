#pragma once

/* Removes a folder and all within it, following no link. */
void tree_remove(const char *folder);
