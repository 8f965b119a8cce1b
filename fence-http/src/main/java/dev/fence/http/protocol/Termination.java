package dev.fence.http.protocol;

import dev.fence.http.protocol.Sniffer.Protocol;
import dev.fence.http.tls.CertificateAuthority;
import dev.fence.http.tls.CipherWarmUp;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Tunnel;
import dev.fence.net.http.Connector;
import dev.fence.net.http.Http1Origin;
import dev.fence.net.http.Origin;
import dev.fence.net.http.Route;
import dev.fence.net.http.TlsConnector;
import dev.fence.policy.Verdict;
import io.netty.handler.codec.http.HttpScheme;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * Stands in for a host on a client's connection. HTTP, with or without TLS, is served request by
 * request. Any other protocol, such as SSH, is passed on. Thread-safe.
 */
public final class Termination {
  private final CertificateAuthority authority;
  private final BiFunction<Route, Origin, Origin> filters;
  private final PinningDetector pinning = new PinningDetector();

  /**
   * Prepares.
   *
   * @param filters returns what stands in front of a host's origin, or in its place
   */
  public Termination(CertificateAuthority authority, BiFunction<Route, Origin, Origin> filters) {
    this.authority = authority;
    this.filters = filters;
  }

  public void serve(PullChannel client, Route route) {
    var unused = client.channel().closeFuture().addListener(closed -> route.close());
    new Visit(client, route).start();
  }

  /** The steps on one connection. */
  @SuppressWarnings("FutureReturnValueIgnored") // Every path ends by serving or closing the client.
  private final class Visit {
    private final PullChannel client;
    private final Route route;
    private final PinningDetector.Watch watch;

    Visit(PullChannel client, Route route) {
      this.client = client;
      this.route = route;
      watch = pinning.watch(route, client.channel().closeFuture());
    }

    void start() {
      Sniffer sniffer = new Sniffer(client, this::opened);
      sniffer.start(route.timeouts().idle());
      if (!route.isReplayed()) {
        sniffer.watch(route.firstWire());
      }
    }

    private void opened(Protocol protocol) {
      switch (protocol) {
        case TLS -> handshake();
        case HTTP1, HTTP2 -> serveHttp(protocol, HttpScheme.HTTP);
        case NONE, OTHER -> {
          if (!route.isReplayed()) {
            route.tunnel(client);
            return;
          }
          if (protocol == Protocol.OTHER) {
            route.report(
                Verdict.forbid(
                    "replayHttp (the client does not speak HTTP)",
                    "send this host and port to a server, with network.hosts in the policy"));
          }
          client.finish();
        }
      }
    }

    private void handshake() {
      ClientHandshake handshake =
          new ClientHandshake(authority.serverEngine(route.endpoint().host()), route);
      handshake
          .start(client)
          .whenComplete(
              (agreed, failure) -> {
                if (failure == null) {
                  secured(agreed);
                } else if (handshake.hasShownCertificate()) {
                  watch.brokeOff(failure);
                }
              });
    }

    private void secured(String agreed) {
      CipherWarmUp.start();
      if (!agreed.isEmpty() || route.isReplayed() || route.isMocked()) {
        new Sniffer(client, this::spoke).start(route.timeouts().idle());
        return;
      }
      // With no ALPN this may be a protocol in which the server speaks first, such as IMAP.
      Connector connector = new TlsConnector(route);
      CompletableFuture<Connector.Connected> early = connector.connect();
      Sniffer sniffer = new Sniffer(client, protocol -> spoke(protocol, connector, early));
      sniffer.start(route.timeouts().idle());
      early.thenAccept(connection -> sniffer.watch(connection.wire()));
    }

    private void spoke(Protocol protocol) {
      if (protocol == Protocol.NONE) {
        watch.left();
        client.finish();
      } else {
        serveHttp(protocol, HttpScheme.HTTPS);
      }
    }

    private void spoke(
        Protocol protocol, Connector connector, CompletableFuture<Connector.Connected> early) {
      switch (protocol) {
        case HTTP1 -> {
          watch.accepted();
          Origin host = new Http1Origin(new EarlyConnector(early, connector));
          HostRequests.serveConnection(client, route, HttpScheme.HTTPS, filters.apply(route, host));
          client.channel().closeFuture().addListener(closed -> discard(early));
        }
        case NONE, HTTP2 -> {
          discard(early);
          spoke(protocol);
        }
        case TLS, OTHER ->
            early.whenComplete(
                (connection, failure) -> {
                  if (failure == null) {
                    Tunnel.join(client, connection.wire(), route.timeouts().idle());
                  } else {
                    client.reset();
                  }
                });
      }
    }

    private void serveHttp(Protocol protocol, HttpScheme scheme) {
      boolean secure = scheme.equals(HttpScheme.HTTPS);
      if (secure) {
        watch.accepted();
      }
      if (protocol == Protocol.HTTP2) {
        Origin origin = filters.apply(route, HostOrigins.forHttp2(route, secure));
        client.channel().closeFuture().addListener(closed -> origin.close());
        Http2Connection.serve(
            client,
            route.timeouts().idle(),
            stream -> HostRequests.serveStream(stream, route, scheme, origin));
      } else {
        Origin origin = filters.apply(route, HostOrigins.forHttp1(route, secure));
        HostRequests.serveConnection(client, route, scheme, origin);
      }
    }

    private void discard(CompletableFuture<Connector.Connected> early) {
      early.thenAccept(connection -> connection.wire().finish());
    }
  }

  /** Gives out a connection that is already being made, and then new ones. */
  private static final class EarlyConnector implements Connector {
    private final CompletableFuture<Connected> early;
    private final Connector later;
    private boolean taken;

    EarlyConnector(CompletableFuture<Connected> early, Connector later) {
      this.early = early;
      this.later = later;
    }

    @Override
    public CompletableFuture<Connected> connect() {
      boolean first = !taken;
      taken = true;
      return first ? early : later.connect();
    }
  }
}
