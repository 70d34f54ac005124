/* Makes changes, and names what they act on. */
#include "remedies/change.h"

#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "describe/deparse.h"
#include "profile/imported.h"

RemedyChange *
change_make(Oid table, const char *reason)
{
	RemedyChange *change = palloc0(sizeof(RemedyChange));

	change->table = table;
	change->reason = reason;
	return change;
}

/* Without a table of its own, the change is listed under the statement's first. */
RemedyChange *
change_text(const Inquiry *inquiry, Oid table, Span span, const char *text, const char *reason)
{
	RemedyChange *change =
		change_make(OidIsValid(table) ? table : linitial_oid(inquiry->parsed.tables), reason);

	change->span = span;
	change->text = text;
	return change;
}

/* The setting is the statement's role's.  A copy does not know what its source's database is
 * called. */
RemedyChange *
change_setting(const Inquiry *inquiry, Setting setting, const char *reason)
{
	RemedyChange *change = change_make(linitial_oid(inquiry->parsed.tables), reason);
	const char *database = quote_name(NULL, get_database_name(MyDatabaseId));

	change->setting = setting;
	change->commands = list_make1(
		psprintf("ALTER ROLE %s%s SET %s = %s", quote_name(NULL, inquiry->statement->role),
				 imported_source() ? "" : psprintf(" IN DATABASE %s", database), setting.name,
				 setting.value));
	return change;
}

/* Asks for a change, or NULL, for each condition whose raw node is of that type. */
List *
change_conditions(const Inquiry *inquiry, NodeTag written,
				  RemedyChange *(*change_for)(const Inquiry *, const Condition *) )
{
	List *changes = NIL;
	ListCell *cell;

	foreach (cell, inquiry->parsed.conditions)
	{
		const Condition *condition = lfirst(cell);
		RemedyChange *change = condition->raw != NULL && nodeTag(condition->raw) == written
								   ? change_for(inquiry, condition)
								   : NULL;

		if (change != NULL)
			changes = lappend(changes, change);
	}
	return changes;
}

/* Does nothing if the column is no table's. */
void
change_want_index(RemedyChange *change, TableColumn column, const char *method)
{
	PlainIndex *index = palloc(sizeof(PlainIndex));

	if (!OidIsValid(column.relid))
		return;
	*index = (PlainIndex){column.relid, method};
	strings_add(&index->columns, get_attname(column.relid, column.number, false));
	change->wanted = lappend(change->wanted, index);
}

const char *
column_sql(TableColumn column)
{
	return quote_name(NULL, get_attname(column.relid, column.number, false));
}

/* For a list of LeafHealth, as VACUUM and ANALYZE take their tables. */
const char *
leaves_sql(const List *leaves)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach (cell, leaves)
		appendStringInfo(&sql, "%s%s", sql.len > 0 ? ", " : "",
						 qualified_name(((LeafHealth *) lfirst(cell))->relid));
	return sql.data;
}

bool
scan_is_of(const TableScan *scan, Oid relid)
{
	return table_named(scan->schema, scan->table) == partition_root(relid);
}
