#pragma once

/* -1, 0 or 1, for a comparison function. To break ties, write `ORDER(a, b) ?: ORDER(c, d)`. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
