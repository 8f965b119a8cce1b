"""Runs a command in a mount namespace in which a folder ignores case, by way of FUSE.

Usage: any_case_disk.py FOLDER MOUNT_POINT COMMAND...  Prints "refused" if this user may not mount.
Like a folder that Docker Desktop shares, it gives each spelling of a name an inode of its own.
It never answers the creation of a file with "never-answered" in its name, or a write of those words.
"""
import contextlib, ctypes, errno, os, select, struct, subprocess, sys

LOOKUP, GETATTR, SETATTR, MKNOD, MKDIR, OPEN, READ, WRITE = 1, 3, 4, 8, 9, 14, 15, 16
STATFS, RELEASE, INIT, OPENDIR, READDIR, RELEASEDIR = 17, 18, 26, 27, 28, 29
UNANSWERED = (2, 36, 42)  # FORGET, INTERRUPT, BATCH_FORGET
CLONE_NEWNS, MS_REC_PRIVATE, FATTR_SIZE, CACHE_SECONDS = 0x20000, 0x44000, 8, 60

store, point = map(os.fsencode, sys.argv[1:3])
spellings = [None, ()]  # by node id


def stored(names):
    path = store
    for name in names:
        alike = [entry for entry in os.listdir(path) if entry.lower() == name.lower()]
        path = os.path.join(path, alike[0] if alike else name)
    return path


def attributes(node):
    s = os.lstat(stored(spellings[node]))
    times = (s.st_atime_ns, s.st_mtime_ns, s.st_ctime_ns)
    return struct.pack('6Q10I', node, s.st_size, 0, *(t // 10**9 for t in times), *(t % 10**9 for t in times),
                       s.st_mode, s.st_nlink, s.st_uid, s.st_gid, 0, 4096, 0)


def entry(names):
    if names not in spellings:
        spellings.append(names)
    node = spellings.index(names)
    return struct.pack('4Q2I', node, 0, CACHE_SECONDS, 0, 0, 0) + attributes(node)


def answer(operation, node, body):
    if operation == INIT:
        return struct.pack('4I2HI', 7, 22, 0, 0, 0, 0, 4096)
    names = spellings[node]
    path = stored(names)
    if operation in (LOOKUP, MKNOD, MKDIR):
        names += (body[{LOOKUP: 0, MKNOD: 16, MKDIR: 8}[operation]:].rstrip(b'\0'),)
        if operation != LOOKUP:
            (os.mkdir if operation == MKDIR else os.mknod)(stored(names))
        return entry(names)
    if operation in (GETATTR, SETATTR):
        if operation == SETATTR and body[0] & FATTR_SIZE:
            os.truncate(path, struct.unpack_from('Q', body, 16)[0])
        return struct.pack('Q2I', 0, 0, 0) + attributes(node)
    if operation in (READ, WRITE, READDIR):
        offset, size = struct.unpack_from('QI', body, 8)
        if operation == READDIR:
            return b''.join(struct.pack('2Q2I', 1, i + 1, len(name), 0) + name + bytes(-len(name) % 8)
                            for i, name in enumerate(os.listdir(path)) if i >= offset)
        with open(path, 'r+b') as file:
            file.seek(offset)
            return file.read(size) if operation == READ else struct.pack('2I', file.write(body[40:]), 0)
    sizes = {OPEN: 16, OPENDIR: 16, STATFS: 80, RELEASE: 0, RELEASEDIR: 0}
    if operation not in sizes:
        raise OSError(errno.ENOSYS, '')
    return bytes(sizes[operation])


libc = ctypes.CDLL(None)
device = os.open('/dev/fuse', os.O_RDWR) if os.access('/dev/fuse', os.W_OK) else -1
options = b'fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other' % device
if (device < 0 or libc.unshare(CLONE_NEWNS) or libc.mount(None, b'/', None, MS_REC_PRIVATE, None)
        or libc.mount(b'any-case', point, b'fuse', 0, options)):
    sys.exit(print('refused'))
command = subprocess.Popen(sys.argv[3:])
ended = os.pidfd_open(command.pid)
while ended not in select.select([device, ended], [], [])[0]:
    request = os.read(device, 1 << 17)
    operation, unique, node = struct.unpack_from('=I2Q', request, 4)
    hangs = operation in (MKNOD, WRITE) and b'never-answered' in request
    if operation not in UNANSWERED and not hangs:
        try:
            error, reply = 0, answer(operation, node, request[40:])
        except OSError as failure:
            error, reply = -failure.errno, b''
        with contextlib.suppress(FileNotFoundError):  # The caller has gone.
            os.write(device, struct.pack('IiQ', 16 + len(reply), error, unique) + reply)
sys.exit(command.wait())
