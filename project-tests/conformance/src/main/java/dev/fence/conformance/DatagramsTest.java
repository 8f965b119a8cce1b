package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Violation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Datagrams between a command's own sockets arrive whole, though the supervisor sends them. */
@EnabledOnOs(OS.LINUX)
final class DatagramsTest extends Conformance {
  private static final String SOCKETS =
      """
      import ctypes, itertools, struct
      names = itertools.count()
      def pair(family):
          r, s = (socket.socket(family, socket.SOCK_DGRAM) for _ in 'rs')
          r.bind(('127.0.0.1', 0) if family == socket.AF_INET else 'd%d-%d' % (os.getpid(), next(names)))
          r.settimeout(30)
          return r, s
      def udp(): return pair(socket.AF_INET)
      def unix(): return pair(socket.AF_UNIX)
      def number(n): return struct.pack('i', n)
      def send_many(s, name, texts):
          kept = [ctypes.create_string_buffer(b) for b in [name] + texts]
          at = [ctypes.addressof(b) for b in kept]
          vectors = [ctypes.create_string_buffer(struct.pack('PN', a, len(t))) for a, t in zip(at[1:], texts)]
          headers = ctypes.create_string_buffer(b''.join(
              struct.pack('PIPNPNi4xI4x', at[0], len(name), ctypes.addressof(v), 1, 0, 0, 0, 0) for v in vectors))
          return ctypes.CDLL(None).sendmmsg(s.fileno(), headers, len(texts), 0)
      """;

  @Test
  void theyKeepTheirControlMessagesFlagsAndSize() throws Exception {
    Acts acts =
        Acts.of(
                "r, s = udp(); r.setsockopt(0, socket.IP_RECVTOS, 1); s.sendmsg([b'a', b'b'], [(0, socket.IP_TOS, number(40))], 0, r.getsockname()); assert r.recvmsg(9, 99)[:2] == (b'ab', [(0, socket.IP_TOS, b'(')])",
                "r, s = udp(); s.sendmsg([b'aabb'], [(17, 103, struct.pack('H', 2))], 0, r.getsockname()); assert r.recv(9) == b'aa'",
                "r, s = udp(); s.connect(r.getsockname()); s.sendmsg([b'aabb'], [(17, 103, struct.pack('H', 2))]); assert r.recv(9) == b'aa'",
                "r, s = udp(); s.sendmsg([b'a'], [(0, 8, struct.pack('i4s4x', 0, bytes([127, 0, 0, 9])))], 0, r.getsockname()); assert r.recvfrom(9)[1][0] == '127.0.0.9'",
                "r, s = udp(); s.sendto(b'a', socket.MSG_MORE, r.getsockname()); s.sendto(b'b', r.getsockname()); assert r.recv(9) == b'ab'",
                "r, s = udp(); assert send_many(s, struct.pack('=H', 2) + struct.pack('!HI8x', r.getsockname()[1], 0x7f000001), [b'a', b'bc']) == 2; assert (r.recv(9), r.recv(9)) == (b'a', b'bc')",
                "r, s = unix(); assert send_many(s, b'\\1\\0' + r.getsockname().encode(), [b'a', b'']) == 2; assert (r.recv(9), r.recv(9)) == (b'a', b'')",
                "r, s = unix(); data = os.urandom(150000); s.sendto(data, r.getsockname()); assert r.recv(1 << 18) == data",
                "r, s = unix(); q = unix()[0]; q.sendto(b'a', r.getsockname()); assert r.recvfrom(9) == (b'a', q.getsockname())",
                "r, s = unix(); s.connect(r.getsockname()); s.sendmsg([b'a', b'b']); assert r.recv(9) == b'ab'",
                "r, s = socket.socketpair(type=socket.SOCK_DGRAM); socket.send_fds(s, [b'a'], [0]); assert socket.recv_fds(r, 1, 1)[1]")
            .after(SOCKETS);

    acts.allowedUnconfined(outside);
    assertThat(serious(acts.allowedIn(writable()))).isEmpty();
  }

  @Test
  void theyCarryDescriptorsOrSayWhyNot() {
    Acts passing =
        Acts.of(
                "r, s = unix(); out, into = os.pipe(); s.sendmsg([b'a'], [(1, socket.SCM_RIGHTS, number(into))], 0, r.getsockname()); os.close(into); got = socket.recv_fds(r, 1, 1)[1][0]; os.write(got, b'x'); os.close(got); assert open(out).read() == 'x'")
            .after(SOCKETS);

    if (TestHost.isLikeDocker()) {
      Result result = passing.refusedIn(writable());
      assertThat(reported(result, Violation.Kind.FAILURE, "sendmsg").remedy()).contains("stream");
    } else {
      passing.allowedIn(writable());
    }
  }

  @Test
  void theSupervisorLendsThemNoPrivilege() {
    Acts.of(
            "r, s = udp(); s.sendmsg([b'a'], [(1, socket.SO_MARK, number(0))], 0, r.getsockname())",
            "r, s = udp(); s.sendmsg([b'a'], [(0, 8, struct.pack('i8x', 2))], 0, r.getsockname())")
        .after(SOCKETS)
        .refusedIn(writable());
  }

  @Test
  void aFullQueueBlocksOnlyAsLongAsTheSenderAsked() {
    String program =
        """
        import errno, socket, struct
        r, s = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in 'rs')
        r.bind('full')
        for flags in socket.MSG_DONTWAIT, 0:
            try:
                while True: s.sendto(bytes(50000), flags, 'full')
            except OSError as e:
                print(errno.errorcode[e.errno])
            s.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack('ll', 0, 50000))
        """;
    assertThat(succeeds(writable().run(python(program))).lines())
        .containsExactly("EAGAIN", "EAGAIN");
  }
}
