import { recallTool } from "../../../core/index.ts";
import { shownOf } from "../../../host/recalled.ts";
import type { Tool, ToolContent } from "./host.ts";
import type { Requests } from "./requests.ts";

const format = "opencode";

/** The recall tool. It reads the history behind the request, since a plugin is shown nothing from before a compaction. */
export function recallToolFor(name: string, requests: Requests): Tool {
	const { description, parameters } = recallTool({ format, name });
	return {
		name,
		description,
		input: parameters,
		// Otherwise the model could reach it only from a script.
		options: { codemode: false },
		async execute(args, { sessionID }) {
			const request = requests.newestOf(sessionID);
			if (!request) throw new Error("The history could not be read. Try again.");
			const result = request.exchange.recall(args);
			const { text, images } = shownOf(result);
			const files = images.map(({ mimeType: mime, data, url }): ToolContent => {
				return { type: "file", mime, uri: url ?? `data:${mime};base64,${data}` };
			});
			// A page is bounded already, and must be exact. opencode cuts no output that says whether it is truncated.
			return { content: [{ type: "text", text }, ...files], metadata: { found: result.found, truncated: false } };
		},
	};
}
