package dev.fence.http.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.TlsHandshake;
import dev.fence.net.http.Route;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Host;
import dev.fence.text.Text;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.StandardConstants;

/**
 * The TLS handshake with a client, which may ask for no other name than the one that was judged.
 */
final class ClientHandshake extends SNIMatcher {
  private final SSLEngine engine;
  private final Route route;
  private boolean misnamed;

  ClientHandshake(SSLEngine engine, Route route) {
    super(StandardConstants.SNI_HOST_NAME);
    this.engine = engine;
    this.route = route;
  }

  /** Returns a future of the protocol that ALPN chose, or an empty string. */
  CompletableFuture<String> start(PullChannel client) {
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setSNIMatchers(List.of(this));
    // These bytes never leave the machine, so the quickest cipher goes first.
    parameters.setCipherSuites(
        Stream.of(parameters.getCipherSuites())
            .sorted(Comparator.comparing(suite -> !suite.contains("AES_128_GCM")))
            .toArray(String[]::new));
    engine.setSSLParameters(parameters);
    engine.setHandshakeApplicationProtocolSelector(
        (unused, offered) ->
            Stream.of(HostOrigins.HTTP2, HostOrigins.HTTP1)
                .filter(offered::contains)
                .findFirst()
                .orElse(""));
    return TlsHandshake.start(client, engine, route.timeouts().request());
  }

  @Override
  public boolean matches(SNIServerName asked) {
    String name = new String(asked.getEncoded(), ISO_8859_1);
    misnamed = !HostRequests.isSame(Host.parse(name), route.endpoint().host());
    if (misnamed) {
      route.report(
          Verdict.forbid(
              "default (the TLS server name " + Text.quoted(name) + " is another host)",
              "connect to the host that the request is for"));
    }
    return !misnamed;
  }

  /** Returns whether a failed handshake may have failed because of our certificate. */
  boolean hasShownCertificate() {
    return !misnamed;
  }
}
