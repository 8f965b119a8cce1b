package dev.fence.macos;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;

/** A JVM program that knows nothing of proxies. */
public final class ProxiedClient {
  private ProxiedClient() {}

  public static void main(String[] arguments) throws Exception {
    System.out.println(System.getProperty("mine"));
    System.out.println(Files.createTempFile("a", "b").startsWith(System.getenv("TMPDIR")));
    HttpClient client = HttpClient.newHttpClient();
    for (String host : List.of("api.test", "other.test")) {
      HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + host)).build();
      System.out.println(client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode());
    }
    try (Socket raw = new Socket("api.test", 80)) {
      raw.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
      System.out.println(new String(raw.getInputStream().readNBytes(12), US_ASCII).endsWith("204"));
    }
  }
}
