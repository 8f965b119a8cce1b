package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.AgentHook;
import dev.fence.HookAnswer;
import dev.fence.SandboxException;
import dev.fence.cli.hook.Agent;
import dev.fence.cli.hook.ToolCall;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers one message of an agent's hook. Whatever goes wrong blocks the call. */
final class HookMode {
  private static final int MAX_MESSAGE = 16 << 20;

  private final PolicySource source = new PolicySource();
  private @Nullable Agent agent;
  private boolean wrap;

  private HookMode() {}

  /** A misspelt flag counts, since an agent takes the usual code for a bad flag as consent. */
  static boolean isMeantBy(String argument) {
    return argument.startsWith("-")
        && (argument.contains("-pre-tool") || argument.contains("-hook"))
        && !argument.contains("=");
  }

  static int run(List<String> args) {
    try {
      HookMode mode = new HookMode();
      return mode.answer(mode.parse(args));
    } catch (SandboxException e) {
      Console.note("the call is blocked, because the hook failed. " + e.getMessage());
    } catch (IOException | RuntimeException | Error e) {
      Console.note("the call is blocked, because the hook failed: " + e);
    }
    return Exit.BLOCKED;
  }

  private Agent parse(List<String> args) {
    for (Iterator<String> rest = args.iterator(); rest.hasNext(); ) {
      String word = rest.next();
      if (agent == null && Agent.withFlag(word) != null) {
        agent = Agent.withFlag(word);
      } else if (word.equals("--wrap")) {
        wrap = true;
      } else if (!source.take(word, rest)) {
        throw Exit.invalid(
            "argument",
            word,
            "a hook takes one mode, -s FILE, -t NAME and --wrap; see fence hooks --help");
      }
    }
    if (agent == null) {
      throw Exit.usage("No hook mode was given. See fence hooks --help.");
    }
    wrap |= agent == Agent.CODEX && "1".equals(System.getenv("FENCE_CODEX_WRAP"));
    return agent;
  }

  private int answer(Agent asking) throws IOException {
    ToolCall call;
    List<String> targets;
    try {
      call = new ToolCall(asking, readMessage());
      if (call.act() == ToolCall.Act.OTHER) {
        return Exit.OK;
      }
      targets = call.targets();
    } catch (SandboxException e) {
      throw Exit.usage(
          "Invalid message on standard input: " + Console.printable("" + e.getMessage()));
    }
    Path directory =
        call.directory().isEmpty()
            ? NativeText.workingDirectory()
            : NativeText.path(call.directory()).normalize();
    AgentHook hook =
        source.settings == null && source.templates.size() == 1
            ? AgentHook.ofTemplate(source.templates.get(0), directory)
            : AgentHook.of(source.load(directory), directory);
    boolean wraps = asking.wraps(wrap);
    if (wraps) {
      List<String> wrapper = new ArrayList<>(Installation.command());
      wrapper.addAll(source.asArguments());
      wrapper.addAll(List.of("--shell", "default", "-c"));
      hook = hook.wrappingIn(wrapper);
    }
    for (String target : targets) {
      HookAnswer answer =
          switch (call.act()) {
            case RUN -> hook.onCommand(target);
            case WRITE -> hook.onWrite(file(directory, target));
            default -> hook.onFetch(target);
          };
      if (answer.denial().isPresent() && asking == Agent.WINDSURF) {
        Console.note(answer.denial().get());
        return Exit.BLOCKED;
      }
      if (answer.denial().isPresent()
          || (answer.replacement().isPresent() && !Installation.isConfined())) {
        Console.print(call.reply(answer));
        break;
      }
    }
    return Exit.OK;
  }

  /** Agents' file tools expand a tilde, so it must not pass for a folder of the project. */
  private static Path file(Path directory, String name) {
    if (name.startsWith("~") && !name.startsWith("~/")) {
      throw Exit.invalid("path", name, "give the absolute path");
    }
    return NativeText.path(
        name.startsWith("~/") ? UserFiles.home() + name.substring(1) : name, directory);
  }

  private static String readMessage() throws IOException {
    byte[] bytes = System.in.readNBytes(MAX_MESSAGE + 1);
    if (bytes.length > MAX_MESSAGE) {
      throw Exit.usage("it is larger than 16 MB");
    }
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw Exit.usage("it is not UTF-8");
    }
  }
}
