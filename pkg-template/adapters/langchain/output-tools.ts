import type { ModelRequest } from "langchain";
import { type Fields, fieldsOf } from "../../host/fields.ts";

/** The tools of a `toolStrategy` in `responseFormat`. LangChain adds them after all middleware has run. */
export function outputToolsOf({ responseFormat }: ModelRequest): Fields[] {
	const tools = [responseFormat].flat().map((strategy) => fieldsOf(fieldsOf(strategy).tool));
	return tools.filter((tool) => tool.type === "function");
}
