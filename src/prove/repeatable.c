/*
 * Tells how much of a query's result is the same under every correct plan.
 *
 * An index changes the order in which rows are met, and SQL leaves much to that
 * order: which rows a LIMIT keeps among ties, what array_agg or a sum of floats
 * gives, and which of two equal values stands for a group.  Whatever is not
 * known to be free of it is taken to vary.  Both runs have the same snapshot.
 */
#include "prove/repeatable.h"

#include "access/nbtree.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

static bool varies(Node *node, void *locked);

/*
 * Do equal values of the type look the same?  1.0 and 1.00 do not, nor do 'a' and 'A'
 * under a nondeterministic collation.  B-tree deduplication asks the same question.
 */
static bool
equal_is_identical(Oid type, Oid collation)
{
	const TypeCacheEntry *entry = lookup_type_cache(getBaseType(type), TYPECACHE_BTREE_OPFAMILY);
	Oid function = get_opfamily_proc(entry->btree_opf, entry->btree_opintype, entry->btree_opintype,
									 BTEQUALIMAGE_PROC);

	return OidIsValid(function) && (OidIsValid(collation) || !type_is_collatable(type)) &&
		   DatumGetBool(
			   OidFunctionCall1Coll(function, collation, ObjectIdGetDatum(entry->btree_opintype)));
}

static bool
ties_are_identical(const void *expression)
{
	return equal_is_identical(exprType(expression), exprCollation(expression));
}

static bool
is_sort_key(const TargetEntry *entry, List *clauses)
{
	return get_sortgroupref_clause_noerr(entry->ressortgroupref, clauses) != NULL;
}

/* May the aggregate's result depend on the order of its input? */
static bool
aggregate_varies(const Aggref *aggregate)
{
	static const char *const orderless[] = {"count",   "bool_and", "bool_or", "every",
											"bit_and", "bit_or",   "bit_xor"};
	const char *name = get_func_name(aggregate->aggfnoid);

	if (aggregate->aggfnoid >= FirstNormalObjectId)
		return true;
	for (size_t i = 0; i < lengthof(orderless); i++)
		if (strcmp(name, orderless[i]) == 0)
			return false;
	if (strcmp(name, "sum") == 0 || strcmp(name, "avg") == 0)
		return aggregate->aggtype == FLOAT4OID || aggregate->aggtype == FLOAT8OID;
	if (strcmp(name, "min") == 0 || strcmp(name, "max") == 0)
		return !ties_are_identical(aggregate);

	/* Any other must be given its input in one order, as in array_agg(id ORDER BY id). */
	foreach_ptr (const TargetEntry, argument, aggregate->args)
		if (!IsA(argument->expr, Const) &&
			!(is_sort_key(argument, aggregate->aggorder) && ties_are_identical(argument->expr)))
			return true;
	return false;
}

/* A user's function that is not immutable may run any query. */
static bool
hides_queries(Oid function, void *unused)
{
	if (function < FirstNormalObjectId || func_volatile(function) == PROVOLATILE_IMMUTABLE)
		return false;

	Oid language = GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function));

	return language != ClanguageId && language != INTERNALlanguageId;
}

/* A proof changes the catalog, and its snapshot covers neither sequences nor other servers. */
static bool
table_varies(const RangeTblEntry *entry)
{
	return entry->rtekind == RTE_RELATION &&
		   (entry->relid < FirstNormalObjectId || entry->relkind == RELKIND_FOREIGN_TABLE ||
			entry->relkind == RELKIND_SEQUENCE || entry->tablesample != NULL);
}

/* Locking or changing a row finds its newest version, whatever the snapshot. */
static bool
sees_other_writers(const Query *query, const List *locked)
{
	foreach_ptr (const RowMarkClause, mark, query->rowMarks)
	{
		const RangeTblEntry *entry = rt_fetch(mark->rti, query->rtable);

		if (mark->waitPolicy == LockWaitSkip ||
			(entry->rtekind == RTE_RELATION && !list_member_oid(locked, entry->relid)))
			return true;
	}
	return query->resultRelation > 0 &&
		   (query->commandType != CMD_INSERT || query->onConflict != NULL) &&
		   !list_member_oid(locked, rt_fetch(query->resultRelation, query->rtable)->relid);
}

/* Does it keep some rows and drop others by their order? */
static bool
picks_rows(const Query *query)
{
	return query->limitCount != NULL || query->limitOffset != NULL || query->hasDistinctOn;
}

static bool
is_grouping_key(const TargetEntry *entry, const Query *query)
{
	return is_sort_key(entry, query->groupClause) || is_sort_key(entry, query->distinctClause);
}

/* Does one value stand for others that are equal to it, but may look different? */
static bool
picks_values(const Query *query)
{
	foreach_node (TargetEntry, entry, query->targetList)
		if (is_grouping_key(entry, query) && !ties_are_identical(entry->expr))
			return true;
	return false;
}

static bool
set_operation_varies(const SetOperationStmt *operation)
{
	for (int c = 0; operation->groupClauses != NIL && c < list_length(operation->colTypes); c++)
		if (!equal_is_identical(list_nth_oid(operation->colTypes, c),
								list_nth_oid(operation->colCollations, c)))
			return true;
	return false;
}

/* May the number of the query's rows vary? */
static bool
count_varies(const Query *query, void *locked)
{
	Query rest = *query;

	rest.targetList = rest.returningList = NIL;
	foreach_ptr (const TargetEntry, entry, query->targetList)
		if ((query->hasTargetSRFs || is_grouping_key(entry, query) ||
			 (query->limitOption == LIMIT_OPTION_WITH_TIES &&
			  is_sort_key(entry, query->sortClause))) &&
			varies((Node *) entry->expr, locked))
			return true;
	return sees_other_writers(query, locked) || (query->hasTargetSRFs && query->hasDistinctOn) ||
		   query_tree_walker(&rest, varies, locked, QTW_EXAMINE_RTES_BEFORE);
}

/* A walker.  Anything in a subquery can decide which rows the query above it returns. */
static bool
varies(Node *node, void *locked)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return table_varies((RangeTblEntry *) node);
	if (IsA(node, Query))
	{
		const Query *query = (Query *) node;

		return query->commandType != CMD_SELECT || picks_rows(query) || picks_values(query) ||
			   count_varies(query, locked) || varies((Node *) query->targetList, locked);
	}
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK)
		return count_varies(castNode(Query, ((SubLink *) node)->subselect), locked);
	return IsA(node, WindowFunc) ||
		   (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == ARRAY_SUBLINK) ||
		   (IsA(node, Aggref) && aggregate_varies((Aggref *) node)) ||
		   (IsA(node, SetOperationStmt) && set_operation_varies((SetOperationStmt *) node)) ||
		   check_functions_in_node(node, hides_queries, NULL) ||
		   expression_tree_walker(node, varies, locked);
}

/*
 * True if the number of rows that the query returns or affects is repeatable.
 * "entries" then gets the resno of each target entry whose values are as well.
 * Nobody else can write to the "locked" tables.
 */
bool
query_is_repeatable(Query *query, const List *locked, Bitmapset **entries)
{
	void *context = unconstify(List *, locked);
	bool inexact_groups = picks_values(query);

	*entries = NULL;
	if (contain_volatile_functions((Node *) query) || count_varies(query, context))
		return false;
	if (query->commandType != CMD_SELECT)
		return true;

	/* Whichever of the tied rows are picked, their sort keys are the same. */
	foreach_ptr (SortGroupClause, sgClause, picks_rows(query) ? query->sortClause : NIL)
	{
		const TargetEntry *key = get_sortgroupclause_tle(sgClause, query->targetList);

		if (inexact_groups || varies((Node *) key->expr, context))
			break;
		if (ties_are_identical(key->expr))
			*entries = bms_add_member(*entries, key->resno);
	}

	/* An aggregate without groups gives one row, so a LIMIT has none to choose among. */
	if (picks_rows(query) && !(query->hasAggs && query->groupClause == NIL))
		return true;
	foreach_ptr (const TargetEntry, entry, query->targetList)
		if (!entry->resjunk && !varies((Node *) entry->expr, context) &&
			(!inexact_groups || (IsA(entry->expr, Aggref) && query->distinctClause == NIL)))
			*entries = bms_add_member(*entries, entry->resno);
	return true;
}
