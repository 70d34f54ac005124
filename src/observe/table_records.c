/*
 * Keeps the records of tables in the store.
 *
 * A table's record holds its indexes, so it gets a new key when they change.
 * Writes are counted in the connection's cache, and added to it in batches.
 */
#include "observe/table_records.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/namespace.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "describe/indexes.h"
#include "lookups.h"
#include "observe/guarded.h"
#include "observe/probes.h"
#include "observe/tables.h"
#include "store/evidence.h"

/* NULL if the table cannot be read now. */
static TableNote *
describe_table(const KnownTable *table)
{
	Relation relation = table_try_open(table->relid);

	if (relation == NULL)
		return NULL;

	TupleDesc columns = RelationGetDescr(relation);
	TableNote note = table_note_of(relation);

	for (int c = 0; c < table->ncells - TABLE_CELLS && c < columns->natts; c++)
		APPEND(note.columns, note.ncolumns).name =
			pstrdup(NameStr(TupleDescAttr(columns, c)->attname));
	relation_close(relation, AccessShareLock);
	return memcpy(palloc(sizeof(TableNote)), &note, sizeof(TableNote));
}

/* Makes sure that the store has the table's record, as the latest.  Reads the catalog. */
void
table_note(Oid relid, int64 weight)
{
	KnownTable *table = table_known(relid, true);

	if (table == NULL)
		return;

	Cell *cells = palloc0(sizeof(Cell) * table->ncells);

	/* Set first, so that a table that cannot be described is not tried again at every write. */
	table->noted = true;
	cells[CELL_CALLS].value = 1;
	cells[CELL_WEIGHT].value = weight;
	cells[CELL_LAST_SEEN] = (Cell){CELL_MAX, GetCurrentTimestamp(), 0};
	if (!store_update(table->fingerprint, cells, table->ncells))
	{
		Record record = {.first_seen = GetCurrentTimestamp(), .table = describe_table(table)};

		table->noted = record.table != NULL;
		if (record.table == NULL)
			return;
		evidence_create(table->fingerprint, 0, &record, table->ncells);
		store_update(table->fingerprint, cells, table->ncells);
	}
}

/* For a tenant's table, is the named one still of its family?  True for any other table. */
bool
table_is_like(Oid relid, const char *schema, const char *name)
{
	uint64 definition = tenant_definition(whole_of(relid));

	return definition == 0 ||
		   definition ==
			   tenant_definition(get_relname_relid(name, get_namespace_oid(schema, true)));
}

/* Makes the record that tenants share name this one, if the one that it names left or drifted. */
void
table_replace_lost_tenant(Oid relid)
{
	const KnownTable *table = table_known(relid, true);
	Entry entry;

	if (table == NULL || NameStr(table->tenant)[0] == '\0' ||
		!store_fetch(table->fingerprint, &entry))
		return;

	Record record = evidence_decode(&entry);

	if (table_is_like(relid, record.table->schema, record.table->name) ||
		(record.table = describe_table(table)) == NULL)
		return;
	entry.document = evidence_document(&record);
	store_rewrite(&entry);
}

static void
note_guarded(void *relid)
{
	table_note(*(Oid *) relid, 0);
}

/* A user's lasting table, with its record in the store; or NULL. */
static KnownTable *
noted_table(const RangeTblEntry *entry)
{
	Oid relid = entry->relid;

	if (entry->rtekind != RTE_RELATION || relid < FirstNormalObjectId ||
		(entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_PARTITIONED_TABLE &&
		 entry->relkind != RELKIND_MATVIEW))
		return NULL;

	KnownTable *table = table_known(relid, false);

	if (table != NULL && table->noted)
		return table;
	/* A cursor's plan can name a table that it never opened, and that has since been dropped. */
	if (!can_observe_guarded() || get_rel_relkind(relid) == '\0' ||
		get_rel_persistence(relid) == RELPERSISTENCE_TEMP)
		return NULL;
	observe_guarded(note_guarded, &relid, "a table");
	return table_known(relid, false);
}

/* So that idx_advice_missing() learns of a new index from the scans that it cured. */
void
tables_note_all(const PlannedStmt *plan)
{
	foreach_ptr (const RangeTblEntry, entry, plan->rtable)
		noted_table(entry);
}

static void
count_updates(KnownTable *table, const Bitmapset *columns, uint64 rows)
{
	static unsigned turn = 0;
	int assigned = bms_num_members(columns);
	int position = 0;

	table->writes[CELL_UPDATED].value += rows;
	turn++;
	for (int n = -1; (n = bms_next_member(columns, n)) >= 0; position++)
	{
		int cell = TABLE_CELLS + n + FirstLowInvalidHeapAttributeNumber - 1;

		/* Of many columns, each takes its turn at being one of the few that change. */
		if (cell >= TABLE_CELLS && cell < table->ncells &&
			(position + turn) % assigned < COLUMNS_CHANGED)
			table->writes[cell].value += rows;
	}
}

static void
count_writes(const PlannedStmt *plan, const ModifyTable *node, uint64 rows)
{
	if (rows == 0)
		return;

	RangeTblEntry *entry = rt_fetch(node->nominalRelation, plan->rtable);
	const RTEPermissionInfo *permissions = plan_permissions(plan, entry);
	const Bitmapset *updated = permissions ? permissions->updatedCols : NULL;
	KnownTable *table = noted_table(entry);

	if (table == NULL ||
		(rows >= BULK_ROWS && (updated == NULL || table->bulk_updates++ < BULK_UPDATES_IGNORED)))
		return;
	if (!table->dirty)
		table_begin_writes(table);
	table->writes[CELL_CALLS].value++;
	table->writes[CELL_WEIGHT].value += rows;
	if (updated != NULL)
		count_updates(table, updated, rows);
	else
		table->writes[node->operation == CMD_DELETE ? CELL_DELETED : CELL_INSERTED].value += rows;
}

/* The executor does not count what a WITH or a rule writes, so their input is counted. */
void
tables_watch_writes(const QueryDesc *query)
{
	foreach_ptr (PlanState, node, query->estate->es_auxmodifytables)
	{
		PlanState *input = outerPlanState(node);

		if (input->instrument == NULL)
		{
			input->instrument =
				MemoryContextAllocZero(query->estate->es_query_cxt, sizeof(NodeInstrumentation));
			input->instrument->async_mode = input->async_capable;
		}
	}
}

/* For a finished statement. */
void
tables_count_writes(const QueryDesc *query)
{
	const PlannedStmt *plan = query->plannedstmt;

	const Plan *top =
		IsA(plan->planTree, ModifyTable) ? plan->planTree : without_hypertable_node(plan->planTree);

	if (IsA(top, ModifyTable))
		count_writes(plan, (ModifyTable *) top, query->estate->es_processed);
	foreach_ptr (const PlanState, node, query->estate->es_auxmodifytables)
		count_writes(plan, (ModifyTable *) node->plan, (uint64) node_rows(outerPlanState(node)));
}

/* For a finished statement, whatever the tables. */
int64
tables_rows_written(const QueryDesc *query)
{
	double rows = query->operation != CMD_SELECT ? (double) query->estate->es_processed : 0;

	foreach_ptr (PlanState, node, query->estate->es_auxmodifytables)
		rows += node_rows(outerPlanState(node));
	return (int64) rows;
}
