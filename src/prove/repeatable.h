/* Tells how much of a query's result is the same under every correct plan. */
#ifndef IDXADVISE_PROVE_REPEATABLE_H
#define IDXADVISE_PROVE_REPEATABLE_H

#include "compat.h"

extern bool query_is_repeatable(Query *query, const List *locked, Bitmapset **entries);

#endif
