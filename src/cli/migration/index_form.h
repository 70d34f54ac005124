/* An index's definition in parts, for the tools that have their own words for them. */
#ifndef IDXADVISE_CLI_MIGRATION_INDEX_FORM_H
#define IDXADVISE_CLI_MIGRATION_INDEX_FORM_H

typedef struct KeyForm
{
	const char *sql;     /* the whole key */
	const char *column;  /* NULL unless that and the two below say it all */
	const char *opclass; /* as SQL, or NULL */
	bool descending;
} KeyForm;

/* Its names have only ASCII letters, digits and underscores, so no tool misreads them. */
typedef struct IndexForm
{
	const char *name;
	const char *schema;
	const char *table;
	const char *method; /* NULL for a B-tree */
	int nkeys;
	KeyForm keys[INDEX_MAX_KEYS];
	const char *keys_sql; /* all of them */
	Words included;
	const char *predicate; /* or NULL */
} IndexForm;

extern bool index_form_read(const char *sql, IndexForm *form);

static inline bool
is_bare_column(const KeyForm *key)
{
	return key->column != NULL && key->opclass == NULL && !key->descending;
}

#endif
