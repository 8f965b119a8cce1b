package dev.fence.testkit.conformance;

import static dev.fence.Violation.Kind.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import java.io.IOException;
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
        const resolver = new (require('dns').promises.Resolver)({timeout: 1000, tries: 1});
        const show = name => resolver.resolve4(name).then(String, e => e.code).then(console.log);
        show('first.test').then(() => show('second.test'));""";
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
    Host.shell(work, "musl-gcc -static -o resolve resolve.c");
    check(Command.of("./resolve", "first.test", "second.test"));
  }

  private void check(Command resolver) throws IOException {
    Result result =
        sandbox().mapHost("first.test", closeLater(new Servers.Echo()).address()).run(resolver);
    assertThat(succeeds(result)).matches("127\\.[0-9.]+\nENOTFOUND");
    reported(result, HOST, "second.test");
  }
}
