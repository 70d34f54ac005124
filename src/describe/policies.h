/* Which conditions row security lets an index search, though they are not leakproof. */
#ifndef IDXADVISE_DESCRIBE_POLICIES_H
#define IDXADVISE_DESCRIBE_POLICIES_H

#include "describe/quals.h"

/* The first condition that a table's policies put on what a role reads. */
typedef struct Policy
{
	bool restricts; /* false if there is none */
	int nquals;
	Qual *quals;
} Policy;

extern Policy policy_of(Relation table, Oid role, CmdType command);
extern bool policy_has(const Policy *policy, const Qual *qual);

#endif
