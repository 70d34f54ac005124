/*
 * The formats of migrations, of which the first is the default.
 *
 * Like the server's rmgrlist.h, this has no include guard: whoever includes it defines the
 * macro.
 */
MIGRATION_FORMAT(sql_format)
MIGRATION_FORMAT(rails_format)
MIGRATION_FORMAT(django_format)
MIGRATION_FORMAT(alembic_format)
