package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;

/**
 * What stays readable under {@code defaultDenyRead}: the system's own files and the running JDK.
 */
final class SystemPaths {
  private static final List<String> FOLDERS =
      List.of(
          "/usr",
          "/bin",
          "/sbin",
          "/lib",
          "/lib32",
          "/lib64",
          "/libx32",
          "/etc",
          "/opt",
          "/sys",
          "/nix/store",
          "/run/current-system",
          "/etc/resolv.conf",
          "/etc/localtime",
          "/var/lib/ca-certificates",
          "/System/Library",
          "/System/Cryptexes",
          "/System/Volumes/Preboot/Cryptexes",
          "/Library/Apple",
          "/Library/Developer",
          "/Library/Frameworks",
          "/Library/Java",
          "/Applications/Xcode.app",
          "/private/var/db/dyld",
          "/private/var/db/timezone",
          "/private/var/select");

  private SystemPaths() {}

  static List<PathRule> rules() {
    return Stream.concat(FOLDERS.stream(), Stream.of(System.getProperty("java.home")))
        .filter(path -> Files.exists(PathText.toPath(path)))
        .map(path -> PathRule.literal("default (system paths)", path))
        .toList();
  }
}
