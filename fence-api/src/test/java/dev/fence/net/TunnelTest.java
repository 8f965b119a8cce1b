package dev.fence.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.net.channel.Timeouts;
import io.netty.buffer.PooledByteBufAllocator;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class TunnelTest extends ProxyFixture {
  private static final String SOCKS_TO_A = "\5\1\0\5\1\0\3\6a.test\0\1";

  @Test
  void earlyBytesAndHalfClosesPassAndAreCounted() throws IOException {
    Peer client = client().send("CONNECT a.test:443 HTTP/1.1||GET / HTTP/1.1||");
    client.socket().shutdownOutput();
    try (Peer host = accept()) {
      assertThat(host.rest()).isEqualTo("GET / HTTP/1.1||");
      host.send("late");
    }
    assertThat(client.rest()).isEqualTo("HTTP/1.1 200 OK||late");
    proxy.close();
    assertThat(connections)
        .singleElement()
        .hasToString("a.test:443 CONNECTED, mapHost(a.test), 18 bytes sent, 4 received");
  }

  @Test
  void aResetArrivesAsOne() throws IOException {
    Peer client = tunnel("a.test:1");
    accept().reset();
    assertThatThrownBy(client::rest).isInstanceOf(SocketException.class);
  }

  @Test
  void socksTunnelsToAnAllowedHostAndRefusesAnother() throws IOException {
    Peer client = client().send(SOCKS_TO_A + "early");
    Peer host = accept().send("banner");
    assertThat(host.until("early")).isEqualTo("early");
    assertThat(client.until("banner")).startsWith("\5\0\5\0").hasSize(2 + 10 + 6);
    assertThat(client().send(SOCKS_TO_A.replace("a.", "b.")).rest()).startsWith("\5\0\5\2");
  }

  @Test
  void socksOffersNeitherUdpNorPortZero() throws IOException {
    assertThat(client().send("\5\1\0\5\3\0\3\6a.test\0\1").rest()).startsWith("\5\0\5\7");
    assertThat(client().send("\5\1\0\5\1\0\3\6a.test\0\0").rest()).startsWith("\5\0\5\4");
  }

  @Test
  void anIdleTunnelEndsIfThereIsALimit() throws IOException {
    timeouts = new Timeouts(timeouts.connect(), timeouts.request(), Duration.ofMillis(200));
    assertThat(tunnel("a.test:1").rest()).isEmpty();
  }

  @Test
  void aStalledReaderStallsTheWriterAndLosesNothing() throws Exception {
    long total = 256L << 20;
    Peer client = tunnel("a.test:1");
    Peer host = accept();
    AtomicLong written = new AtomicLong();
    FutureTask<Void> writer =
        new FutureTask<>(
            () -> {
              try (OutputStream out = host.socket().getOutputStream()) {
                for (byte[] block = new byte[1 << 20]; written.get() < total; ) {
                  out.write(block);
                  written.addAndGet(block.length);
                }
              }
              return null;
            });
    new Thread(writer).start();
    for (long before = -1; before != written.get(); Thread.sleep(300)) {
      before = written.get();
    }
    assertThat(written.get()).isLessThan(total / 2);
    assertThat(PooledByteBufAllocator.DEFAULT.metric().usedDirectMemory()).isLessThan(32 << 20);
    assertThat(client.socket().getInputStream().transferTo(OutputStream.nullOutputStream()))
        .isEqualTo(total);
    writer.get();
  }

  @Test
  void aThousandTunnelsAreOpenAtOnce() throws IOException {
    List<Peer> clients = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      clients.add(connect("a.test:1").send(i + ";"));
    }
    for (int i = 0; i < 1000; i++) {
      Peer host = accept();
      host.send(host.until(";"));
    }
    for (int i = 0; i < 1000; i++) {
      assertThat(clients.get(i).until(";")).endsWith("||" + i + ";");
    }
    proxy.close();
    assertThat(connections).hasSize(1000);
  }

  @Test
  void closingDeliversWhatAClientLeftBehindAndLeavesNoThread() throws IOException {
    try (Peer client = tunnel("a.test:1")) {
      client.send("x".repeat(60_000));
    }
    proxy.close();
    assertThat(accept().rest()).hasSize(60_000);
    assertThat(Thread.getAllStackTraces().keySet()).noneMatch(t -> t.getName().equals("fence-net"));
  }
}
