/*
 * Plans recorded statements without and with an index that the caller describes.
 *
 * That is the caller's own text: it is read with the caller's rights, and folded as if built.
 */
#include "hypothetical/explain.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "nodes/makefuncs.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "describe/deparse.h"
#include "describe/user_sql.h"
#include "guard/guard.h"
#include "store/visible.h"

/* Only trusted operators may see the statistics; other predicates keep the default share. */
static void
estimate_predicate(const TableProfile *table, Relation root, const IndexParts *parts,
				   IndexDef *index)
{
	for (int p = 0; p < index->npredicate; p++)
		if (!qual_searchable(&index->predicate[p]))
			return;
	if (index->npredicate == 0 || !may_estimate(table, (Node *) parts->predicate))
		return;

	Relation sample = table_open(table->sample, AccessShareLock);
	List *conditions = make_ands_implicit(parts->predicate);

	if (table->partitioned)
		conditions = map_partition_varattnos(conditions, SUBJECT_VARNO, sample, root);
	for (int p = 0; p < index->npredicate; p++)
		index->predicate[p].selectivity = p == 0 ? leaf_selectivity(sample, conditions) : 1;
	table_close(sample, NoLock);
}

typedef struct UserIndex
{
	TableProfile *table;
	Relation relation;
	const IndexParts *parts;
	IndexDef *index;
	HypoIndex *hypo;
} UserIndex;

static void
make_hypo_index(void *argument)
{
	UserIndex *given = argument;

	estimate_predicate(given->table, given->relation, given->parts, given->index);
	for (int k = 0; k < given->index->nkeys && !given->table->partitioned; k++)
		profile_attach_expression(given->table, &given->index->keys[k],
								  list_nth(given->parts->columns, k));
	given->hypo = hypo_index_make(given->table, given->parts, given->index);
}

static HypoIndex *
hypo_index_of_ddl(const char *ddl)
{
	IndexStmt *raw = parse_user_index(ddl);
	Oid relid = RangeVarGetRelid(raw->relation, AccessShareLock, false);
	Relation relation = table_open(relid, NoLock);

	if (!OidIsValid(table_named(get_namespace_name(RelationGetNamespace(relation)),
								RelationGetRelationName(relation))))
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("ddl is for \"%s\", which is not a table that is watched",
				   RelationGetRelationName(relation)),
			errhint("Views, foreign tables, temporary tables and system catalogs get no advice."));

	IndexParts parts = analyze_user_index(relid, raw, ddl);
	TableProfile *table = profile_of_table(relid);
	Subject subject = subject_of(relation);
	IndexDef *index = palloc(sizeof(IndexDef));
	int level = guard_fix_deparsing();

	*index = parts_describe(&subject, &parts);
	AtEOXact_GUC(true, level);
	index->name = raw->idxname ? raw->idxname : choose_index_name(index, table->search.name, 0);
	profile_attach_index(table, index);
	table->profiles = profiles_create();

	UserIndex given = {table, relation, &parts, index};

	guard_as_builder(relid, make_hypo_index, &given);
	table_close(relation, NoLock);
	return given.hypo;
}

/* One for each statement that wasted rows of the index's table. */
List *
what_if(const Evidence *evidence, const char *ddl)
{
	HypoIndex *hypo = hypo_index_of_ddl(ddl);
	List *results = NIL;

	foreach_ptr (Record, record, statements_on_table(evidence, hypo->relid))
	{
		WhatIf *result = palloc0(sizeof(WhatIf));

		result->statement = record->statement;
		result->before = result->after = (Replan){.statement = result->statement, .explain = true};
		result->after.indexes = list_make1(hypo);
		result->failure = replan(&result->before);
		if (result->failure == NULL)
			result->failure = replan(&result->after);
		result->index_used = hypo->used;
		results = lappend(results, result);
	}
	return results;
}
