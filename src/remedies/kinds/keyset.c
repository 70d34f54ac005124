/*
 * Keyset pagination that is written with OR, at which no index scan can start.
 *
 * The OR is multiplied out into arms.  A key is one that every arm bounds on the same
 * side; the arms that allow a tie on it go on to the next key.  A row comparison of those
 * keys then follows from the OR.  It takes the OR's place if it says no less.
 */
#include "remedies/kinds/kinds.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#define MAX_KEYSET_ARMS 32

/* The comparisons of one arm.  NULL stands for any other condition. */
typedef List *Arm;

typedef struct Keyset
{
	bool forwards;
	List *keys;   /* KeyComparison, one of each key */
	List *values; /* SQL */
	List *tied;   /* the arms that allow a tie on all the keys so far */
	bool exact;   /* the row comparison says all that the other arms do */
} Keyset;

/* Returns the arms whose OR is the expression; too many of them, if there would be. */
static List *
multiply_out(const Inquiry *inquiry, const Query *query, Expr *expression)
{
	List *arms = is_andclause(expression) ? list_make1(NIL) : NIL;

	check_stack_depth();
	if (IsA(expression, NullTest) && ((NullTest *) expression)->nulltesttype == IS_NULL &&
		is_never_null(query, ((NullTest *) expression)->arg, false))
		return NIL;
	if (!is_andclause(expression) && !is_orclause(expression))
	{
		List *comparisons =
			IsA(expression, OpExpr) ? comparisons_of(&inquiry->parsed, expression) : NIL;

		return list_make1(comparisons ? comparisons : list_make1(NULL));
	}
	foreach_ptr (Expr, expr, ((BoolExpr *) expression)->args)
	{
		List *more = multiply_out(inquiry, query, expr);
		List *products = NIL;

		if (list_length(more) > MAX_KEYSET_ARMS)
			return more;
		foreach_ptr (const List, list1, is_andclause(expression) ? arms : NIL)
			foreach_ptr (const List, list2, more)
				products = lappend(products, list_concat_copy(list1, list2));
		arms = is_andclause(expression) ? products : list_concat(arms, more);
		if (list_length(arms) > MAX_KEYSET_ARMS)
			break;
	}
	return arms;
}

static bool
is_strict(const KeyComparison *comparison)
{
	return comparison->strategy == BTLessStrategyNumber ||
		   comparison->strategy == BTGreaterStrategyNumber;
}

/* The arm's comparison that bounds the key on that side, or NULL. */
static const KeyComparison *
bound_in(Arm arm, const KeyComparison *key, bool forwards)
{
	foreach_ptr (const KeyComparison, found, arm)
		if (found != NULL && equal(found->key.expression, key->key.expression) &&
			found->collation == key->collation &&
			(forwards ? found->strategy >= BTEqualStrategyNumber
					  : found->strategy <= BTEqualStrategyNumber))
			return found;
	return NULL;
}

/* Takes the comparison's key as the next, if every tied arm bounds it. */
static bool
add_key(const Inquiry *inquiry, Keyset *keyset, const KeyComparison *key)
{
	int depth = list_length(keyset->keys) + 1;
	const char *value = term_sql(&inquiry->parsed, key->value);
	Strings values = {0};
	List *tied = NIL;
	bool decides = false;

	strings_add(&values, value);
	foreach_ptr (List, each, keyset->tied)
	{
		const KeyComparison *bound = bound_in(each, key, keyset->forwards);

		if (bound == NULL ||
			exprType((Node *) bound->value.expression) != exprType((Node *) key->value.expression))
			return false;
		strings_add(&values, term_sql(&inquiry->parsed, bound->value));
		decides |= bound->strategy != BTEqualStrategyNumber && list_length(each) == depth;
		if (!is_strict(bound))
			tied = lappend(tied, each);
	}

	/* An ORM gives each mention of the cursor a parameter of its own, and they could differ. */
	if (values.count > 1 && OidIsValid(key->collation) && key->collation != DEFAULT_COLLATION_OID)
		return false;
	for (int v = 1; v < values.count; v++)
		value = psprintf("%s, %s", value, values.items[v]);
	keyset->keys = lappend(keyset->keys, (void *) key);
	keyset->values = lappend(
		keyset->values, values.count > 1
							? psprintf("%s(%s)", keyset->forwards ? "LEAST" : "GREATEST", value)
							: (char *) enclosed_text(&inquiry->parsed, key->value.raw));
	keyset->tied = tied;
	keyset->exact &= decides && values.count == 1;
	return true;
}

static bool
is_key(const Keyset *keyset, const KeyComparison *comparison)
{
	foreach_ptr (KeyComparison, each, keyset->keys)
		if (equal(each->key.expression, comparison->key.expression))
			return true;
	return false;
}

/* The first key is compared strictly by some arm, and sets the side. */
static bool
add_next_key(const Inquiry *inquiry, Keyset *keyset)
{
	foreach_ptr (const List, arm, keyset->tied)
		foreach_ptr (const KeyComparison, key, arm)
		{
			if (key == NULL || key->strategy == BTEqualStrategyNumber || is_key(keyset, key) ||
				(keyset->keys == NIL && !is_strict(key)))
				continue;
			if (keyset->keys == NIL)
				keyset->forwards = key->strategy > BTEqualStrategyNumber;
			if (add_key(inquiry, keyset, key))
				return true;
		}
	return false;
}

static const char *
row_comparison(const Inquiry *inquiry, const Keyset *keyset)
{
	const char *keys = NULL;
	const char *values = NULL;
	ListCell *key;
	ListCell *value;

	forboth (key, keyset->keys, value, keyset->values)
	{
		const char *text =
			enclosed_text(&inquiry->parsed, ((KeyComparison *) lfirst(key))->key.raw);

		keys = keys ? psprintf("%s, %s", keys, text) : text;
		values = values ? psprintf("%s, %s", values, (char *) lfirst(value)) : lfirst(value);
	}
	return psprintf(list_length(keyset->keys) > 1 ? "(%s) %s%s (%s)" : "%s %s%s %s", keys,
					keyset->forwards ? ">" : "<", keyset->tied != NIL ? "=" : "", values);
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Condition *condition)
{
	if (!is_orclause(condition->expression) || !is_repeatable(condition->expression))
		return NULL;

	Keyset keyset = {.tied = multiply_out(inquiry, condition->query, condition->expression),
					 .exact = true};
	int arms = list_length(keyset.tied);
	bool has_tie_arm = false;
	ListCell *cell;

	while (arms <= MAX_KEYSET_ARMS && add_next_key(inquiry, &keyset))
		;
	if (keyset.keys == NIL)
		return NULL;

	/* A tie on every key passes "or equal", so some arm must ask for no more than that. */
	foreach_ptr (const List, each, keyset.tied)
		has_tie_arm |= list_length(each) == list_length(keyset.keys);

	Span span = raw_span(&inquiry->parsed, condition->raw);
	const char *text = row_comparison(inquiry, &keyset);
	TableColumn first =
		column_of(condition->query, ((KeyComparison *) linitial(keyset.keys))->key.expression);
	RemedyChange *change =
		change_text(inquiry, first.relid, span,
					keyset.exact && (keyset.tied == NIL || has_tie_arm)
						? text
						: psprintf("%s AND (%s)", text, span_text(span)),
					"an index scan cannot start at a cursor that is written with OR, "
					"so it reads all that lies before");

	change_want_index(change, first, DEFAULT_METHOD);
	for_each_from (cell, keyset.keys, 1)
	{
		TableColumn next =
			column_of(condition->query, ((KeyComparison *) lfirst(cell))->key.expression);

		if (change->wanted == NIL || next.relid != first.relid)
			break;
		strings_add(&((PlainIndex *) linitial(change->wanted))->columns,
					get_attname(next.relid, next.number, false));
	}
	return change;
}

static List *
propose(const Inquiry *inquiry)
{
	return change_conditions(inquiry, T_BoolExpr, change_for);
}

const RemedyKind keyset_remedy = {"keyset", EFFECT_NONE, propose};
