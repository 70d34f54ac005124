/* Ctrl-C and its kin. */
#ifndef IDXADVISE_CLI_INTERRUPTS_H
#define IDXADVISE_CLI_INTERRUPTS_H

extern void interrupts_install(void);
extern void interrupts_hold(void);
extern void interrupts_release(void);
extern int interrupts_received(void);
extern void interrupts_forward_to(pid_t child);

#endif
