/* The command "migration", which writes the advice as files for a migration tool. */
#ifndef IDXADVISE_CLI_MIGRATION_MIGRATION_H
#define IDXADVISE_CLI_MIGRATION_MIGRATION_H

extern int migration_run(const Options *options);
extern const char *migration_format_names(void);

#endif
