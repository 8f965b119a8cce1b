package dev.fence.examples.mcp;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.Session;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Lets the MCP Java SDK start a server as it always does, but from a session's command line. */
public final class McpHost {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private McpHost() {}

  /** Takes the folder that the server may write, and then the files that it is to save. */
  public static void main(String[] args) {
    Sandbox.Builder builder =
        Sandbox.builder()
            .allowWrite(Path.of(args[0]))
            .onViolation(violation -> System.out.println("violation: " + violation));
    try (Sandbox sandbox = builder.build();
        Session session = sandbox.openSession()) {
      // Any server will do here, such as List.of("npx", "some-mcp-server").
      List<String> argv = session.commandLine(Command.java(NotesServer.class).argv());
      ServerParameters server =
          ServerParameters.builder(argv.get(0)).args(argv.subList(1, argv.size())).build();
      try (McpSyncClient client =
          McpClient.sync(new StdioClientTransport(server, McpJsonDefaults.getMapper()))
              .initializationTimeout(PATIENCE)
              .requestTimeout(PATIENCE)
              .build()) {
        client.initialize();
        for (String file : List.of(args).subList(1, args.length)) {
          CallToolResult result =
              client.callTool(
                  CallToolRequest.builder("save").arguments(Map.of("path", file)).build());
          System.out.println(
              file + (Boolean.TRUE.equals(result.isError()) ? " was not saved" : " was saved"));
        }
      }
    }
  }
}
