package dev.fence.cli;

import dev.fence.ClaudeImport;
import dev.fence.Policy;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Turn Claude Code's permission settings into a policy.")
final class ImportCommand implements Callable<Integer> {
  @Option(names = "--claude", required = true, description = "Read Claude Code's settings.")
  boolean claude;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "Read this file, not ~/.claude/settings.json.")
  @Nullable String source;

  @Mixin final Destination destination = new Destination();

  @Option(names = "-y", description = "The same as --force.")
  boolean yes;

  @Option(names = "--save", description = "Write your own policy file.")
  boolean save;

  @Option(
      names = "--extend",
      paramLabel = "TEMPLATE",
      completionCandidates = PolicySource.Templates.class,
      description = "Extend this template, not code.")
  @Nullable String parent;

  @Option(names = "--no-extend", description = "Extend no template.")
  boolean standalone;

  @Override
  public Integer call() {
    if ((standalone && parent != null) || (save && destination.file != null)) {
      throw Exit.usage("Give only one of --extend and --no-extend, and of --save and -o.");
    }
    if (parent != null && !parent.matches("@base|.*[/.].*")) {
      var unused = Policy.template(parent);
    }
    ClaudeImport imported =
        ClaudeImport.read(source == null ? ClaudeImport.userFile() : NativeText.path(source));
    imported.skipped().forEach(rule -> Console.note("not imported: " + rule));
    if (!standalone && parent == null) {
      Console.note("the policy extends the template code and has its grants too; see --no-extend");
    }
    Policy policy = imported.policy();
    String json =
        standalone ? policy.toJson() : policy.toJsonExtending(parent == null ? "code" : parent);
    if (save || destination.file != null) {
      destination.force |= yes;
      destination.save(json);
    } else {
      Console.print(json);
    }
    return Exit.OK;
  }
}
