package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.fence.Command;
import dev.fence.Event;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.Session;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What listeners are told about commands. */
final class EventsTest extends Conformance {
  private final List<Event> events = new CopyOnWriteArrayList<>();

  private void awaitEnds(int count) throws Exception {
    eventually(
        "all have ended",
        () -> events.stream().filter(e -> e.kind() == Event.Kind.ENDED).count() == count);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tellsWhatRanWhomItReachedAndWhatWasRefused() throws Exception {
    Servers.Web web = closeLater(new Servers.Web());
    Command command = sh("curl -s http://site.test/; touch file; exit 4");

    Result result = sandbox().mapHost("site.test", web.address()).onEvent(events::add).run(command);

    awaitEnds(1);
    String line = String.join(" ", command.argv());
    assertThat(events)
        .extracting(Event::kind, Event::target)
        .startsWith(tuple(Event.Kind.STARTED, line))
        .contains(
            tuple(Event.Kind.EXEC, "curl -s http://site.test/"),
            tuple(Event.Kind.CONNECTION, "site.test:80"),
            tuple(Event.Kind.VIOLATION, work + "/file"))
        .endsWith(tuple(Event.Kind.ENDED, line));
    assertThat(events).allMatch(event -> event.commandId() == result.commandId());
    assertThat(events.get(events.size() - 1).toJson())
        .startsWith("{\"formatVersion\":1,\"kind\":\"ended\",\"commandId\":1,")
        .contains("\"exitCode\":4")
        .doesNotContain("\n");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void jobsEventsBearTheIdOfTheCommandThatStartedIt() throws Exception {
    Servers.Web web = closeLater(new Servers.Web());
    Session session =
        closeLater(writable().mapHost("site.test", web.address()).onEvent(events::add).build())
            .openSession();
    Result first =
        session.run(sh("(until [ -e go ]; do sleep .01; done; curl -s http://site.test/) &"));

    Result second = session.run("touch", "go");

    eventually(
        "it has connected", () -> events.stream().anyMatch(e -> e.kind() == Event.Kind.CONNECTION));
    assertThat(second.commandId()).isNotEqualTo(first.commandId());
    assertThat(events)
        .filteredOn(event -> event.target().contains("site.test"))
        .allMatch(event -> event.commandId() == first.commandId());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tellsWhatWasChangedApartFromTempFiles() throws Exception {
    file(work.resolve("old"), "text");
    String moved = TestHost.movesBetweenFolders() ? "d/old" : "new";
    String script =
        "echo > /dev/null; echo > $TMPDIR/t; cat old; echo >> old; mkdir d; mv old $1; rm nothing";

    writable().onEvent(events::add).run(sh(script, moved));

    awaitEnds(1);
    assertThat(events)
        .filteredOn(event -> event.kind() == Event.Kind.FILE_CHANGED)
        .extracting(event -> work.relativize(Path.of(event.target())).toString())
        .containsExactly("old", "d", "old", moved);
  }

  @Test
  void commandThatCannotStartStillEnds() throws Exception {
    Sandbox sandbox = closeLater(sandbox().denyCommand("uname").onEvent(events::add).build());

    fails(sandbox.run("uname"));
    assertThatThrownBy(() -> sandbox.run("no-such-program")).isInstanceOf(SandboxException.class);

    awaitEnds(2);
    assertThat(events)
        .extracting(event -> event.commandId() + " " + event.kind())
        .containsExactly("1 STARTED", "1 VIOLATION", "1 ENDED", "2 STARTED", "2 ENDED");
  }
}
