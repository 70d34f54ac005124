/* Finds and adds the tables and indexes of a measure. */
#include "evidence/measure.h"

#include <string.h>

/* NULL if the table did not have it. */
MeasuredIndex *
measured_index(const MeasuredTable *table, int64_t id)
{
	for (int i = 0; i < table->nindexes; i++)
		if (table->indexes[i].id == id)
			return &table->indexes[i];
	return NULL;
}

/* The measure's table of the same name; NULL if it has none. */
MeasuredTable *
measured_table(const Measure *measure, const MeasuredTable *like)
{
	for (MeasuredTable *table = measure->tables; table < measure->tables + measure->ntables;
		 table++)
		if (strcmp(table->name, like->name) == 0 && strcmp(table->schema, like->schema) == 0)
			return table;
	return NULL;
}

/* Adds a table without indexes, unless it is there. */
MeasuredTable *
measure_table(Measure *measure, const char *schema, const char *name)
{
	MeasuredTable wanted = {schema, name};

	if (measured_table(measure, &wanted) == NULL)
		APPEND(measure->tables, measure->ntables) = wanted;
	return measured_table(measure, &wanted);
}

/* Adds the indexes that have their definition: those that a plan searched or kept up. */
void
measured_table_merge(MeasuredTable *into, const MeasuredTable *table)
{
	for (const MeasuredIndex *index = table->indexes; index < table->indexes + table->nindexes;
		 index++)
	{
		if (index->ddl == NULL)
			continue;
		if (measured_index(into, index->id) == NULL)
			APPEND(into->indexes, into->nindexes) = *index;
		measured_index(into, index->id)->searched |= index->searched;
	}
}
