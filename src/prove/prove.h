/* Measures statements without and with a real index, and leaves nothing behind. */
#ifndef IDXADVISE_PROVE_PROVE_H
#define IDXADVISE_PROVE_PROVE_H

#include "prove/replay.h"

/* What the index does to one statement. */
typedef struct ProofTrial
{
	const Statement *statement;
	int limit_ms; /* of each run */
	Measurement before;
	Measurement after;
	const char *difference; /* between its rows before and after */
	const char *status;
	const char *detail; /* why it was skipped or stopped, or how it failed */
} ProofTrial;

typedef struct Proof
{
	int ntrials;
	ProofTrial *trials;
	int64 index_bytes;
} Proof;

extern Proof prove(const Evidence *evidence, const char *ddl, bool writes);

#endif
