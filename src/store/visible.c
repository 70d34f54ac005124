/* Roles see their own statements, and pg_read_all_stats sees all. */
#include "store/visible.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "config/settings.h"
#include "describe/indexes.h"
#include "evidence/fading.h"
#include "store/database_pages.h"
#include "store/evidence.h"

bool
sees_every_role(void)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
}

static bool
may_see(const char *role_name)
{
	if (sees_every_role())
		return true;

	Oid role = role_name ? get_role_oid(role_name, true) : InvalidOid;

	return OidIsValid(role) && has_privs_of_role(GetUserId(), role);
}

/* A RecordFilter.  A table's record holds only what its own database's catalog shows to all. */
bool
record_is_visible(Record *record)
{
	Statement *statement = record->statement;

	if (record->measure != NULL)
		return may_see(record->measure->role);
	if (statement == NULL)
		return strcmp(record->database, evidence_database()) == 0 || sees_every_role();

	/* A function or trigger can run as one role under the statement of another. */
	if (!may_see(statement->parent_role))
		statement->parent = statement->parent_role = NULL;
	return may_see(statement->role);
}

/* A RecordFilter.  Advice needs the tables of every database that it has statements of. */
static bool
is_table_or_visible(Record *record)
{
	return record->table != NULL || record_is_visible(record);
}

/* Of one database, or of all if it is NULL.  Returns how many. */
int
visible_records(const char *database, Record **records)
{
	return evidence_records(database, is_table_or_visible, records);
}

/* Sums them, from that time on.  It takes over their contents. */
Evidence
evidence_of_records(Record *records, int count, TimestampTz since)
{
	double now = (double) GetCurrentTimestamp();
	int64 pages = database_pages();

	for (Record *record = records; record < records + count; record++)
		if (strcmp(record->database, evidence_database()) == 0)
			family_pool(record);

	/* The database's count at the start of the period is not known, so it is interpolated. */
	for (Record *record = records; record < records + count; record++)
		if (record->first_seen < since && record->database_pages > 0 &&
			record->database_pages < pages)
			record->database_pages += (int64) ((double) (pages - record->database_pages) *
											   (double) (since - record->first_seen) /
											   Max(now - (double) record->first_seen, 1));
	return evidence_since(records, count, since);
}

/* Of one database, or of all if it is NULL, from that time on and whatever its age. */
Evidence
visible_evidence_of_any_age(const char *database, TimestampTz since)
{
	Record *records;
	int count = visible_records(database, &records);
	Evidence evidence = evidence_of_records(records, count, since);

	pfree(records);
	return evidence;
}

/* The same, within pg_idxadvise.max_age. */
Evidence
visible_evidence(const char *database, TimestampTz since)
{
	return visible_evidence_of_any_age(database, Max(since, evidence_horizon()));
}

/* The records of the statements that wasted rows of any table in this one's family. */
List *
statements_on_table(const Evidence *evidence, Oid relid)
{
	Oid root = family_root(relid);
	const char *schema = get_namespace_name(get_rel_namespace(root));
	const char *name = get_rel_name(root);
	List *records = NIL;

	for (Record *record = evidence->statements;
		 record < evidence->statements + evidence->nstatements; record++)
		for (int s = 0; s < record->statement->nscans; s++)
			if (text_compare(record->statement->scans[s].schema, schema) == 0 &&
				text_compare(record->statement->scans[s].table, name) == 0)
			{
				records = lappend(records, record);
				break;
			}
	return records;
}
