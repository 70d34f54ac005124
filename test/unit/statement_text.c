/* A statement's identity, and finding it in the text that was sent. */
#include <string.h>

#include "sqltext/statement_text.h"
#include "unit.h"

static Normalized
normalize(const char *sql)
{
	return statement_normalize(text_span(sql), false);
}

/* Saved and exported evidence holds these ids: a change here orphans it. */
static const struct
{
	const char *sql;
	int64_t id;
} ids[] = {
	{"SELECT 1", INT64_C(7122901371554699)},
	{"SELECT * FROM orders WHERE total = 7", INT64_C(8184752077209065)},
	{"SELECT count(*) FROM orders WHERE customer_id = $1", INT64_C(6262319413883351)},
	{"UPDATE \"Größe\" SET a = 'x' WHERE b IN (1, 2)", INT64_C(6838777681408968)},
};

START_TEST(ids_never_change)
{
	ck_assert_int_eq(normalize(ids[_i].sql).statement_id, ids[_i].id);
}

static const char *const alike[][2] = {
	{"SELECT a FROM t", "select\tA\r\nfrom T ;"},
	{"SELECT a FROM t", "/* x */ SELECT a -- y\nFROM/**/t"},
	{"a = 1", "a='x'"},
	{"a = 1", "a = $2"},
	{"a = 1", "a=-1.5e3"},
	{"a = $$x$$", "a = E'\\''"},
	{"a = true", "a = FALSE"},
	{"a BETWEEN 1 AND 2", "a BETWEEN -2 AND -1"},
	{"a IN (1)", "a IN (1, -2, $3)"},
	{"a IN ($1::uuid)", "a IN ($1::uuid, $2::uuid)"},
	{"ARRAY[1]", "ARRAY[1,2,3]"},
	{"(a, b) IN ((1, 2))", "(a, b) IN ((1, 2), (3, 4))"},
	{"VALUES (1, now())", "VALUES (1, now()), (2, now()), (3, now())"},
	{"VALUES (1) RETURNING a", "VALUES (1), (2) RETURNING a"},
};

START_TEST(values_and_layout_do_not_count)
{
	ck_assert_str_eq(normalize(alike[_i][0]).text, normalize(alike[_i][1]).text);
	ck_assert_int_eq(normalize(alike[_i][0]).statement_id, normalize(alike[_i][1]).statement_id);
}

static const char *const unlike[][2] = {
	{"SELECT a", "SELECT b"},    {"SELECT \"A\"", "SELECT \"a\""},
	{"SELECT a b", "SELECT ab"}, {"SELECT a", "SELECT a, a"},
	{"FROM t1", "FROM t2"},      {"a < 1", "a <= 1"},
	{"a - 1", "a + 1"},          {"a = 1", "a = b"},
	{"a IN (1, b)", "a IN (1)"}, {"a IS NULL", "a IS TRUE"},
};

START_TEST(names_and_operators_count)
{
	ck_assert_int_ne(normalize(unlike[_i][0]).statement_id, normalize(unlike[_i][1]).statement_id);
}

START_TEST(the_normal_form_keeps_no_value)
{
	Normalized result = normalize("SELECT T.a /* one */ FROM T WHERE b IN ('secret', 42) -- two");

	ck_assert_str_eq(result.text, "select t.a from t where b in (?)");
	ck_assert_str_eq(span_text(result.comment), "/* one */");
	ck_assert_ptr_null(normalize("SELECT '/* no */'").comment.start);
}

START_TEST(deep_nesting_is_kept_whole)
{
	const char *sql = "?";

	for (int depth = 0; depth < 200; depth++)
		sql = format("(%s)", sql);
	ck_assert_str_eq(normalize(sql).text, sql);
}

static const char *const wrapped[][2] = {
	{" SELECT 1 ;\n", "SELECT 1"},
	{"EXPLAIN SELECT 1", "SELECT 1"},
	{"explain analyse verbose SELECT 1", "SELECT 1"},
	{"EXPLAIN (ANALYZE, FORMAT JSON) SELECT 1", "SELECT 1"},
	{"EXPLAIN (SELECT 1) UNION (SELECT 2)", "(SELECT 1) UNION (SELECT 2)"},
	{"PREPARE \"as\" (numeric(5, 2)) AS SELECT $1 AS a", "SELECT $1 AS a"},
	{"DECLARE c NO SCROLL CURSOR WITH HOLD FOR SELECT 1 FOR UPDATE", "SELECT 1 FOR UPDATE"},
	{"CREATE TABLE t WITH (fillfactor = 50) AS SELECT 1 WITH NO DATA", "SELECT 1"},
	{"CREATE TABLE t AS WITH data AS (SELECT 1) TABLE data", "WITH data AS (SELECT 1) TABLE data"},
	{"EXPLAIN ANALYZE CREATE MATERIALIZED VIEW v AS SELECT 1 WITH DATA", "SELECT 1"},
	{"CREATE TABLE t AS SELECT 1 WITH NO DATA;", "SELECT 1"},
	{"COPY (SELECT (1), ')') TO STDOUT (FORMAT csv)", "SELECT (1), ')'"},
	{"COPY t (a) TO STDOUT", "COPY t (a) TO STDOUT"},
};

START_TEST(wrappers_come_off)
{
	ck_assert_str_eq(span_text(statement_unwrap(text_span(wrapped[_i][0]), false)), wrapped[_i][1]);
}

START_TEST(a_statement_is_found_in_its_script)
{
	const char *script = "SELECT ';';EXPLAIN SELECT /* ; */ 2;SELECT 3; -- end";
	Span all = text_span(script);

	ck_assert_str_eq(span_text(statement_find(all, script, false)), "SELECT ';'");
	ck_assert_str_eq(span_text(statement_find(all, strchr(script, '3'), false)),
					 "SELECT 3; -- end");
	ck_assert_str_eq(span_text(statement_find(all, NULL, false)), "EXPLAIN SELECT /* ; */ 2");

	/* In doubt there is no text, since another statement's may be another role's secret. */
	Span refresh = text_span("CREATE VIEW v AS SELECT 'secret'; REFRESH MATERIALIZED VIEW m");

	ck_assert_str_eq(span_text(statement_find(refresh, NULL, false)), "");
	ck_assert_str_eq(span_text(statement_find(refresh, refresh.start + 1, false)), "");
	ck_assert_str_eq(span_text(statement_find(text_span("SET a = 1; CALL p()"), NULL, false)), "");
}

static const char *const qualified[][3] = {
	{"t1", "SELECT T1.a.b FROM t1.a, \"t1\".c", "SELECT a.b FROM a, c"},
	{"t1", "SELECT 't1.a', t1 FROM t10.a, \"T1\".c -- t1.a", NULL},
	{"T\"1", "TABLE \"T\"\"1\".a", "TABLE a"},
	{"t1", "TABLE t1.", "TABLE "},
	{"t1", "TABLE \"t1", NULL},
};

START_TEST(only_the_given_schema_comes_off)
{
	const char *const *given = qualified[_i];

	ck_assert_str_eq(span_text(statement_without_schema(text_span(given[1]), given[0], false)),
					 given[2] ? given[2] : given[1]);
}

START_TEST(a_long_value_takes_no_memory)
{
	Span text = text_span(format("INSERT INTO t VALUES ('%1000000s')", ""));
	size_t before = bytes_allocated;

	ck_assert_str_eq(statement_normalize(text, false).text, "insert into t values (?)");
	ck_assert_uint_lt(bytes_allocated - before, 1000);
}

void
add_statement_text_tests(TCase *tests)
{
	ADD_CASES(tests, ids_never_change, ids);
	ADD_CASES(tests, values_and_layout_do_not_count, alike);
	ADD_CASES(tests, names_and_operators_count, unlike);
	tcase_add_test(tests, the_normal_form_keeps_no_value);
	tcase_add_test(tests, deep_nesting_is_kept_whole);
	tcase_add_test(tests, a_long_value_takes_no_memory);
	ADD_CASES(tests, wrappers_come_off, wrapped);
	ADD_CASES(tests, only_the_given_schema_comes_off, qualified);
	tcase_add_test(tests, a_statement_is_found_in_its_script);
}
