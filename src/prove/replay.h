/* Runs a recorded statement again, measures it, and undoes it. */
#ifndef IDXADVISE_PROVE_REPLAY_H
#define IDXADVISE_PROVE_REPLAY_H

#include "compat.h"

#include "utils/snapshot.h"

#include "prove/digest.h"
#include "evidence/record.h"

typedef struct Measurement
{
	const char *refusal; /* why it was not run */
	const char *failure; /* the error that it raised */
	bool stopped;        /* it ran out of time */
	bool measured;
	int64 pages;
	double ms;
	bool index_used;
	Digest digest;
} Measurement;

/* What the replays of one proof share. */
typedef struct Stage
{
	bool writes;
	Snapshot snapshot;
	List *locked;  /* the tables that nobody else can write to */
	List *indexes; /* whose use is to be reported; NIL before the build */
} Stage;

extern int replay_limit_ms(const Record *record);
extern Measurement replay(const Stage *stage, const Statement *statement, int limit_ms);
extern Digest replay_digest(const Stage *stage, const Statement *statement, int limit_ms);

#endif
