import { recallTool } from "../../core/index.ts";
import type { RecallResult } from "../../core/types.ts";
import { NO_HISTORY, shownOf } from "../../host/recalled.ts";
import { type Client, type Config, dataOf, type Hooks, type ToolResult } from "./host.ts";
import type { Requests } from "./requests.ts";

const format = "opencode";

/** Another plugin may mask each request, and the stored session holds what it hid. */
export const isOnlyPlugin = ({ plugin }: Config): boolean => plugin?.length === 1;

/** The recall tool. Where no other plugin can have hidden anything, it also reaches what opencode has compacted. */
export function recallHooks(name: string, client: Client, requests: Requests): Hooks {
	const { description, parameters } = recallTool({ format, name });

	async function execute(args: unknown, { sessionID }: { sessionID: string }): Promise<ToolResult> {
		const exchange = requests.newestOf(sessionID)?.exchange;
		const history = exchange?.history ?? [];
		const reachesBack = history.some(({ info }) => info.summary === true) && isOnlyPlugin(requests.config);
		const stored = reachesBack ? await dataOf(client.session.messages({ path: { id: sessionID } })) : [];
		const sent = new Set(history.map(({ info }) => info.id));
		const firstSent = stored.findIndex(({ info }) => sent.has(info.id));
		const { found, text, files } = answerOf(exchange?.recall(args, stored.slice(0, Math.max(0, firstSent))));
		return { title: "Recall", output: text, metadata: { found, page: text }, attachments: files };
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

/** A page and its files. There is no `result` once the session's request is gone. */
export function answerOf(result: RecallResult = NO_HISTORY) {
	const { text, images } = shownOf(result);
	const files = images.map(({ mimeType: mime, data, url }) => {
		return { type: "file" as const, mime, url: url ?? `data:${mime};base64,${data}` };
	});
	return { found: result.found, text, files };
}
