/* Messages on stderr, and colour. */
#ifndef IDXADVISE_CLI_COMMON_MESSAGES_H
#define IDXADVISE_CLI_COMMON_MESSAGES_H

#define BOLD "1"
#define RED "1;31"
#define YELLOW "1;33"
#define CYAN "36"

extern bool is_terminal(FILE *stream);
extern const char *painted(FILE *stream, const char *colour, const char *text);

extern void status_show(const char *line);
extern void status_clear(void);

/* Each takes what printf() does, and %m.  A hint may be NULL. */
#define say(...) put_message(psprintf(__VA_ARGS__), NULL)
#define warn_that(hint, ...) put_warning(psprintf(__VA_ARGS__), hint)
#define complain(hint, ...) put_error(psprintf(__VA_ARGS__), hint)
#define fail(hint, ...) exit_with(EXIT_TROUBLE, psprintf(__VA_ARGS__), hint)
#define fail_usage(...) exit_with(EXIT_USAGE, psprintf(__VA_ARGS__), USAGE_HINT)

#define USAGE_HINT "Try \"" PROGRAM " --help\", or \"" PROGRAM " COMMAND --help\"."

extern void put_message(const char *text, const char *hint);
extern void put_warning(const char *text, const char *hint);
extern void put_error(const char *text, const char *hint);
extern _Noreturn void exit_with(int code, const char *text, const char *hint);
extern void hint_on_failure(const char *hint);
extern int choose_format(const char *command, const Words *names, const char *wanted);

#endif
