/*
 * Collects the indexes that scans lack, one for the statements that can share
 * it.  Only for this database's tables is there a catalog to ask, and then its
 * indexes count, not those last seen.
 */
#include "advise/missing.h"

#include "access/table.h"

#include "advise/labels.h"
#include "describe/indexes.h"
#include "guard/guard.h"
#include "profile/profile.h"
#include "search/matching.h"
#include "search/missing.h"
#include "store/evidence.h"

/* Only an index of page ranges is judged by statistics, and only if its table has some. */
static void
attach_statistics(Oid relid, IndexDef *index)
{
	TableProfile *table = profile_of_table(relid);

	for (Key *key = index->keys; key < index->keys + index->nkeys; key++)
		if (key->is_expression || !profile_attach_key(table, key, InvalidOid)->has_statistics)
			key->stats = NULL;
}

/* A partition can have indexes of its own, so there those last seen count as well. */
static void
read_indexes(void *argument)
{
	TableNote *note = argument;
	IndexDef *indexes;

	guard_begin_describing();

	Relation relation = table_open(table_named(note->schema, note->name), AccessShareLock);
	int count = describe_valid_indexes(relation, &indexes);

	for (int i = 0; i < count; i++)
		if (index_method(&indexes[i])->pages_per_range > 0)
			attach_statistics(RelationGetRelid(relation), &indexes[i]);
	for (int i = 0; i < note->nindexes && note->partitioned; i++)
		APPEND(indexes, count) = note->indexes[i];
	note->indexes = indexes;
	note->nindexes = count;
	table_close(relation, NoLock);
}

static void
refresh_tables(const Evidence *evidence)
{
	for (const Record *record = evidence->tables; record < evidence->tables + evidence->ntables;
		 record++)
		if (strcmp(record->database, evidence_database()) == 0 &&
			OidIsValid(table_named(record->table->schema, record->table->name)))
			guard_try_and_undo(read_indexes, record->table);
}

/* False if a column has been dropped or renamed since the scan was recorded. */
static bool
has_columns(const TableNote *table, const IndexDef *index)
{
	Strings columns = {0};

	for (int c = 0; c < table->ncolumns; c++)
		APPEND(columns.items, columns.count) = table->columns[c].name;
	for (const Key *key = index->keys; key < index->keys + index->nkeys; key++)
		if (key->is_expression ? !strings_within(&key->columns, &columns)
							   : !strings_have(&columns, key->name))
			return false;
	return true;
}

static int
widest_first(const ListCell *left, const ListCell *right)
{
	const Missing *a = lfirst(left);
	const Missing *b = lfirst(right);

	ORDER_BY(strcmp(a->database, b->database));
	ORDER_BY(strcmp(a->table->schema, b->table->schema));
	ORDER_BY(strcmp(a->table->name, b->table->name));
	ORDER_BY(COMPARE(b->index.nkeys, a->index.nkeys));
	ORDER_BY(index_compare(&a->index, &b->index));
	return COMPARE(((Statement *) linitial(a->statements))->statement_id,
				   ((Statement *) linitial(b->statements))->statement_id);
}

/* One Missing for each scan and index, with the indexes that could cover others first. */
static List *
list_each(const Evidence *evidence)
{
	List *all = NIL;

	for (const Record *record = evidence->statements;
		 record < evidence->statements + evidence->nstatements; record++)
		for (int s = 0; s < record->statement->nscans; s++)
		{
			const TableScan *scan = &record->statement->scans[s];
			const TableNote *table =
				evidence_table(evidence, record->database, scan->schema, scan->table);
			IndexDef indexes[MAX_ARMS];
			int count = table ? missing_indexes(scan, table, indexes) : 0;

			for (int i = 0; i < count; i++)
				if (has_columns(table, &indexes[i]))
				{
					Missing *missing = palloc(sizeof(Missing));

					*missing = (Missing){record->database, table, indexes[i],
										 list_make1(record->statement)};
					all = lappend(all, missing);
				}
		}
	list_sort(all, widest_first);
	return all;
}

static void
give_name(Missing *missing, List **names)
{
	const TableNote *table = missing->table;
	bool here = strcmp(missing->database, evidence_database()) == 0;

	for (int i = 0; i < table->nindexes; i++)
		*names = lappend(*names, (char *) table->indexes[i].name);
	missing->index.name = free_index_name(
		&missing->index, table->name,
		here ? list_make1_oid(table_named(table->schema, table->name)) : NIL, *names);
	*names = lappend(*names, (char *) missing->index.name);
}

/* In the order of databases and tables. */
List *
find_missing(const Evidence *evidence)
{
	List *found = NIL;
	List *on_table = NIL;
	List *names = NIL;

	refresh_tables(evidence);
	foreach_ptr (Missing, missing, list_each(evidence))
	{
		int wider = 0;

		if (on_table != NIL && ((Missing *) linitial(on_table))->table != missing->table)
			on_table = names = NIL;
		while (wider < list_length(on_table) &&
			   !index_covers(&((Missing *) list_nth(on_table, wider))->index, &missing->index))
			wider++;
		if (wider < list_length(on_table))
		{
			Missing *shared = list_nth(on_table, wider);

			shared->statements = list_concat(shared->statements, missing->statements);
			continue;
		}
		give_name(missing, &names);
		on_table = lappend(on_table, missing);
		found = lappend(found, missing);
	}
	return found;
}
