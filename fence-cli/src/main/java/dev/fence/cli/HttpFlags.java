package dev.fence.cli;

import dev.fence.Sandbox;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags for secrets, mocks and recordings. */
final class HttpFlags {
  private static final int MAX_UNREPLAYED = 10;

  @Option(
      names = "--secret",
      paramLabel = "NAME=HOST[,HOST]",
      description = "Hide a variable's value, and put it into HTTPS requests to these hosts.")
  List<String> secrets = new ArrayList<>();

  @Option(
      names = "--mock-host",
      paramLabel = "NAME=ADDRESS:PORT",
      description = "Send HTTP and HTTPS requests for NAME to a plain-HTTP mock.")
  List<String> mocks = new ArrayList<>();

  @Option(
      names = "--trust-certificate",
      paramLabel = "FILE",
      description = "Trust one more root for real hosts.")
  List<String> certificates = new ArrayList<>();

  @Option(
      names = "--record-http",
      paramLabel = "FILE",
      description = "Record the requests to allowed hosts as a HAR file.")
  @Nullable String recording;

  @Option(
      names = "--keep-in-recording",
      paramLabel = "HEADER",
      description = "Record a credential header too, such as Set-Cookie.")
  List<String> keptHeaders = new ArrayList<>();

  @Option(
      names = "--replay-http",
      paramLabel = "FILE",
      description = "Answer requests from a HAR file, without connecting to its hosts.")
  @Nullable String replay;

  @Option(
      names = "--ignore-in-replay",
      paramLabel = "NAME",
      description = "Do not compare a parameter or JSON field that varies.")
  List<String> ignored = new ArrayList<>();

  void addTo(Sandbox.Builder builder) {
    for (String secret : secrets) {
      String[] pair = secret.split("=", 2);
      if (pair.length < 2 || !pair[1].matches("(?s).*[.:].*|localhost")) {
        // What was typed may be the value itself, so it is not repeated.
        throw Exit.usage(
            "Invalid --secret: give the name of a variable, then =, then the hosts that may get"
                + " its value, as in API_KEY=api.example.com");
      }
      builder.secret(pair[0], pair[1].strip().split("\\s*,\\s*"));
    }
    for (String mock : mocks) {
      String[] pair = mock.split("=", 2);
      HostAndPort at = HostAndPort.parse(pair.length < 2 ? "" : pair[1]);
      if (at.port() == 0 || at.host().isEmpty() || pair[1].startsWith("https:")) {
        throw Exit.invalid("--mock-host", mock, "give NAME=ADDRESS:PORT of a plain-HTTP server");
      }
      String address = at.host().replaceFirst("^\\[(.*)]$", "$1");
      builder.mockHost(pair[0], InetSocketAddress.createUnresolved(address, at.port()));
    }
    for (String file : certificates) {
      builder.trustCertificate(NativeText.path(file));
    }
    if (recording != null) {
      builder.recordHttp(NativeText.path(recording));
    }
    if (replay != null) {
      builder.replayHttp(NativeText.path(replay));
    }
    builder.keepInRecording(keptHeaders.toArray(new String[0]));
    builder.ignoreInReplay(ignored.toArray(new String[0]));
  }

  /** Names the entries of the replayed file that the command never asked for. */
  static void tellUnreplayed(Sandbox sandbox) {
    List<String> left = sandbox.unreplayedRequests();
    for (String request : left.subList(0, Math.min(MAX_UNREPLAYED, left.size()))) {
      Console.note("recorded, but never asked for: " + Console.printable(request));
    }
    if (left.size() > MAX_UNREPLAYED) {
      Console.note("and " + (left.size() - MAX_UNREPLAYED) + " more entries were never asked for");
    }
  }
}
