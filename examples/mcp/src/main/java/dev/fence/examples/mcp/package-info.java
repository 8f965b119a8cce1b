/** A stdio MCP server, and a host that confines it. */
@NullMarked
package dev.fence.examples.mcp;

import org.jspecify.annotations.NullMarked;
