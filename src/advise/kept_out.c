/*
 * Keeps indexes out of the advice: those that a user has dismissed, and those that did harm.
 *
 * Striking out one candidate would only bring in its twin, with a key more or
 * less.  So the search takes such an index to exist already.  The scans that it
 * would serve then earn no other, unless that does much better.
 */
#include "advise/kept_out.h"

#include "access/table.h"

#include "advise/dismissals.h"
#include "base/scratch.h"
#include "describe/user_sql.h"
#include "guard/guard.h"
#include "outcomes/outcomes.h"
#include "sqltext/sql_text.h"

List *
kept_out_indexes(void)
{
	List *kept_out = NIL;

	foreach_ptr (const Dismissal, dismissal, dismissals_read())
	{
		KeptOut *item = palloc(sizeof(KeptOut));

		*item = (KeptOut){dismissal->schema, dismissal->table, dismissal->ddl, VERDICT_DISMISSED,
						  psprintf("%s would help, but %s dismissed it%s%s", dismissal->ddl,
								   dismissal->role, dismissal->reason ? ": " : "",
								   dismissal->reason ? dismissal->reason : "")};
		kept_out = lappend(kept_out, item);
	}

	/* This reads every measure of the database, to find a few indexes. */
	Scratch scratch = scratch_begin();
	List *harmful = harmful_indexes();

	scratch_leave(scratch);
	foreach_ptr (const MeasuredTable, table, harmful)
	{
		const char *ddl = pstrdup(table->indexes[0].ddl);
		KeptOut *item = palloc(sizeof(KeptOut));

		*item = (KeptOut){pstrdup(table->schema), pstrdup(table->name), ddl, VERDICT_DID_HARM,
						  psprintf("%s would help, but it was built, made the table's statements "
								   "slower in all, and was dropped",
								   sql_on_one_line(ddl))};
		kept_out = lappend(kept_out, item);
	}
	scratch_end(scratch);
	return kept_out;
}

typedef struct Describing
{
	TableProfile *table;
	const KeptOut *item;
} Describing;

/* As the table's owner, since the text may name any function. */
static void
describe_kept_out(void *argument)
{
	const Describing *describing = argument;
	TableProfile *table = describing->table;
	const KeptOut *item = describing->item;

	guard_become_owner(table->owner);

	Relation relation = table_open(table->relid, AccessShareLock);
	Subject subject = subject_of(relation);
	IndexParts parts = analyze_user_index(table->relid, parse_user_index(item->ddl), item->ddl);
	IndexDef index = parts_describe(&subject, &parts);

	table_close(relation, NoLock);
	profile_attach_index(table, &index);
	APPEND(table->search.unwanted, table->search.nunwanted) =
		(Unwanted){index, item->verdict, item->why};
}

/* One that no longer fits the table, say for a dropped column, could not be advised anyway. */
void
keep_out(TableProfile *table, const List *kept_out)
{
	foreach_ptr (const KeptOut, item, kept_out)
		if (strcmp(item->table, table->search.name) == 0 &&
			family_root(table_named(item->schema, item->table)) == table->relid)
			guard_try_and_undo(describe_kept_out, &(Describing){table, item});
}
