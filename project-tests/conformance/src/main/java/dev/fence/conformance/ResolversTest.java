package dev.fence.conformance;

import static dev.fence.Violation.Kind.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Resolvers that take an answer only from port 53 of the server that they asked. */
@EnabledOnOs(OS.LINUX)
final class ResolversTest extends Conformance {
  @Test
  void cAresResolves() throws Exception {
    String program =
        """
        const resolver = new (require('dns').promises.Resolver)();
        const show = name => resolver.resolve4(name).then(String, e => e.code).then(console.log);
        show('second.test').then(() => show('first.test'));""";
    check(Command.of("node", "-e", program));
  }

  @Test
  void muslResolves() throws Exception {
    file(
        work.resolve("resolve.c"),
        """
        #include <arpa/inet.h>
        #include <netdb.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
          for (int i = 1; i < argc; i++) {
            struct hostent *host = gethostbyname(argv[i]);
            puts(host ? inet_ntoa(*(struct in_addr *) host->h_addr_list[0])
                      : h_errno == HOST_NOT_FOUND ? "ENOTFOUND" : "ETIMEOUT");
          }
        }""");
    TestHost.shell(work, "musl-gcc -static -o resolve resolve.c");
    check(Command.of("./resolve", "second.test", "first.test"));
  }

  @Test
  void lookupsWorkOverTcpAndForOneConfiguredFamily() throws Exception {
    String program =
        """
        import socket
        for family in socket.AF_INET, socket.AF_UNSPEC:
            print(socket.getaddrinfo('first.test', 7, family, flags=socket.AI_ADDRCONFIG)[0][4][0])
        try:
            socket.gethostbyname('second.test')
        except socket.gaierror as e:
            print(e.errno == socket.EAI_NONAME)
        """;
    Sandbox sandbox =
        closeLater(
            sandbox().mapHost("first.test", closeLater(new Servers.Echo()).address()).build());
    for (String options : List.of("", "use-vc")) {
      Result result = sandbox.run(python(program).environment("RES_OPTIONS", options));

      assertThat(succeeds(result)).matches("127\\.[0-9.]+\n(::ffff:)?127\\.[0-9.]+\nTrue");
      assertThat(serious(result)).extracting(Violation::target).containsExactly("second.test");
    }
  }

  /** Without port 53 such a resolver waits in vain, but its query is still caught and reported. */
  private void check(Command resolver) throws Exception {
    SandboxedProcess process =
        start(sandbox().mapHost("first.test", closeLater(new Servers.Echo()).address()), resolver);
    eventually("the lookup is reported", () -> !process.violations().isEmpty());
    String namespace =
        TestHost.run(sh("unshare -Urn true 2>/dev/null && echo own || echo limited"));
    if (TestHost.usesBubblewrap() && namespace.equals("own")) {
      assertThat(process.getInputStream()).asString(UTF_8).matches("ENOTFOUND\n127\\.[0-9.]+\n");
    }
    reported(process.destroyForcibly().result(), HOST, "second.test");
  }
}
