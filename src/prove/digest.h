/* Sums up a statement's result in a few bytes, so that two runs can be compared. */
#ifndef IDXADVISE_PROVE_DIGEST_H
#define IDXADVISE_PROVE_DIGEST_H

#include "compat.h"

typedef struct Digest
{
	bool taken; /* false if even the number of rows may depend on the plan */
	bool writes;
	uint64 rows; /* returned, or affected */
	uint64 hash;
	uint64 storage; /* changes if a table that it reads is truncated or rewritten */
} Digest;

extern DestReceiver *digest_start(Digest *digest, Query *query, Query *original,
								  const List *locked);
extern void digest_finish(DestReceiver *receiver, const QueryDesc *query);
extern const char *digest_difference(const Digest *before, const Digest *after);

#endif
