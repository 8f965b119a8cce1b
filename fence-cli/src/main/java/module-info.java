/** The {@code fence} command. It has no API. */
module dev.fence.cli {
  requires com.fasterxml.jackson.core;
  requires dev.fence;
  requires info.picocli;
  requires jdk.unsupported;
  requires org.slf4j;
  requires org.yaml.snakeyaml;

  opens dev.fence.cli to
      info.picocli,
      org.slf4j;
}
