/*
 * Checks a user's CREATE INDEX, and writes its definition out again.
 *
 * The user's text is never passed on: it has comments, and names that depend on
 * the search path of the connection that asked.
 */
#include "rollout/wanted.h"

#include "access/amapi.h"
#include "access/relation.h"
#include "access/reloptions.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "commands/tablecmds.h"
#include "commands/tablespace.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/ruleutils.h"

#include "describe/deparse.h"
#include "guard/guard.h"
#include "rollout/existing.h"
#include "rollout/qualify.h"
#include "rollout/resolve.h"
#include "search/methods/method.h"
#include "sqltext/sql_text.h"

static void
check_table(Relation table)
{
	char kind = table->rd_rel->relkind;

	if ((kind != RELKIND_RELATION && kind != RELKIND_MATVIEW &&
		 kind != RELKIND_PARTITIONED_TABLE) ||
		IsSystemRelation(table) || RELATION_IS_OTHER_TEMP(table))
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("ddl is for \"%s\", which cannot be indexed", RelationGetRelationName(table)),
			errhint("Name a table or a materialized view of your own."));
}

/* The server would refuse these too, but only after other steps had run. */
static void
check_unique_on(Oid relid, const IndexDef *index)
{
	Relation table = table_open(relid, NoLock);
	PartitionKey key = RelationGetPartitionKey(table);

	if (table->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("a unique index cannot cover foreign partition \"%s\"",
					   RelationGetRelationName(table)),
				errhint("Leave out UNIQUE."));
	for (int p = 0; key != NULL && p < key->partnatts; p++)
	{
		const char *column = get_attname(relid, key->partattrs[p], true);
		bool found = false;

		for (int k = 0; k < index->nkeys; k++)
			found |=
				!index->keys[k].is_expression && text_compare(index->keys[k].name, column) == 0;
		if (!found)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a unique index must have the whole partition key of \"%s\"",
						   RelationGetRelationName(table)),
					errhint("Add the partition key's columns, or leave out UNIQUE."));
	}
	table_close(table, NoLock);
}

/* Refuses options, a tablespace or a key that would fail only when a step runs. */
static void
check_definition(const IndexStmt *raw, const IndexParts *parts)
{
	Bitmapset *columns = NULL;

	index_reloptions(GetIndexAmRoutineByAmId(parts->method, false)->amoptions,
					 transformRelOptions((Datum) 0, raw->options, NULL, NULL, false, false), true);
	if (raw->tableSpace != NULL)
		get_tablespace_oid(raw->tableSpace, false);
	pull_varattnos((Node *) list_make2(parts->columns, parts->predicate), SUBJECT_VARNO, &columns);
	if (bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, columns))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("an index on a whole row is not supported"),
				errhint("Pass the function the columns that it needs."));
}

/* Deparses what stands between the table's name and WITH, with every name qualified. */
static const char *
columns_of(const Wanted *wanted, const IndexParts *parts)
{
	const IndexDef *index = &wanted->definition.index;
	const IndexStmt *raw = wanted->raw;
	StringInfoData sql;

	initStringInfo(&sql);
	if (strcmp(index->method, DEFAULT_METHOD) != 0)
		appendStringInfo(&sql, "USING %s ", quote_identifier(index->method));
	for (int k = 0; k < index->nkeys; k++)
	{
		List *options = list_nth_node(IndexElem, raw->indexParams, k)->opclassopts;
		Key key = index->keys[k];

		if (options != NIL)
			key.opclass = psprintf("%s (%s)", generate_opclass_name(parts->classes[k]),
								   deparse_options(options));
		appendStringInfo(&sql, "%s%s", k == 0 ? "(" : ", ", deparse_keys(&key, 1, true));
	}
	appendStringInfoChar(&sql, ')');
	if (index->nincluded > 0)
		appendStringInfo(&sql, " INCLUDE (%s)",
						 deparse_keys(index->included, index->nincluded, false));
	if (raw->nulls_not_distinct)
		appendStringInfoString(&sql, " NULLS NOT DISTINCT");
	return sql_on_one_line(qualify_definition(sql.data));
}

static const char *
where_of(const Wanted *wanted)
{
	const char *predicate = wanted->definition.predicate;

	return predicate ? psprintf(" WHERE %s", sql_on_one_line(qualify_expression(predicate))) : "";
}

/* A proof builds the raw statement, whose names must not be looked up in another way. */
static void
qualify_raw(Wanted *wanted)
{
	const IndexStmt *qualified =
		parse_user_index(psprintf("CREATE INDEX ON t %s%s", wanted->columns, wanted->where));

	wanted->raw->indexParams = qualified->indexParams;
	wanted->raw->whereClause = qualified->whereClause;
}

/*
 * Leaves the table and its partitions locked against dropping, before any of their
 * indexes, as DDL would.  Ownership is checked before any lock is taken.
 */
Wanted
wanted_index(const char *ddl, bool must_own)
{
	Wanted wanted = {.raw = parse_user_index(ddl)};

	wanted.relid = RangeVarGetRelidExtended(wanted.raw->relation, AccessShareLock, 0,
											must_own ? RangeVarCallbackOwnsRelation : NULL, NULL);

	Relation table = relation_open(wanted.relid, NoLock);
	Subject subject = subject_of(table);

	check_table(table);
	relation_close(table, NoLock);

	/* That one says how to build it, which the steps decide anew. */
	foreach_ptr (DefElem, option,
				 is_hypertable(wanted.relid) ? list_copy(wanted.raw->options) : NIL)
		if (text_compare(option->defnamespace, TIMESCALE_OPTIONS) == 0)
			wanted.raw->options = list_delete_ptr(wanted.raw->options, option);

	List *tables = with_partitions(wanted.relid);
	bool misled = search_path_misleads(wanted.relid, wanted.raw, ddl);
	int level = misled ? guard_fix_deparsing() : NewGUCNestLevel();
	IndexParts parts = analyze_user_index(wanted.relid, wanted.raw, ddl);
	const IndexDef *index = &wanted.definition.index;

	check_definition(wanted.raw, &parts);
	guard_fix_deparsing();
	wanted.definition = definition_of_statement(&subject, wanted.raw, &parts);
	wanted.columns = columns_of(&wanted, &parts);
	wanted.where = where_of(&wanted);
	wanted.implicit_operator =
		has_implicit_operator((Node *) list_make2(parts.columns, parts.predicate), NULL);
	if (misled)
		qualify_raw(&wanted);
	AtEOXact_GUC(true, level);
	if (parts.unique)
		foreach_oid (relid, tables)
			check_unique_on(relid, index);
	return wanted;
}

/* Is this index, of the wanted one's table or of a partition, defined just as it is? */
bool
wanted_matches(const Wanted *wanted, Oid indexid)
{
	IndexFlags flags = index_flags(indexid);
	Relation table = table_open(flags.table, NoLock);
	Subject subject = subject_of(table);
	int level = guard_fix_deparsing();
	Definition definition = definition_of_index(&subject, indexid);

	AtEOXact_GUC(true, level);
	table_close(table, NoLock);
	return !flags.exclusion && flags.immediate &&
		   strcmp(wanted->definition.signature, definition.signature) == 0;
}
