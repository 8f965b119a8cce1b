package dev.fence.macos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Change;
import dev.fence.Command;
import dev.fence.Event;
import dev.fence.JvmPool;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The features that the API builds on a backend. The model says what their profiles allow. */
final class StandInFeaturesTest extends StandInTest {
  public static final class OwnSocket implements Function<String, String> {
    @Override
    public String apply(String property) {
      return System.getProperty(property).split(" ", -1)[1];
    }
  }

  private Sandbox.Builder keepingProfile() {
    return builder().setEnv("KEEP_PROFILE", standIns.resolve("profile").toString());
  }

  private ProfileReader profile() throws IOException {
    return new ProfileReader(Files.readString(standIns.resolve("profile")));
  }

  private String real(String name) throws IOException {
    return work.toRealPath().resolve(name).toString();
  }

  @Test
  void changesAreListedAndUndone() throws IOException {
    Path kept = Files.writeString(work.resolve("kept"), "before");
    try (Sandbox sandbox = builder().allowWrite(work).trackChanges().build()) {
      Result result = sandbox.run(Command.shell("echo after > kept; echo > new"));
      assertThat(result.changes())
          .extracting(change -> change.path().getFileName().toString(), Change::kind)
          .containsExactly(tuple("kept", Change.Kind.MODIFIED), tuple("new", Change.Kind.CREATED));
      sandbox.rollback();
    }
    assertThat(kept).hasContent("before");
    assertThat(work.resolve("new")).doesNotExist();
  }

  @Test
  void aSessionsGrantReachesTheNextProfileAndListenersHearOfItsCommands() throws IOException {
    List<Event.Kind> events = new CopyOnWriteArrayList<>();
    try (Sandbox sandbox = keepingProfile().onEvent(event -> events.add(event.kind())).build();
        Session session = sandbox.openSession()) {
      session.run("true");
      assertThat(profile().allowsFile("file-write-data", real("x"))).isFalse();
      session.grant(Sandbox.builder().allowWrite(work).toPolicy());
      session.run("true");
      assertThat(profile().allowsFile("file-write-data", real("x"))).isTrue();
    }
    assertThat(events).contains(Event.Kind.STARTED, Event.Kind.ENDED);
  }

  @Test
  void aSecretReachesAMockOverHttpsAndTheRecordingReplays() throws IOException {
    List<String> received = new CopyOnWriteArrayList<>();
    HttpServer mock =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    mock.createContext(
        "/",
        exchange -> {
          received.add(exchange.getRequestHeaders().getFirst("X-Key"));
          exchange.sendResponseHeaders(200, 2);
          exchange.getResponseBody().write("ok".getBytes(UTF_8));
          exchange.close();
        });
    mock.start();
    Path recording = work.resolve("calls.har");
    Command call =
        Command.shell(
            "curl -sS -H \"X-Key: $KEY\" https://api.test/; echo; echo $KEY; echo $SSL_CERT_FILE");
    try {
      Result result =
          keepingProfile()
              .defaultDenyRead()
              .mockHost("api.test", mock.getAddress())
              .secret("KEY", () -> "the-real-value", "api.test")
              .recordHttp(recording)
              .run(call);
      assertThat(result.stdout()).as(result.stderr()).startsWith("ok\n");
      assertThat(result.stdout()).doesNotContain("the-real-value");
      assertThat(received).containsExactly("the-real-value");
      String trustStore = result.stdout().lines().toList().get(2);
      assertThat(profile().allowsFile("file-read-data", trustStore)).isTrue();
      assertThat(profile().allowsFile("file-write-data", trustStore)).isFalse();
    } finally {
      mock.stop(0);
    }
    assertThat(builder().replayHttp(recording).run(call).stdout()).startsWith("ok\n");
  }

  @Test
  void aPooledJvmAnswersOverASocketThatItsProfileAllows() throws Exception {
    try (Sandbox sandbox =
            builder().setEnv("KEEP_PROFILE", work.resolve("first").toString()).build();
        JvmPool pool = sandbox.jvmPool(1)) {
      // The JVM that replaces this one writes a profile too, so the first is read beforehand.
      String source = "";
      while (source.isEmpty()) {
        source = Files.exists(work.resolve("first")) ? Files.readString(work.resolve("first")) : "";
        Thread.sleep(20);
      }
      String socket = pool.call(OwnSocket.class, "sun.java.command", String.class);
      assertThat(new ProfileReader(source).allowsFile("network-outbound", socket)).isTrue();
    }
  }

  @Test
  void aPrivateHomeIsWritableAndTheRealOneIsHidden() throws IOException {
    Result result =
        keepingProfile().privateHome(work.resolve("home")).run(Command.shell("echo $HOME"));
    assertThat(result.stdout()).isEqualTo(real("home") + "\n");
    assertThat(profile().allowsFile("file-write-data", real("home/notes"))).isTrue();
    String realHome = Path.of(System.getenv("HOME")).toRealPath().toString();
    assertThat(profile().allowsFile("file-read-data", realHome + "/notes")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"agent-shell", "claude", "codex", "gemini", "opencode", "copilot", "aider"})
  void anAgentsTemplateStartsWithAProfileThatGuardsTheProject(String template) throws IOException {
    Files.createDirectories(work.resolve("project/.git/hooks"));
    Result result =
        keepingProfile()
            .workingDirectory(work.resolve("project"))
            .template(template)
            .privateHome(work.resolve("home"))
            .run("true");
    assertThat(result.exitCode()).isZero();
    assertThat(profile().allowsFile("file-write-data", real("project/x"))).isTrue();
    assertThat(profile().allowsFile("file-write-data", real("project/.git/hooks/x"))).isFalse();
  }
}
