/* What a person should know of an advised index, besides its DDL. */
#include "advise/caveats.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"

#include "advise/advise.h"
#include "advise/unbuildable.h"
#include "describe/deparse.h"
#include "describe/trigrams.h"
#include "sqltext/sql_text.h"

void
advice_add_caveat(Advice *advice, const char *caveat)
{
	advice->caveat = advice->caveat ? psprintf("%s; %s", advice->caveat, caveat) : caveat;
}

/* The column, if the expression is only a cast of it that a value of its own type would spare. */
static const Var *
needlessly_cast(Expr *expression)
{
	Oid to = exprType((Node *) expression);
	Expr *cast = NULL;

	if (IsA(expression, CoerceViaIO))
		cast = ((CoerceViaIO *) expression)->arg;
	else if (IsA(expression, FuncExpr) && list_length(((FuncExpr *) expression)->args) == 1 &&
			 ((FuncExpr *) expression)->funcformat == COERCE_EXPLICIT_CAST)
		cast = linitial(((FuncExpr *) expression)->args);
	if (cast == NULL || !IsA(expression_strip(cast), Var))
		return NULL;

	const Var *column = (Var *) expression_strip(cast);

	return TypeCategory(to) == TYPCATEGORY_STRING ||
				   can_coerce_type(1, &column->vartype, &to, COERCION_IMPLICIT)
			   ? column
			   : NULL;
}

static bool
is_compared_for_equality(const TableScan *scan, const Key *key)
{
	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (key_same(&qual->key, key) && (qual->kind == QUAL_EQUAL || qual->kind == QUAL_LIST))
			return true;
	return false;
}

/* A driver that sends a decimal for an integer makes the server cast the column, not the value. */
static void
add_cast_caveats(Advice *advice)
{
	for (int k = 0; k < advice->index.nkeys; k++)
	{
		const Key *key = &advice->index.keys[k];
		Expr *expression = expression_strip(list_nth(advice->candidate->hypo->parts.columns, k));
		const Var *column = needlessly_cast(expression);

		if (column != NULL && is_compared_for_equality(advice->worst, key))
			advice_add_caveat(
				advice,
				psprintf("the statement casts %s to %s, and with a value of type %s could use a "
						 "plain index instead",
						 quote_name(NULL, key->columns.items[0]),
						 sql_on_one_line(format_type_be(exprType((Node *) expression))),
						 sql_on_one_line(format_type_be(column->vartype))));
	}
}

/* No recorded statement searches in such a way, or the index would not be advised. */
static void
add_trigram_caveats(Advice *advice)
{
	for (int k = 0; k < advice->index.nkeys; k++)
	{
		TrigramRisk risk = key_has_trigrams(&advice->index.keys[k])
							   ? trigram_risk(advice->candidate->hypo->parts.collations[k])
							   : RISK_NONE;

		if (risk != RISK_NONE)
			advice_add_caveat(advice, trigram_risk_text(risk));
		advice->ready &= risk < RISK_ILIKE;
	}
}

/* The estimates for containment and overlap are good enough without statistics. */
static bool
needs_analyze(const IndexDef *index)
{
	return index_has_expression(index) && !index_method(index)->for_matches;
}

void
advice_add_build_caveats(Advice *advice)
{
	const Table *table = &advice->table->search;

	add_cast_caveats(advice);
	add_trigram_caveats(advice);
	if (advice->table->partitioned)
		advice_add_caveat(advice,
						  "on a partitioned table this statement blocks writes while it runs, "
						  "and the steps of idx_advice_rollout(ddl) do not");
	if (needs_analyze(&advice->index))
		advice_add_caveat(
			advice,
			psprintf("run ANALYZE %s after the build, so that the planner knows the expression",
					 quote_name(table->schema, table->name)));
	if (index_method(&advice->index)->pages_per_range > 0)
		advice_add_caveat(advice, "BRIN helps only while rows are added in the order of its key, "
								  "and every search reads the pages added since the last VACUUM");
	if (index_is_unchecked(&advice->index))
		advice_add_caveat(
			advice, "not all of the table could be checked for values that would fail the build");
}
