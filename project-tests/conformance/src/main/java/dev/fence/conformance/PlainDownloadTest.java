package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Long plain-HTTP bodies pass the proxy's codecs by, and must still end in the right place. */
final class PlainDownloadTest extends Conformance {
  @Test
  void longBodiesArriveWholeOnOneConnection() throws Exception {
    MockRegistry host = closeLater(new MockRegistry(outside));
    byte[] bytes = new byte[20_000_003];
    new Random(1).nextBytes(bytes);
    Files.write(outside.resolve("long"), bytes);
    Result result =
        writable()
            .mapHost("a.test", new InetSocketAddress("127.0.0.1", URI.create(host.url()).getPort()))
            .run(sh("curl -fsS -w '%{num_connects}' -o 1 a.test/long -o 2 a.test/long"));
    assertThat(succeeds(result)).isEqualTo("10");
    assertThat(Files.mismatch(work.resolve("1"), outside.resolve("long"))).isEqualTo(-1);
    assertThat(Files.mismatch(work.resolve("2"), outside.resolve("long"))).isEqualTo(-1);
  }
}
