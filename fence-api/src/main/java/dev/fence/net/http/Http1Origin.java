package dev.fence.net.http;

import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.rules.host.ProxyUrl;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends requests over HTTP/1.1, and keeps the connections for the next ones. */
public final class Http1Origin extends ProtocolHandler implements Origin {
  private final Connector connector;
  private final Deque<Server> idle = new ArrayDeque<>();
  private boolean closed;

  public Http1Origin(Connector connector) {
    this.connector = connector;
  }

  /** Adds a connection that was made elsewhere. */
  public void adopt(Connector.Connected connection) {
    keep(new Server(connection));
  }

  @Override
  public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
    Server kept = idle.poll();
    return (kept != null
            ? CompletableFuture.completedFuture(kept)
            : connector.connect().thenApply(Server::new))
        .thenApply(
            server -> {
              server.decoder.answers(request.method());
              return server;
            });
  }

  private void keep(Server server) {
    idle.push(server);
    server.attach(this);
    wake();
  }

  /** Drops the idle connections on which the server has spoken or hung up. */
  @Override
  protected void advance() {
    for (Server server : List.copyOf(idle)) {
      if (closed || server.isSpent()) {
        idle.remove(server);
        server.release(ServerEnd.Release.CLOSE);
      }
    }
  }

  @Override
  protected void abort() {
    close();
  }

  @Override
  public void close() {
    closed = true;
    wake();
  }

  private final class Server extends WireEnd {
    final HttpCodecs.ResponseDecoder decoder = new HttpCodecs.ResponseDecoder();
    private final @Nullable ProxyUrl proxy;
    private boolean reused;

    Server(Connector.Connected connection) {
      super(connection.wire());
      proxy = connection.proxy();
      wire.useCodecs(decoder, new HttpRequestEncoder());
      wire.decodeInbox();
    }

    boolean isSpent() {
      return wire.peek() != null || wire.isDrained();
    }

    @Override
    public void release(Release how) {
      if (how == Release.KEEP) {
        reused = true;
        keep(this);
      } else {
        super.release(how);
      }
    }

    @Override
    public void spliceTo(PullChannel client) {
      decoder.splice(wire, client);
    }

    @Override
    public boolean isReused() {
      return reused;
    }

    @Override
    public @Nullable ProxyUrl proxy() {
      return proxy;
    }
  }
}
