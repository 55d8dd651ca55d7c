import { recall, recallTool } from "../../core/index.ts";
import type { RecallResult } from "../../core/types.ts";
import { shownOf } from "../../host/recalled.ts";
import { type Client, dataOf, type Hooks, type ToolResult } from "./host.ts";
import type { Requests } from "./requests.ts";

const format = "opencode";

/** The recall tool. It reads the stored session, and so also reaches what opencode has compacted. */
export function recallHooks(name: string, client: Client, requests: Requests): Hooks {
	const { description, parameters } = recallTool({ format, name });

	async function execute(args: unknown, { sessionID }: { sessionID: string }): Promise<ToolResult> {
		const request = requests.newestOf(sessionID);
		const setting = request?.exchange.recallSetting;
		const options = { format, maxTokens: setting?.maxTokens } as const;
		let result = recall(await dataOf(client.session.messages({ path: { id: sessionID } })), args, options);
		// An id is a hash of what we were given, and an earlier plugin may have changed that.
		if (!result.found && request) result = recall(request.history, args, options);
		setting?.onRecall(args, result.found);
		return toolResultOf(result);
	}

	return {
		tool: { [name]: { description, args: parameters.properties, execute } },
		// Of arguments that are not given as zod's, opencode would require every one.
		"tool.definition": async ({ toolID }, definition) => {
			if (toolID === name) definition.jsonSchema = parameters;
		},
		// opencode cuts a tool's output at 2,000 lines. A page is bounded already, and must be exact, so it is put back.
		"tool.execute.after": async ({ tool }, result) => {
			if (tool !== name || typeof result.metadata?.page !== "string") return;
			result.output = result.metadata.page;
			result.metadata = { found: result.metadata.found, truncated: false };
		},
	};
}

function toolResultOf(result: RecallResult): ToolResult {
	const { text, images } = shownOf(result);
	const attachments = images.map(({ mimeType: mime, data, url }) => {
		return { type: "file" as const, mime, url: url ?? `data:${mime};base64,${data}` };
	});
	return { title: "Recall", output: text, metadata: { found: result.found, page: text }, attachments };
}
