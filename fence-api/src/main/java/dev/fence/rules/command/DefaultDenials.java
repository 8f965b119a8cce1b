package dev.fence.rules.command;

import dev.fence.policy.Verdict;
import java.util.ArrayList;
import java.util.List;

/** The commands that every policy denies unless it says otherwise. */
final class DefaultDenials {
  static final List<Denials.Denial> HOST = host();

  /** These lapse where nested sandboxes are allowed. */
  static final List<Denials.Denial> NAMESPACES = denials(List.of("chroot", "unshare", "nsenter"));

  private DefaultDenials() {}

  private static List<Denials.Denial> host() {
    List<String> rules = new ArrayList<>();
    rules.addAll(List.of("shutdown", "reboot", "halt", "poweroff"));
    rules.addAll(List.of("init 0", "init 6", "telinit 0", "telinit 6"));
    for (String verb : List.of("reboot", "halt", "poweroff", "kexec")) {
      rules.add("systemctl " + verb);
    }
    rules.addAll(List.of("insmod", "rmmod", "modprobe", "kexec"));
    rules.addAll(List.of("mkfs", "mkfs.*", "fdisk", "parted", "dd if="));
    for (String run : List.of("docker run ", "docker container run ")) {
      for (String option : List.of("--privileged", "-v /:**", "-v/:*", "--volume=/:*")) {
        rules.add(run + option);
      }
      for (String source : List.of("src=/", "source=/")) {
        rules.add(run + "--mount *" + source);
        rules.add(run + "--mount *" + source + ",*");
      }
    }
    return denials(rules);
  }

  private static List<Denials.Denial> denials(List<String> rules) {
    List<Denials.Denial> denials = new ArrayList<>();
    for (String rule : rules) {
      Verdict verdict = Verdict.forbid("default command denial (" + rule + ")", Denials.REMEDY);
      denials.add(new Denials.Denial(CommandRule.parse(rule), verdict));
    }
    return List.copyOf(denials);
  }
}
