/* What the launcher's files share. Plan.java and Control.java hold the other side of the protocol. */
#ifndef FENCE_LAUNCHER_H
#define FENCE_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

/* control.c: the connection to the JVM. */

enum message_type {
  MSG_PLAN = 1, /* from the JVM, with the plan's descriptor */
  MSG_SIGNAL,   /* a: signal; b: whether to the process group */
  MSG_TERMINATE, /* TERM to the whole tree, which then has a grace period after the command */
  MSG_RESIZE, /* a: columns; b: rows */
  MSG_SOCKET, /* a: family. Answered in kind, with the descriptor if one could be made */
  MSG_RULES,  /* with a new table of plain paths for the broker */
  MSG_WRAPPER_LOG,
  MSG_PROXY_SOCKET,
  MSG_DNS_SOCKET,
  MSG_ROOT,     /* with the sandbox's root folder */
  MSG_TERMINAL, /* a: its number in /dev/pts */
  MSG_BROKER,   /* with the JVM's end of the broker's channel */
  MSG_COMMAND,  /* sent by the command's process, with the seccomp listener if there is one */
  MSG_STARTED,
  MSG_FAILED, /* a: errno; text: the step */
  MSG_EXITED, /* a: exit code; b: CPU microseconds; c: peak resident bytes */
  MSG_SPAWN,  /* to a session's process, with the connection for one more launcher */
  MSG_STREAM, /* to that launcher, three times before its plan */
  MSG_LEND_TERMINAL, /* a: whether to lend it or to take it back. Answered in kind */
  MSG_JOBS_REMAIN, /* as MSG_EXITED, which follows when the last job has ended */
  MSG_DESCRIPTOR, /* from the JVM, after the plan; a: the number that the command gets it under */
  MSG_STOPPED,    /* The command has stopped, and the outer terminal is as it was. */
  MSG_RESUME,     /* a: whether in the foreground */
};

struct message {
  int32_t type;
  int32_t a;
  int64_t b;
  int64_t c;
  char text[232];
};

extern int control_fd;
extern uint64_t control_cookie;

/* These two serve any socket that carries messages. At most two descriptors go, and one comes. */
bool send_with(int socket, struct iovec *parts, size_t count, const int *fds, size_t fd_count);
ssize_t receive_with(int socket, void *into, size_t size, int *fd);
bool control_send(struct message message, int fd);
/* Sends a descriptor and closes it. */
void control_hand_over(enum message_type type, int fd);
/* Returns false when the JVM has hung up, which is how it asks for the tree to be killed. */
bool control_receive(struct message *message, int *fd);
/* Reports errno and the step to the JVM, and exits. */
_Noreturn void fail(const char *step);
/* Returns the result of a call, or fails if that is negative. */
int must(long result, const char *step);

/* plan.c: the JVM's instructions. */

enum item_tag {
  ITEM_WRAPPER_ARG = 1, /* value: whether the data is to be passed in a file, by its descriptor */
  ITEM_OWN_NETWORK,
  ITEM_PROXY_PORT,
  ITEM_DNS,      /* data: an IPv4 socket address */
  ITEM_LANDLOCK, /* data: struct landlock_ruleset_attr; value: the rights that apply to files */
  ITEM_LANDLOCK_PATH,
  ITEM_BROKER_PATH,      /* as ITEM_LANDLOCK_PATH, but the command's own layer leaves it out */
  ITEM_COMMAND_LANDLOCK, /* data: that layer's attributes; value: the rights that it grants everywhere */
  ITEM_BROKER,           /* data: the table of plain paths; value: enum broker_mode */
  ITEM_FILTER, /* data: the BPF program */
  ITEM_COOKIE,
  ITEM_RLIMIT, /* data: struct rlimit; value: the resource */
  ITEM_CAPABILITIES,
  ITEM_PROGRAM,
  ITEM_ARG,
  ITEM_ENV,
  ITEM_DIRECTORY,
  ITEM_CGROUP,
  ITEM_TEMP_FOLDER,
  ITEM_READ_ONLY,
  ITEM_TERMINAL, /* value: columns << 16 | rows */
  ITEM_ADOPT_TERMINAL, /* value: enum following */
  ITEM_SESSION, /* value: whether Landlock is to keep signals inside it */
  ITEM_JOIN,    /* data: the id of the session's first process */
  ITEM_SESSION_TEMP, /* data: a temp folder of that process, to be mounted at the next ITEM_STAGE */
  ITEM_STAGE,
  ITEM_KEEP_JOBS, /* value: whether the standard streams are a terminal that it may take over */
  ITEM_DESCRIPTORS, /* value: how many follow the plan */
  ITEM_FOLDER,      /* data: one to make in the command's temp space */
};

struct item {
  uint32_t tag;
  uint32_t length;
  uint64_t value;
  char data[]; /* NUL-terminated, and padded to eight bytes */
};

void plan_load(int fd);
/* Returns the next item with this tag, or NULL. Pass NULL to get the first. */
const struct item *plan_next(enum item_tag tag, const struct item *after);
/* Returns a NULL-terminated vector of the items' data, with spare slots before and after it. */
char **plan_strings(enum item_tag tag, size_t before, size_t after);
#define EACH(it, tag) \
  for (const struct item *it = plan_next(tag, NULL); it; it = plan_next(tag, it))

/* network.c */
void network_unshare(void);
void network_listen(void);
void network_make_socket(int family);

/* confine.c */
/* Closes whatever the JVM had open beyond the connection. */
void confine_close_inherited(void);
void confine_seal_devices(void);
void confine_drop_capabilities(void);
/* Puts this thread under the Landlock rules, and prepares what the command then cannot. */
void confine_broker(void);
/* Closes what was prepared, once the command has been forked. */
void confine_release(void);
/* Takes the socket on which the broker waits for the seccomp listener. */
_Noreturn void confine_and_exec(int broker);

/* broker.c */
pid_t broker_start_command(void);
void broker_replace_rules(int file);

/* descriptors.c */
void descriptors_receive(void);
/* Returns our own number for one of them, or -1 after the last. */
int descriptors_held(size_t index);
/* Gives them their numbers, in the command's process. */
void descriptors_place(void);
void descriptors_release(void);

/* terminal.c */
/* Which of the command's stops suspend the JVM's job. */
enum following { NO_STOP, ANY_STOP, STOP_BY_KEY };
bool terminal_is_ours(void);
/* Returns whether the command gets a pseudo-terminal. */
bool terminal_open(bool adopt);
/* Returns the descriptor that will be one of the command's streams. */
int terminal_stream(int fd);
/* Gives the command's process a process group of its own, and its terminal if it has one. */
void terminal_attach(void);
/* Gives the outer terminal back if a stop of the command is to be followed. Returns whether it is. */
bool terminal_suspend(int signal);
void terminal_resume(void);
void terminal_start_relay(void);
void terminal_resize(int columns, int rows);
/* Copies the outer terminal's size in. Returns whether there is an outer terminal. */
bool terminal_follow_size(void);
void terminal_finish(bool drain);
/* Gives the keyboard back, while jobs may still write to the screen. */
void terminal_leave_to_jobs(void);
/* Stops or resumes the relay of the outer terminal, on which the JVM may meanwhile ask. */
void terminal_lend(bool lend);

/* follow.c */
/* Does one of its jobs and exits, if the arguments name one. */
void follow_if_asked(int argc, char **argv);

/* session.c */
void session_join(const char *first);
/* Returns only in a new launcher, which has its own connection, streams and plan. */
void session_serve(void);

/* visitor.c */
_Noreturn void visitor_enter(int argc, char **argv);

/* tree.c */
void tree_terminate(void);
/* Reaps the descendants that have ended, and returns whether any is left. */
bool tree_lives(void);
void tree_kill(pid_t command, int *status);

/* leftovers.c: what the JVM made for the command, and cannot remove if it is killed. */
int leftovers_open(void);
void leftovers_adopt(int first_fd);
void leftovers_open_cgroups(void);
/* Closes the cgroups' lists of members, which the command first joins. */
void leftovers_close_cgroups(bool join);
void leftovers_remove(void);

#endif
