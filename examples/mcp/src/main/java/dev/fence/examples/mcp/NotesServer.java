package dev.fence.examples.mcp;

import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ServerCapabilities;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A stdio MCP server that knows nothing of Fence. Its one tool writes wherever it is told to. */
public final class NotesServer {
  private NotesServer() {}

  public static void main(String[] args) {
    McpServer.sync(new StdioServerTransportProvider(McpJsonDefaults.getMapper()))
        .serverInfo("notes", "1")
        .capabilities(ServerCapabilities.builder().tools(false).build())
        .toolCall(
            Tool.builder("save", Map.of("type", "object")).build(),
            (exchange, call) -> save(Path.of(String.valueOf(call.arguments().get("path")))))
        .build();
  }

  private static CallToolResult save(Path file) {
    try {
      Files.writeString(file, "a note");
      return CallToolResult.builder().addTextContent("saved").build();
    } catch (IOException e) {
      return CallToolResult.builder().addTextContent("failed: " + e).isError(true).build();
    }
  }
}
