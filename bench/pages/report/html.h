/* A page's document as text for a browser. Release each with g_free(). */
#pragma once

#include <jansson.h>

/* One file that needs no other. */
char *html_of_page(const json_t *document);
/* The document alone, as compact JSON with no "<" in it. */
char *json_of_page(const json_t *document);
