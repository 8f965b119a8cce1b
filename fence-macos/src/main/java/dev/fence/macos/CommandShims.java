package dev.fence.macos;

import dev.fence.Protection;
import dev.fence.Violation;
import dev.fence.rules.command.Exec;
import dev.fence.rules.command.Ruling;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.ExecJudge;
import dev.fence.spi.Launch;
import dev.fence.spi.Refusal;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * Scripts, first on a command's PATH, that ask this JVM before they execute a program that a
 * command rule names. They are a guard rail: the program's own path gets around them.
 */
final class CommandShims implements AutoCloseable {
  private static final Log LOG = Log.of(CommandShims.class);

  /** Twice ARG_MAX. */
  private static final int MAX_REQUEST = 2 << 20;

  /** Each takes a thread and a buffer. Further shims wait. */
  private static final int MAX_CLIENTS = 32;

  /** Takes the socket and the request's words. Anything but the answer "yes" is a refusal. */
  private static final String ASK =
      """
      use Socket;
      my ($path, $name) = @ARGV[0, 2];
      socket(S, AF_UNIX, SOCK_STREAM, 0) or die "$name: socket: $!\\n";
      my $tries = 0;
      until (connect S, pack_sockaddr_un($path)) {
        die "$name: the command rules cannot be asked: $!\\n" if ++$tries > 50;
        select undef, undef, undef, 0.02;
        socket(S, AF_UNIX, SOCK_STREAM, 0);
      }
      select S; $| = 1;
      print join "\\0", @ARGV[1 .. $#ARGV];
      shutdown S, 1;
      my $answer = <S>;
      $answer eq "yes" or die "$name: " . ($answer || "the command rules gave no answer") . "\\n";
      """;

  private final Map<String, String> programs;
  private final ExecJudge judge;
  private final Consumer<Refusal> refusals;
  private final ServerSocketChannel server;
  private final Set<SocketChannel> clients = ConcurrentHashMap.newKeySet();
  private final Semaphore room = new Semaphore(MAX_CLIENTS);

  private CommandShims(Map<String, String> programs, ExecJudge judge, Consumer<Refusal> refusals)
      throws IOException {
    this.programs = programs;
    this.judge = judge;
    this.refusals = refusals;
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  }

  /**
   * Writes and serves the shims that a command needs, and puts them on the PATH in its variables.
   */
  static void install(
      Launch launch, CommandFolder scratch, Map<String, String> variables, Cleanup cleanup)
      throws IOException {
    ExecJudge judge = launch.execs();
    if (judge == null || !launch.rules().wants(Protection.COMMANDS)) {
      return;
    }
    SearchPath path = new SearchPath(variables, launch.directory());
    Map<String, String> programs = new HashMap<>();
    for (String name : launch.rules().commands().namedPrograms()) {
      path.find(name).ifPresent(real -> programs.put(name, real));
    }
    if (programs.isEmpty()) {
      return;
    }
    String folder = PathText.child(scratch.programs(), "rules");
    Files.createDirectory(PathText.toPath(folder));
    for (Map.Entry<String, String> program : programs.entrySet()) {
      String name = program.getKey();
      // The command's variables must not steer Perl, and must reach the program unchanged.
      SearchPath.writeScript(
          PathText.child(folder, name),
          "/usr/bin/env -i %s -f -e %s %s $$ %s \"$@\" || exit 126\nexec %s \"$@\""
              .formatted(
                  Tools.PERL,
                  SearchPath.shellWord(ASK),
                  SearchPath.shellWord(scratch.shimSocket()),
                  SearchPath.shellWord(name),
                  SearchPath.shellWord(program.getValue())));
    }
    CommandShims shims = cleanup.add(new CommandShims(programs, judge, launch.refusals()));
    shims.server.bind(UnixDomainSocketAddress.of(PathText.toPath(scratch.shimSocket())), 128);
    Background.run(shims::accept);
    variables.put("PATH", path.after(folder));
  }

  private void accept() {
    try (server) {
      while (true) {
        room.acquireUninterruptibly();
        SocketChannel client = server.accept();
        clients.add(client);
        Background.run(() -> serve(client));
      }
    } catch (IOException closed) {
      LOG.debug("The shims are no longer served", closed);
    } finally {
      close();
    }
  }

  private void serve(SocketChannel client) {
    try (client) {
      byte[] request = Channels.newInputStream(client).readNBytes(MAX_REQUEST);
      if (request.length < MAX_REQUEST) {
        String answer = answer(List.of(PathText.decode(request).split("\0", -1)));
        Channels.newOutputStream(client).write(PathText.encode(answer));
      }
    } catch (IOException e) {
      LOG.debug("A shim went away", e);
    } finally {
      clients.remove(client);
      room.release();
    }
  }

  /** Judges a request: a process id, a program's name and its arguments, none of them trusted. */
  private String answer(List<String> words) {
    String program = words.size() < 2 ? null : programs.get(words.get(1));
    if (program == null || !words.get(0).matches("\\d{1,9}")) {
      return "";
    }
    long pid = Long.parseLong(words.get(0));
    List<String> argv = words.subList(1, words.size());
    Exec exec = new Exec(program, RealPath.onHost("/", program).path(), argv, () -> "", List::of);
    Ruling ruling = judge.judge(exec, () -> pid).join();
    if (ruling.verdict().allowed()) {
      return "yes";
    }
    refusals.accept(
        Refusal.of(Violation.Kind.COMMAND, "run", ruling.command(), ruling.verdict())
            .by(pid, argv.get(0)));
    return Text.printable("refused by " + ruling.verdict().rule());
  }

  @Override
  public void close() {
    Cleanup.quietly(server);
    clients.forEach(Cleanup::quietly);
  }
}
