package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Decision;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** On random trees and policies, {@code checkRead} and {@code checkWrite} foretell what happens. */
final class AgreementTest extends Conformance {
  private static final int ROUNDS = Integer.getInteger("dev.fence.conformance.rounds", 25);
  private static final List<String> FOLDERS = List.of("a", "b", "a/a", "a/b", "b/a", "a/b/a");
  private static final List<String> NAMES = List.of("x", "y.key");
  private static final List<String> GLOBS =
      List.of("**/*.key", "**/x", "*/a", "a/*", "a/**", "**/b/*.key", "{a,b}/x", "?/[ab]/y.*");

  static IntStream seeds() {
    return IntStream.range(0, ROUNDS);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void checksAgreeWithRealCommands(int seed) throws IOException {
    Random random = new Random(seed * 7919L);
    Path top = seed % 5 == 4 ? newFolderIn("/tmp") : work;
    List<String> files = plant(top, random);
    List<String> rules = new ArrayList<>();
    Sandbox.Builder builder = Sandbox.builder().workingDirectory(top);
    if (random.nextInt(5) == 0) {
      rules.add("defaultDenyRead");
      builder.defaultDenyRead().allowRead(".");
    }
    for (int count = 2 + random.nextInt(6); count > 0; count--) {
      rules.add(addRule(builder, files, random));
    }
    Sandbox sandbox = closeLater(builder.build());

    List<String> acts = new ArrayList<>();
    List<Decision> foretold = new ArrayList<>();
    for (String file : files) {
      Path path = top.resolve(file);
      if (Files.exists(path)) {
        acts.add("assert read('" + file + "')");
        foretold.add(sandbox.checkRead(path));
      }
      acts.add("write('" + file + "', 'a')");
      foretold.add(sandbox.checkWrite(path));
    }
    Acts all = Acts.of(acts);
    List<String> outcomes = List.copyOf(all.outcomes(sandbox.run(all.command())).values());

    List<String> disagreements = new ArrayList<>();
    for (int i = 0; i < acts.size(); i++) {
      if (foretold.get(i).allowed() != outcomes.get(i).equals("ok")) {
        disagreements.add(acts.get(i) + " gave " + outcomes.get(i) + " but is " + foretold.get(i));
      }
    }
    assertThat(disagreements).as("in %s under %s", top, rules).isEmpty();
  }

  /** Makes a tree, and returns paths in it: of files, of absent files, and through symlinks. */
  private static List<String> plant(Path top, Random random) throws IOException {
    List<String> files = new ArrayList<>();
    for (String folder : FOLDERS) {
      folder(top.resolve(folder));
      for (String name : NAMES) {
        files.add(folder + "/" + name);
        if (random.nextInt(3) > 0) {
          file(top.resolve(folder).resolve(name), "content");
        }
      }
    }
    Path target = top.resolve(pick(files, random));
    Files.createSymbolicLink(top.resolve("file-link"), target);
    Files.createSymbolicLink(top.resolve("folder-link"), Path.of(pick(FOLDERS, random)));
    files.addAll(List.of("file-link", "folder-link/x", "folder-link/y.key", "new"));
    return files;
  }

  private static String addRule(Sandbox.Builder builder, List<String> files, Random random) {
    String path =
        pick(pick(List.of(FOLDERS, FOLDERS, files, GLOBS, List.of("folder-link")), random), random);
    switch (random.nextInt(6)) {
      case 0 -> {
        builder.allowWrite(".");
        return "allowWrite .";
      }
      case 1, 2 -> {
        builder.allowWrite(path);
        return "allowWrite " + path;
      }
      case 3 -> {
        builder.denyWrite(path);
        return "denyWrite " + path;
      }
      default -> {
        String opened = pick(FOLDERS, random);
        builder.denyRead(path).allowRead(opened);
        return "denyRead " + path + ", allowRead " + opened;
      }
    }
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
