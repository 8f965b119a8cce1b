package dev.fence.config.template;

import dev.fence.SandboxException;
import dev.fence.config.Account;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.file.Glob;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fits a template to the mirrors and the cache folder that a user has set up for a tool. */
enum BuildTool {
  NPM("~/.npm"),
  PIP("~/.cache/pip"),
  MAVEN("~/.m2/repository"),
  GRADLE("~/.gradle");

  private static final Pattern URL =
      Pattern.compile(
          "(?i)(https?)://(?:[^/?#\\\\]*@)?([\\w.-]+|\\[[0-9a-f:]+])(?::(\\d+))?(?=[/?#]|$)");

  /** The cache folder as the templates spell it. */
  private final String usualCache;

  BuildTool(String usualCache) {
    this.usualCache = usualCache;
  }

  Settings fit(Settings template, Account account) {
    ToolSettings own = read(account);
    Settings fitted = moveCache(template, usualCache, own.cache(), account);
    for (String mirror : own.mirrors()) {
      fitted = allowUrl(fitted, mirror);
    }
    return fitted;
  }

  private ToolSettings read(Account account) {
    ToolSettings own = new ToolSettings(account);
    switch (this) {
      case NPM -> own.readNpm();
      case PIP -> own.readPip();
      case MAVEN -> own.readMaven();
      case GRADLE -> own.readGradle();
    }
    return own;
  }

  /** Hides the tool's settings files, but for those that are there and hold no password. */
  Settings hideSecrets(Settings template, Account account) {
    ToolSettings own = new ToolSettings(account);
    List<String> files =
        switch (this) {
          case NPM -> own.npmFiles();
          case PIP -> own.pipFiles();
          case MAVEN -> List.of(ToolSettings.MAVEN_FILE);
          case GRADLE -> List.of(own.gradleProperties());
        };
    List<String> hidden = new ArrayList<>();
    for (String file : files) {
      if (!Files.exists(account.file(file)) || own.holdsSecret(file)) {
        hidden.add(rule(file));
      }
    }
    return template.with(Key.DENY_READ, hidden);
  }

  /** Moves the rules about a cache folder to where the user keeps it, if that is anywhere. */
  static Settings moveCache(Settings template, String usualCache, String cache, Account account) {
    if (!cache.startsWith("/") && !cache.startsWith("~/")) {
      return template;
    }
    // A mistake in the tool's settings must not open the whole home folder.
    if (account.file("~/").startsWith(account.file(cache).normalize())) {
      return template;
    }
    Settings moved = template;
    for (Key key : List.of(Key.ALLOW_WRITE, Key.DENY_WRITE, Key.ALLOW_READ, Key.DENY_READ)) {
      List<String> paths = new ArrayList<>();
      for (String path : template.list(key)) {
        boolean inCache = PathText.isWithin(path, usualCache);
        if (inCache) {
          paths.add(rule(cache.replaceFirst("/+$", "")) + path.substring(usualCache.length()));
        }
        if (!inCache || key == Key.DENY_WRITE || key == Key.DENY_READ) {
          paths.add(path);
        }
      }
      moved = moved.without(key).with(key, paths);
    }
    return moved;
  }

  private static String rule(String path) {
    return path.startsWith("~/") ? "~" + Glob.escape(path.substring(1)) : Glob.escape(path);
  }

  /** Allows the host and port of a URL, if it is one. */
  static Settings allowUrl(Settings settings, String text) {
    Matcher url = URL.matcher(text);
    if (!url.lookingAt()) {
      return settings;
    }
    String host = url.group(2).toLowerCase(Locale.ROOT);
    String usualPort = url.group(1).equalsIgnoreCase("https") ? "443" : "80";
    String port = url.group(3) != null ? url.group(3) : usualPort;
    try {
      return settings.with(Key.ALLOWED_DOMAINS, host + ":" + port);
    } catch (SandboxException noHost) {
      // The tool will say what is wrong with its own settings.
      return settings;
    }
  }
}
