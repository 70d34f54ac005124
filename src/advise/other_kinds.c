/*
 * Kinds of index that could serve a scan, but that are never advised.
 *
 * A verdict must not say that no index would help where only the kind is lacking.
 * The scans given here are those of demands, so they have been rebuilt.
 */
#include "advise/other_kinds.h"

#include "commands/defrem.h"

#include "describe/deparse.h"
#include "describe/opclasses.h"

/* Of pgvector's two methods, this one needs no tuning to the size of the table. */
#define APPROXIMATE_METHOD "hnsw"

/* For a distance that no advised method sorts by.  The qual keeps its obstacle. */
void
use_approximate_class(Qual *nearest, Oid type, Oid op)
{
	Oid method = get_index_am_oid(APPROXIMATE_METHOD, true);
	Oid opclass = OidIsValid(method) ? class_for_operator(type, op, method) : InvalidOid;

	if (!OidIsValid(opclass))
		return;
	nearest->method = APPROXIMATE_METHOD;
	key_set_class(&nearest->key, type, method, opclass);
}

/*
 * The CREATE INDEX statement of an index that would find about the nearest rows,
 * or NULL.  It changes the statement's result, so it is never advice.
 */
const char *
approximate_index_command(const Table *table, const TableScan *scan)
{
	if (scan->nearest == NULL || text_compare(scan->nearest->method, APPROXIMATE_METHOD) != 0)
		return NULL;

	IndexDef index = {.method = APPROXIMATE_METHOD, .nkeys = 1, .keys = &scan->nearest->key};

	index.name = choose_index_name(&index, table->name, 0);
	return deparse_index(&index, table->schema, table->name, table->partitions == 1);
}

/* Names a method that has the qual's operator, though no advised one has; or returns NULL. */
static const char *
other_method(const Qual *qual)
{
	if (qual->obstacle != OBSTACLE_OPERATOR || qual->families.count == 0)
		return NULL;

	const char *family = qual->families.items[0];

	return psprintf("an index of method %s",
					quote_name(NULL, pnstrdup(family, strcspn(family, "/"))));
}

/* Is there an equality that could join this GiST key in one index, were there a class for it? */
static bool
lacks_btree_gist(const TableScan *scan, const Qual *match)
{
	const IndexMethod *method = qual_searchable(match) && match->kind == QUAL_MATCH
									? index_method_named(match->method)
									: NULL;

	for (int t = 0; t < scan->nquals && method != NULL && method->combines; t++)
		if (scan->quals[t].kind == QUAL_EQUAL && qual_searchable(&scan->quals[t]) &&
			qual_key_for(&scan->quals[t], method) == NULL)
			return true;
	return false;
}

#define WITH_BTREE_GIST "a GiST index that has the equality's key too, with btree_gist"

/* What might serve a qual that got no candidate, as a noun phrase; NULL if nothing could. */
const char *
other_kind_for_qual(const TableScan *scan, const Qual *qual)
{
	if (lacks_btree_gist(scan, qual))
		return WITH_BTREE_GIST;
	if (qual_searchable(qual) && qual->key.stats->too_wide)
		return "an index on a prefix or a hash of the value, if the statement tests that too";

	/* A condition without its text has a subquery, or a value from another table. */
	if ((qual->obstacle == OBSTACLE_FORM ||
		 (qual->obstacle == OBSTACLE_OPERATOR && qual->families.count == 0 &&
		  qual->source == SOURCE_CONSTANT)) &&
		qual->join == 0 && !qual->varied && (qual->text != NULL || qual->values.count > 0))
		return "an expression index or a partial index that is written for this condition";
	if (qual_searchable(qual) && qual->kind == QUAL_EXCEPT && qual->source == SOURCE_CONSTANT &&
		!qual->varied && !qual->key.stats->categorical)
		return "a partial index that is written for this condition";
	return other_method(qual);
}

/* The same for the order in which the scan's first rows are wanted. */
const char *
other_kind_for_order(const TableScan *scan)
{
	if (scan->nearest != NULL && lacks_btree_gist(scan, scan->nearest))
		return WITH_BTREE_GIST;
	if (scan->nearest != NULL && qual_searchable(scan->nearest))
		return NULL;
	if (scan->nearest != NULL && scan->nearest->families.count > 0)
		return other_method(scan->nearest);
	if (scan->limited && scan->norder == 0 && scan->counts.rows_passed > scan->counts.rows_wanted)
		return "an index on the expression that it sorts by";
	return NULL;
}
