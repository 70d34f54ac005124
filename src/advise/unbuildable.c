/*
 * Checks an index that is about to be advised.  What is wrong with it is marked
 * on the keys or terms that it was made of, so that it is not proposed again,
 * and so that verdicts can name the cause.
 */
#include "advise/unbuildable.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#include "profile/inspect.h"
#include "advise/rebuild.h"
#include "guard/guard.h"
#include "describe/search_path.h"
#include "describe/trigrams.h"

/* The terms of the table's demands that have this key. */
static List *
terms_on(const TableFacts *table, const Key *key)
{
	List *terms = NIL;

	for (int d = 0; d < table->model.ndemands; d++)
	{
		TableScan *scan = &table->model.demands[d].scan;

		for (Term *term = scan->terms; term < scan->terms + scan->nterms; term++)
			if (key_same(&term->key, key))
				terms = lappend(terms, term);
	}
	return terms;
}

/* A question for the catalog, whose objects may have gone since the demands were made. */
typedef struct Question
{
	const TableFacts *table;
	const Key *key;
	const char *op;
	const char *hazard;
} Question;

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
	ListCell *cell;

	guard_become(question->table->owner);
	guard_limit_lock_waits();
	guard_pin_spelling();

	Relation leaf = table_open(question->table->sample, AccessShareLock);
	TrigramRisk risk = trigram_risk(
		key->collation != NULL
			? get_collation_oid(textToQualifiedNameList(cstring_to_text(key->collation)), false)
			: exprCollation((Node *) rebuild_key(leaf, key)));

	table_close(leaf, NoLock);
	foreach (cell, terms_on(question->table, key))
		if (trigram_risk_covers(risk, lfirst(cell)))
			question->hazard = trigram_risk_text(risk);
}

/* NULL, or how a trigram index on the key would change the result of any recorded statement. */
const char *
trigram_hazard(const TableFacts *table, const Key *key)
{
	return key->name != NULL ? ask(find_trigram_hazard, (Question){table, key}) : NULL;
}

static void
find_operator_hazard(void *argument)
{
	Question *question = argument;

	guard_pin_spelling();

	Oid op = DatumGetObjectId(DirectFunctionCall1(regoperatorin, CStringGetDatum(question->op)));

	question->hazard = search_path_reliance(
		(Node *) make_opclause(op, BOOLOID, false, NULL, NULL, InvalidOid, InvalidOid));
}

/* True if the term had no hazard, and now has. */
static bool
mark_term(Term *term, const char *hazard)
{
	if (hazard == NULL || !term_searchable(term))
		return false;
	term->hazard = hazard;
	return true;
}

static bool
rule_out_trigrams(const TableFacts *table, const Key *key)
{
	const char *hazard = key_has_trigrams(key) ? trigram_hazard(table, key) : NULL;
	bool marked = false;
	ListCell *cell;

	foreach (cell, terms_on(table, key))
		if (key_has_trigrams(&((Term *) lfirst(cell))->key))
			marked |= mark_term(lfirst(cell), hazard);
	return marked;
}

/* A predicate tests a plain column, but its operator may be a user's. */
static bool
rule_out_predicate(const TableFacts *table, const Term *predicate)
{
	const char *hazard =
		term_is_flag(predicate) ? NULL : ask(find_operator_hazard, (Question){.op = predicate->op});
	bool marked = false;
	ListCell *cell;

	foreach (cell, terms_on(table, &predicate->key))
		if (text_compare(((Term *) lfirst(cell))->op, predicate->op) == 0)
			marked |= mark_term(lfirst(cell), hazard);
	return marked;
}

/* Its keys and included columns. */
static List *
keys_of(const IndexDef *index)
{
	List *keys = NIL;

	for (int k = 0; k < index->nkeys; k++)
		keys = lappend(keys, (Key *) &index->keys[k]);
	for (int k = 0; k < index->nincluded; k++)
		keys = lappend(keys, (Key *) &index->included[k]);
	return keys;
}

/* Only a B-tree's entries hold a column's whole value. */
static List *
keys_that_could_fail(const IndexDef *index)
{
	List *result = NIL;
	ListCell *cell;

	foreach (cell, keys_of(index))
		if (((Key *) lfirst(cell))->is_expression || index_is_btree(index))
			result = lappend(result, lfirst(cell));
	return result;
}

/* True if it has just marked one of the index's keys or terms as unfit. */
bool
rule_out_unbuildable(TableFacts *table, const IndexDef *index)
{
	KnownKey *widest = NULL;
	double total = 0;
	ListCell *cell;

	for (int k = 0; k < index->nkeys; k++)
		if (rule_out_trigrams(table, &index->keys[k]))
			return true;
	inspect_keys(table, keys_that_could_fail(index));
	for (int p = 0; p < index->npredicate; p++)
		if (rule_out_predicate(table, &index->predicate[p]))
			return true;
	foreach (cell, keys_of(index))
	{
		KnownKey *known = facts_find(table, lfirst(cell));

		if (known->failure != NULL)
			return known->facts.fails = true;
		total += known->widest;
		if (widest == NULL || known->widest >= widest->widest)
			widest = known;
	}
	if (widest == NULL || total <= WIDEST_ENTRY || !index_is_btree(index))
		return false;
	return widest->facts.too_wide = true;
}

/* Could a value that was not read still fail its build? */
bool
index_is_unchecked(const IndexDef *index)
{
	ListCell *cell;

	foreach (cell, keys_that_could_fail(index))
		if (((Key *) lfirst(cell))->facts->unchecked)
			return true;
	return false;
}
