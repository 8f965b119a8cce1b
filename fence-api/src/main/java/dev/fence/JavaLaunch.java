package dev.fence;

import dev.fence.jvm.JavaProgram;
import dev.fence.jvm.JvmOptions;
import dev.fence.jvm.ScratchFolder;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.HostView;
import dev.fence.text.Text;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Java command made ready for one sandbox: its final command line, and that sandbox's rules with
 * the class path in sight.
 */
final class JavaLaunch implements AutoCloseable {
  final LaunchFactory factory;
  final Command command;
  private final @Nullable ScratchFolder scratch;

  /**
   * Prepares a launch.
   *
   * @param shared a folder whose socket the JVM may use, which this then owns
   * @throws SandboxException if a rule denies what the main class is loaded from
   */
  JavaLaunch(
      LaunchFactory base, Command given, JavaProgram program, @Nullable ScratchFolder shared) {
    long memory = base.rules.limits().memory();
    JavaProgram sized = program.withOptions(JvmOptions.forMemory(memory));
    scratch = shared == null && sized.needsArgumentFile() ? new ScratchFolder() : shared;
    try {
      Sandbox.Builder rules = Sandbox.builder().policy(base.policy);
      if (scratch != null) {
        rules.allowRead(scratch.folder);
      }
      if (shared != null) {
        rules.allowUnixSocket(shared.socket);
      }
      // A grant can cost a mount, so only for what is out of sight. A deny of the policy stands.
      for (Path file : sized.neededFiles()) {
        Verdict verdict = checkRead(base, file);
        if (!verdict.allowed() && (!verdict.explicit() || sized.named().contains(file))) {
          rules.allowRead(file);
        }
      }
      Policy policy = rules.toPolicy();
      factory = policy.equals(base.policy) ? base : base.with(policy);
      requireNotDenied(factory, sized.essential(), sized.mainClass());
      command =
          given.withArgv(
              scratch != null && sized.needsArgumentFile()
                  ? sized.argvThrough(scratch.arguments)
                  : sized.argv());
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  static Verdict checkRead(LaunchFactory factory, Path file) {
    return HostView.checkRead(factory.rules.files().current(), factory.resolve(file));
  }

  /** Refuses a class whose jar or folder a rule denies. What is merely not granted will be. */
  static void requireNotDenied(LaunchFactory factory, List<Path> entries, String className) {
    for (Path entry : entries) {
      Verdict verdict = checkRead(factory, entry);
      if (!verdict.allowed() && verdict.explicit()) {
        throw new SandboxException(
            SandboxException.Reason.INVALID_INPUT,
            Text.printable(
                "The sandboxed JVM could not load %s, since %s hides %s. Add allowRead for that path, or remove the rule."
                    .formatted(className, verdict.rule(), entry)));
      }
    }
  }

  @Override
  public void close() {
    if (scratch != null) {
      scratch.close();
    }
  }
}
