package dev.fence.rules.command;

import java.util.List;
import java.util.function.Supplier;

/**
 * One exec, as the supervisor sees it.
 *
 * @param path the file as the caller named it
 * @param realPath that file after symlinks
 * @param callerProgram the real path of the program that the calling process runs until now
 * @param callerArgv that process's arguments, which after a fork are its parent's
 */
public record Exec(
    String path,
    String realPath,
    List<String> argv,
    Supplier<String> callerProgram,
    Supplier<List<String>> callerArgv) {}
