package dev.fence.conformance;

import static dev.fence.Violation.Kind.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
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
            struct addrinfo hints = {.ai_family = AF_INET, .ai_flags = AI_ADDRCONFIG}, *found;
            int error = getaddrinfo(argv[i], NULL, &hints, &found);
            puts(!error ? inet_ntoa(((struct sockaddr_in *) found->ai_addr)->sin_addr)
                        : error == EAI_NONAME ? "ENOTFOUND" : "ETIMEOUT");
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
    Sandbox sandbox = closeLater(resolving().build());
    for (String options : List.of("", "use-vc")) {
      Result result = sandbox.run(python(program).environment("RES_OPTIONS", options));

      assertThat(succeeds(result)).matches("127\\.[0-9.]+\n(::ffff:)?127\\.[0-9.]+\nTrue");
      assertThat(serious(result)).extracting(Violation::target).containsExactly("second.test");
    }
  }

  @Test
  void everyWayOfReceivingNamesTheServerThatWasAsked() throws Exception {
    String program =
        """
        import socket
        listed = [line.split()[1] for line in open('/etc/resolv.conf') if line.startswith('nameserver')]
        server = (next((a for a in listed if ':' not in a), '127.0.0.1'), 53)
        query = b'id\\1\\0\\0\\1' + bytes(6) + b'\\5first\\4test\\0\\0\\1\\0\\1'
        for connected in False, True:
            s = socket.socket(type=socket.SOCK_DGRAM)
            if connected: s.connect(server)
            for _ in range(3): s.send(query) if connected else s.sendto(query, server)
            peeked = s.recvfrom(512, socket.MSG_PEEK)
            assert peeked == s.recvfrom(512) and peeked[1] == server, peeked
            assert s.recvmsg(512) == (peeked[0], [], 0, server)
            assert s.recvmsg(2) == (b'id', [], socket.MSG_TRUNC, server)
        """;
    succeeds(resolving().run(python(program)));
  }

  private Sandbox.Builder resolving() throws IOException {
    return sandbox().mapHost("first.test", closeLater(new Servers.Echo()).address());
  }

  private void check(Command resolver) throws Exception {
    Result result = resolving().run(resolver);

    assertThat(succeeds(result)).matches("ENOTFOUND\n127\\.[0-9.]+");
    reported(result, HOST, "second.test");
  }
}
