/* The SQL functions that manage evidence and watching.  GRANTs decide who may call them. */
#include "api/rows.h"

#include <math.h>

#include "access/xlog.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "advise/advise.h"
#include "config/watch.h"
#include "families/citus_workers.h"
#include "hypothetical/replan.h"
#include "observe/tables.h"
#include "profile/export.h"
#include "store/evidence.h"
#include "store/visible.h"

SQL_FUNCTION(idx_advice_export_1_0);
SQL_FUNCTION(idx_advice_import_1_0);
SQL_FUNCTION(idx_advice_reset_1_0);
SQL_FUNCTION(idx_advice_watch_1_0);

/* A database that exists, or that has left evidence behind. */
static const char *
database_argument(FunctionCallInfo fcinfo, int position)
{
	api_begin();
	if (PG_ARGISNULL(position))
		return evidence_database();

	const char *name = text_to_cstring(PG_GETARG_TEXT_PP(position));

	if (strlen(name) >= NAMEDATALEN ||
		(!OidIsValid(get_database_oid(name, true)) && !evidence_exists(name)))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_DATABASE),
			errmsg("database \"%s\" does not exist, and has left no evidence", name),
			errhint("Give its name exactly as in pg_database, or leave it out for this database."));
	return name;
}

/* The OIDs of the relations that the statements read, as far as those can be planned. */
static List *
tables_read_by(const Advising *advising)
{
	List *relids = NIL;

	for (int s = 0; s < advising->nstatements + advising->nat_risk; s++)
	{
		Replan request = {.statement = advising->statements[s].record->statement,
						  .wants_tables = true};

		replan(&request);
		foreach_ptr (NamedTable, table, request.tables)
			relids = lappend_oid(relids, table->relid);
	}
	return relids;
}

/*
 * What the advice learns from a table's rows must travel too, so the advice is run.  Only
 * this database's catalog can be read, so another's evidence goes without profiles.
 */
Datum
idx_advice_export_1_0(PG_FUNCTION_ARGS)
{
	const char *database = database_argument(fcinfo, 0);
	Datum records =
		DirectFunctionCall1(jsonb_in, CStringGetDatum(evidence_dump(database, record_is_visible)));

	if (strcmp(database, evidence_database()) != 0)
		return records;

	Evidence evidence = visible_evidence_of_any_age(database, DT_NOBEGIN);
	const Advising *advising = advise(&evidence, (Limits){INT_MAX, INFINITY}, false);
	ProfileSet profiles =
		profiles_take(&evidence, tables_read_by(advising), advising->tables, advising->ntables);

	if (profiles.ntables == 0)
		return records;
	return DirectFunctionCall2(
		jsonb_concat, records,
		DirectFunctionCall1(jsonb_in, CStringGetDatum(profiles_json(&profiles))));
}

/*
 * Marks a statement as inert if the importer could not act as its role, so that it is never
 * planned or run as that role.  The mark travels with the record, through any later export
 * and import.
 */
static bool
mark_if_foreign(Record *record)
{
	if (record->statement != NULL && !superuser())
	{
		Oid role = get_role_oid(record->statement->role, true);

		record->statement->inert |= !OidIsValid(role) || !member_can_set_role(GetUserId(), role);
	}
	return true;
}

Datum
idx_advice_import_1_0(PG_FUNCTION_ARGS)
{
	Jsonb *document = DatumGetJsonbP(
		required_argument(fcinfo, 0, "evidence", "Give the result of idx_advice_export()."));
	const char *database = database_argument(fcinfo, 1);
	ProfileSet profiles = profiles_read(document);
	int64 taken = evidence_import(document, database, mark_if_foreign);

	profiles_save(database, profiles);
	PG_RETURN_INT64(taken);
}

Datum
idx_advice_reset_1_0(PG_FUNCTION_ARGS)
{
	const char *database = database_argument(fcinfo, 0);

	/* A standby's evidence is its own, but the workers that it would call are the primary's. */
	if (strcmp(database, evidence_database()) == 0 && !RecoveryInProgress() && speaks_for_workers())
		call_on_workers("idx_advice_reset(NULL::pg_catalog.text)");
	evidence_forget(database);
	profiles_remove(database);
	tables_forget();
	PG_RETURN_VOID();
}

/* Adds to what was done here.  Each worker has preload lists of its own, so it edits those. */
static const char *
watch_workers(const char *outcome, bool enable, Oid role)
{
	List *replies = call_on_workers(psprintf(
		"idx_advice_watch(%s, %s::pg_catalog.regrole)", enable ? "true" : "false",
		OidIsValid(role) ? quote_literal_cstr(quote_identifier(GetUserNameFromId(role, false)))
						 : "NULL"));
	const char *differences = "";
	int alike = 0;

	foreach_ptr (const WorkerReply, reply, replies)
		if (strcmp(reply->text, outcome) == 0)
			alike++;
		else
			differences =
				psprintf("%s; on Citus worker %s, %s", differences, reply->worker, reply->text);
	if (alike > 0)
		outcome = psprintf("%s; the same holds on %d Citus worker%s", outcome, alike,
						   alike > 1 ? "s" : "");
	return psprintf("%s%s", outcome, differences);
}

Datum
idx_advice_watch_1_0(PG_FUNCTION_ARGS)
{
	bool enable = DatumGetBool(
		required_argument(fcinfo, 0, "enable", "Give true to start watching, or false to stop."));
	Oid role = PG_ARGISNULL(1) ? InvalidOid : PG_GETARG_OID(1);
	int level = keep_ddl_local();
	const char *outcome = watch_set(enable, role);

	AtEOXact_GUC(true, level);
	if (speaks_for_workers())
		outcome = watch_workers(outcome, enable, role);
	PG_RETURN_TEXT_P(cstring_to_text(outcome));
}
