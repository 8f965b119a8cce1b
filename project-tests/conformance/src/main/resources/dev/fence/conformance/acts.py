"""Runs a prelude and then each other argument as a statement, and prints "ok" or an errno for each."""
import ctypes, errno, fcntl, os, resource, socket, stat, sys

libc = ctypes.CDLL(None, use_errno=True)

# By name: the numbers on x86-64 and on arm64.
CALLS = {
    "add_key": (248, 217), "bpf": (321, 280), "chroot": (161, 51), "delete_module": (176, 106),
    "finit_module": (313, 273), "fsopen": (430, 430), "io_uring_setup": (425, 425),
    "ioprio_set": (251, 30), "keyctl": (250, 219), "mount": (165, 40),
    "open_by_handle_at": (304, 265), "open_tree": (428, 428), "openat2": (437, 437),
    "perf_event_open": (298, 241), "pidfd_send_signal": (424, 424), "pivot_root": (155, 41),
    "process_vm_readv": (310, 270), "ptrace": (101, 117), "renameat2": (316, 276),
    "rt_sigqueueinfo": (129, 138), "setns": (308, 268), "tgkill": (234, 131), "tkill": (200, 130),
    "umount2": (166, 39), "unshare": (272, 97),
}
AT_FDCWD = -100


def checked(result):
    if result == -1:
        raise OSError(ctypes.get_errno(), "")
    return result


def call(name, *arguments):
    number = CALLS[name][os.uname().machine != "x86_64"]
    wide = [ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments)]
    return checked(libc.syscall(*wide))


def write(path, mode="w"):
    with open(path, mode) as file:
        file.write("changed")


def read(path):
    with open(path, "rb") as file:
        return file.read(4096)


def finds(folder, name):
    if name not in os.listdir(folder):
        raise OSError(errno.ENOENT, "")


def exchange(first, second):
    call("renameat2", AT_FDCWD, first.encode(), AT_FDCWD, second.encode(), 2)


exec(sys.argv[1])
for statement in sys.argv[2:]:
    try:
        exec(statement)
        print("ok")
    except OSError as error:
        print(errno.errorcode[error.errno])
