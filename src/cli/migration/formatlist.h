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
MIGRATION_FORMAT(flyway_format)
MIGRATION_FORMAT(golang_migrate_format)
MIGRATION_FORMAT(sqlx_format)
MIGRATION_FORMAT(goose_format)
MIGRATION_FORMAT(prisma_format)
MIGRATION_FORMAT(knex_format)
MIGRATION_FORMAT(ecto_format)
