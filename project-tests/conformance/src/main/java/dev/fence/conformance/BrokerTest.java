package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * A call that the broker performs behaves as the caller's own, and gains nothing from the broker.
 */
@EnabledOnOs(OS.LINUX)
class BrokerTest extends Conformance {
  /** A glob makes the broker perform opens for reading too. */
  private Sandbox.Builder guarded() {
    return writable().denyRead("**/.env");
  }

  private String run(String program, Object... arguments) {
    return succeeds(guarded().run(python(program, arguments)));
  }

  @Test
  void umaskAndDefaultAclApplyAsTheyWould() {
    String program =
        """
        import os, socket, struct
        os.mkdir('shared')
        entries = b''.join(struct.pack('<HHI', tag, 7, 0xffffffff) for tag in (1, 4, 32))
        os.setxattr('shared', 'system.posix_acl_default', struct.pack('<I', 2) + entries)
        os.umask(0o027)
        open('file', 'w'); open('shared/file', 'w'); os.mkdir('folder')
        socket.socket(socket.AF_UNIX).bind('socket')
        print(*('%o' % (os.stat(name).st_mode & 0o777) for name in ('file', 'shared/file', 'folder', 'socket')))
        """;

    assertThat(run(program)).isEqualTo("640 666 750 750");
  }

  @Test
  void socketKeepsThePathThatItWasBoundBy() {
    String program =
        """
        import os, socket
        os.makedirs('a/b')
        for name in ('one', './a/b/two', 'a//three', os.getcwd() + '/four'):
            server = socket.socket(socket.AF_UNIX); server.bind(name); server.listen()
            socket.socket(socket.AF_UNIX).connect(name)
            print(server.getsockname())
        """;

    assertThat(run(program).lines())
        .containsExactly("one", "./a/b/two", "a//three", work + "/four");
  }

  @Test
  void truncationMeetsTheCallersOwnFileSizeLimit() {
    String program =
        """
        import errno, os, resource, signal
        signal.signal(signal.SIGXFSZ, lambda *_: print('signal'))
        open('file', 'w'); os.truncate('file', 2000)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try: os.truncate('file', 3000)
        except OSError as e: print(errno.errorcode[e.errno], os.stat('file').st_size)
        """;

    assertThat(run(program).lines()).containsExactlyInAnyOrder("signal", "EFBIG 2000");
  }

  @Test
  void procSelfIsTheCaller() {
    String program =
        """
        import os, threading
        def show():
            own = threading.get_native_id()
            for name in ('self/stat', 'thread-self/stat', 'self/task/%d/stat' % own):
                print({os.getpid(): 'process', own: 'thread'}[int(open('/proc/' + name).read().split()[0])])
        threading.Thread(target=show).start()
        """;

    assertThat(run(program).lines()).containsExactly("process", "thread", "thread");
  }

  @Test
  void launcherIsClosedToTheCommandThoughItsThreadsOpenTheFiles() {
    String program =
        """
        import os
        def opens(path):
            try: os.close(os.open(path, os.O_RDONLY)); return True
            except OSError: return False
        def by_handle(path):
            try: return opens('/proc/self/fd/%d' % os.open(path, os.O_PATH))
            except OSError: return False
        for pid in (os.getppid(), os.getpid()):
            folder = '/proc/%d' % pid
            folders = [folder] + [folder + '/task/' + t for t in os.listdir(folder + '/task')]
            names = ['mem', 'environ', 'maps', 'exe', 'fdinfo/0', 'fd/0', 'root/etc/passwd']
            print(sorted({n for f in folders for n in names if opens(f + '/' + n) or by_handle(f + '/' + n)}), opens(folder + '/cgroup'))
        """;

    assertThat(run(program).lines())
        .containsExactly(
            "[] True",
            "['environ', 'exe', 'fd/0', 'fdinfo/0', 'maps', 'mem', 'root/etc/passwd'] True");
  }

  @Test
  void deniedFileStaysDeniedThroughAHandleAfterTheHostHasReplacedIt() throws Exception {
    Path secret = file(work.resolve(".env"), "old");
    String program =
        """
        import os, time
        handle = os.open('.env', os.O_PATH)
        open('held', 'w')
        while os.fstat(handle).st_nlink: time.sleep(0.01)
        print(open('/proc/self/fd/%d' % handle).read())
        """;

    for (boolean denied : List.of(true, false)) {
      SandboxedProcess process = start(denied ? guarded() : writable(), python(program));
      eventually("the handle is open", () -> Files.deleteIfExists(work.resolve("held")));
      Files.move(file(work.resolve("next"), "old"), secret, StandardCopyOption.REPLACE_EXISTING);

      assertThat(process.waitFor()).isEqualTo(denied ? 1 : 0);
    }
  }

  @Test
  void blockedFifoHoldsUpOnlyItsCallerWhoStillTakesSignals() {
    String program =
        """
        import os, signal, threading
        for i in range(20): os.mkfifo(str(i))
        got = []
        readers = [threading.Thread(target=lambda i=i: got.append(open(str(i)).read())) for i in range(20)]
        for reader in readers: reader.start()
        for i in reversed(range(20)):
            with open(str(i), 'w') as end: end.write('x')
        for reader in readers: reader.join()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try: open('0', 'w')
        except KeyboardInterrupt: print(len(got), 'interrupted')
        """;

    assertThat(run(program)).isEqualTo("20 interrupted");
  }

  @Test
  void programRunsTheMomentThatItHasBeenWritten() {
    String script =
        "for i in $(seq 60); do echo '#!/bin/true' > x$i; chmod +x x$i; : >> x$i; ./x$i || exit; done";

    succeeds(guarded().run(sh(script)));
  }

  @Test
  void openLeavesTheCallersChoiceOfCpusAlone() {
    String program =
        """
        import os, sys, threading
        def make():
            for i in range(200):
                open('f', 'w').close()
                seen.add(frozenset(os.sched_getaffinity(0)))
        def watch():
            while watching: seen.add(frozenset(os.sched_getaffinity(os.getpid())))
        given, seen = os.sched_getaffinity(0), set()
        make()
        watching, watcher = True, threading.Thread(target=watch)
        sys.setswitchinterval(1e-4)
        watcher.start(); make(); watching = False; watcher.join()
        print(seen == {frozenset(given)}, end=' ')
        chosen, seen = {max(given)}, set()
        os.sched_setaffinity(0, chosen); make()
        print(seen == {frozenset(chosen)})
        """;

    assertThat(run(program)).isEqualTo("True True");
  }

  @Test
  void programsOwnLandlockIsOffRatherThanIgnored() {
    String query = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, 0, 1))";

    assertThat(run(query)).isEqualTo("-1");
  }

  @Test
  void accessAnswersAsOpenWouldAndIsNoViolation() {
    file(work.resolve(".env"), "secret");
    Command asks =
        python(
            "import os, sys; print(os.access('.env', os.R_OK), os.access(sys.argv[1], os.W_OK), os.access('/tmp', os.W_OK))",
            file(outside.resolve("file"), ""));

    Result refused = guarded().run(asks);

    assertThat(succeeds(refused)).isEqualTo("False False True");
    quiet(refused);
    assertThat(succeeds(writable().allowWrite(outside).run(asks))).isEqualTo("True True True");
  }

  /**
   * Before Linux 5.19 a signal makes the caller give up a call that may have been performed. The
   * kernel always tells the broker so if the answer is a file. Of any other answer it can lose one
   * that crosses the signal, and report it as delivered.
   */
  @Test
  void restartedCallIsNotPerformedTwice() throws Exception {
    String[] counts = TestHost.run(TestHost.jvm(Interruptible.class, work)).split(" ", -1);
    int signals = Integer.parseInt(counts[0]);

    assertThat(signals).isGreaterThanOrEqualTo(Interruptible.SIGNALS);
    assertThat(counts[1]).as("files made twice").isEqualTo("0");
    assertThat(Integer.parseInt(counts[2])).as("folders made twice").isLessThan(signals / 10);
  }

  /** Makes folders under a rain of signals, with the kernel told to wait as an old one does. */
  static final class Interruptible {
    static final int SIGNALS = 200;
    private static final String PROGRAM =
        """
        import os, signal, sys
        taken, files, folders, i = [], 0, 0, 0
        signal.signal(signal.SIGALRM, lambda *_: taken.append(1))
        signal.siginterrupt(signal.SIGALRM, False)
        signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
        while len(taken) < int(sys.argv[1]):
            i += 1
            try: os.close(os.open('f%d' % i, os.O_CREAT | os.O_EXCL))
            except FileExistsError: files += 1
            try: os.mkdir('d%d' % i)
            except FileExistsError: folders += 1
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(len(taken), files, folders)
        """;

    private Interruptible() {}

    public static void main(String[] args) {
      System.setProperty("dev.fence.seccomp.interruptible", "true");
      Path work = Path.of(args[0]);
      System.out.print(
          succeeds(
              Sandbox.builder()
                  .workingDirectory(work)
                  .allowWrite(work)
                  .run(python(PROGRAM, SIGNALS))));
    }
  }

  @Test
  void folderThatTheHostChangesCanStillBeRenamed() throws Exception {
    String churn =
        "import os, sys\nfd = os.open(sys.argv[1], 0)\nwhile True:\n  for act in (os.mkdir, os.rmdir):\n    for i in range(9): act(str(i), dir_fd=fd)";
    Path busy = folder(work.resolve("a/busy"));
    startDecoy(python(churn, busy));
    eventually("the host changes the folder", () -> Files.exists(busy.resolve("0")));

    assertThat(
            run(
                "import os\nfor i in range(150): os.rename('a', 'b'); os.rename('b', 'a')\nprint(i)"))
        .isEqualTo("149");
  }

  @Test
  void whatTheHostPutsInAFolderThatACommandMadeIsProtected() throws Exception {
    Sandbox sandbox = closeLater(writable().build());
    succeeds(sandbox.run(sh("mkdir gone kept own && rmdir gone && git init -q own")));
    TestHost.shell(
        work, "git init -q gone; git init -q kept; rm -r kept/.git/hooks; touch own/.bashrc");

    for (String script :
        List.of(
            "touch gone/.git/hooks/x",
            "echo >> gone/.git/config",
            "mkdir kept/.git/hooks",
            "echo >> kept/.git/config",
            "echo >> own/.bashrc")) {
      assertThat(fails(sandbox.run(sh(script))).violations())
          .as(script)
          .anyMatch(v -> v.rule().startsWith("built-in"));
    }
    succeeds(
        sandbox.run(
            sh(
                "touch own/.git/hooks/x && mkdir new && git init -q new && mv new newer && touch newer/.git/hooks/x newer/.profile")));
  }
}
