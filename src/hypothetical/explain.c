/* The index is the caller's own text: it is read with the caller's rights, and folded as if built.
 */
#include "hypothetical/explain.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "store/visible.h"
#include "guard/guard.h"
#include "catalog/partition.h"
#include "describe/user_sql.h"
#include "describe/deparse.h"

/* Only trusted operators may see the statistics; other predicates keep the default share. */
static void
estimate_predicate(const TableFacts *table, Relation root, const IndexParts *parts, IndexDef *index)
{
	for (int p = 0; p < index->npredicate; p++)
		if (!term_searchable(&index->predicate[p]))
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

typedef struct Pasted
{
	const TableFacts *table;
	Relation relation;
	const IndexParts *parts;
	IndexDef *index;
	Imagined *imagined;
} Pasted;

static void
imagine_pasted(void *argument)
{
	Pasted *pasted = argument;

	estimate_predicate(pasted->table, pasted->relation, pasted->parts, pasted->index);
	pasted->imagined = imagine(pasted->table, pasted->parts, pasted->index);
}

static Imagined *
imagine_ddl(const char *ddl)
{
	IndexStmt *raw = pasted_index(ddl);
	Oid relid = RangeVarGetRelid(raw->relation, AccessShareLock, false);
	Relation relation = table_open(relid, NoLock);

	if (!OidIsValid(table_named(get_namespace_name(RelationGetNamespace(relation)),
								RelationGetRelationName(relation))))
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("ddl is for \"%s\", which is not a table that is watched",
				   RelationGetRelationName(relation)),
			errhint("Views, foreign tables, temporary tables and system catalogs get no advice."));

	IndexParts parts = pasted_index_parts(relid, raw, ddl);
	TableFacts *table = facts_of_table(relid);
	Subject subject = subject_of(relation);
	IndexDef *index = palloc(sizeof(IndexDef));
	int level = guard_pin_spelling();

	*index = parts_describe(&subject, &parts);
	AtEOXact_GUC(true, level);
	index->name = raw->idxname ? raw->idxname : spell_index_name(index, table->model.name, 0);
	facts_attach_index(table, index);

	Pasted pasted = {table, relation, &parts, index};

	guard_as_builder(relid, imagine_pasted, &pasted);
	table_close(relation, NoLock);
	return pasted.imagined;
}

/* One for each statement that wasted rows of the index's table. */
List *
what_if(const Evidence *evidence, const char *ddl)
{
	Imagined *imagined = imagine_ddl(ddl);
	List *results = NIL;
	ListCell *cell;

	foreach (cell, statements_on_table(evidence, imagined->relid))
	{
		WhatIf *result = palloc0(sizeof(WhatIf));

		result->statement = ((Record *) lfirst(cell))->statement;
		result->before = result->after = (Replan){.statement = result->statement, .explain = true};
		result->after.indexes = list_make1(imagined);
		result->failure = replan(&result->before);
		if (result->failure == NULL)
			result->failure = replan(&result->after);
		result->index_used = imagined->used != 0;
		results = lappend(results, result);
	}
	return results;
}
