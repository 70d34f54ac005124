/* Finds the remedy for one statement. */
#ifndef IDXADVISE_REMEDIES_CURE_H
#define IDXADVISE_REMEDIES_CURE_H

#include "remedies/remedies.h"

/* What one call for advice knows of tables' health.  Start it with only "memory" set. */
typedef struct KnownHealth
{
	MemoryContext memory;
	List *tables; /* TableHealth */
} KnownHealth;

extern Remedy *find_cure(StatementInfo *info, KnownHealth *known);

#endif
