/* Decides which entries a full store gives up first. */
#ifndef IDXADVISE_STORE_EVICTION_H
#define IDXADVISE_STORE_EVICTION_H

#include "compat.h"

/* In the order in which entries go. */
typedef enum Standing
{
	STANDING_AT_RISK,  /* a statement that wasted nothing */
	STANDING_SURPLUS,  /* one of the many entries of one statement */
	STANDING_ORDINARY, /* it stays or goes by its worth */
	STANDING_RESERVED  /* it fits the room that is reserved for its database */
} Standing;

/* What eviction needs to know of an entry. */
typedef struct Occupant
{
	int32 slot;
	const char *database;
	uint64 subject; /* the statement or table that it is evidence of */
	bool at_risk;
	double worth;
	double share; /* of the store, that it takes up */
	Standing standing;
} Occupant;

extern void sort_for_eviction(Occupant *occupants, int count);

#endif
