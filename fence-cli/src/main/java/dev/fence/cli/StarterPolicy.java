package dev.fence.cli;

import dev.fence.Policy;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of {@code config init}, and the file that it writes. */
final class StarterPolicy {
  private static final String EMPTY_LISTS =
      """
      "network": {
        "allowedDomains": [],
        "deniedDomains": []
      },
      "filesystem": {
        "allowRead": [],
        "allowWrite": [],
        "denyRead": [],
        "denyWrite": []
      },
      "command": {
        "allow": [],
        "deny": []
      }""";

  @Option(names = "--minimal", description = "With init: extend no template.")
  boolean minimal;

  @Option(names = "--scaffold", description = "With init: add the common keys, as empty lists.")
  boolean scaffold;

  @Option(names = "--print", description = "With init: print the policy, and write no file.")
  boolean print;

  @Mixin final Destination destination = new Destination();

  @Option(names = "-y", description = "The same as --force.")
  boolean yes;

  boolean isAskedFor() {
    return minimal || scaffold || print || yes || destination.file != null || destination.force;
  }

  /** Writes a policy that extends this template, or else {@code code}. */
  void write(@Nullable String template) {
    if ((minimal && template != null) || (print && destination.file != null)) {
      throw Exit.usage("Give only one of --minimal and --template, and of --print and -o.");
    }
    List<String> members = new ArrayList<>();
    if (!minimal) {
      String parent = template == null ? "code" : template;
      var unused = Policy.template(parent);
      members.add("\"extends\": \"" + parent + "\"");
    }
    if (scaffold) {
      members.add(EMPTY_LISTS);
    }
    String json =
        members.isEmpty() ? "{}\n" : "{\n" + String.join(",\n", members).indent(2) + "}\n";
    if (print) {
      Console.print(json);
    } else {
      destination.force |= yes;
      destination.save(json);
    }
  }
}
