package dev.fence.net.http;

import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.TlsHandshake;
import dev.fence.policy.Verdict;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

/**
 * Connects with TLS, and gives a connection out only once its certificate and name are verified.
 */
public final class TlsConnector implements Connector {
  /** Not the JVM's default context, which may hold the application's client certificate. */
  private static final class JvmRoots {
    static final SSLContext CONTEXT = context();

    private static SSLContext context() {
      try {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, null, null);
        return context;
      } catch (GeneralSecurityException broken) {
        throw new IllegalStateException(broken);
      }
    }
  }

  private final Route route;
  private final String[] protocols;

  /** Makes a connector that offers these protocols by ALPN. */
  public TlsConnector(Route route, String... protocols) {
    this.route = route;
    this.protocols = protocols;
  }

  @Override
  public CompletableFuture<Connected> connect() {
    return route.connect().thenCompose(link -> handshake(link.wire()));
  }

  private CompletableFuture<Connected> handshake(PullChannel wire) {
    Interceptor interceptor = route.interceptor();
    SSLContext context = interceptor != null ? interceptor.trust() : JvmRoots.CONTEXT;
    SSLEngine engine =
        context.createSSLEngine(route.endpoint().host().text(), route.endpoint().port());
    engine.setUseClientMode(true);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    parameters.setApplicationProtocols(protocols);
    engine.setSSLParameters(parameters);
    return TlsHandshake.start(wire, engine, route.timeouts().connect())
        .handle(
            (protocol, failure) -> {
              if (failure != null) {
                throw explain(failure);
              }
              return new Connected(wire, protocol, null);
            });
  }

  private HttpFailure explain(Throwable failure) {
    boolean untrusted = false;
    Throwable root = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      untrusted |= cause instanceof CertificateException;
      root = cause;
    }
    String why = root.getMessage() != null ? root.getMessage() : root.getClass().getSimpleName();
    if (!untrusted) {
      return HttpFailure.badGateway(route.endpoint() + ": TLS with the host failed: " + why);
    }
    Verdict verdict =
        Verdict.forbid(
            "verification of the host's certificate (" + why + ")",
            "if a private authority signed it, list its file in the policy's network.trustedCertificates");
    route.report(verdict);
    return HttpFailure.badGateway(
        route.endpoint() + ": denied by " + verdict.rule() + "; " + verdict.remedy());
  }
}
