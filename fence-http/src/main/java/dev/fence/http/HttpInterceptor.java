package dev.fence.http;

import dev.fence.http.har.Recording;
import dev.fence.http.har.Replay;
import dev.fence.http.protocol.HostOrigins;
import dev.fence.http.protocol.Termination;
import dev.fence.http.secret.Secrets;
import dev.fence.http.tls.CertificateAuthority;
import dev.fence.http.tls.TrustFiles;
import dev.fence.http.tls.TrustRoots;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.http.Interceptor;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.Route;
import dev.fence.net.http.ServerEnd;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.host.Endpoint;
import dev.fence.spi.HttpOptions;
import dev.fence.task.Cleanup;
import dev.fence.text.HostEnvironment;
import dev.fence.text.Text;
import io.netty.handler.codec.http.HttpRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The HTTP features of one sandbox or proxy. */
final class HttpInterceptor implements Interceptor {
  private final Cleanup resources;
  private final Secrets secrets;
  private final @Nullable Replay replay;
  private final @Nullable Recording recording;
  private final TrustRoots roots;
  private final TrustFiles trustFiles;
  private final Termination termination;
  private boolean saved;

  HttpInterceptor(Settings settings, HttpOptions options, Path directory, Cleanup resources) {
    this.resources = resources;
    Map<String, String> host = HostEnvironment.variables();
    secrets = new Secrets(settings, options.suppliers(), host);
    Path source = options.replay();
    Path target = options.recording();
    if (source != null && target != null && source.normalize().equals(target.normalize())) {
      throw Text.invalid(
          "recording", target.toString(), "it is also the file to replay; record to another");
    }
    replay = source == null ? null : resources.add(new Replay(source, options.ignored(), secrets));
    recording =
        target == null
            ? null
            : resources.add(new Recording(target, options.keptHeaders(), secrets));
    roots = new TrustRoots(settings.list(Key.TRUSTED_CERTIFICATES), directory, host);
    CertificateAuthority authority = new CertificateAuthority();
    trustFiles = resources.add(new TrustFiles(authority.certificate(), roots, host));
    termination = new Termination(authority, this::filtered);
  }

  @Override
  public boolean covers(Route route) {
    return recording != null
        || route.isReplayed()
        || route.isMocked()
        || secrets.cover(route.endpoint());
  }

  @Override
  public void serve(PullChannel client, Route route) {
    termination.serve(client, route);
  }

  @Override
  public Origin origin(Route route, boolean secure) {
    return filtered(route, HostOrigins.forHttp1(route, secure));
  }

  /** The recorder is nearest to the client, where requests and responses hold only placeholders. */
  private Origin filtered(Route route, Origin host) {
    Origin origin =
        replay != null && route.isReplayed() ? replay.origin(route) : secrets.guard(route, host);
    return announced(route, recording != null ? recording.tap(origin) : origin);
  }

  private Origin announced(Route route, Origin origin) {
    return new Origin() {
      @Override
      public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
        String url = secrets.scrubber().replace(target.url());
        route.egress().requests().accept(request.method().name(), url);
        return origin.open(request, target);
      }

      @Override
      public void close() {
        origin.close();
      }
    };
  }

  @Override
  public SSLContext trust() {
    return roots.context();
  }

  @Override
  public Path trustFolder() {
    return trustFiles.folder();
  }

  @Override
  public Set<Endpoint> replayedHosts() {
    return replay == null ? Set.of() : replay.hosts();
  }

  @Override
  public Map<String, String> environment(Map<String, String> variables) {
    return trustFiles.addTo(secrets.mask(variables));
  }

  @Override
  public List<String> unreplayedRequests() {
    return replay == null ? List.of() : replay.unused();
  }

  @Override
  public synchronized void save() {
    if (!saved && recording != null) {
      saved = true;
      recording.save();
    }
  }

  @Override
  public synchronized void close() {
    resources.close();
  }
}
