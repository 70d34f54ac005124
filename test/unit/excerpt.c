/* Excerpts of statements. */
#include "unit.h"

#include "sqltext/excerpt.h"

#define COLUMNS "t.id, t.name, t.created_at, t.updated_at, t.deleted_at"

/* A statement and its excerpt, which is NULL where nothing is to be left out. */
static const char *const excerpts[][2] = {
	{"SELECT a, b FROM t WHERE c IN (1, 2, 3)", NULL},
	{"/* page */ select " COLUMNS ", extract(year FROM t.born) from t WHERE id = 1",
	 "/* page */ select t.id, ... from t WHERE id = 1"},
	{"SELECT count(*) FROM (SELECT " COLUMNS " FROM t) s",
	 "SELECT count(*) FROM (SELECT t.id, ... FROM t) s"},
	{"SELECT (SELECT " COLUMNS "), " COLUMNS " FROM t", "SELECT (SELECT t.id, ...), ... FROM t"},
	{"SELECT DISTINCT ON (a, b) " COLUMNS ", t.from, a IS DISTINCT FROM b AS order FROM t",
	 "SELECT DISTINCT ON (a, b) t.id, ... FROM t"},
	{"DELETE FROM t WHERE a = 1 RETURNING " COLUMNS,
	 "DELETE FROM t WHERE a = 1 RETURNING t.id, ..."},
	{"TABLE t WHERE a IN ($1,$2,$3,$4,$5,$6,$7,$8) AND b = $9",
	 "TABLE t WHERE a IN ($1, ...) AND b = $9"},
	{"a = ANY (ARRAY['x'::character varying, 'y'::character varying, NULL])",
	 "a = ANY (ARRAY['x'::character varying, ...])"},
	{"VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, DEFAULT) ON CONFLICT DO NOTHING",
	 "VALUES (1, 'a'), ... ON CONFLICT DO NOTHING"},
	{"WHERE (created_at, updated_at, deleted_at) > (1, 2, 3)", NULL},
	{"WHERE a IN (100000, 200000, 300000, 400000, b)", NULL},
	{"WHERE a = 'SELECT " COLUMNS " (1, 2, 3, 4, 5, 6, 7, 8, 9)'", NULL},
	{"SELECT ((( ')", NULL},
	{"", NULL},
};

START_TEST(long_lists_keep_their_first_item)
{
	ck_assert_str_eq(statement_excerpt(excerpts[_i][0]), excerpts[_i][excerpts[_i][1] != NULL]);
}

void
add_excerpt_tests(TCase *tests)
{
	ADD_CASES(tests, long_lists_keep_their_first_item, excerpts);
}
