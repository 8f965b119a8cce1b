"""Makes a seeded series of file calls in the working directory. Prints each result, then the tree."""
import ctypes, errno, os, random, socket, stat, sys

libc = ctypes.CDLL(None, use_errno=True)
rng = random.Random(int(sys.argv[1]))
top = os.getcwd()
NAMES = ["a", "b", "c", "d", "\u00e9", "config"]
files = []


def path():
    parts = [rng.choice(NAMES) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))]
    odd = rng.random()
    if odd < 0.05:
        parts.append(rng.choice(["", "."]))
    elif odd < 0.1:
        parts[1:1] = ["..", rng.choice(NAMES)]  # no symlink leads to the top, so this stays inside
    elif odd < 0.11:
        return rng.choice(["", "."])
    start = rng.choice(["", "", "", "./", top + "/", "/proc/self/cwd/"])
    return start + "/".join(parts)


def file():
    return rng.choice(files) if files and rng.random() < 0.97 else 999


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def keep(fd):
    files.append(fd)
    if len(files) > 6:
        os.close(files.pop(0))
    shown = os.O_ACCMODE | os.O_APPEND | os.O_NONBLOCK
    return oct(os.fstat(fd).st_mode), libc.fcntl(fd, 3) & shown, libc.fcntl(fd, 1)


def flags():
    more = [os.O_CREAT] * 3 + [os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW, os.O_CLOEXEC]
    chosen = rng.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR]) | os.O_NONBLOCK
    for flag in rng.sample(more, rng.randrange(4)):
        chosen |= flag
    return chosen | (os.O_DIRECTORY if not chosen & os.O_CREAT and rng.random() < 0.2 else 0)


def mode():
    """Each leaves a folder readable, since one that is not cannot be checked, and so not renamed."""
    return rng.choice([0o777, 0o755, 0o700, 0o766, 0o740, 0o1777, 0o700, 0o500])


def raw():
    return os.fsencode(path())


def openat2():
    chosen = flags()
    how = (ctypes.c_uint64 * 3)(chosen, mode() if chosen & os.O_CREAT else 0, rng.choice([0, 4, 8, 16]))
    return keep(checked(libc.syscall(437, -100, raw(), how, 24)))


def bind():
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(rng.choice(NAMES) + rng.choice(["", "/a"]))


def in_folder():
    return {"dir_fd": file()}


CALLS = {
    "open": lambda: keep(checked(libc.open(raw(), flags(), mode()))),
    "create": lambda: keep(os.open(path(), os.O_CREAT | os.O_RDWR | os.O_NONBLOCK, mode())),
    "openat": lambda: keep(checked(libc.openat(file(), rng.choice(NAMES).encode(), flags(), mode()))),
    "openat2": openat2,
    "reopen": lambda: keep(os.open("/proc/self/fd/%d" % file(), flags() & ~os.O_CREAT)),
    "tmpfile": lambda: keep(os.open(path(), os.O_TMPFILE | os.O_RDWR, mode())),
    "write": lambda: os.pwrite(file(), b"x" * rng.randrange(9), 0),
    "mkdir": lambda: os.mkdir(path(), mode()),
    "mkdirat": lambda: os.mkdir(rng.choice(NAMES), mode(), **in_folder()),
    "makedirs": lambda: os.mkdir(rng.choice(NAMES)),
    "mkfifo": lambda: os.mkfifo(path(), mode()),
    "symlink": lambda: os.symlink(rng.choice(NAMES) + rng.choice(["", "", "/a", "/"]), path()),
    "link": lambda: checked(libc.linkat(-100, raw(), -100, raw(), rng.choice([0, 0x400]))),
    "linkfd": lambda: checked(libc.linkat(-100, b"/proc/self/fd/%d" % file(), -100, raw(), 0x400)),
    "unlink": lambda: os.unlink(path()),
    "unlinkat": lambda: os.unlink(rng.choice(NAMES), **in_folder()),
    "remove": lambda: os.unlink(rng.choice(NAMES)),
    "long": lambda: rng.choice([os.mkdir, os.unlink, open])(path() + "x" * 300),
    "rmdir": lambda: os.rmdir(path()),
    "rename": lambda: os.rename(path(), path()),
    "renameat2": lambda: checked(libc.renameat2(-100, raw(), -100, raw(), rng.choice([1, 2, 2, 3]))),
    "truncate": lambda: os.truncate(path(), rng.randrange(-1, 20)),
    "chmod": lambda: os.chmod(path(), mode()),
    "fchmod": lambda: os.chmod(file(), mode()),
    "chown": lambda: os.chown(path(), -1, os.getgid(), follow_symlinks=rng.random() < 0.5),
    "utime": lambda: os.utime(path(), (1, rng.randrange(999)), follow_symlinks=rng.random() < 0.5),
    "futimens": lambda: os.utime(file(), (1, rng.randrange(999))),
    "setxattr": lambda: os.setxattr(path(), "user.a", b"v", rng.randrange(3), follow_symlinks=rng.random() < 0.5),
    "fsetxattr": lambda: os.setxattr(file(), "user.b", b""),
    "removexattr": lambda: os.removexattr(path(), "user.a"),
    "access": lambda: os.access(path(), rng.choice([os.R_OK, os.W_OK])),
    "umask": lambda: oct(os.umask(rng.choice([0, 0o022, 0o077]))),
    "bind": bind,
}
for left_out in sys.argv[3].split():
    del CALLS[left_out]


def show(folder):
    for name in sorted(os.listdir(folder)):
        entry = folder + "/" + name
        found = os.lstat(entry)
        more = os.readlink(entry) if stat.S_ISLNK(found.st_mode) else sorted(os.listxattr(entry))
        size = found.st_size if stat.S_ISREG(found.st_mode) else ""
        print(ascii(entry), oct(found.st_mode), found.st_nlink, size, min(found.st_mtime, 1000), ascii(more))
        if stat.S_ISDIR(found.st_mode):
            show(entry)


os.umask(0o022)
for step in range(int(sys.argv[2])):
    call = rng.choice(sorted(CALLS))
    try:
        print(step, call, CALLS[call]())
    except OSError as failure:
        print(step, call, errno.errorcode[failure.errno])
show(".")
