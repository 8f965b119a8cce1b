package dev.fence.rules.command;

import dev.fence.policy.Verdict;

/** A verdict, and the command line that it is about, which may be a part of the one asked. */
public record Ruling(Verdict verdict, String command) {}
