/* Guesses the search_path of a statement, which neither a log nor pg_stat_statements keeps. */
#ifndef IDXADVISE_INGEST_PATHS_H
#define IDXADVISE_INGEST_PATHS_H

#include "compat.h"

extern List *paths_to_try(const char *text, const char *given);

#endif
