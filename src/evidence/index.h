/* IndexDef: one form for the catalog's indexes, for candidates and for a user's DDL. */
#ifndef IDXADVISE_EVIDENCE_INDEX_H
#define IDXADVISE_EVIDENCE_INDEX_H

#include "evidence/scan.h"

typedef struct IndexDef
{
	const char *name; /* NULL for a candidate */
	const char *method;
	int nkeys;
	Key *keys;
	int nincluded;
	Key *included;
	int npredicate;
	Qual *predicate; /* all must hold */
	bool unique;
} IndexDef;

extern int index_compare(const IndexDef *a, const IndexDef *b);
extern bool index_reads(const IndexDef *index, const char *column);
extern bool index_has_key(const IndexDef *index, const Key *key);
extern bool index_has_expression(const IndexDef *index);
extern void index_add_key(IndexDef *index, const Key *key);
extern void index_add_order(IndexDef *index, const TableScan *scan);

#endif
