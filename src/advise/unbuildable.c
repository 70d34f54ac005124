/*
 * Checks an index that is about to be advised.  What is wrong with it is marked
 * on the keys or quals that it was made of, so that it is not proposed again,
 * and so that verdicts can name the cause.
 */
#include "advise/unbuildable.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"

#include "advise/rebuild.h"
#include "describe/keys.h"
#include "describe/search_path.h"
#include "describe/trigrams.h"
#include "guard/guard.h"
#include "profile/inspect.h"

/* The quals and distances of the table's demands that have this key. */
static List *
quals_on(const TableProfile *table, const Key *key)
{
	List *quals = NIL;

	for (int d = 0; d < table->search.ndemands; d++)
	{
		TableScan *scan = &table->search.demands[d].scan;

		for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
			if (key_same(&qual->key, key))
				quals = lappend(quals, qual);
		if (scan->nearest != NULL && key_same(&scan->nearest->key, key))
			quals = lappend(quals, scan->nearest);
	}
	return quals;
}

/* A question for the catalog, whose objects may have gone since the demands were made. */
typedef struct Question
{
	const TableProfile *table;
	const Key *key;
	const char *op;
	const char *hazard;
} Question;

/* A question that cannot be answered is a hazard too. */
static const char *
ask(GuardedWork work, Question question)
{
	const ErrorData *error = guard_try_and_undo(work, &question);

	return error != NULL ? psprintf("it could not be checked: %s", error->message)
						 : question.hazard;
}

static void
find_trigram_hazard(void *argument)
{
	Question *question = argument;
	const Key *key = question->key;

	guard_become_owner(question->table->owner);

	Relation leaf = table_open(question->table->sample, AccessShareLock);
	TrigramRisk risk =
		trigram_risk(key_collation(key, key->collation ? NULL : rebuild_key(leaf, key)));

	table_close(leaf, NoLock);
	foreach_ptr (const Qual, qual, quals_on(question->table, key))
		if (trigram_risk_covers(risk, qual))
			question->hazard = trigram_risk_text(risk);
}

/* NULL, or how a trigram index on the key would change the result of any recorded statement. */
const char *
trigram_hazard(const TableProfile *table, const Key *key)
{
	return key->name != NULL ? ask(find_trigram_hazard, (Question){table, key}) : NULL;
}

static void
find_operator_hazard(void *argument)
{
	Question *question = argument;

	guard_fix_deparsing();

	Oid op = DatumGetObjectId(DirectFunctionCall1(regoperatorin, CStringGetDatum(question->op)));

	question->hazard = search_path_reliance(
		(Node *) make_opclause(op, BOOLOID, false, NULL, NULL, InvalidOid, InvalidOid));
}

/* True if the qual had no hazard, and now has. */
static bool
mark_qual(Qual *qual, const char *hazard)
{
	if (hazard == NULL || !qual_searchable(qual))
		return false;
	qual->hazard = hazard;
	return true;
}

static bool
rule_out_trigrams(const TableProfile *table, const Key *key)
{
	const char *hazard = key_has_trigrams(key) ? trigram_hazard(table, key) : NULL;
	bool marked = false;

	foreach_ptr (Qual, qual, quals_on(table, key))
		if (key_has_trigrams(&qual->key))
			marked |= mark_qual(qual, hazard);
	return marked;
}

/* A predicate's operator may be a user's.  One inside an expression is checked with the keys. */
static bool
rule_out_predicate(const TableProfile *table, const Qual *predicate)
{
	const char *hazard =
		qual_is_test(predicate) ? NULL : ask(find_operator_hazard, (Question){.op = predicate->op});
	bool marked = false;

	foreach_ptr (Qual, qual, quals_on(table, &predicate->key))
		if (text_compare(qual->op, predicate->op) == 0)
			marked |= mark_qual(qual, hazard);
	return marked;
}

/* Its keys and included columns, and the expressions that its predicate computes. */
static List *
keys_of(const IndexDef *index)
{
	List *keys = NIL;

	for (int k = 0; k < index->nkeys; k++)
		keys = lappend(keys, (Key *) &index->keys[k]);
	for (int k = 0; k < index->nincluded; k++)
		keys = lappend(keys, (Key *) &index->included[k]);
	for (int p = 0; p < index->npredicate; p++)
		if (index->predicate[p].key.is_expression)
			keys = lappend(keys, (Key *) &index->predicate[p].key);
	return keys;
}

/* Only a B-tree's entries hold a column's whole value. */
static List *
keys_that_could_fail(const IndexDef *index)
{
	List *result = NIL;

	foreach_ptr (Key, key, keys_of(index))
		if (key->is_expression || index_method(index)->can_return)
			result = lappend(result, key);
	return result;
}

/* True if it has just marked one of the index's keys or quals as unfit. */
bool
rule_out_unbuildable(TableProfile *table, const IndexDef *index)
{
	KeyProfile *widest = NULL;
	double total = 0;

	for (int k = 0; k < index->nkeys; k++)
		if (rule_out_trigrams(table, &index->keys[k]))
			return true;
	inspect_keys(table, keys_that_could_fail(index));
	for (int p = 0; p < index->npredicate; p++)
		if (rule_out_predicate(table, &index->predicate[p]))
			return true;
	foreach_ptr (const Key, key, keys_of(index))
	{
		KeyProfile *known = profile_find_key(table, key);

		if (known->failure != NULL)
		{
			known->stats.fails = true;
			return true;
		}
		total += known->widest;
		if (widest == NULL || known->widest >= widest->widest)
			widest = known;
	}
	if (widest == NULL || total <= WIDEST_ENTRY || !index_method(index)->can_return)
		return false;
	widest->stats.too_wide = true;
	return true;
}

/* Could a value that was not read still fail its build? */
bool
index_is_unchecked(const IndexDef *index)
{
	foreach_ptr (Key, key, keys_that_could_fail(index))
		if (key->stats->unchecked)
			return true;
	return false;
}
