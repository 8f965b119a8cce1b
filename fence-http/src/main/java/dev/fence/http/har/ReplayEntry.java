package dev.fence.http.har;

import dev.fence.http.body.Spool;
import dev.fence.net.http.RequestTarget;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a HAR file, ready to be replayed.
 *
 * @param number its place in the file, from 1
 * @param label its method and URL as the file has them
 * @param bodyDigest null if the file does not say what the request's body was
 * @param truncated whether the connection ended before the body did
 */
record ReplayEntry(
    int number,
    String label,
    Instant started,
    String method,
    RequestTarget target,
    @Nullable String bodyDigest,
    HttpResponseStatus status,
    HttpHeaders headers,
    Spool.Body body,
    HttpHeaders trailers,
    boolean truncated) {}
