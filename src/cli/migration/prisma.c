/* Writes migrations for Prisma Migrate, each a directory whose script is sent as one query. */
#include "cli/client.h"

#include "cli/migration/format.h"

/* Prisma has no way down. */
static void
add_prisma(History *history, const Migration *migration)
{
	history_add_file(
		history, psprintf("%s_" STEM "/migration.sql", next_version(history)),
		psprintf("%s%s", heading(migration, "--"), each_line(&migration->up, "", as_is, ";")));
}

static const char *
prisma_type(const char *method)
{
	static const char *const types[] = {"Hash", "Gin", "Gist", "SpGist", "Brin"};

	for (size_t i = 0; i < lengthof(types); i++)
		if (pg_strcasecmp(method, types[i]) == 0)
			return types[i];
	return NULL;
}

/* Prisma passes over an index with an expression or a predicate, and takes INCLUDE for keys. */
static char *
prisma_model_line(const IndexForm *index)
{
	Words fields = {0};

	for (const KeyForm *key = index->keys; key < index->keys + index->nkeys; key++)
	{
		if (key->column == NULL)
			return NULL;

		const char *unqualified = key->opclass ? strrchr(key->opclass, '.') : NULL;

		words_add(&fields, key->opclass      ? psprintf("%s(ops: raw(\"%s\"))", key->column,
                                                   unqualified ? unqualified + 1 : key->opclass)
						   : key->descending ? psprintf("%s(sort: Desc)", key->column)
											 : key->column);
	}
	for (int i = 0; i < index->included.count; i++)
		words_add(&fields, index->included.items[i]);
	if (index->predicate != NULL || (index->method != NULL && prisma_type(index->method) == NULL))
		return NULL;
	return psprintf("@@index([%s], map: \"%s\"%s)", listed(&fields, as_is), index->name,
					optional(", type: ", index->method ? prisma_type(index->method) : NULL, as_is));
}

const MigrationFormat prisma_format = {.name = "prisma",
									   .suffix = ".sql",
									   .comment = "--",
									   .one_statement = true,
									   .read_history = read_numbered_history,
									   .add = add_prisma,
									   .model_line = prisma_model_line};
