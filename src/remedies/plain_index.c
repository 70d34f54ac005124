/* Makes a hypothetical index of each plain one that a rewrite wants. */
#include "remedies/plain_index.h"

#include "advise/labels.h"
#include "describe/user_sql.h"
#include "guard/guard.h"

static const RemedyKind concurrent_index = {"index", EFFECT_CONCURRENT};
static const RemedyKind blocking_index = {"index", EFFECT_BLOCKING};

typedef struct Making
{
	PlainIndex wanted;
	RemedyChange *change;
} Making;

static void
make_index(void *argument)
{
	Making *making = argument;

	guard_begin_describing();

	TableProfile *table = profile_of_table(making->wanted.relid);
	IndexDef *index = NEW_ARRAY(IndexDef, 1);

	guard_become(table->owner);
	index->method = making->wanted.method;
	for (int c = 0; c < making->wanted.columns.count; c++)
		APPEND(index->keys, index->nkeys) = (Key){making->wanted.columns.items[c]};

	const char *name = index->name =
		free_index_name(index, table->search.name, list_make1_oid(table->relid), NIL);
	const char *ddl =
		deparse_index(index, table->search.schema, table->search.name, !table->partitioned);
	IndexParts parts = analyze_user_index(table->relid, parse_user_index(ddl), ddl);
	RemedyChange *change = change_make(table->relid, NULL);

	*index = parts_describe(&(Subject){table->relid, table->owner}, &parts);
	index->name = name;
	profile_attach_index(table, index);
	change->kind = table->partitioned ? &blocking_index : &concurrent_index;
	change->commands = list_make1((char *) ddl);
	change->index = hypo_index_make(table, &parts, index);
	making->change = change;
}

/* The columns that the statement's scans of the table fixed, to go before those of the index. */
static Strings
equality_columns(const Statement *statement, const PlainIndex *index)
{
	Strings columns = {0};

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
		for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
			if (qual->kind == QUAL_EQUAL && qual->join == 0 && qual->or_clause == 0 &&
				qual->key.name != NULL && !qual->key.is_expression && qual_searchable(qual) &&
				!strings_have(&index->columns, qual->key.name) && scan_is_of(scan, index->relid))
				strings_add(&columns, qual->key.name);
	return columns;
}

static bool
is_listed(const List *changes, const RemedyChange *change)
{
	foreach_ptr (RemedyChange, each, changes)
		if (strcmp(linitial(each->commands), linitial(change->commands)) == 0)
			return true;
	return false;
}

/*
 * A change for each index that those given want.  With with_equalities, only those that
 * gain keys.
 */
List *
index_changes(const Inquiry *inquiry, const List *changes, bool with_equalities)
{
	List *indexes = NIL;

	foreach_ptr (RemedyChange, each, changes)
		foreach_ptr (const PlainIndex, plain, each->wanted)
		{
			Making making = {*plain};

			if (with_equalities)
			{
				making.wanted.columns = equality_columns(inquiry->statement, plain);
				if (making.wanted.columns.count == 0)
					continue;
				for (int c = 0; c < plain->columns.count; c++)
					strings_add(&making.wanted.columns, plain->columns.items[c]);
			}
			if (list_member_oid(inquiry->parsed.tables, plain->relid) &&
				guard_try_and_undo(make_index, &making) == NULL &&
				!is_listed(indexes, making.change))
				indexes = lappend(indexes, making.change);
		}
	return indexes;
}
