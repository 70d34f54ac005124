/* Messages on stderr, and colour. */
#ifndef IDXADVISE_CLI_MESSAGES_H
#define IDXADVISE_CLI_MESSAGES_H

#define BOLD "1"
#define RED "1;31"
#define YELLOW "1;33"
#define CYAN "36"

extern bool is_terminal(FILE *stream);
extern const char *painted(FILE *stream, const char *colour, const char *text);

extern void status_show(const char *line);
extern void status_clear(void);

/* A hint may be NULL. */
extern void say(const char *format, ...) pg_attribute_printf(1, 2);
extern void warn_that(const char *hint, const char *format, ...) pg_attribute_printf(2, 3);
extern void complain(const char *hint, const char *format, ...) pg_attribute_printf(2, 3);
extern _Noreturn void fail(const char *hint, const char *format, ...) pg_attribute_printf(2, 3);
extern _Noreturn void fail_usage(const char *format, ...) pg_attribute_printf(1, 2);
extern void hint_on_failure(const char *hint);

#endif
