/* Makes a table's record of a statement that writes to it, as observe/tables.c does of a run. */
#include "ingest/writes.h"

#include "access/table.h"

#include "describe/indexes.h"
#include "observe/table_records.h"
#include "store/fields.h"

static bool
is_assigned(const Query *query, AttrNumber column)
{
	const TargetEntry *target = get_tle_by_resno(query->targetList, column);

	return query->commandType == CMD_UPDATE && target != NULL && !target->resjunk;
}

static TableNote *
note_of(const Query *query, Oid relid)
{
	Relation relation = table_open(relid, AccessShareLock);
	TableNote *note = NEW_ARRAY(TableNote, 1);

	*note = table_note_of(relation);
	note->inserted = query->commandType == CMD_INSERT || query->commandType == CMD_MERGE;
	note->updated = query->commandType == CMD_UPDATE;
	note->deleted = query->commandType == CMD_DELETE;
	for (int c = 0; c < RelationGetNumberOfAttributes(relation); c++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), c);

		if (!column->attisdropped)
			APPEND(note->columns, note->ncolumns) = (ColumnWrites){
				pstrdup(NameStr(column->attname)), is_assigned(query, column->attnum)};
	}
	table_close(relation, NoLock);
	return note;
}

/* A TableNote, with one row written, for a query that writes to a user's table. */
List *
tables_written(const Query *query)
{
	if (query->resultRelation == 0)
		return NIL;

	const RangeTblEntry *entry = rt_fetch(query->resultRelation, query->rtable);

	if (entry->relid < FirstNormalObjectId ||
		(entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_PARTITIONED_TABLE))
		return NIL;
	return list_make1(note_of(query, entry->relid));
}

/* Makes a note of one row into that of all of a statement's calls, leaving out loads. */
void
writes_scale(TableNote *note, double calls, double rows_per_call)
{
	bool is_load =
		rows_per_call >= BULK_ROWS && (note->updated == 0 || calls <= BULK_UPDATES_IGNORED);
	int64 rows = is_load ? 0 : (int64) clamp(calls * rows_per_call, 0, (double) MAX_COUNT);
	int64 assigned = 0;

	note->inserted *= rows;
	note->updated *= rows;
	note->deleted *= rows;
	for (int c = 0; c < note->ncolumns; c++)
		assigned += note->columns[c].updated;
	for (int c = 0; c < note->ncolumns; c++)
		note->columns[c].updated *= rows * Min(assigned, COLUMNS_CHANGED) / Max(assigned, 1);
}
