package dev.fence.macos;

import java.util.Map;
import java.util.Set;

/**
 * What the writable folders hold just before a launch. A profile cannot ask later, so this is all
 * that it knows of the difference between the host's folders and those that the command makes.
 *
 * @param listed the host's folders in which each folder that is not named here is a new one
 * @param unlisted the host's folders of which nothing is known, so that all in them is guarded
 * @param gitDirectories the git directories among the host's folders
 * @param guarded the entries that were found and that a rule forbids to change
 * @param linkTargets where those entries lead, if they are symlinks
 * @param onDisk how the volume spells the path of a deny, where that differs
 */
record Survey(
    Set<String> listed,
    Set<String> unlisted,
    Set<String> gitDirectories,
    Set<String> guarded,
    Set<String> linkTargets,
    Map<String, String> onDisk) {}
