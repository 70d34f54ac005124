/* Runs a recorded statement again, measures it, and undoes it. */
#ifndef IDXADVISE_ACT_REPLAY_H
#define IDXADVISE_ACT_REPLAY_H

#include "compat.h"

#include "model/record.h"

typedef struct Measurement
{
	const char *refusal; /* why it was not run */
	const char *failure; /* the error that it raised */
	bool measured;
	int64 pages;
	double ms;
	bool index_used;
} Measurement;

extern Measurement replay(const Statement *statement, bool writes, const List *indexes);

#endif
