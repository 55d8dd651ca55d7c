import { recallTool } from "../../../core/index.ts";
import { answerOf } from "../recall.ts";
import type { Tool } from "./host.ts";
import type { Requests } from "./requests.ts";

/** The recall tool. It reads the history behind the request, since a plugin is shown nothing from before a compaction. */
export function recallToolFor(name: string, requests: Requests): Tool {
	const { description, parameters } = recallTool({ format: "opencode-2", name });
	return {
		name,
		description,
		input: parameters,
		// Otherwise the model could reach it only from a script.
		options: { codemode: false },
		async execute(args, { sessionID }) {
			const { found, text, files } = answerOf(requests.newestOf(sessionID)?.exchange.recall(args));
			const content = [{ type: "text", text }, ...files.map(({ url, ...file }) => ({ ...file, uri: url }))];
			// A page is bounded already, and must be exact. opencode cuts no output that says whether it is truncated.
			return { content, metadata: { found, truncated: false } };
		},
	};
}
