// The recall tool, served over MCP.

import type { RequestListener } from "node:http";
import { type RecalledImage, recallTool } from "../core/index.ts";
import { shownOf } from "../host/recalled.ts";
import type { Overrides } from "./arguments.ts";
import { createMcpHandler, McpServer, toNodeHandler } from "./libraries.ts";
import { OWN_CARRIER } from "./provider.ts";
import type { Session } from "./session.ts";

const NAME = "secateur";
/** With these Codex asks the user for no approval. */
const annotations = { readOnlyHint: true, openWorldHint: false };

export function recallOverridesFor(url: string): Overrides {
	const key = `mcp_servers.${NAME}`;
	return {
		[`${key}.url`]: url,
		[`${key}.env_http_headers.${OWN_CARRIER.header}`]: OWN_CARRIER.variable,
		// Otherwise the model can call it only from a script, and its answers are taken for a script's output.
		[`${key}.omit_tools_from`]: ["deferred", "code_mode"],
	};
}

export function recallServer(session: Session): RequestListener {
	const { name, description, parameters: inputSchema } = recallTool();
	const handler = createMcpHandler(() => {
		const mcp = new McpServer({ name: NAME, version: "1" });
		// The handlers are our own, since the core answers bad arguments itself, in words that say what to do.
		mcp.server.registerCapabilities({ tools: {} });
		mcp.server.setRequestHandler("tools/list", () => ({ tools: [{ name, description, inputSchema, annotations }] }));
		mcp.server.setRequestHandler("tools/call", ({ params }) => {
			const { text, images } = shownOf(session.recall(params._meta?.threadId, params.arguments));
			return { content: [{ type: "text" as const, text }, ...images.map(blockOf)] };
		});
		return mcp;
	});
	return toNodeHandler(handler);
}

function blockOf({ mimeType, data, url }: RecalledImage) {
	if (data && mimeType.startsWith("image/")) return { type: "image" as const, mimeType, data };
	return { type: "text" as const, text: url ?? `[A file of the type ${mimeType} cannot be shown again.]` };
}
