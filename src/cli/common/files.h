/* Reading and writing whole files. */
#ifndef IDXADVISE_CLI_COMMON_FILES_H
#define IDXADVISE_CLI_COMMON_FILES_H

extern char *read_text(const char *path);
extern void print_result(const char *text);
extern void write_result(const char *path, const char *text);
extern void create_files(const char *directory, const Words *names, const Words *texts);

#endif
