package dev.fence;

import dev.fence.config.template.Template;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.command.CommandRules;
import dev.fence.rules.command.Ruling;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.HostView;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import dev.fence.rules.host.HostRules;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Judges the tool calls of an agent that is not itself confined. It starts nothing and needs no
 * backend. Immutable.
 *
 * <pre>{@code
 * AgentHook hook = AgentHook.of(Policy.template("agent-shell"), workspace);
 * hook.onWrite(Path.of(".git/hooks/pre-commit")).denial().ifPresent(model::tell);
 * }</pre>
 *
 * <p>An answer is a check, and confines nothing. Run an allowed command in a {@link Sandbox}, or
 * have the hook {@linkplain #wrappingIn wrap it}.
 */
public final class AgentHook {
  /** The shell expands nothing in such a word but a leading tilde, and runs nothing. */
  private static final String INERT_WORD =
      "(?:[^\\s#;&|<>()$`'\"\\\\]|'[^']*+'|\"[^\"$`\\\\]*+\")++";

  private static final Pattern LONE_CD =
      Pattern.compile("\\s*+cd(?:[ \t]++" + INERT_WORD + "){0,3}\\s*");

  /** No user name and no backslash, over which clients disagree where the host starts. */
  private static final String WEB_URL =
      "(?is)(https?)://([\\w.-]+|\\[[0-9a-f:.]+])(?::(\\d{1,5}))?(?:[/?#].*)?";

  private final Supplier<Policy> policy;
  private final Settings commands;
  private final Path directory;
  private final List<String> wrapper;

  private AgentHook(
      Supplier<Policy> policy, Settings commands, Path directory, List<String> wrapper) {
    this.commands = commands;
    this.policy = policy;
    this.directory = directory;
    this.wrapper = wrapper;
  }

  /** Returns a hook that denies or passes calls. Relative rules and paths start in the folder. */
  public static AgentHook of(Policy policy, Path workingDirectory) {
    return new AgentHook(() -> policy, policy.settings(), workingDirectory, List.of());
  }

  /**
   * Returns a hook for a built-in template, which is ready sooner in a new JVM. It reads the user's
   * mirrors and caches only when it is asked about a file or a URL, and anew each time.
   */
  public static AgentHook ofTemplate(String name, Path workingDirectory) {
    Settings commands = Template.named(name).commandRules();
    return new AgentHook(() -> Policy.template(name), commands, workingDirectory, List.of());
  }

  /**
   * Returns a hook that also replaces each allowed command line by one that runs it confined.
   *
   * @param wrapper a program and its arguments, to which the line is added as one more, such as
   *     {@code fence --template agent-shell --shell default -c}
   */
  public AgentHook wrappingIn(List<String> wrapper) {
    if (wrapper.isEmpty()) {
      throw Text.invalid("wrapper", "", "give a program and its arguments");
    }
    return new AgentHook(policy, commands, directory, List.copyOf(wrapper));
  }

  /**
   * Judges a shell command line. It is denied if a command rule matches any part of it, or if it
   * calls {@code fence}, since it could choose its own policy then. A lone {@code cd}, which must
   * reach the agent's own shell, and a line that this hook has wrapped already are not wrapped.
   */
  public HookAnswer onCommand(String line) {
    if (line.indexOf('\0') >= 0) {
      return HookAnswer.denied("The sandbox refuses a command with a NUL character; remove it.");
    }
    String original = unwrapped(line);
    List<String> argv = List.of("bash", "-c", original);
    CommandRules rules = CommandRules.of(commands);
    Ruling ruling = rules.checkLaunch(argv);
    CommandRules questions = rules.questions();
    if (ruling.verdict().allowed() && questions != null && wrapper.isEmpty()) {
      // No sandbox follows that could ask.
      ruling = questions.checkLaunch(argv);
    }
    if (!ruling.verdict().allowed()) {
      return answer("running", ruling.command(), ruling.verdict());
    }
    if (line.isBlank() || LONE_CD.matcher(line).matches()) {
      return HookAnswer.UNCHANGED;
    }
    if (callsFence(argv)) {
      return HookAnswer.denied(
          "The sandbox policy denies calling fence from a tool; run the command without it.");
    }
    return wrapper.isEmpty() || !original.equals(line)
        ? HookAnswer.UNCHANGED
        : HookAnswer.replacedBy(wrapped(line));
  }

  /** Judges reading a file, or listing a folder. */
  public HookAnswer onRead(Path path) {
    FileRules files = files();
    RealPath target = RealPath.onHost(files.context().directory(), PathText.of(path));
    return answer("reading", target.path(), HostView.checkRead(files, target));
  }

  /** Judges creating, changing or removing a file. */
  public HookAnswer onWrite(Path path) {
    FileRules files = files();
    RealPath target = RealPath.onHost(files.context().directory(), PathText.of(path));
    return answer("writing", target.path(), HostView.checkWrite(files, target));
  }

  /** Judges fetching an HTTP or HTTPS URL, by its host and port. No name is looked up. */
  public HookAnswer onFetch(String url) {
    Matcher parts = Pattern.compile(WEB_URL).matcher(url.strip());
    if (!parts.matches()) {
      return HookAnswer.denied(
          "The sandbox cannot judge the URL " + Text.quoted(url) + "; give https://HOST/PATH.");
    }
    int usualPort = parts.group(1).equalsIgnoreCase("https") ? 443 : 80;
    int port = parts.group(3) == null ? usualPort : Integer.parseInt(parts.group(3));
    String host = parts.group(2);
    return answer("reaching", host, HostRules.of(policy.get().settings()).check(host, port));
  }

  /** Returns these words as one command line for a POSIX shell, quoted where they need it. */
  public static String shellLine(List<String> words) {
    StringJoiner line = new StringJoiner(" ");
    for (String word : words) {
      line.add(word.matches("[\\w/.,:@+-]+") ? word : quoted(word));
    }
    return line.toString();
  }

  private static String quoted(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }

  private String wrapped(String line) {
    return shellLine(wrapper) + " " + quoted(line);
  }

  /** Returns the line of which this one is the exact wrapping, or else this one. */
  private String unwrapped(String line) {
    int start = wrapped("").length() - 1;
    if (wrapper.isEmpty() || line.length() <= start) {
      return line;
    }
    String inner = line.substring(start, line.length() - 1).replace("'\\''", "'");
    return wrapped(inner).equals(line) ? inner : line;
  }

  private static boolean callsFence(List<String> argv) {
    CommandRules noFence =
        CommandRules.of(
            CheckedSettings.EMPTY
                .with(Key.USE_DEFAULT_COMMANDS, false)
                .with(Key.DENY_COMMANDS, "fence"));
    return !noFence.checkLaunch(argv).verdict().allowed();
  }

  /** The agent's own tools act on the host, so they have no temp space of their own. */
  private FileRules files() {
    return LaunchFactory.resolve(
            policy.get(), directory, Set.of(), PathContext.TempSpace.TMPDIR_ONLY)
        .files();
  }

  private static HookAnswer answer(String act, String target, Verdict verdict) {
    return verdict.allowed()
        ? HookAnswer.UNCHANGED
        : HookAnswer.denied(
            "The sandbox policy denies "
                + act
                + " "
                + Text.quoted(target)
                + ", by "
                + Text.printable(verdict.rule())
                + ". Only the user can change that.");
  }
}
