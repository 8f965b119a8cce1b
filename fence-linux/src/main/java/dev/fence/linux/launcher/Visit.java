package dev.fence.linux.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.spi.Visitor;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The JVM's side of visitor.c: runs one command for a process that is known to be outside. */
final class Visit {
  private static final int SIGTSTP = 20;
  private static final int FAILED = 125;

  private final Cleanup streams = new Cleanup();
  private final Control control;

  /** Takes ownership of the connection. */
  Visit(int connection) {
    control = new Control(connection);
  }

  void serve(Function<Visitor, Visitor.Started> starter) {
    try (control) {
      Visitor.Started started = start(starter);
      if (started == null) {
        streams.close();
        return;
      }
      Running running = started.running();
      var unused = running.exit().thenRunAsync(() -> finish(started), Background::run);
      for (Control.Message message = next(); message != null; message = next()) {
        forward(message.a(), running);
      }
      if (!running.exit().isDone()) {
        running.kill();
      }
    }
  }

  private Visitor.@Nullable Started start(Function<Visitor, Visitor.Started> starter) {
    try (Cleanup untilStarted = new Cleanup()) {
      int input = Sys.closeWith(untilStarted, nextDescriptor());
      DescriptorOutput out = streams.add(new DescriptorOutput(nextDescriptor()));
      DescriptorOutput err = streams.add(new DescriptorOutput(nextDescriptor()));
      Control.Message request = next();
      if (request == null
          || Sys.closeWith(untilStarted, request.fd()) < 0
          || Math.min(input, Math.min(out.fd(), err.fd())) < 0) {
        return null;
      }
      Launch.Inherited inherited =
          new Launch.Inherited(input, out.fd(), err.fd(), request.a() != 0);
      try {
        return starter.apply(parse(Fs.read(Fs.pathOf(request.fd())), inherited, out, err));
      } catch (SandboxException e) {
        complain(e, err);
        return null;
      }
    }
  }

  private static Visitor parse(
      String request, Launch.Inherited inherited, DescriptorOutput out, DescriptorOutput err) {
    List<String> fields = List.of(request.split("\0", -1));
    int variablesAt = 2 + Integer.parseInt(fields.get(1));
    Map<String, String> environment = new LinkedHashMap<>();
    for (String variable : fields.subList(variablesAt, fields.size())) {
      int equals = variable.indexOf('=');
      if (equals > 0) {
        environment.putIfAbsent(variable.substring(0, equals), variable.substring(equals + 1));
      }
    }
    Launch.Stdio stdio =
        new Launch.Stdio(
            Redirect.INHERIT, Redirect.INHERIT, Redirect.INHERIT, false, inherited, List.of());
    return new Visitor(fields.subList(2, variablesAt), fields.get(0), environment, stdio, out, err);
  }

  /** Ends the visitor as a shell ends when it cannot run a program. */
  private void complain(SandboxException failure, DescriptorOutput err) {
    try {
      err.write(("fence: " + failure.getMessage() + "\n").getBytes(UTF_8));
    } catch (IOException nobodyReads) {
      // The exit code still tells.
    }
    int code =
        switch (failure.reason()) {
          case PROGRAM_NOT_FOUND -> 127;
          case PROGRAM_NOT_EXECUTABLE -> 126;
          default -> FAILED;
        };
    control.send(Control.Type.EXITED, code, 0);
  }

  private void finish(Visitor.Started started) {
    control.send(Control.Type.EXITED, exitCode(started), 0);
    var unused =
        started
            .running()
            .jobsExit()
            .thenRun(
                () ->
                    Background.run(
                        () -> {
                          // That also waits for the last output of the jobs.
                          var unusedCode = exitCode(started);
                          streams.close();
                        }));
  }

  private static int exitCode(Visitor.Started started) {
    try {
      return started.exitCode().getAsInt();
    } catch (SandboxException outputNotTaken) {
      return started.running().exit().join().code();
    }
  }

  private static void forward(int signal, Running running) {
    if (Integer.valueOf(signal).equals(Proc.SIGNALS.get("TERM"))) {
      running.terminate();
    } else if (signal == SIGTSTP) {
      running.signal("TSTP");
    } else {
      Proc.SIGNALS.forEach(
          (name, number) -> {
            if (number == signal) {
              running.signal(name);
            }
          });
    }
  }

  private int nextDescriptor() {
    Control.Message message = next();
    return message == null ? -1 : message.fd();
  }

  private Control.@Nullable Message next() {
    EventLoop.poll(new int[] {control.fd()}, -1);
    return control.receive();
  }
}
