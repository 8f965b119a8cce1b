package dev.fence;

import dev.fence.rules.Limits;
import dev.fence.spi.Launch;
import dev.fence.spi.Visitor;
import dev.fence.text.HostEnvironment;
import dev.fence.text.PathText;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A {@link Command} or a {@link ProcessBuilder}, in the one form that a sandbox starts.
 *
 * @param inherited the host's variables that the caller left in place
 * @param capture whether output that leads nowhere else is kept for the result
 */
record Invocation(
    Command.Parts parts, Map<String, String> inherited, Launch.Stdio stdio, boolean capture) {

  static Invocation of(Command command, boolean capture) {
    Command.Parts parts = command.parts();
    Redirect unset = parts.inheritIo ? Redirect.INHERIT : Redirect.PIPE;
    Launch.Stdio stdio =
        new Launch.Stdio(
            parts.stdin == null ? unset : Redirect.PIPE,
            parts.stdout == null && parts.onStdoutLine == null ? unset : Redirect.PIPE,
            parts.stderr == null && parts.onStderrLine == null ? unset : Redirect.PIPE,
            false,
            null,
            parts.keptDescriptors);
    return new Invocation(parts, HostEnvironment.variables(), stdio, capture);
  }

  static Invocation of(ProcessBuilder builder) {
    Command command = Command.of(builder.command());
    if (builder.directory() != null) {
      command = command.directory(builder.directory().toPath());
    }
    Map<String, String> inherited = new LinkedHashMap<>();
    for (Map.Entry<String, String> variable : builder.environment().entrySet()) {
      if (variable.getValue().equals(System.getenv().get(variable.getKey()))) {
        inherited.put(
            variable.getKey(),
            HostEnvironment.variables().getOrDefault(variable.getKey(), variable.getValue()));
      } else {
        command = command.environment(variable.getKey(), variable.getValue());
      }
    }
    Launch.Stdio stdio =
        new Launch.Stdio(
            builder.redirectInput(),
            builder.redirectOutput(),
            builder.redirectError(),
            builder.redirectErrorStream());
    return new Invocation(command.parts(), inherited, stdio, false);
  }

  /** Takes whether the visitor's output has to pass by us, to be counted. */
  static Invocation of(Visitor visitor, boolean counted) {
    Command command = Command.of(visitor.argv()).directory(PathText.toPath(visitor.directory()));
    if (counted) {
      command = command.stdout(visitor.out()).stderr(visitor.err());
    }
    return new Invocation(command.parts(), visitor.environment(), visitor.stdio(), false);
  }

  /** Returns the redirects for the backend. Output that has a limit must pass by us. */
  Launch.Stdio stdioUnder(Limits limits) {
    return limits.output() == 0
        ? stdio
        : new Launch.Stdio(
            stdio.input(),
            Redirect.PIPE,
            Redirect.PIPE,
            stdio.mergeError(),
            stdio.inherited(),
            stdio.kept());
  }

  /** Opens where a redirect leads, for output that passes by us on its way there. */
  static OutputStream open(Redirect redirect, FileDescriptor own) throws IOException {
    if (redirect.file() != null) {
      return new FileOutputStream(redirect.file(), redirect.type() == Redirect.Type.APPEND);
    }
    return new FileOutputStream(own) {
      @Override
      public void close() {
        // The stream is this JVM's, which goes on using it.
      }
    };
  }
}
