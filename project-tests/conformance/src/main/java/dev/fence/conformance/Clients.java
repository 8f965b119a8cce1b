package dev.fence.conformance;

import dev.fence.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Commands that use the network. */
final class Clients {
  private Clients() {}

  /** Returns a command that runs with no proxy variable. */
  static Command withoutProxy(Command command) {
    List<String> argv = new ArrayList<>(List.of("env"));
    for (String name : List.of("http_proxy", "https_proxy", "all_proxy", "no_proxy")) {
      argv.addAll(List.of("-u", name, "-u", name.toUpperCase(Locale.ROOT)));
    }
    argv.addAll(command.argv());
    return Command.of(argv);
  }

  /**
   * Returns a program that connects a plain socket to each {@code host:port}, and prints a word for
   * each: the server's first line, {@code unknown} for a failed lookup, or {@code failed}.
   */
  static Command greet(Object... endpoints) {
    return Conformance.python(
        """
        import socket, sys
        for endpoint in sys.argv[1:]:
            host, port = endpoint.rsplit(':', 1)
            try:
                with socket.create_connection((host, int(port))) as s:
                    print(s.makefile().readline().strip() or 'empty', end=' ')
            except socket.gaierror:
                print('unknown', end=' ')
            except OSError:
                print('failed', end=' ')
        """,
        endpoints);
  }
}
