/*
 * Builds rows of pg_statistic, and converts them to text and back.
 *
 * The planner trusts the shape of a row of pg_statistic, and reads out of bounds if
 * its arrays do not match.  So an imported row is checked here, and a slot that does
 * not fit is left out.
 */
#include "profile/pg_stats.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

/* A row of pg_statistic while it is built. */
typedef struct StatisticsRow
{
	Datum values[Natts_pg_statistic];
	bool nulls[Natts_pg_statistic];
	int nslots;
} StatisticsRow;

static const char *
array_text(HeapTuple statistics, TupleDesc columns, int number)
{
	bool isnull;
	Datum array = heap_getattr(statistics, number, columns, &isnull);

	return isnull ? NULL : OidOutputFunctionCall(F_ARRAY_OUT, array);
}

/* The caller has fixed deparsing, and gives the result its name. */
ColumnProfile
statistics_to_profile(HeapTuple statistics)
{
	Form_pg_statistic form = (Form_pg_statistic) GETSTRUCT(statistics);
	Relation catalog = table_open(StatisticRelationId, AccessShareLock);
	ColumnProfile column = {.null_frac = form->stanullfrac,
							.avg_width = form->stawidth,
							.n_distinct = Max(form->stadistinct, -1)};

	for (int slot = 0; slot < STATISTIC_NUM_SLOTS; slot++)
	{
		int kind = (&form->stakind1)[slot];
		TupleDesc columns = RelationGetDescr(catalog);
		const char *numbers = array_text(statistics, columns, Anum_pg_statistic_stanumbers1 + slot);
		const char *values = array_text(statistics, columns, Anum_pg_statistic_stavalues1 + slot);

		if (kind == STATISTIC_KIND_MCV)
		{
			column.most_common_vals = values;
			column.most_common_freqs = numbers;
		}
		else if (kind == STATISTIC_KIND_HISTOGRAM)
			column.histogram_bounds = values;
		else if (kind == STATISTIC_KIND_CORRELATION)
			column.correlation = clamp(strtod(numbers + 1, NULL), -1, 1);
		else if (kind == STATISTIC_KIND_MCELEM)
		{
			column.most_common_elems = values;
			column.most_common_elem_freqs = numbers;
		}
		else if (kind == STATISTIC_KIND_DECHIST)
			column.elem_count_histogram = numbers;
	}
	table_close(catalog, AccessShareLock);
	return column;
}

/* Reading a domain runs its checks, and a row or a user's range can hold one. */
static bool
reads_without_users_code(Oid type)
{
	Oid element = get_element_type(type);
	char kind = get_typtype(OidIsValid(element) ? element : type);

	return kind == TYPTYPE_BASE || kind == TYPTYPE_ENUM ||
		   (kind == TYPTYPE_RANGE && type < FirstNormalObjectId);
}

/* NULL unless the text is a list without nulls.  Raises an error at an item of another type. */
static ArrayType *
read_list(const char *text, Oid type)
{
	if (text == NULL || !OidIsValid(type) || !reads_without_users_code(type))
		return NULL;

	ArrayType *array =
		DatumGetArrayTypeP(OidInputFunctionCall(F_ARRAY_IN, (char *) text, type, -1));

	return ARR_NDIM(array) == 1 && !ARR_HASNULL(array) ? array : NULL;
}

static int
length_of(ArrayType *list)
{
	return list != NULL ? ARR_DIMS(list)[0] : 0;
}

/* NULL unless each is from 0 to "most". */
static ArrayType *
read_numbers(const char *text, float4 most)
{
	ArrayType *list = read_list(text, FLOAT4OID);

	for (int n = 0; n < length_of(list); n++)
	{
		float4 number = ((float4 *) ARR_DATA_PTR(list))[n];

		if (isnan(number) || number < 0 || number > most)
			return NULL;
	}
	return list;
}

static void
add_slot(StatisticsRow *row, int16 kind, Oid op, Oid collation, ArrayType *numbers,
		 ArrayType *values)
{
	int slot = row->nslots++;

	Assert(slot < STATISTIC_NUM_SLOTS);
	row->values[Anum_pg_statistic_stakind1 - 1 + slot] = Int16GetDatum(kind);
	row->values[Anum_pg_statistic_staop1 - 1 + slot] = ObjectIdGetDatum(op);
	row->values[Anum_pg_statistic_stacoll1 - 1 + slot] = ObjectIdGetDatum(collation);
	row->values[Anum_pg_statistic_stanumbers1 - 1 + slot] = PointerGetDatum(numbers);
	row->nulls[Anum_pg_statistic_stanumbers1 - 1 + slot] = numbers == NULL;
	row->values[Anum_pg_statistic_stavalues1 - 1 + slot] = PointerGetDatum(values);
	row->nulls[Anum_pg_statistic_stavalues1 - 1 + slot] = values == NULL;
}

/* NULL if there are none. */
static ArrayType *
numbers_array(const float4 *numbers, int count)
{
	Datum *items = palloc(sizeof(Datum) * count);

	for (int n = 0; n < count; n++)
		items[n] = Float4GetDatum(numbers[n]);
	return count > 0 ? construct_array(items, count, FLOAT4OID, sizeof(float4), true, TYPALIGN_INT)
					 : NULL;
}

static HeapTuple
finish_row(StatisticsRow *row, float4 null_share, int32 width, float4 distinct)
{
	row->values[Anum_pg_statistic_stanullfrac - 1] = Float4GetDatum(null_share);
	row->values[Anum_pg_statistic_stawidth - 1] = Int32GetDatum(width);
	row->values[Anum_pg_statistic_stadistinct - 1] = Float4GetDatum(distinct);
	while (row->nslots < STATISTIC_NUM_SLOTS)
		add_slot(row, 0, InvalidOid, InvalidOid, NULL, NULL);

	Relation catalog = table_open(StatisticRelationId, AccessShareLock);
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(catalog), row->values, row->nulls);

	table_close(catalog, AccessShareLock);
	return tuple;
}

/* Those of an array or a tsvector.  The frequencies end with their extremes, and perhaps nulls. */
static void
add_element_slots(StatisticsRow *row, const ColumnProfile *column, Oid type, Oid collation)
{
	Oid element = type == TSVECTOROID ? TEXTOID : get_element_type(type);
	ArrayType *elements = read_list(column->most_common_elems, element);
	ArrayType *frequencies = read_numbers(column->most_common_elem_freqs, 1);
	ArrayType *counts = read_numbers(column->elem_count_histogram, (float4) PG_INT32_MAX);

	if (elements == NULL ||
		length_of(frequencies) != length_of(elements) + (type == TSVECTOROID ? 2 : 3))
		return;

	Oid equality = lookup_type_cache(element, TYPECACHE_EQ_OPR)->eq_opr;

	add_slot(row, STATISTIC_KIND_MCELEM, equality,
			 type == TSVECTOROID ? DEFAULT_COLLATION_OID : collation, frequencies, elements);
	if (counts != NULL)
		add_slot(row, STATISTIC_KIND_DECHIST, equality, collation, counts, NULL);
}

/*
 * Frequencies without their values still tell how skewed a column is.  The planner
 * is not shown those, since it would take every value for a rare one.
 */
HeapTuple
statistics_from_profile(const ColumnProfile *column, Oid type, Oid collation, bool for_planner)
{
	Oid base = getBaseType(type);
	const TypeCacheEntry *operators = lookup_type_cache(base, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR);
	ArrayType *common = read_list(column->most_common_vals, base);
	ArrayType *frequencies = read_numbers(column->most_common_freqs, 1);
	ArrayType *bounds = read_list(column->histogram_bounds, base);
	float4 correlation = (float4) Min(column->correlation, 1);
	StatisticsRow row = {0};

	if (length_of(common) != length_of(frequencies))
		common = NULL;
	if (frequencies != NULL && OidIsValid(operators->eq_opr) && (common != NULL || !for_planner))
		add_slot(&row, STATISTIC_KIND_MCV, operators->eq_opr, collation, frequencies,
				 common ? common : construct_empty_array(base));
	if (OidIsValid(operators->lt_opr) && length_of(bounds) >= 2)
		add_slot(&row, STATISTIC_KIND_HISTOGRAM, operators->lt_opr, collation, NULL, bounds);
	if (OidIsValid(operators->lt_opr))
		add_slot(&row, STATISTIC_KIND_CORRELATION, operators->lt_opr, collation,
				 numbers_array(&correlation, 1), NULL);
	add_element_slots(&row, column, base, collation);
	return finish_row(&row, (float4) clamp(column->null_frac, 0, 1),
					  (int32) clamp(column->avg_width, 0, BLCKSZ), (float4) column->n_distinct);
}

/* The row that ANALYZE would store. */
HeapTuple
statistics_from_analysis(const VacAttrStats *stats)
{
	StatisticsRow row = {0};

	for (int slot = 0; slot < STATISTIC_NUM_SLOTS; slot++)
		add_slot(&row, stats->stakind[slot], stats->staop[slot], stats->stacoll[slot],
				 numbers_array(stats->stanumbers[slot], stats->numnumbers[slot]),
				 stats->numvalues[slot] == 0
					 ? NULL
					 : construct_array(stats->stavalues[slot], stats->numvalues[slot],
									   stats->statypid[slot], stats->statyplen[slot],
									   stats->statypbyval[slot], stats->statypalign[slot]));
	return finish_row(&row, stats->stanullfrac, stats->stawidth, stats->stadistinct);
}
