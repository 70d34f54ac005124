/*
 * Describes existing indexes.
 *
 * Expressions and predicates are read from pg_index, not from the relation
 * cache, which would run their owners' functions to fold constants.
 */
#include "describe/indexes.h"

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "describe/opclasses.h"
#include "describe/quals.h"
#include "guard/gucs.h"
#include "lookups.h"

static Oid
vector_item(HeapTuple tuple, AttrNumber column, int position)
{
	bool isnull;
	Pointer vector = DatumGetPointer(SysCacheGetAttr(INDEXRELID, tuple, column, &isnull));

	if (column == Anum_pg_index_indoption)
		return (Oid) ((int2vector *) vector)->values[position];
	return ((oidvector *) vector)->values[position];
}

static bool
is_user_function(Oid function, void *unused)
{
	return function >= FirstNormalObjectId;
}

static bool
find_user_code(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, CoerceToDomain) || IsA(node, CoerceViaIO) ||
		   check_functions_in_node(node, is_user_function, NULL) ||
		   expression_tree_walker(node, find_user_code, unused);
}

/* A plan has "flag" for "flag = true", and one constant for a list of literals. */
Expr *
expression_as_planned(Expr *condition)
{
	if (find_user_code((Node *) condition, NULL))
		return condition;
	return (Expr *) eval_const_expressions(NULL, (Node *) condition);
}

static void
describe_predicate(const Subject *subject, Expr *predicate, IndexDef *index)
{
	static const Circumstances none;

	foreach_ptr (Expr, condition, make_ands_implicit(predicate))
		if (is_andclause(condition))
			describe_predicate(subject, condition, index);
		else
			APPEND(index->predicate, index->npredicate) =
				qual_describe(subject, expression_as_planned(condition), &none);
}

IndexDef
parts_describe(const Subject *subject, const IndexParts *parts)
{
	IndexDef index = {.method = get_am_name(parts->method), .unique = parts->unique};

	for (int i = 0; i < list_length(parts->columns); i++)
	{
		Expr *expression = list_nth(parts->columns, i);

		if (i >= parts->nkeys)
		{
			APPEND(index.included, index.nincluded) = key_describe(subject, expression, InvalidOid);
			continue;
		}

		Key key = key_describe(subject, expression, parts->collations[i]);

		key_set_class(&key, exprType((Node *) expression_strip(expression)), parts->method,
					  parts->classes[i]);
		key.descending = (parts->options[i] & INDOPTION_DESC) != 0;
		key.nulls_first = (parts->options[i] & INDOPTION_NULLS_FIRST) != 0;
		APPEND(index.keys, index.nkeys) = key;
	}
	describe_predicate(subject, parts->predicate, &index);
	return index;
}

/* A partition's index goes by the name of the index on the root that it is part of. */
IndexDef
index_describe(const Subject *subject, Oid indexid)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(indexid));

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("index with OID %u was dropped", indexid));

	Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);
	List *expressions = (List *) stored_tree(INDEXRELID, tuple, Anum_pg_index_indexprs);
	IndexParts parts = {.method =
							GetSysCacheOid1(RELOID, Anum_pg_class_relam, ObjectIdGetDatum(indexid)),
						.nkeys = form->indnkeyatts,
						.predicate = (Expr *) stored_tree(INDEXRELID, tuple, Anum_pg_index_indpred),
						.unique = form->indisunique};

	for (int i = 0, used = 0; i < form->indnatts; i++)
	{
		AttrNumber number = form->indkey.values[i];

		parts.columns =
			lappend(parts.columns, number != 0 ? column_expression(subject->relid, number)
											   : list_nth(expressions, used++));
	}
	for (int i = 0; i < parts.nkeys; i++)
	{
		parts.classes[i] = vector_item(tuple, Anum_pg_index_indclass, i);
		parts.collations[i] = vector_item(tuple, Anum_pg_index_indcollation, i);
		parts.options[i] = (int16) vector_item(tuple, Anum_pg_index_indoption, i);
	}
	ReleaseSysCache(tuple);

	IndexDef index = parts_describe(subject, &parts);

	index.name = get_rel_name(whole_of(indexid));
	return index;
}

/* All false for InvalidOid, and for an index that was dropped meanwhile. */
IndexFlags
index_flags(Oid indexid)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(indexid));
	IndexFlags flags = {0};

	if (HeapTupleIsValid(tuple))
	{
		Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);

		flags = (IndexFlags){.table = form->indrelid,
							 .valid = form->indisvalid,
							 .unique = form->indisunique,
							 .exclusion = form->indisexclusion,
							 .immediate = form->indimmediate,
							 .nulls_not_distinct = form->indnullsnotdistinct,
							 .replica_identity = form->indisreplident,
							 .clustered = form->indisclustered,
							 .check_xmin = form->indcheckxmin};
		ReleaseSysCache(tuple);
	}
	return flags;
}

/* Their OIDs.  One that is part of an unfinished index on the root does not count yet. */
List *
valid_indexes(Relation relation)
{
	List *valid = NIL;

	foreach_oid (indexid, RelationGetIndexList(relation))
		if (index_flags(indexid).valid && index_flags(whole_of(indexid)).valid)
			valid = lappend_oid(valid, indexid);
	return valid;
}

int
describe_valid_indexes(Relation relation, IndexDef **indexes)
{
	Subject subject = subject_of(relation);
	int count = 0;

	*indexes = NULL;
	foreach_oid (indexid, valid_indexes(relation))
		APPEND(*indexes, count) = index_describe(&subject, indexid);
	return count;
}

/* It enforces something, or replication or CLUSTER goes by it: no other index can stand in. */
bool
index_is_required(Oid indexid)
{
	IndexFlags flags = index_flags(indexid);
	bool gone = !OidIsValid(flags.table);

	return gone || flags.unique || flags.exclusion || flags.replica_identity || flags.clustered;
}

/* The record of the whole table, with this part's indexes and no columns yet. */
TableNote
table_note_of(Relation relation)
{
	Oid root = whole_of(RelationGetRelid(relation));
	int level = guard_fix_deparsing();
	TableNote note = {.schema = get_namespace_name(get_rel_namespace(root)),
					  .name = get_rel_name(root),
					  .partitioned = get_rel_relkind(root) == RELKIND_PARTITIONED_TABLE ||
									 is_hypertable(root)};

	note.nindexes = describe_valid_indexes(relation, &note.indexes);
	AtEOXact_GUC(true, level);
	return note;
}
