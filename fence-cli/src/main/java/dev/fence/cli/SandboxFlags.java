package dev.fence.cli;

import dev.fence.Policy;
import dev.fence.Protection;
import dev.fence.RemedyStyle;
import dev.fence.Sandbox;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** All the flags that describe a sandbox. */
final class SandboxFlags {
  @Mixin final PolicySource source = new PolicySource();

  @Mixin final RuleFlags rules = new RuleFlags();

  @Mixin final HttpFlags http = new HttpFlags();

  @Option(
      names = {"-p", "--port"},
      paramLabel = "[ADDR:]PORT",
      description = "Make a port inside reachable on the host's loopback, or at ADDR.")
  List<String> ports = new ArrayList<>();

  @Option(
      names = "--service-execution-model",
      paramLabel = "in-sandbox|on-host",
      description = "With on-host, a daemon outside binds the ports of -p, and fence does not.")
  String serviceModel = "in-sandbox";

  @Option(
      names = "--backend",
      paramLabel = "NAME",
      description = "Use bubblewrap, landlock or seatbelt.")
  @Nullable String backend;

  @Option(
      names = "--waive",
      paramLabel = "PROTECTION",
      description = "Give up protections, separated by commas. fence doctor lists them.")
  List<String> waived = new ArrayList<>();

  @Option(
      names = "--audit",
      description = "Confine nothing, but report what the policy would refuse. Use it with -m.")
  boolean audit;

  Sandbox.Builder builder() {
    Policy loaded = source.load();
    Sandbox.Builder builder =
        Sandbox.builder().workingDirectory(NativeText.workingDirectory()).policy(loaded);
    rules.addTo(builder.remedyStyle(RemedyStyle.FLAGS));
    http.addTo(builder);
    if (audit) {
      builder.auditOnly();
      Console.note("AUDIT: NOTHING IS CONFINED. -m or --report shows what the policy would refuse");
    }
    Caller.allowJobserver(builder);
    List<String> aboutFlags = new ArrayList<>(builder.toPolicy().warnings());
    aboutFlags.removeAll(new HashSet<>(loaded.warnings()));
    aboutFlags.forEach(warning -> Console.note("warning: " + warning));
    if (!List.of("in-sandbox", "on-host").contains(serviceModel)) {
      throw Exit.invalid("--service-execution-model", serviceModel, "use in-sandbox or on-host");
    }
    for (String port : serviceModel.equals("on-host") ? List.<String>of() : ports) {
      expose(builder, port);
    }
    for (String names : waived) {
      for (String name : names.split(",", -1)) {
        builder.waive(protection(name));
      }
    }
    return backend == null ? builder : builder.backend(backend);
  }

  private static void expose(Sandbox.Builder builder, String value) {
    if (!value.contains(":")) {
      builder.exposePort(HostAndPort.port(value));
      return;
    }
    HostAndPort at = HostAndPort.parse(value);
    if (at.port() == 0 || at.host().isEmpty()) {
      throw Exit.invalid("-p", value, "give PORT, ADDRESS:PORT or [IPV6]:PORT");
    }
    builder.exposePort(at.port(), new InetSocketAddress(at.host(), at.port()));
  }

  private static Protection protection(String name) {
    try {
      return Protection.valueOf(name.strip().toUpperCase(Locale.ROOT).replace('-', '_'));
    } catch (IllegalArgumentException e) {
      throw Exit.invalid("protection", name, "use one of " + Arrays.toString(Protection.values()));
    }
  }
}
