/* Runs a recorded statement again, measures it, and undoes it. */
#ifndef IDXADVISE_PROVE_REPLAY_H
#define IDXADVISE_PROVE_REPLAY_H

#include "evidence/record.h"
#include "prove/digest.h"
#include "prove/stage.h"

typedef struct Measurement
{
	const char *refusal; /* why it was not run */
	const char *failure; /* the error that it raised */
	bool stopped;        /* it ran out of time */
	bool measured;
	int64 pages;
	double ms;
	List *indexes; /* the OIDs of those that its plan scans */
	Digest digest;
} Measurement;

#define has_run(measurement) ((measurement)->measured || (measurement)->stopped)

extern List *replay_tables(const Statement *statement);
extern int replay_limit_ms(const Record *record);
extern bool can_replay(const Stage *stage, const Record *record);
extern Measurement replay(const Stage *stage, const Record *record);
extern const char *replay_difference(const Stage *stage, const Record *record,
									 const Measurement *before, const Measurement *after);

#endif
