package dev.fence.config.template;

import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/**
 * What a {@code settings.xml} says about where artifacts come from.
 *
 * @param repositories the URLs of its repositories, and of its mirrors that are not blocked
 * @param localRepository empty if it names none
 */
record MavenSettings(List<String> repositories, String localRepository) {
  private static final MavenSettings NONE = new MavenSettings(List.of(), "");
  private static final Set<String> REPOSITORIES =
      Set.of("mirror", "repository", "pluginRepository");

  /** Elements whose content is the user's own, and means nothing to Maven. */
  private static final Set<String> FREE_FORM = Set.of("properties", "configuration");

  /** An open element, with its text and that of each child that has closed. */
  private record Element(String name, StringBuilder text, Map<String, String> children) {}

  /** Reads a file. One that is malformed says nothing, since Maven would not start with it. */
  static MavenSettings parse(String xml) {
    if (isAsInstalled(xml)) {
      return NONE;
    }
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
    // Maven also knows the entities of HTML.
    factory.setProperty(XMLInputFactory.IS_REPLACING_ENTITY_REFERENCES, false);
    try {
      return read(factory.createXMLStreamReader(new StringReader(xml.strip())));
    } catch (XMLStreamException malformed) {
      return NONE;
    }
  }

  /** Starting the parser takes as long as all else in a template, so the usual file is spared. */
  private static boolean isAsInstalled(String xml) {
    String live = xml.replaceAll("(?s)<!--.*?-->", "").replace("<url>http://0.0.0.0/", "");
    return !live.contains("<url") && !live.contains("<localRepository");
  }

  private static MavenSettings read(XMLStreamReader reader) throws XMLStreamException {
    List<String> urls = new ArrayList<>();
    Deque<Element> open = new ArrayDeque<>();
    Map<String, String> top = Map.of();
    while (reader.hasNext()) {
      int event = reader.next();
      if (event == XMLStreamConstants.START_ELEMENT) {
        open.push(new Element(reader.getLocalName(), new StringBuilder(), new HashMap<>()));
      } else if (event == XMLStreamConstants.CHARACTERS && !open.isEmpty()) {
        open.element().text.append(reader.getText());
      } else if (event == XMLStreamConstants.END_ELEMENT) {
        Element closed = open.pop();
        if (open.isEmpty()) {
          top = closed.children;
        } else {
          open.element().children.put(closed.name, closed.text.toString().strip());
        }
        if (REPOSITORIES.contains(closed.name)
            && !Boolean.parseBoolean(closed.children.get("blocked"))
            && open.stream().noneMatch(outer -> FREE_FORM.contains(outer.name))) {
          urls.add(closed.children.getOrDefault("url", ""));
        }
      }
    }
    return new MavenSettings(urls, top.getOrDefault("localRepository", ""));
  }
}
