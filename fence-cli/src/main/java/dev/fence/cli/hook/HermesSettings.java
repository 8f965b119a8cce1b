package dev.fence.cli.hook;

import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Edits the hooks in Hermes' YAML file. Values, their order and comments are kept. */
final class HermesSettings {
  private static final List<String> TOOLS =
      List.of("terminal", "^(patch|write_file)$", "web_extract");

  private final Yaml yaml;

  private HermesSettings() {
    DumperOptions out = new DumperOptions();
    out.setProcessComments(true);
    out.setSplitLines(false);
    out.setDefaultFlowStyle(FlowStyle.BLOCK);
    out.setIndicatorIndent(2);
    out.setIndentWithIndicator(true);
    out.setAnchorGenerator(Node::getAnchor);
    yaml = new Yaml(new LoaderOptions().setProcessComments(true), out);
  }

  /** Returns the text with hooks that run this command line, or with null, without ours. */
  static String replaceHooks(String text, @Nullable String line) {
    try {
      return new HermesSettings().edit(text, line);
    } catch (YAMLException e) {
      throw Json.malformed(
          "it is not valid YAML: " + String.valueOf(e.getMessage()).replaceAll("\\s+", " "));
    }
  }

  private String edit(String text, @Nullable String line) {
    boolean onlyComments = text.lines().allMatch(l -> l.isBlank() || l.strip().startsWith("#"));
    Node document = onlyComments ? mapping() : yaml.compose(new StringReader(text));
    if (!(document instanceof MappingNode root)) {
      throw Json.malformed("it is not a YAML mapping");
    }
    MappingNode hooks = child(root, "hooks", mapping());
    SequenceNode list =
        child(
            hooks, "pre_tool_call", new SequenceNode(Tag.SEQ, new ArrayList<>(), FlowStyle.BLOCK));
    List<String> earlier = new ArrayList<>();
    for (Node entry : List.copyOf(list.getValue())) {
      if (entry instanceof MappingNode fields
          && get(fields, "command") instanceof ScalarNode command
          && HookSettings.callsHook(command.getValue(), Agent.HERMES)) {
        earlier.add(command.getValue());
        list.getValue().remove(entry);
      }
    }
    List<String> wanted = new ArrayList<>();
    if (line != null) {
      for (String tool : TOOLS) {
        wanted.add(line);
        list.getValue()
            .add(
                yaml.represent(Json.object("matcher", tool, "command", line, "fail_closed", true)));
      }
    }
    if (earlier.equals(wanted)) {
      return text;
    }
    hooks.getValue().removeIf(m -> m.getValueNode().equals(list) && list.getValue().isEmpty());
    root.getValue().removeIf(m -> m.getValueNode().equals(hooks) && hooks.getValue().isEmpty());
    StringWriter changed = new StringWriter();
    if (onlyComments && !text.isBlank()) {
      changed.append(text.stripTrailing()).append('\n');
    }
    yaml.serialize(root, changed);
    return changed.toString();
  }

  private static MappingNode mapping() {
    return new MappingNode(Tag.MAP, new ArrayList<>(), FlowStyle.BLOCK);
  }

  private static @Nullable Node get(MappingNode parent, String key) {
    for (NodeTuple member : parent.getValue()) {
      if (member.getKeyNode() instanceof ScalarNode name && name.getValue().equals(key)) {
        return member.getValueNode();
      }
    }
    return null;
  }

  /** Returns a member, which becomes the given empty one if it is absent or null. */
  @SuppressWarnings("unchecked") // The classes are compared.
  private <T extends Node> T child(MappingNode parent, String key, T empty) {
    Node found = get(parent, key);
    if (found == null) {
      parent.getValue().add(new NodeTuple(yaml.represent(key), empty));
    } else if (found.getTag().equals(Tag.NULL)) {
      parent
          .getValue()
          .replaceAll(
              m -> m.getValueNode().equals(found) ? new NodeTuple(m.getKeyNode(), empty) : m);
    } else if (found.getClass() == empty.getClass()) {
      return (T) found;
    } else {
      throw Json.malformed("its " + key + " is not a " + empty.getNodeId());
    }
    return empty;
  }
}
