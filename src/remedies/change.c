/* Makes changes, and names what they act on. */
#include "remedies/change.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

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

/* For a text that lets more rows pass than its span does.  "unless" is of assumed_value(). */
void
change_keep_condition(RemedyChange *change, const char *unless)
{
	if (unless[0] != '\0')
	{
		change->text = psprintf("(%s%s)", unless, change->text);
		change->reason = psprintf("%s; the changed statement gains only for the recorded value of "
								  "each parameter that it tests with IS DISTINCT FROM",
								  change->reason);
	}
	change->text = psprintf("%s AND %s", change->text, span_text(change->span));
}

/*
 * A role's settings apply when it logs in, and not after SET ROLE or in a SECURITY DEFINER
 * function.
 */
static bool
may_have_logged_in(const Statement *statement)
{
	HeapTuple role = SearchSysCacheCopy1(AUTHOID, ObjectIdGetDatum(GetUserId()));

	return role != NULL && ((Form_pg_authid) GETSTRUCT(role))->rolcanlogin &&
		   (statement->parent_role == NULL || strcmp(statement->parent_role, statement->role) == 0);
}

/*
 * For the statement's role if it can be, or else its database.  A copy knows neither as
 * its source does.
 */
RemedyChange *
change_setting(const Inquiry *inquiry, Setting setting, const char *reason)
{
	RemedyChange *change = change_make(linitial_oid(inquiry->parsed.tables), reason);
	const char *database = quote_name(NULL, get_database_name(MyDatabaseId));
	const char *role = quote_name(NULL, inquiry->statement->role);
	const char *target = imported_source() != NULL ? psprintf("ROLE %s", role)
						 : may_have_logged_in(inquiry->statement)
							 ? psprintf("ROLE %s IN DATABASE %s", role, database)
							 : psprintf("DATABASE %s", database);

	change->setting = setting;
	change->commands =
		list_make1(psprintf("ALTER %s SET %s = %s", target, setting.name, setting.value));
	return change;
}

static Bitmapset *
parameters_in(Span text)
{
	Tokens tokens = {text, !standard_conforming_strings};
	Bitmapset *numbers = NULL;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
		if (token.kind == TOKEN_PARAMETER)
			numbers = bms_add_member(numbers, (int) strtol(token.span.start + 1, NULL, 10));
	return numbers;
}

/* The application still sends every parameter, so a condition stays if one would go with it. */
static RemedyChange *
with_all_parameters(RemedyChange *change)
{
	if (change->text != NULL &&
		!bms_is_subset(parameters_in(change->span), parameters_in(text_span(change->text))))
		change->text = psprintf("%s AND (%s)", change->text, span_text(change->span));
	return change;
}

/* Asks for a change, or NULL, for each condition whose raw node is of that type. */
List *
change_conditions(const Inquiry *inquiry, NodeTag written,
				  RemedyChange *(*change_for)(const Inquiry *, const Condition *) )
{
	List *changes = NIL;

	foreach_ptr (const Condition, condition, inquiry->parsed.conditions)
	{
		RemedyChange *change = condition->raw != NULL && nodeTag(condition->raw) == written
								   ? change_for(inquiry, condition)
								   : NULL;

		if (change != NULL)
			changes = lappend(changes, with_all_parameters(change));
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

	initStringInfo(&sql);
	foreach_ptr (LeafHealth, health, leaves)
		appendStringInfo(&sql, "%s%s", sql.len > 0 ? ", " : "", qualified_name(health->relid));
	return sql.data;
}

bool
scan_is_of(const TableScan *scan, Oid relid)
{
	return table_named(scan->schema, scan->table) == family_root(relid);
}
