/* Reads indexes from the catalog, by name. */
#ifndef IDXADVISE_DESCRIBE_INDEXES_H
#define IDXADVISE_DESCRIBE_INDEXES_H

#include "describe/keys.h"

#include "evidence/index.h"
#include "families/family.h"

/* An index as OIDs and expression trees, whether it exists or not. */
typedef struct IndexParts
{
	Oid method;
	List *columns; /* the expression of each key, then of each included column */
	int nkeys;
	Oid classes[INDEX_MAX_KEYS];
	Oid collations[INDEX_MAX_KEYS];
	int16 options[INDEX_MAX_KEYS]; /* INDOPTION_ bits */
	Expr *predicate;
	bool unique;
} IndexParts;

/* From pg_index. */
typedef struct IndexFlags
{
	Oid table;
	bool valid;
	bool unique;
	bool exclusion;
	bool immediate;
	bool nulls_not_distinct;
	bool replica_identity;
	bool clustered;
	bool check_xmin;
} IndexFlags;

extern IndexFlags index_flags(Oid indexid);
extern Expr *expression_as_planned(Expr *condition);
extern IndexDef parts_describe(const Subject *subject, const IndexParts *parts);
extern IndexDef index_describe(const Subject *subject, Oid indexid);
extern List *valid_indexes(Relation relation);
extern int describe_valid_indexes(Relation relation, IndexDef **indexes);
extern TableNote table_note_of(Relation relation);
extern bool index_is_required(Oid indexid);

#endif
