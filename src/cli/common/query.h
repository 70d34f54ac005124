/* A connection to a server that has the extension, and the running of queries on it. */
#ifndef IDXADVISE_CLI_COMMON_QUERY_H
#define IDXADVISE_CLI_COMMON_QUERY_H

#include "libpq-fe.h"

/* In SQL given to query(), the extension's schema and a dot. */
#define EXT "@extschema@."

/* The SQLSTATEs that the client acts on.  The server's header has them only as numbers. */
#define INVALID_TEXT_REPRESENTATION "22P02"
#define UNDEFINED_DATABASE "3D000"
#define DEADLOCK_DETECTED "40P01"
#define INSUFFICIENT_PRIVILEGE "42501"
#define UNDEFINED_OBJECT "42704"
#define LOCK_NOT_AVAILABLE "55P03"

/* A release of the extension as a number, so that releases can be compared. */
#define RELEASE(major, minor) ((major) *1000 + (minor))

/*
 * The two releases can differ.  A database keeps its SQL script until someone updates the
 * extension, and a standby gets the primary's script but has a library of its own.
 */
typedef struct Server
{
	PGconn *connection;
	const char *schema; /* of the extension, quoted */
	const char *label;  /* opens its messages */
	bool quiet;         /* about notices */
	int script_release; /* says which functions and columns exist */
	int library_release;
	const PGresult *timeouts; /* the names of those that the client turns off */
	bool roles_timeouts;      /* leave them on after all, as a proof does */
	bool roles_search_path;   /* leave it as the role has it: only for fully qualified SQL */
} Server;

/* The newest release whose functions and columns the server can serve. */
#define server_release(server) Min((server)->script_release, (server)->library_release)

/* Called every so often while a statement runs. */
typedef void (*Ticker)(void *argument);

/*
 * The arguments after the SQL are its parameters, as text or NULL.  query() exits on an error.
 * Each is a transaction of its own with the client's settings, unless it follows transaction_begin.
 */
#define try_query(server, ...)                                                                     \
	execute_list(server, (const char *[]){__VA_ARGS__}, lengthof(((const char *[]){__VA_ARGS__})))
#define query(server, ...) required(server, try_query(server, __VA_ARGS__))
#define query_text(server, ...) PQgetvalue(query(server, __VA_ARGS__), 0, 0)

#define as_bool(value) ((value) ? "true" : "false")

extern PGresult *execute_list(Server *server, const char *const *sql_and_values, int count);
extern PGresult *execute(Server *server, const char *sql, int nvalues, const char *const *values);
extern PGresult *execute_alone(Server *server, const char *sql, Ticker tick, void *argument);
extern char *settings_sql(const Server *server, const char *scope);
extern void transaction_begin(Server *server);
extern PGresult *required(const Server *server, PGresult *result);
extern bool succeeded(const PGresult *result);
extern bool failed_with(const PGresult *result, const char *sqlstate);
extern _Noreturn void fail_with(const Server *server, const PGresult *result);

/* A column of a row, by name.  As text, a null is empty. */
typedef struct Row
{
	const PGresult *result;
	int number;
} Row;

#define foreach_row(row, rows)                                                                     \
	for (Row row = {(rows), 0}; (row).number < PQntuples((row).result); (row).number++)

extern const char *text_of(Row row, const char *column);
extern double number_of(Row row, const char *column);
extern bool is_true(Row row, const char *column);
extern bool has(Row row, const char *column);
extern PGresult *items_of(Server *server, Row row, const char *column);

#endif
